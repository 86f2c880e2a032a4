"""Human annotation and judge calibration. docs/python.md describes these names, which are imported on first use."""

from importlib import import_module
from typing import TYPE_CHECKING

from kappadesk import moved as moved  # lets earlier import paths work

if TYPE_CHECKING:
    from kappadesk.calibration import Calibration, calibrate
    from kappadesk.client import Client, GateResult
    from kappadesk.errors import AccessError, ConflictError, InputError, NotFoundError, ServerError
    from kappadesk.evaluators.base import Judgement
    from kappadesk.judging import Judge
    from kappadesk.loading import load_judge

__version__ = "0.2.0"
__all__ = [
    "AccessError",
    "Calibration",
    "Client",
    "ConflictError",
    "GateResult",
    "InputError",
    "Judge",
    "Judgement",
    "NotFoundError",
    "ServerError",
    "calibrate",
    "load_judge",
]

_HOMES = {
    "AccessError": "errors",
    "Calibration": "calibration",
    "Client": "client",
    "ConflictError": "errors",
    "GateResult": "client",
    "InputError": "errors",
    "Judge": "judging",
    "Judgement": "evaluators.base",
    "NotFoundError": "errors",
    "ServerError": "errors",
    "calibrate": "calibration",
    "load_judge": "loading",
}

if not TYPE_CHECKING:  # a checker that saw it would accept any name

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
