"""The learned re-scorer: features, learners and their training."""
