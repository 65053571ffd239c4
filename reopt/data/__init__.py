"""Detections, truth, labels and S in memory, and the geometry of boxes. No file format is known here."""
