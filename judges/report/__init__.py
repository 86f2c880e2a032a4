"""The calibration report. `build.build_report` makes one typed value, and `formats` only renders it.

These modules load NumPy, so views and commands import them when they are needed.
"""
