"""The AP that each kind of error costs, as in TIDE (Bolya et al., ECCV 2020)."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from reopt.data.ranking import best_first, ranks_in_image
from reopt.metrics.errors.contacts import SAME_OBJECT, Contacts, contacts_of
from reopt.metrics.matching import Matches
from reopt.metrics.summary import by_class
from reopt.support.arrays import Bools, Floats, Ints, rows_of

KINDS = {
    "class": "on an object, under another class",
    "place": "the right class, but badly placed",
    "both": "another class, and badly placed",
    "duplicate": "on an object that was found already",
    "background": "on no labelled object",
    "missed": "an object with no box on or near it",
}
"""Each kind of error, and what it means. All but the last are false boxes."""
_CLASS, _PLACE, _BOTH, _DUPLICATE, _BACKGROUND, _MISSED = range(len(KINDS))
_NO_ERROR = -1
_TOUCHING = 0.1
_NEGLIGIBLE = 0.002


@dataclass(frozen=True, eq=False, repr=False)
class Errors:
    """The errors of some matches, at IoU 0.5. Figures are fractions, and NaN where there is no object."""

    matches: Matches
    own_class: Contacts
    other_class: Contacts
    missed: Bools
    """The objects that no box lies on or near, whatever its score."""
    lost: dict[str, float]
    """For each of `KINDS`, how far AP at IoU 0.5 would rise if those errors alone were mended."""
    lost_by_class: Mapping[str, Floats]


def errors_of(matches: Matches) -> Errors:
    """Sort the errors into kinds, and mend each kind in turn."""
    matches = _under_tides_rules(matches)
    own, other = contacts_of(matches)
    kind = np.select(
        [
            (matches.hit & 1 > 0) | (matches.rank >= matches.protocol.cap),
            (own.iou >= _TOUCHING) & (own.iou <= SAME_OBJECT),
            other.iou >= SAME_OBJECT,
            own.iou > SAME_OBJECT,
            other.iou > _TOUCHING,
        ],
        [_NO_ERROR, _PLACE, _CLASS, _DUPLICATE, _BOTH],
        _BACKGROUND,
    )
    mending = _Mending(matches, kind, np.where(kind == _PLACE, own.nearest, other.nearest))
    tables = {name: mending.ap_without(number) for number, name in enumerate(KINDS)}
    ap50 = _mean(mending.ap)
    # Where the other classes are weak, losing one from the mean can lower it. That is no gain.
    lost = {name: float(np.maximum(_mean(table, of_none=1) - ap50, 0)) for name, table in tables.items()}
    by_label = {name: np.nan_to_num(table, nan=ap50) - mending.ap for name, table in tables.items()}
    return Errors(matches, own, other, mending.missed, lost, by_label)


def _under_tides_rules(matches: Matches) -> Matches:
    """tidecv's cap counts an image's rows across classes. That would not do where objects outnumber it."""
    rules, found = replace(matches.protocol, exact_levels=True), matches.detections
    most_rows, most_objects = (np.diff(each.offsets).max(initial=0) for each in (found, matches.truth))
    if rules.name == "coco" and most_objects <= rules.cap < most_rows:
        rank = ranks_in_image(found, found.score)
        return replace(matches, protocol=replace(rules, name="paper"), rank=rank)
    return replace(matches, protocol=rules)


def _mean(by_label: Floats, of_none: float = np.nan) -> float:
    defined = by_label[~np.isnan(by_label)]
    return float(defined.mean()) if len(defined) else of_none


class _Mending:
    """Each class's AP at IoU 0.5 once the errors of one kind are gone.

    Of the boxes with the wrong class or place on an object that was not found, the best becomes a hit.
    All other false boxes are dropped, and so are the objects that were missed.
    """

    def __init__(self, matches: Matches, kind: Ints, target: Ints) -> None:
        found = matches.detections
        self._matches, self._kind, self._target = matches, kind, target
        self._hit, self._false = matches.hit & 1 > 0, (matches.counted & ~matches.hit) & 1 > 0

        unfound = matches.counts[:, 0] & (matches.found_by < 0)
        near = np.flatnonzero((kind == _CLASS) | (kind == _PLACE))
        near = near[unfound[target[near]]]
        near = near[np.argsort(-found.score[near], kind="stable")]
        reached, first = np.unique(target[near], return_index=True)
        self._mendable = np.zeros(len(found), bool)
        self._mendable[near[first]], unfound[reached] = True, False
        self.missed = unfound

        # Among equal scores tidecv ranks the errors first, but only after mending. We follow it, so that
        # figures compare, unless ties are so common that this would hide the very losses that we measure.
        self.ap = self._ap(matches)
        in_file = rows_of(found.offsets, matches.truth.images.id_order)[0]
        self._tie_order = in_file[np.argsort(self._hit[in_file], kind="stable")]
        self._order = best_first(found.label, found.score, self._tie_order)
        if _mean(self.ap - self.ap_without(_NO_ERROR)) > _NEGLIGIBLE:
            self._tie_order, self._order = in_file, matches.order

    def ap_without(self, kind: int) -> Floats:
        """NaN for a class that has no objects, or neither objects nor false boxes left."""
        matches, its = self._matches, self._kind == kind
        found, order, mended = matches.detections, self._order, its & self._mendable
        if kind == _CLASS:
            label = found.label.copy()
            label[mended] = matches.truth.label[self._target[mended]]
            found = replace(found, label=label, probabilities=None)
            order = best_first(label, found.score, self._tie_order)
        ap = self._ap(
            replace(
                matches,
                detections=found,
                order=order,
                hit_masks=(self._hit | mended)[:, None],
                miss_masks=(self._false & ~its)[:, None],
                counts=matches.counts[:, :1] & ~(self.missed & (kind == _MISSED))[:, None],
            )
        )
        only_false = (matches.objects > 0) & (np.bincount(found.label[self._false], minlength=len(ap)) > 0)
        return np.where(np.isnan(ap) & only_false, 0, ap)

    @staticmethod
    def _ap(matches: Matches) -> Floats:
        return by_class(matches)["AP" if matches.protocol.devkit else "AP50"]
