"""From what a file says to checked `Truth` and `Detections`, with all that other inputs add to it."""
