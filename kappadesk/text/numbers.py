import math


def number(value: float | None, digits: int = 2) -> str:
    """A dash for unknown, a true minus sign, and no minus on zero."""
    return "–" if value is None else f"{value:z,.{digits}f}".replace("-", "−")


def amount(money: float | None) -> str:
    """Formats money. Prices have no currency, and a small cost must not read as nothing."""
    if money is None:
        return ""
    if money >= 0.1 or not money:
        return f"{money:,.2f}"
    return f"{money:.{1 - math.floor(math.log10(money))}f}"
