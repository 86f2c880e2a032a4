"""Rows that a program holds, as a DataFrame or as mappings. They are read as a file's rows are."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from enum import Enum
from os import PathLike
from pathlib import Path
from typing import Any

from kappadesk.errors import InputError
from kappadesk.formats import cells, limits
from kappadesk.formats.containers.base import Container, Entries, Entry, storable_entry
from kappadesk.formats.containers.file import File
from kappadesk.formats.notices import Warn, rows_of

_GAPS = ("NAType", "NaTType")  # pandas's, known by name so that it need not be imported


class Memory(Container):
    kind = "Python"

    def __init__(self, data: Any) -> None:
        super().__init__(_NoFile())
        self._rows = list(plain_rows(data))

    def entries(self, warn: Warn) -> Entries:
        place = rows_of(self.file.name)
        for number, row in enumerate(self._rows, 1):
            yield storable_entry(Entry(place(number), row), warn)


class _NoFile(File):
    def __init__(self) -> None:
        self.name, self.size, self.position, self.unpacked = "data", 0, 0, 0


def paths_in(data: Any) -> list[Path]:
    """The files that it names: none, if it is rows."""
    named = data if isinstance(data, list | tuple) else [data]
    return list(map(Path, named)) if all(isinstance(each, str | PathLike) for each in named) else []


def spelled(value: Any) -> str:
    """As a cell with this value is read: 4.0 is "4", and None is nothing."""
    return cells.name(plain(value))


def plain_rows(data: Any) -> Iterator[Any]:
    """Each row in the types of JSON, with None for NaN and other gaps."""
    if hasattr(data, "itertuples"):
        data = _frame_rows(data)
    elif isinstance(data, Mapping | str | bytes) or not isinstance(data, Iterable):
        raise InputError(f"Give a pandas DataFrame, a list of dicts or a path, not a {type(data).__name__}.")
    return (plain(row) for row in data)


def _frame_rows(frame: Any) -> Iterator[dict[str, Any]]:
    """An index that has a name is a column too, as after `set_index("id")`."""
    if named := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(named)
    headers = [" ".join(map(str, name)).strip() if type(name) is tuple else str(name) for name in frame.columns]
    if repeated := [header for header in headers if headers.count(header) > 1]:
        raise InputError(f"The DataFrame has two columns named “{repeated[0]}”. Rename or drop one.")
    return (dict(zip(headers, row, strict=True)) for row in frame.itertuples(index=False, name=None))


def plain(value: Any, depth: int = 0) -> Any:
    """The value in the types of JSON."""
    if type(value) in (str, int, bool) or depth > limits.NESTING:  # the reader refuses what is nested so deeply
        return value
    if value is None or type(value).__name__ in _GAPS:
        return None
    if isinstance(value, float):
        return cells.storable(float(value))
    if isinstance(value, Mapping):
        return {str(key): plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, depth + 1) for item in value]
    if isinstance(value, Enum):
        return plain(value.value, depth + 1)
    if hasattr(value, "tolist"):  # NumPy's arrays and scalars. A time in nanoseconds would become an integer
        return plain((value.astype("M8[us]") if getattr(value, "dtype", 0) == "M8[ns]" else value).tolist(), depth + 1)
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    return value.isoformat() if isinstance(value, date) else str(value)
