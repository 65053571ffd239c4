"""The update of Fang et al. (2017): each box borrows score from near boxes whose labels go with its own."""

from reopt.update.cuts import cut
from reopt.update.update import Update

__all__ = ["Update", "cut"]
