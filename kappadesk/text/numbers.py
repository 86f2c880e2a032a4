def number(value: float | None, digits: int = 2) -> str:
    """A dash for unknown, a true minus sign, and no minus on zero."""
    return "–" if value is None else f"{value:z,.{digits}f}".replace("-", "−")
