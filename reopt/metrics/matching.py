"""Which detections found an object, at each IoU threshold and for each range of sizes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reopt.data.columns import as_column, frozen
from reopt.data.detections import Detections
from reopt.data.ranking import best_first, ranks_in_image
from reopt.data.truth import Truth
from reopt.metrics.coverage import fully_labelled
from reopt.metrics.greedy import Objects, Rows, by_image, match_images
from reopt.metrics.protocols import Protocol
from reopt.support.arrays import Bools, Floats, Ints, offsets_of, rows_of
from reopt.support.compiled import over_groups
from reopt.support.errors import SettingError

_ROWS_WORTH_A_THREAD = 20_000


@dataclass(frozen=True, eq=False, repr=False)
class Matches:
    """The outcome for each row of `detections`, which are grouped by image, and not as in their file.

    In a mask, bit t stands for `protocol.ious[t]`.
    """

    truth: Truth
    detections: Detections
    protocol: Protocol
    hit_masks: Ints
    """uint16 rows × area ranges: where the row found an object that counts. The cap is not yet applied."""
    miss_masks: Ints
    """The same for false positives. A row that is neither is ignored."""
    rank: Ints
    """Each row's place in the queue that the cap cuts."""
    counts: Bools
    """Objects × area ranges: whether the object has to be found."""
    order: Ints
    """Rows by class, best first."""
    finder: Ints
    """For each object, the row that found it at IoU 0.5, or -1. The cap is not yet applied."""

    def __post_init__(self) -> None:
        # Compiled code trusts these shapes.
        _refuse_unjoined(self.truth, self.detections)
        rows, sizes = len(self.detections), np.shape(self.counts)[-1]
        for name, kind, shape in (
            ("hit_masks", np.uint16, (rows, sizes)),
            ("miss_masks", np.uint16, (rows, sizes)),
            ("rank", np.int64, (rows,)),
            ("counts", bool, (len(self.truth), sizes)),
            ("order", np.int64, (rows,)),
            ("finder", np.int64, (len(self.truth),)),
        ):
            object.__setattr__(self, name, as_column(getattr(self, name), kind, shape, name, "the matches"))

    @cached_property
    def hit(self) -> Ints:
        """A mask for each row: the thresholds at which it is a true positive."""
        return self.hit_masks[:, 0] * (self.rank < self.protocol.cap)

    @cached_property
    def counted(self) -> Ints:
        """A mask for each row: the thresholds at which it counts, being neither ignored nor capped."""
        return self.hit | self.miss_masks[:, 0] * (self.rank < self.protocol.cap)

    @property
    def hit_share(self) -> Floats:
        """For each row, the share of all thresholds at which it is a hit."""
        return np.bitwise_count(self.hit) / len(self.protocol.ious)

    @property
    def counted_share(self) -> Floats:
        """For each row, the share of all thresholds at which it counts."""
        return np.bitwise_count(self.counted) / len(self.protocol.ious)

    @cached_property
    def found_by(self) -> Ints:
        """For each object, the row that is its true positive at IoU 0.5, or -1."""
        return np.where(np.append(self.hit, 0)[self.finder] & 1, self.finder, -1)

    @cached_property
    def class_offsets(self) -> Ints:
        """Where each class starts in `order`."""
        return frozen(offsets_of(self.detections.label, len(self.truth.labels)))

    @cached_property
    def objects(self) -> Ints:
        """How many objects of each class have to be found."""
        return np.bincount(self.truth.label[self.counts[:, 0]], minlength=len(self.truth.labels))


def match(
    truth: Truth,
    detections: Detections,
    protocol: str | None = None,
    max_dets: int | None = None,
    areas: bool = True,
) -> Matches:
    """Match detections that have the truth's images and labels. `areas=False` skips the three sizes."""
    rules = Protocol.for_truth(truth, protocol, max_dets)
    _refuse_unjoined(truth, detections)
    ranges = rules.area_ranges(areas)
    objects = _objects(truth, rules, ranges)
    tie_order, _ = rows_of(detections.offsets, truth.images.id_order)
    order = best_first(detections.label, detections.score, tie_order)
    queue = by_image(order, detections.image, detections.offsets)
    rows = Rows(detections.offsets, detections.xywh, detections.label, queue)
    hits, misses = (np.zeros((len(detections), len(ranges)), np.uint16) for _ in range(2))
    rank: Ints = np.empty(len(detections), np.int64)
    finder = np.full(len(truth), -1)
    reach = len(detections) if rules.caps_whole_image else max(rules.recall_caps.values())
    arguments = (rows, objects, rules.ious, ranges, reach, rules.devkit, (hits, misses, rank, finder))
    over_groups(lambda first, stop: match_images(first, stop, *arguments), rows.offsets, _ROWS_WORTH_A_THREAD)
    if rules.federated and truth.coverage:
        has_area = detections.xywh[:, 2] * detections.xywh[:, 3] > 0
        misses *= (fully_labelled(truth, truth.coverage, detections) & has_area)[:, None]
    if rules.caps_whole_image:
        rank = ranks_in_image(detections, detections.score)
    columns = map(frozen, (hits, misses, rank, objects.counts, order, finder))
    return Matches(truth, detections, rules, *columns)


def _refuse_unjoined(truth: Truth, detections: Detections) -> None:
    if len(detections.images) != len(truth.images) or detections.labels.names != truth.labels.names:
        raise SettingError("match() needs the truth's images and labels. `reopt.evaluate` joins them itself.")


def _objects(truth: Truth, rules: Protocol, ranges: Floats) -> Objects:
    label, labels, crowd, excused = truth.label, len(truth.labels), truth.crowd, truth.crowd
    if rules.devkit or rules.federated:  # Neither has COCO's rule for the overlap with a crowd.
        crowd, excused = frozen(np.zeros(len(truth), bool)), truth.crowd | truth.difficult
    if rules.federated:  # LVIS drops objects without area. Here they get a class that no row has.
        label, excused = frozen(np.where(truth.area > 0, label, labels)), truth.difficult | (truth.area <= 0)
    counts = ~excused[:, None] & (ranges[:, 0] <= truth.area[:, None]) & (truth.area[:, None] <= ranges[:, 1])
    return Objects(truth.offsets, truth.xywh, label, labels + 1, crowd, counts)
