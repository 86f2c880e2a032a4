"""Where a user's function comes from: loading FILE.py:FUNCTION, and a fingerprint of its source."""

import builtins
import dis
import hashlib
import inspect
import sys
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from kappadesk.errors import InputError
from kappadesk.functions import neighbours
from kappadesk.functions.calling import describe

_APPS = ("annotate", "judges")  # Kappadesk's own top-level names, which users give their files too
_INSTALLED_IN = Path(__file__).resolve().parents[2]
_first_read: dict[Path, tuple[object, bytes]] = {}  # each file's source, with a mark of the import that ran it


def load(address: str) -> tuple[Callable[..., Any], str, str]:
    """Runs the file. Returns the function, its name without the folder, and the fingerprint of what was run."""
    file, _colon, name = address.rpartition(":")
    if not (file and all(map(str.isidentifier, name.split(".")))):
        raise InputError(f"Name the function as FILE.py:FUNCTION, such as judges.py:grade, and not “{address}”.")
    path = Path(file).expanduser().resolve()
    try:
        source = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from error
    try:
        found: Any = _run(path, source)
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        where = f" at line {lines[-1]}" if lines else ""
        raise InputError(f"{file} cannot be loaded{where}. {describe(error)}") from error
    for part in name.split("."):
        found = getattr(found, part, None)
    if not callable(found):
        raise InputError(f"{file} has no function “{name}”.")
    return found, f"{path.name}:{name}", _file_digest(path, source, name, Path.read_bytes)


def identify(function: Callable[..., Any]) -> tuple[str, str]:
    """The name and fingerprint that `load` would give. In a notebook, the function's own code stands for its file.

    Plain values that it was built with count too, so that `at_least(0.3)` and `at_least(0.7)` are two versions.
    """
    if isinstance(own := getattr(function, "fingerprint", None), str):
        return type(function).__name__, own
    inner: Any = inspect.unwrap(function)
    if isinstance(inner, partial):
        name, digest = identify(inner.func)
        return name, _with_values(digest, {**dict(enumerate(inner.args)), **inner.keywords})
    owner = getattr(inner, "__self__", None) if inspect.isroutine(inner) else inner
    inner = inner if inspect.isroutine(inner) else type(inner).__call__
    code = getattr(inner, "__code__", None)
    if code is None:
        return inner.__qualname__, _digest(inner.__qualname__.encode())
    if not (path := Path(code.co_filename).resolve()).is_file():
        return inner.__qualname__, _with_values(_cell_digest(inner, set()), getattr(owner, "__dict__", {}), code)
    source = _as_imported(path, inner.__globals__)
    values = {**getattr(owner, "__dict__", {}), **inspect.getclosurevars(inner).nonlocals}
    if not _defines(source, code):  # it was edited after the import, and before anything here had read it
        values["running code"] = _compiled(code)
    digest = _file_digest(path, source, inner.__qualname__, _as_imported)
    return f"{path.name}:{inner.__qualname__}", _with_values(digest, values, code)


def _file_digest(path: Path, source: bytes, name: str, read: neighbours.Read) -> str:
    """Of the file, and of the user's own files that the function imports."""
    top = next((each for each in path.parents if not (each / "__init__.py").is_file()), path.parent)
    folders = _users_own([path.parent, top, Path.cwd()])
    return _with_sources(_digest(source), neighbours.used_by(name.partition(".")[0], path, source, folders, read))


def _cell_digest(function: Any, seen: set[Any]) -> str:
    """Of a function without a file: its code, the values that it names, and the functions and files that it uses."""
    seen.add(function)
    names = (name for each in _nested(function.__code__) for name in each.co_names)
    values = {name: function.__globals__[name] for name in names if name in function.__globals__}
    values |= {**inspect.getclosurevars(function).nonlocals, **(function.__kwdefaults__ or {})}
    modules = [value.__name__ for value in values.values() if inspect.ismodule(value)]
    for name, value in values.items():
        if inspect.isfunction(value) and value.__globals__ is function.__globals__:
            values[name] = "" if value in seen else _cell_digest(value, seen)
        elif inspect.isfunction(value) or inspect.isclass(value):
            modules.append(value.__module__ or "")
    sources = neighbours.of_modules(modules, _users_own([Path.cwd()]), _as_imported)
    digest = _with_sources(_digest(_compiled(function.__code__).encode()), sources)
    return _with_values(digest, values | {"defaults": function.__defaults__}, function.__code__)


def _users_own(folders: Iterable[Path]) -> list[Path]:
    return [folder for folder in folders if folder != _INSTALLED_IN]


def _as_imported(path: Path, names: Mapping[str, Any] | None = None) -> bytes:
    """The source that is running. Without a reload an edit does not run, and must not be credited with verdicts.

    `names` are the module's globals, where they are known.
    """
    source = path.read_bytes()
    loaded = list(sys.modules.values())  # by their real type: a library of cffi only claims to be a module
    modules = (object.__getattribute__(each, "__dict__") for each in loaded if issubclass(type(each), ModuleType))
    if not (names := names or next((each for each in modules if each.get("__file__") == str(path)), None)):
        return source
    mark = names.get("__spec__") or names  # a reload replaces the spec
    if path not in _first_read or _first_read[path][0] is not mark:
        _first_read[path] = mark, source
    elif _first_read[path][1] != source:
        warnings.warn(f"{path.name} has changed since it was imported. Reload it, or its old code runs.", stacklevel=2)
    return _first_read[path][1]


def _defines(source: bytes, code: CodeType) -> bool:
    try:
        whole = compile(source, code.co_filename, "exec", dont_inherit=True)
    except (SyntaxError, ValueError):
        return False
    return _compiled(code) in (_compiled(each) for each in _nested(whole) if each.co_name == code.co_name)


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for each in filter(inspect.iscode, code.co_consts):
        yield from _nested(each)


def _with_sources(digest: str, sources: Sequence[bytes]) -> str:
    return _digest("".join([digest, *sorted(map(_digest, sources))]).encode()) if sources else digest


def _with_values(digest: str, values: Mapping[Any, Any], code: CodeType | None = None) -> str:
    """Other objects are left out, as their text differs from one process to the next. So is what `code` assigns."""
    assigned = {each.argval for each in dis.get_instructions(code) if each.opname.startswith("STORE_")} if code else ()
    told = {
        key: _compiled(value.__code__) if inspect.isfunction(value) else getattr(value, "fingerprint", value)
        for key, value in values.items()
        if key not in assigned
    }
    plain = {key: value for key, value in told.items() if _is_plain(value)}
    return _digest(f"{digest}{plain!a}".encode()) if plain else digest


def _is_plain(value: Any) -> bool:
    return all(map(_is_plain, value)) if isinstance(value, tuple) else isinstance(value, str | int | float)


def _compiled(code: CodeType) -> str:
    constants = [
        _compiled(each) if inspect.iscode(each) else sorted(map(repr, each)) if isinstance(each, frozenset) else each
        for each in code.co_consts
    ]
    return ascii((code.co_code, code.co_names, constants))


def _digest(source: bytes) -> str:
    """The same for a checkout with Windows line endings."""
    return hashlib.sha256(source.replace(b"\r\n", b"\n")).hexdigest()[:16]


def _run(path: Path, source: bytes) -> ModuleType:
    """As a module of a made-up package, so that its name clashes with nothing. Its folder joins the import path."""
    folders = list(dict.fromkeys([path.parent, Path.cwd()]))
    package = ModuleType(f"_user_{_digest(bytes(path.parent))}")
    package.__path__ = list(map(str, folders))
    sys.modules.setdefault(package.__name__, package)
    sys.path[:0] = [folder for folder in package.__path__ if folder not in sys.path]
    _redirect_app_names(package.__name__, _users_own(folders))
    module = ModuleType(f"{package.__name__}.{path.stem}")
    module.__file__, module.__package__ = str(path), package.__name__
    sys.modules[module.__name__] = module
    if path.stem not in _APPS:
        sys.modules.setdefault(path.stem, module)  # a neighbour that imports it does not run it again
    exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    return module


def _redirect_app_names(package: str, folders: Sequence[Path]) -> None:
    """Makes `import judges` in the user's files mean their own judges.py, also inside a function that runs later."""
    theirs = {app for app in _APPS for each in folders if (each / app).is_dir() or (each / f"{app}.py").is_file()}
    if not theirs:
        return
    usual = builtins.__import__

    def is_users(names: Any) -> bool:
        ours = str(names.get("__name__")).partition(".")[0] in (*_APPS, "kappadesk")
        return not ours and any(map(Path(names.get("__file__") or "").is_relative_to, folders))

    def redirected(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        top = name.partition(".")[0]
        if level or top not in theirs or not is_users(globals or {}):
            return usual(name, globals, locals, fromlist, level)
        module = usual(f"{package}.{name}", globals, locals, fromlist)
        return module if fromlist else sys.modules[f"{package}.{top}"]

    builtins.__import__ = redirected
