"""Catching a file that breaks no rule of its format, and yet does not mean what it was read as."""
