"""What other installed packages add through entry points."""

import logging
from collections.abc import Callable, Collection
from importlib.metadata import entry_points
from typing import Any

logger = logging.getLogger(__name__)


def load(group: str, kind: type, *, name_of: Callable[[Any], str], taken: Collection[str]) -> dict[str, Any]:
    """The instances or subclasses of `kind` in an entry point group, by name.

    One that is broken, or whose name is taken, is left out with a warning, so that it cannot stop other work.
    """
    found: dict[str, Any] = {}
    for point in sorted(entry_points(group=group), key=lambda point: point.name):
        try:
            plugin = point.load()
            if not (isinstance(plugin, kind) or (isinstance(plugin, type) and issubclass(plugin, kind))):
                raise TypeError(f"it is not a {kind.__module__}.{kind.__name__}")
            if (name := name_of(plugin)) in taken or name in found:
                raise ValueError(f"the name “{name}” is taken")
            found[name] = plugin
        except Exception as error:
            logger.warning(
                "The plug-in %s (%s) is left out. %s: %s", point.name, point.value, type(error).__name__, error
            )
    return found
