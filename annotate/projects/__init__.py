"""Projects, their settings, rubrics and teams."""

from kappadesk.moved import forward

__getattr__ = forward(__name__)
