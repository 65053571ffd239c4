"""Models as JSON files. `schema.py` is the format, and `format1.py` migrates its predecessor."""

from reopt.model.stored.reading import load
from reopt.model.stored.writing import encode

__all__ = ["encode", "load"]
