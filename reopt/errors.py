"""Errors that a user can cure. The command line prints them as plain lines, never as tracebacks."""

from os import PathLike


class UserError(Exception):
    """The base of every error that reopt and kgstore raise on purpose."""


class InputError(UserError):
    """A file or object cannot be used. The message names it, the record at fault and the cure.

    >>> str(InputError("dets.json", "the score is NaN. Remove that row.", record="row 7"))
    'dets.json, row 7: the score is NaN. Remove that row.'
    """

    def __init__(self, source: str | PathLike[str], problem: str, record: str = "") -> None:
        super().__init__(str(source), problem, record)
        self.source, self.problem, self.record = str(source), problem, record

    def __str__(self) -> str:
        where = f"{self.source}, {self.record}" if self.record else self.source
        return f"{where}: {self.problem}"


class SettingError(UserError):
    """An option or argument is out of range, or does not go with another."""


class MissingExtraError(UserError):
    """A feature needs packages that are installed only on request."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(feature, extra)

    def __str__(self) -> str:
        feature, extra = self.args
        return f'{feature} needs the `{extra}` extra. In the kgstore checkout, run: pip install ".[{extra}]"'
