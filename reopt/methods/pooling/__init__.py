"""Bringing the rows of several detectors, or of several labels, together into one row an object."""
