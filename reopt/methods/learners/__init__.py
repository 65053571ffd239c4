"""The models that learn from features: a calibration, a small network and boosted trees."""
