"""PASCAL VOC: annotations and the devkit's results."""
