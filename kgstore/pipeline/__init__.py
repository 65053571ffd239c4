"""The main job: from detections and labelled images, through the graph, to a model and a verdict."""
