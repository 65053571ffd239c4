"""Running a detector on pictures. This needs the `detect` extra."""
