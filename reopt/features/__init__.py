"""What a learner may know of a box, in named blocks. `feature_set.py` lists them."""
