from typing import Any

from kappadesk.errors import InputError
from kappadesk.formats import cells, limits
from kappadesk.formats.containers.base import Container, Entries, Entry, storable_entry
from kappadesk.formats.containers.file import check_expansion
from kappadesk.formats.notices import Warn, rows_of
from kappadesk.text.language import gettext as _

BATCH_ROWS = 256


class Parquet(Container):
    kind = "Parquet"

    def entries(self, warn: Warn) -> Entries:
        file = self.file
        try:
            import pyarrow
            import pyarrow.parquet
        except ImportError:
            raise InputError(
                _("%(file)s is Parquet, which needs pyarrow, from the “parquet” extra.") % {"file": file.name}
            ) from None
        try:
            with pyarrow.parquet.ParquetFile(file.path, buffer_size=2**20, pre_buffer=False) as table:
                meta = table.metadata
                unpacked = sum(meta.row_group(group).total_byte_size for group in range(meta.num_row_groups))
                check_expansion(file.name, file.size, unpacked, limits.DECOMPRESSED_BYTES)
                rows = (row for batch in table.iter_batches(BATCH_ROWS) for row in batch.to_pylist())
                place = rows_of(file.name)
                for number, row in enumerate(rows, 1):
                    file.position, file.unpacked = (size * number // meta.num_rows for size in (file.size, unpacked))
                    yield storable_entry(Entry(place(number), _plain(row)), warn)
        except (pyarrow.ArrowException, OSError, ValueError) as error:
            raise InputError(
                _("%(file)s is not readable Parquet: %(error)s") % {"file": file.name, "error": error}
            ) from None


def _plain(value: Any) -> Any:
    """Converts a value from Arrow to the types of JSON."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        is_map = value and all(isinstance(item, tuple) for item in value)
        return {str(key): _plain(item) for key, item in value} if is_map else [_plain(item) for item in value]
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    if isinstance(value, float):
        return cells.storable(value)
    return value if value is None or isinstance(value, str | int) else str(value)
