"""What a detector gets wrong at IoU 0.5: the kinds of error, and which classes it takes for which."""

from reopt.metrics.errors.confusion import Confusion, confusion_of
from reopt.metrics.errors.kinds import KINDS, Errors, errors_of

__all__ = ["KINDS", "Confusion", "Errors", "confusion_of", "errors_of"]
