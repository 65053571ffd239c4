"""A list of classes with a name a line."""

import re
from pathlib import Path

from reopt.data.labels import Labels
from reopt.io import foreign
from reopt.support.errors import InputError
from reopt.support.files import read_text
from reopt.support.limits import MAX_SETTINGS_BYTES


def read_name_list(path: Path) -> Labels:
    """The names, numbered from 0."""
    lines = [line.strip() for line in re.split(r"\r\n?|\n", read_text(path, MAX_SETTINGS_BYTES).strip())]
    if any(re.match(r"item\s*:?\s*\{", line) for line in lines):
        raise InputError(path, foreign.PBTXT)
    if "" in lines[:-1]:
        raise InputError(
            path,
            "an empty line may or may not count as a class. Remove it, or write N/A there.",
            f"line {lines.index('') + 1}",
        )
    return Labels.of(filter(None, lines))
