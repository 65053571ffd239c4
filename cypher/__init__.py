"""Every Cypher statement that kgstore runs. `explore/` holds those that are meant for people."""

import re
from functools import cache
from importlib import resources


def statement(name: str, relation: str = "") -> str:
    """The text of `<name>.cypher`, with that relationship type for `<relation>`."""
    # Cypher reads \u0060 as a backtick, even between backticks.
    quoted = relation.replace("\\", "\\u005C").replace("`", "``")
    return _text(name).replace("<relation>", f"`{quoted}`")


@cache
def _text(name: str) -> str:
    """Each `{{part}}` is replaced by that file of `parts/`."""
    text = resources.files(__name__).joinpath(f"{name}.cypher").read_text("utf-8")
    return re.sub(r"\{\{(\w+)\}\}", lambda placeholder: _text(f"parts/{placeholder[1]}"), text)


def explorations() -> list[str]:
    """The names of the statements in `explore/`."""
    files = resources.files(__name__).joinpath("explore").iterdir()
    return sorted(file.name.removesuffix(".cypher") for file in files)
