"""The HTTP service: S, maps and facts from the store, and re-scoring by loaded models."""
