"""Judges' work: versions, runs, review, tuning and reports."""

from kappadesk import moved as moved  # lets earlier import paths work
