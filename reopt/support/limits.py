"""The most that an input may hold. Each limit is far above real use; docs/formats.md lists them."""

from reopt.support.errors import InputError
from reopt.support.files import AnyPath

MAX_BOXES_IN_IMAGE = 20_000
MAX_LABELS = 20_000
MAX_LABELS_TO_FIT = 3_000
"""A fit holds a labels × labels matrix for each source of S and each set of folds."""
MAX_RULES = 200_000
MAX_NESTING = 60
MAX_COORDINATE = 1e9
MAX_SETTINGS_BYTES = 4 * 2**20
"""For YAML, which is read a hundred times more slowly than the other formats."""
MAX_ANNOTATION_BYTES = 16 * 2**20
"""For the file of a single image."""


def refuse_over(limit: int, count: int, what: str, source: AnyPath, cure: str, record: str = "") -> None:
    """Raise if there are more than `limit` of something."""
    if count > limit:
        raise InputError(source, f"has {count:,} {what}, and the limit is {limit:,}. {cure}", record)


def refuse_many_labels(count: int, source: AnyPath) -> None:
    """Raise if there are more classes than a matrix of them could hold."""
    refuse_over(MAX_LABELS, count, "classes", source, "Check which field holds the class.")


def too_deep(source: AnyPath) -> InputError:
    """The error for values that lie too many levels within each other."""
    return InputError(source, "is nested deeper than any real file. Check that it is the right one.")
