"""Counts and lists, as messages put them."""

from collections.abc import Sequence
from typing import SupportsInt


def counted(count: SupportsInt, noun: str, plural: str = "") -> str:
    """
    >>> counted(1, "fact"), counted(1200, "class"), counted(2, "matrix", "matrices")
    ('1 fact', '1,200 classes', '2 matrices')
    """
    many = plural or noun + ("es" if noun.endswith(("s", "x")) else "s")
    return f"{int(count):,} {noun if int(count) == 1 else many}"


def some(names: Sequence[str], most: int = 12) -> str:
    """
    >>> some(["a", "b", "c"], 2)
    'a, b and 1 more'
    """
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def with_article(noun: str) -> str:
    """
    >>> with_article("dog"), with_article("oven")
    ('a dog', 'an oven')
    """
    return f"{'an' if noun[:1].lower() in tuple('aeiou') else 'a'} {noun}"
