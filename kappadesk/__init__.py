"""Human annotation and judge calibration."""

__version__ = "0.1.0"
