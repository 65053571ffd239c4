"""What changes detections: the papers' update, and the learned methods."""
