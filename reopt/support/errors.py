"""Errors that a user can cure. The command line prints them as plain lines, never as tracebacks."""

import re
from os import PathLike

# Text in backticks is a whole command or a name, and text in quotes is the user's own.
_OPTION = re.compile(
    r"""`[^`]*`|(?<!\w)'[^']*'|"[^"]*"|(?<![\w/-])--([a-z]+(?:-[a-z]+)*)"""
    r"(?: (?:(\d+(?:\.\d+)?)|(auto|block|coco80|coco|conceptnet|hybrid|learned|lvis|none|paper|voc07))\b)?"
)
_SWITCHES = {
    *("allow-missing", "calibrated", "directed", "exact", "ignore-unknown"),
    *("move-boxes", "second-labels", "verify", "write"),
}
_RENAMED = {"map": "mapping", "param": "parameters", "dataset": "datasets"}


def _as_argument(found: re.Match[str]) -> str:
    option, number, word = found.groups()
    if option is None:
        return found[0]
    name = _RENAMED.get(option, option.removeprefix("no-").replace("-", "_"))
    if option in _SWITCHES or option.startswith("no-"):
        return f"{name}={option in _SWITCHES}{found[0][2 + len(option) :]}"
    return f"{name}={number or repr(word)}" if number or word else f"`{name}`"


class UserError(Exception):
    """The base of every error that reopt and kgstore raise on purpose.

    Messages are written with the command line's options. `str` turns those into Python's arguments.

    >>> str(UserError("Give --labels, --engine block or --ignore-unknown. Run `reopt fit --top 5`."))
    "Give `labels`, engine='block' or ignore_unknown=True. Run `reopt fit --top 5`."
    """

    @property
    def for_command_line(self) -> str:
        """The message as the commands print it."""
        return super().__str__()

    def __str__(self) -> str:
        return _OPTION.sub(_as_argument, self.for_command_line)


class InputError(UserError):
    """A file or object cannot be used. The message names it, the record at fault and the cure.

    >>> str(InputError("dets.json", "the score is NaN. Remove that row.", record="row 7"))
    'dets.json, row 7: the score is NaN. Remove that row.'
    """

    def __init__(self, source: str | PathLike[str], problem: str, record: str = "") -> None:
        super().__init__(str(source), problem, record)
        self.source, self.problem, self.record = str(source), problem, record

    @property
    def for_command_line(self) -> str:
        where = f"{self.source}, {self.record}" if self.record else self.source
        return f"{where}: {self.problem}"


class SettingError(UserError):
    """An option or argument is out of range, or does not go with another."""


class MissingExtraError(UserError):
    """A feature needs packages that are installed only on request."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(feature, extra)

    @property
    def for_command_line(self) -> str:
        feature, extra = self.args
        return f'{feature} needs the `{extra}` extra. In the kgstore checkout, run: pip install ".[{extra}]"'
