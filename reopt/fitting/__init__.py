"""Fitting a model, and finding out on held-out images whether it helps."""
