"""The likeliest mistakes in the labels, with their pictures."""

from dataclasses import dataclass

from reopt.diagnosis.diagnosis import Diagnosis
from reopt.diagnosis.label_mistakes import LabelMistake
from reopt.report.frames import Frame, Mark, frame_of

_PICTURED, _LISTED, _OBJECTS = 9, 50, 60


@dataclass(frozen=True)
class Mistakes:
    """The head of the ranking."""

    listed: list[LabelMistake]
    pictured: list[tuple[LabelMistake, Frame]]
    """Those of the first whose pictures are there. Boxes alone cannot show whether a label is right."""


def mistakes_part(diagnosis: Diagnosis) -> Mistakes:
    """Draw the first few."""
    truth, listed = diagnosis.matches.truth, diagnosis.label_mistakes[:_LISTED]
    pictured: list[tuple[LabelMistake, Frame]] = []
    for mistake in listed if truth.images.folder else ():
        image = truth.images.ids.index(mistake.image_id)
        box, objects = (mistake.left, mistake.top, mistake.width, mistake.height), truth.take_images([image])
        others = [
            Mark(tuple(xywh), "bystander")
            for xywh, name in zip(objects.xywh.tolist(), objects.names, strict=True)
            if name == mistake.suggested
        ]
        frame = frame_of(
            truth.images, image, [Mark(box, "suspect", f"{mistake.suggested}?")], others[:_OBJECTS]
        )
        pictured += [(mistake, frame)] if frame.picture else []
        if len(pictured) == _PICTURED:
            break
    return Mistakes(listed, pictured)
