"""COCO JSON: datasets, LVIS, lists of results, and the list that Ultralytics writes."""
