"""What an open-vocabulary detector is asked for, and which of its answers are kept."""

import numpy as np

from reopt.data.labels import Labels
from reopt.data.names import positions
from reopt.data.overlap import box_at, iou
from reopt.data.translation import Translation
from reopt.detect.found import BOXES_AN_IMAGE, Found
from reopt.support.arrays import Bools, Floats

_SAME_OBJECT = 0.5
_WORDS_AN_OBJECT = 3


class Prompts:
    """Names, or the words of a map. Each is a label of the output, so that a fit can weigh it."""

    def __init__(self, asked: Labels | Translation) -> None:
        self._words_of: list[list[int]] = []
        if isinstance(asked, Labels):
            self.labels, self._names = asked, list(range(len(asked)))
        else:
            entries = [entry for entry in asked.entries if entry.target]
            self.labels = Labels.of(list(dict.fromkeys(entry.source for entry in entries)))
            place = {word: at for at, word in enumerate(self.labels.names)}
            words_of: dict[str, dict[int, None]] = {}
            for entry in entries:
                words_of.setdefault(entry.target, {})[place[entry.source]] = None
            self._words_of = [list(words) for words in words_of.values()]
            self._names = [at for at in positions(words_of, self.labels.names) if at >= 0]
        self.texts = [f"a photo of a {name.replace('_', ' ')}" for name in self.labels.names]

    def best(self, xywh: Floats, scores: Floats) -> Found:
        """From one picture's boxes, and their scores for each text.

        The labels' own names keep their best 100 boxes, as they would without a map. Besides, each of a map's
        100 best objects keeps its best few words, or else one object's many words would take every place.
        """
        rows = np.arange(len(xywh))
        same = iou(box_at(xywh, rows[:, None]), box_at(xywh, rows)) > _SAME_OBJECT
        pairs = [(box, self._names[at]) for box, at in _best_objects(scores[:, self._names], same)]
        if self._words_of:
            by_label = np.column_stack([scores[:, words].max(axis=1) for words in self._words_of])
            for box, label in _best_objects(by_label, same):
                words = self._words_of[label]
                pairs += [(box, words[at]) for at in np.argsort(-scores[box, words])[:_WORDS_AN_OBJECT]]
        # A word gets one box on an object: whoever reads the rows takes two for two objects.
        kept, taken = [], np.zeros(scores.shape, bool)
        for box, word in sorted(set(pairs), key=lambda pair: (-scores[pair], pair)):
            if not taken[box, word]:
                kept.append((box, word))
                taken[same[box], word] = True
        boxes, labels = np.array(kept).T
        return Found(xywh[boxes], scores[boxes, labels], labels)


def _best_objects(scores: Floats, same: Bools) -> list[tuple[int, int]]:
    """The best pairs of box and label, after non-maximum suppression within each label."""
    left, kept = scores.T.copy(), list[tuple[int, int]]()
    best = left.max(axis=1)
    while len(kept) < BOXES_AN_IMAGE and best.max(initial=-1) >= 0:
        label = int(best.argmax())
        box = int(left[label].argmax())
        kept.append((box, label))
        left[label, same[box]] = left[label, box] = -1
        best[label] = left[label].max()
    return kept
