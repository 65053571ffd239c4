"""YOLO: label files, and the datasets that Ultralytics, darknet and CVAT keep them in."""
