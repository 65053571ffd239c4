"""What is wrong with a detector or its labels, and what to do about it."""
