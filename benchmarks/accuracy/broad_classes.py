"""Groupings of COCO's classes into broad ones. They are model-labelled."""

from dataclasses import replace

import numpy as np

import reopt
from reopt.data.translation import Entry

Grouping = dict[str, str]

SIX: Grouping = {
    "vehicle": "bicycle, car, motorcycle, airplane, bus, train, truck, boat",
    "animal": "bird, cat, dog, horse, sheep, cow, elephant, bear, zebra, giraffe",
    "food": "banana, apple, sandwich, orange, broccoli, carrot, hot dog, pizza, donut, cake",
    "furniture": "chair, couch, bed, dining table",
    "appliance": "microwave, oven, toaster, sink, refrigerator",
    "tableware": "wine glass, cup, fork, knife, spoon, bowl",
}
DEVELOPMENT: Grouping = {
    "mammal": "cat, dog, horse, sheep, cow, elephant, bear, zebra, giraffe",
    "fruit": "banana, apple, orange",
    "vegetable": "broccoli, carrot",
    "motor vehicle": "car, motorcycle, truck, bus",
    "seat": "chair, couch, bench",
    "cutlery": "fork, knife, spoon",
    "luggage": "backpack, handbag, suitcase",
    "sports equipment": "frisbee, skis, snowboard, sports ball, baseball bat, baseball glove, skateboard, "
    "surfboard, tennis racket",
    "electronic equipment": "tv, laptop, mouse, remote, keyboard, cell phone",
    "baked goods": "donut, cake",
    "kitchen appliance": "microwave, oven, toaster, refrigerator",
    "plumbing fixture": "toilet, sink",
    "craft": "airplane, boat",
    "container": "bottle, cup, bowl, wine glass, vase",
}
UNSEEN: Grouping = {
    "carnivore": "cat, dog, bear",
    "hoofed mammal": "horse, sheep, cow, zebra, giraffe",
    "public transport": "bus, train",
    "watercraft": "boat",
    "aircraft": "airplane",
    "produce": "banana, apple, orange, broccoli, carrot",
    "dessert": "cake, donut",
    "bag": "backpack, handbag, suitcase",
    "toy": "teddy bear, kite, frisbee",
    "household appliance": "microwave, oven, toaster, refrigerator",
    "timepiece": "clock",
    "clothing": "tie",
    "publication": "book",
    "plant": "potted plant",
}
GROUPINGS = {"six broad classes": SIX, "14 development classes": DEVELOPMENT, "14 unseen classes": UNSEEN}


def right_map(grouping: Grouping) -> reopt.Translation:
    """The table that a person would write."""
    rows = [(name, broad) for broad, names in grouping.items() for name in names.split(", ")]
    return reopt.Translation(tuple(Entry(*row) for row in rows))


def regrouped(truth: reopt.Truth, grouping: Grouping) -> reopt.Truth:
    """COCO's truth under the broad classes, without the objects of any other."""
    place = {entry.source: list(grouping).index(entry.target) for entry in right_map(grouping).entries}
    label = np.array([place.get(name, -1) for name in truth.labels.names])[truth.label]
    return replace(truth[label >= 0], labels=reopt.Labels.of(list(grouping), 1), label=label[label >= 0])
