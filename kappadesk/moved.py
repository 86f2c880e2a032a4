"""Keeps the import paths of earlier releases working, with a warning. The table is moved.txt."""

import sys
import warnings
from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any


def forward(module: str) -> Callable[[str], Any]:
    """A module's `__getattr__`, which finds names that were renamed in it, or that have moved out of it."""

    def find(name: str) -> Any:
        moved = not name.startswith("__") and not _exists(f"{module}.{name}")
        homes = [vars(import_module(home)) for home in _homes(module) or [module] if moved]
        for names, now in ((names, now) for now in (name, *_table().get(name, ())) for names in homes):
            if now in names:
                warnings.warn(f"{module}.{name} is now {names['__name__']}.{now}.", DeprecationWarning, stacklevel=2)
                return names[now]
        raise AttributeError(f"module {module!r} has no attribute {name!r}")

    return find


@cache
def _table() -> dict[str, list[str]]:
    lines = (line.split() for line in Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines())
    return {line[0]: line[1:] for line in lines if line and line[0] != "#"}


def _homes(module: str) -> list[str]:
    """By its own row, or else by that of the nearest package."""
    package, _dot, leaf = module.rpartition(".")
    return _table().get(module) or [f"{home}.{leaf}" for home in (_homes(package)[:1] if package else ())]


class _Finder:
    """Asked last, so only for modules that no longer exist. It makes each an empty package that forwards its names."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if not name.startswith(("annotate.", "judges.", "kappadesk.")):
            return None
        holds_moved = any(old.startswith(f"{name}.") for old in _table())
        found = holds_moved or any(not home.startswith(name) and _exists(home) for home in _homes(name))
        return ModuleSpec(name, self, is_package=True) if found else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        homes = [vars(import_module(home)) for home in _homes(module.__name__)]
        public = [name for names in homes for name in names if not name.startswith("_")]
        vars(module).update(__getattr__=forward(module.__name__), __all__=public)


def _exists(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ModuleNotFoundError:
        return False


sys.meta_path.append(_Finder())
