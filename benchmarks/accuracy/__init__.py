"""The accuracy tables of the docs. Run `python -m benchmarks.accuracy --help`."""
