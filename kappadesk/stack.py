"""Works around https://github.com/python/cpython/issues/142183.

Python keeps a thread's frames in chunks of 16 KB, and frees each as soon as it is empty. A call that happens to lie on
the edge of one maps and unmaps memory every time, and takes a hundred times as long. Nested templates hit that often.
"""

from collections.abc import Callable
from typing import Any, TypeVar

Result = TypeVar("Result")


def in_one_chunk(function: Callable[..., Result], *arguments: Any) -> Result:
    """Calls the function, with room for all the frames beneath it."""
    return function(*arguments)


# A frame just over 256 KB gets a chunk of 512 KB. Only the pages that are used take memory.
in_one_chunk.__code__ = in_one_chunk.__code__.replace(co_stacksize=2**15)
