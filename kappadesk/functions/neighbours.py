"""Finds the user's own files that a function imports. Nothing is run, so an import inside a function counts too."""

import ast
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

Read = Callable[[Path], bytes]


def used_by(name: str, path: Path, source: bytes, folders: Sequence[Path], read: Read) -> list[bytes]:
    """The sources that this top-level name depends on. An import that only the file's other code uses is left out."""
    statements, wanted, used = _parsed(source).body, {name, "*"}, []
    while found := [each for each in statements if each not in used and not wanted.isdisjoint(_bound_by(each))]:
        used += found
        wanted.update(node.id for each in found for node in ast.walk(each) if isinstance(node, ast.Name))
    return _followed([file for each in used for file in _imported_in(each, path, folders)], {path}, folders, read)


def of_modules(names: Iterable[str], folders: Sequence[Path], read: Read) -> list[bytes]:
    """The sources of those of these modules that are in the folders, and of what they import."""
    return _followed([file for name in names for file in _files_of(name, folders)], set(), folders, read)


def _followed(waiting: list[Path], seen: set[Path], folders: Sequence[Path], read: Read) -> list[bytes]:
    sources = []
    while waiting:
        if (path := waiting.pop()) not in seen:
            seen.add(path)
            with suppress(OSError):
                sources.append(read(path))
                waiting += _imported_in(_parsed(sources[-1]), path, folders)
    return sources


def _parsed(source: bytes) -> ast.Module:
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError):  # Python says so if the file is ever imported
        return ast.parse("")


def _bound_by(statement: ast.stmt) -> Iterator[str]:
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        yield statement.name
        return
    for node in ast.walk(statement):
        if isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id


def _imported_in(tree: ast.AST, path: Path, folders: Sequence[Path]) -> Iterator[Path]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            package, level = getattr(node, "module", None) or "", getattr(node, "level", 0)
            for each in node.names:
                yield from _files_of(f"{package}.{each.name}", path.parents[level - 1 : level] if level else folders)


def _files_of(module: str, folders: Sequence[Path]) -> Iterator[Path]:
    """The module's file, and those of the packages that hold it."""
    for place in folders:
        for part in filter(None, module.split(".")):
            place = place / part
            yield from filter(Path.is_file, (place / "__init__.py", place.with_name(f"{part}.py")))
