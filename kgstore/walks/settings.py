"""The choices that define a walk."""

from dataclasses import dataclass
from typing import Literal, get_args

from reopt.support.errors import SettingError

Engine = Literal["gds", "block"]

# The steps needed grow as 1 / restart.
MIN_RESTART = 0.001


@dataclass(frozen=True)
class Walk:
    """How a walk moves, and where it is computed. Both engines give the same S, within 0.1%."""

    restart: float = 0.15
    """α, the chance of going back to the start at each step."""
    directed: bool = False
    """Follow facts only from start to end."""
    weighted: bool = True
    """Take an edge in proportion to its weight; otherwise each joined pair counts once."""
    engine: Engine = "gds"

    def __post_init__(self) -> None:
        if not MIN_RESTART <= self.restart < 1:
            raise SettingError(
                f"--restart is {self.restart}. It must be at least {MIN_RESTART}, and below 1."
            )
        if self.engine not in get_args(Engine):
            raise SettingError(f"There is no engine {self.engine!r}. Choose gds or block.")
