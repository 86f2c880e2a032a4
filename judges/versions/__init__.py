"""Judges, their versions and endpoints, and how a version grades an answer."""

from kappadesk.moved import forward

__getattr__ = forward(__name__)
