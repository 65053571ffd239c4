"""What the numbers of a YOLO line are: a shape, then for detections a confidence and perhaps a track's id.

The shape is a box, a box with keypoints, or an outline, which stands for its extent.
"""

from dataclasses import dataclass

import numpy as np

from reopt.data.geometry import from_centres, from_corners
from reopt.io.text.line_files import LineFiles
from reopt.support.arrays import Bools, Floats, Ints
from reopt.support.errors import InputError


@dataclass(frozen=True)
class Shapes:
    """For each line: its box, how many numbers its shape has, and what kind that is."""

    xywh: Floats
    length: Ints
    outlined: Bools
    tracked: Bools


def shapes(files: LineFiles, numbers: Floats, starts: Ints, scored: bool, keypoints: int | None) -> Shapes:
    """`keypoints` is how many numbers a dataset declares for them, where it does."""
    counts = np.diff(starts)
    if len(short := np.flatnonzero(counts < 4)):
        raise files.error(short[0], "a line must be: class, centre x, centre y, width, height.")
    boxes = from_centres(numbers[starts[:-1, None] + np.arange(4)])
    last = numbers[starts[1:] - 1]
    # A tracker gives no ids in a frame where it has no track yet.
    may_be_id = scored & (last % 1 == 0) & (last >= 1) & (counts > 5)
    tracked = may_be_id & (may_be_id.all() | (counts > counts.min(initial=2**62)))
    length = counts - scored - tracked
    if keypoints:
        posed = length == 4 + keypoints
        if len(odd := np.flatnonzero(~posed & (length != 4))):
            problem = (
                f"has {length[odd[0]]} numbers after its class, and `kpt_shape` asks for {4 + keypoints}."
            )
            raise files.error(odd[0], f"{problem} Correct one or the other.")
    elif (
        len(length)
        and length.min() == length.max() > 4
        and _are_posed(files, numbers, starts, boxes, length[0], scored)
    ):
        posed = length > 4
    else:
        posed, tracked = np.zeros(len(counts), bool), may_be_id & (counts % 2 == 0)
        length = counts - scored - tracked
    if len(odd := np.flatnonzero(~posed & ((length % 2 == 1) | (length < 4)))):
        if scored:
            raise _no_confidence(files, odd[0])
        raise files.error(
            odd[0], "this line has a confidence. The ground truth goes first, then the detections."
        )
    if scored and len(counts):
        _refuse_ids_for_scores(files, numbers[starts[:-1] + length], length)
    outlined = ~posed & (length > 4)
    for row in np.flatnonzero(outlined).tolist():
        points = numbers[starts[row] : starts[row] + length[row]].reshape(-1, 2)
        boxes[row] = from_corners(np.hstack([points.min(axis=0), points.max(axis=0)])[None])
    return Shapes(boxes, length, outlined, tracked)


def _no_confidence(files: LineFiles, row: int, seen: str = "no confidence") -> InputError:
    cure = "Run the detector again with save_conf=True. If it gives no scores at all, save JSON or CSV."
    return files.error(row, f"this line has {seen}. {cure}")


def _refuse_ids_for_scores(files: LineFiles, score: Floats, length: Ints) -> None:
    """Whole numbers are a tracker's ids, unless all are written as 1.0."""
    if (score % 1 == 0).all() and score.min() >= 1:
        row = int(score.argmax())
        if score[row] > 1 or files.lines[row].split()[1 + length[row]].isdecimal():
            raise _no_confidence(
                files, row, "a track's id, or a percentage, in place of a confidence from 0 to 1"
            )


def _are_posed(
    files: LineFiles, numbers: Floats, starts: Ints, boxes: Floats, length: int, scored: bool
) -> bool:
    """Whether shapes of one length are boxes with keypoints."""
    rest = numbers[starts[:-1, None] + np.arange(4, length + scored)]
    # An outline's first two points, read as a box, may well hold it, but often stick out of the image.
    inside = ((boxes[:, :2] > -0.01) & (boxes[:, :2] + boxes[:, 2:] < 1.01)).all(axis=1).mean() >= 0.98
    if length % 2 == 0 and not inside:
        return False
    if any(_are_keypoints(rest[:, : length - 4], boxes, size) for size in (3, 2)):
        return True
    if scored and _are_keypoints(rest, boxes, 3):
        raise _no_confidence(files, 0)
    return False


def _are_keypoints(numbers: Floats, boxes: Floats, size: int) -> bool:
    """Whether these are points of `size` numbers, and nearly all that were seen lie in or near their box."""
    if numbers.shape[1] % size or numbers.shape[1] < 2 * size:
        return False
    points = numbers.reshape(len(boxes), -1, size)
    start, extent = boxes[:, None, :2], boxes[:, None, 2:]
    near = np.asarray((np.abs(points[..., :2] - start - extent / 2) <= extent * 0.6).all(axis=2))
    seen = (points[..., :2] != 0).any(axis=2) & (points[..., 2:] >= 0.5).all(axis=2)
    return bool(
        near[seen].mean() >= 0.9 if seen.any() else (near | ~points[..., :2].any(axis=2)).mean() >= 0.9
    )
