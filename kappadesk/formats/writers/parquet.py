"""A table as a Parquet file, built on disk a group of rows at a time."""

from collections.abc import Iterable, Iterator, Mapping
from importlib.util import find_spec
from itertools import islice
from tempfile import TemporaryFile

from kappadesk.errors import InputError
from kappadesk.formats.writers.table import Cell
from kappadesk.text.language import gettext as _

GROUP_ROWS = 5000


def can_write_parquet() -> bool:
    return find_spec("pyarrow") is not None


def check_parquet() -> None:
    if not can_write_parquet():
        raise InputError(_("Writing Parquet needs pyarrow. Install it with: pip install 'kappadesk[parquet]'"))


def parquet_file(lines: Iterable[list[Cell]], types: Mapping[str, type]) -> Iterator[bytes]:
    """`types` has each column's name and Python type, so that a column that starts with gaps keeps its type."""
    import pyarrow
    import pyarrow.parquet

    known = {str: pyarrow.string(), int: pyarrow.int64(), float: pyarrow.float64(), bool: pyarrow.bool_()}
    schema, remaining = pyarrow.schema([(name, known[kind]) for name, kind in types.items()]), iter(lines)
    with TemporaryFile() as file:
        with pyarrow.parquet.ParquetWriter(file, schema) as writer:
            while group := list(islice(remaining, GROUP_ROWS)):
                writer.write_table(pyarrow.table(list(map(list, zip(*group, strict=True))), schema=schema))
        file.seek(0)
        yield from iter(lambda: file.read(2**18), b"")
