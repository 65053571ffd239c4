"""`--rules` and `--scene`, for the commands that take them."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import reopt
from reopt.support.errors import SettingError

if TYPE_CHECKING:
    from reopt import Rules

RulesFile = Annotated[
    Path | None, Option("--rules", metavar="RULES.csv", help="Rules from `kgstore export-rules`.")
]
Scenes = Annotated[
    list[str] | None,
    Option("--scene", metavar="NAME", help="The scene that all images show, for the rules; may be repeated."),
]


def read(path: Path | None, scenes: list[str] | None) -> "Rules | None":
    """The rules in their scenes, if any were given."""
    if scenes and not path:
        raise SettingError("--scene goes with --rules. Write those with `kgstore export-rules`.")
    return reopt.read_rules(path).in_scene(*scenes or ()) if path else None
