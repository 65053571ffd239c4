"""Every Cypher statement that kgstore runs. `explore/` holds those that are meant for people."""

import re
from functools import cache
from importlib import resources


@cache
def statement(name: str) -> str:
    """The text of `<name>.cypher`, with each `{{other}}` replaced by that statement."""
    text = resources.files(__name__).joinpath(f"{name}.cypher").read_text("utf-8")
    return re.sub(r"\{\{(\w+)\}\}", lambda placeholder: statement(placeholder[1]), text)


def explorations() -> list[str]:
    """The names of the statements in `explore/`."""
    files = resources.files(__name__).joinpath("explore").iterdir()
    return sorted(file.name.removesuffix(".cypher") for file in files)
