"""Who labels which answer next, and which labels count."""

from kappadesk.moved import forward

__getattr__ = forward(__name__)
