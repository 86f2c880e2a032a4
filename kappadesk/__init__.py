"""Human annotation and judge calibration."""

from kappadesk import moved as moved  # lets earlier import paths work

__version__ = "0.1.0"
