"""Where a user's function comes from: loading FILE.py:FUNCTION, and a fingerprint of its source."""

import builtins
import dis
import hashlib
import inspect
import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from kappadesk.errors import InputError
from kappadesk.functions.calling import describe

_APPS = ("annotate", "judges")  # Kappadesk's own top-level names, which users give their files too
_INSTALLED_IN = Path(__file__).resolve().parents[2]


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
    return found, f"{path.name}:{name}", _digest(source)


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
    around = inspect.getclosurevars(inner)
    values = {**getattr(owner, "__dict__", {}), **around.nonlocals}
    if (path := Path(code.co_filename)).is_file():
        name, source = f"{path.name}:{inner.__qualname__}", path.read_bytes()
    else:
        name, source = inner.__qualname__, _compiled(code).encode()
        values |= {**around.globals, "defaults": inner.__defaults__}
    counters = {each.argval for each in dis.get_instructions(code) if each.opname.startswith("STORE_")}
    return name, _with_values(_digest(source), {key: values[key] for key in values if key not in counters})


def _with_values(digest: str, values: Mapping[Any, Any]) -> str:
    """Other objects are left out, as their text differs from one process to the next."""
    told = {
        key: _compiled(value.__code__) if inspect.isfunction(value) else getattr(value, "fingerprint", value)
        for key, value in values.items()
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
    _redirect_app_names(package.__name__, [folder for folder in folders if folder != _INSTALLED_IN])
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
