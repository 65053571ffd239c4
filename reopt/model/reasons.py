"""Why a box has its new score, in plain words."""

from dataclasses import dataclass

import numpy as np

from reopt.data.detections import Detections
from reopt.methods.learn.learned import Learned


@dataclass(frozen=True)
class Explanation:
    """One row of one image, before and after."""

    row: int
    """The record's position in the input, from 0."""
    label: str
    xywh: tuple[float, float, float, float]
    before: float | None
    """None for a second label, which the detector did not give."""
    after: float
    reasons: tuple[str, ...]
    """Plain phrases. Each starts with "up", "down" or "new"."""


def effect(score: float, otherwise: float) -> str:
    """The start of a reason: which way it pulls, and the score without it, with enough digits to differ.

    >>> effect(0.2, 0.6834), effect(0.0031, 0.0027)
    ('down (0.68 otherwise): ', 'up (0.0027 otherwise): ')
    """
    digits = int(np.clip(np.ceil(-np.log10(abs(score - otherwise) + 1e-12)), 2, 6))
    return f"{'up' if score > otherwise else 'down'} ({otherwise:.{digits}f} otherwise): "


def about_other_box(image: Detections, at: int, other: int) -> str:
    """How the row at `other` stands to the row at `at`."""
    (own, its), name = image.xyxy[[at, other]], image.labels.names[image.label[other]]
    areas = np.maximum(image.xywh[[at, other], 2:], 1e-9).prod(axis=1)
    shared = np.maximum(np.minimum(own[2:], its[2:]) - np.maximum(own[:2], its[:2]), 0).prod()
    iou, same = shared / (areas.sum() - shared), image.label[at] == image.label[other]
    strength = "stronger" if image.score[other] > image.score[at] else "weaker"
    which = f"(row {image.row[other]}, score {image.score[other]:.2f})"
    if iou >= 0.5:
        return (
            f"the same object is also found as {f'a {strength} ' * bool(same)}{name} {which}, IoU {iou:.2f}"
        )
    box = f"a {strength} {name}" if same else f"the {name}"
    if shared >= 0.8 * areas[0]:
        return f"it lies inside {box} {which}"
    if shared >= 0.8 * areas[1]:
        return f"it surrounds {box} {which}"
    return f"it overlaps {box} {which}" if shared > 0 else f"the image also holds {box} {which}"


def about_topic(topic: str, image: Detections, at: int, learned: Learned | None, up: bool) -> str:
    """What a group of features says about the row at `at`."""
    name, (left, top, width, height) = image.labels.names[image.label[at]], image.xywh[at]
    often = f"{'more' if up else 'less'} often right"
    if topic == "size":
        return f"boxes of its size ({width:.0f} × {height:.0f} px) are {often}"
    if topic == "shape":
        ratio = max(width, height) / max(min(width, height), 1e-3)
        shape = (
            f"{ratio:.1f} times as wide as high" if width > height else f"{ratio:.1f} times as high as wide"
        )
        return f"its shape ({shape}) {'suits' if up else 'does not suit'} the label {name}"
    if topic == "place":
        frame = image.images.sizes[0]
        margin = min(left, top, frame[0] - left - width, frame[1] - top - height) / frame.max()
        third = ("top", "middle", "bottom")[int(np.clip(3 * (top + height / 2) / frame[1], 0, 2))]
        return f"boxes in its place ({third} of the frame{', at the edge' * bool(margin < 0.01)}) are {often}"
    if topic == "label":
        return f"at this score, labels like {name} are {often} than others"
    if topic == "doubt":
        return f"boxes with its spread of class probabilities are {often}"
    if learned is None:
        return "the other boxes together"
    if topic == "rest":
        return f"in an image like this one, such boxes are {often}"
    number = int(topic[1:])
    votes = (
        learned.recipe.affinities[image.label[at], image.label, number] * image.score**2 * (1 if up else -1)
    )
    source = learned.recipe.matrices[number].name
    if votes.max() < 0.05:
        return f"boxes whose company looks like this to the {source} matrix are {often}"
    other = int(votes.argmax())
    company = f"{image.labels.names[image.label[other]]} (row {image.row[other]})"
    return f"by the {source} matrix, {name} {'goes well' if up else 'goes poorly'} with the {company}"
