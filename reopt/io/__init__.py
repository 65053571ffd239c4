"""Files of truth, detections, labels and S. `registry.py` lists the formats; each has a module."""
