"""The update of Fang et al. (2017): each box borrows score from near boxes whose labels go with its own."""

from reopt.methods.update.cuts import cut, refuse_improbable
from reopt.methods.update.update import Update

__all__ = ["Update", "cut", "refuse_improbable"]
