"""Rules on boxes: lowering those that break one, and checking rules against the truth."""
