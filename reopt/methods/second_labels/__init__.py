"""Letting a box also compete under another label."""
