"""Counts and lists, as messages put them."""

from collections.abc import Sequence


def counted(count: int, noun: str, plural: str = "") -> str:
    """
    >>> counted(1, "fact"), counted(1200, "class"), counted(2, "matrix", "matrices")
    ('1 fact', '1,200 classes', '2 matrices')
    """
    many = plural or noun + ("es" if noun.endswith(("s", "x")) else "s")
    return f"{count:,} {noun if count == 1 else many}"


def some(names: Sequence[str], most: int = 12) -> str:
    """
    >>> some(["a", "b", "c"], 2)
    'a, b and 1 more'
    """
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
