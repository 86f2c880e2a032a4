"""Lets code that knows no Django put its wording in the translation catalogue."""


def _(text: str) -> str:
    """Marks built-in wording for the catalogue. It is stored in English, and translated where it is shown."""
    return text
