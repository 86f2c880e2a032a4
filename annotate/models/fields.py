import json
from typing import Any


class ReadableJSON(json.JSONEncoder):
    """Stores Chinese as it is, where it can be searched, and refuses NaN, as PostgreSQL does."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**{**options, "ensure_ascii": False, "allow_nan": False})
