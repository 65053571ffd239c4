"""Finding out why scores moved, by asking the model again with one thing taken away."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reopt.data.detections import Detections, repeats
from reopt.data.images import ImageId, Images
from reopt.data.joining.images import image_name, match_images
from reopt.methods.learn.learned import Learned
from reopt.methods.learn.queries import Queries, logit, sigmoid
from reopt.model.model import Model, Rescorer
from reopt.model.reasons import Explanation, about_other_box, about_topic, effect
from reopt.support.arrays import Floats, Ints
from reopt.support.errors import InputError

_MOST_REASONS = 3
_OWN_TOPICS = ("size", "shape", "place", "label", "doubt")
_LEAST_SHIFT = 0.08
"""In log-odds. Smaller effects go unsaid."""
_PAIRS_BUDGET = 10**8
"""Taking one box away costs the square of the image's rows, so in crowds only the best ones are tried."""


def find_image(detections: Detections, image: ImageId | None) -> Ints:
    """The position of the image with this id or file name, as an array of one."""
    images = detections.images
    if image is None and len(images) == 1:
        return np.array([0])
    for wanted in (Images.of([str(image)]), replace(Images.of([str(image)]), file_names=[str(image)])):
        if image is not None and (found := match_images(wanted, images, detections.origin))[0] >= 0:
            return found
    example = f", such as {image_name(images, 0)}" if len(images) else ""
    problem = "holds several images" if image is None else f"has no detections on an image {str(image)!r}"
    raise InputError(detections.origin, f"{problem}. Give --image an id or file name that it has{example}.")


def explain_image(model: Model, image: Detections) -> list[Explanation]:
    """An explanation for each row that the model returns for one image, which has the model's labels."""
    after, rescorer = model.apply(image), model.rescorer
    reasons = dict(_reasons(rescorer, rescorer.seen(image)[0])) if rescorer else {}
    given = {row: at for at, row in enumerate(image.row.tolist())}
    old_names, explained = image.names, []
    for at, (row, name, added) in enumerate(
        zip(after.row.tolist(), after.names, repeats(after.row), strict=True)
    ):
        was, why = old_names[given[row]], reasons.get(row, ())
        if added:
            why = (f"new: a second label for the {was} of row {row}, since this detector confuses the two",)
        elif name != was:
            why = (f"new label: it was {was}, and its neighbours favour {name}", *why)
        before = None if added else float(image.score[given[row]])
        explained.append(
            Explanation(row, name, tuple(after.xywh[at].tolist()), before, float(after.score[at]), why)
        )
    return explained


def _reasons(rescorer: Rescorer, image: Detections) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Each row's record number and reasons."""
    if not len(image):
        return
    learned = rescorer.learned and replace(rescorer.learned, second=None)
    rescorer = replace(rescorer, learned=learned, scope=replace(rescorer.scope, top=None))
    now = rescorer.apply(image).score
    others, without_box = _without_each_box(rescorer, image, now)
    topics, without_topic = (
        _without_each_topic(learned, image) if learned else ([], np.empty((0, len(image))))
    )
    without = np.concatenate([without_box, rescorer.scale(without_topic)])
    shifts, moves = logit(now) - logit(without), logit(now) - logit(image.score)
    for at, move in enumerate(moves.tolist()):
        # What pulled the way that the score went comes first.
        order = np.argsort(-np.abs(shifts[:, at]) * np.where(shifts[:, at] * move > 0, 3, 1), kind="stable")
        causes = [cause for cause in order.tolist() if abs(shifts[cause, at]) > _LEAST_SHIFT][:_MOST_REASONS]
        causes.sort(key=lambda cause: -abs(now[at] - without[cause, at]))
        phrases = [
            effect(now[at], without[cause, at])
            + (
                about_other_box(image, at, others[cause])
                if cause < len(others)
                else about_topic(topics[cause - len(others)], image, at, learned, shifts[cause, at] > 0)
            )
            for cause in causes
        ]
        rest = move - shifts[causes, at].sum()
        if (
            (causes or abs(move) > _LEAST_SHIFT)
            and abs(rest) > _LEAST_SHIFT / 2
            and rest * move > move**2 / 2
        ):
            without_rest = sigmoid(logit(now[at]) - rest) if causes else image.score[at]
            phrases.insert(
                0, effect(now[at], float(without_rest)) + about_topic("rest", image, at, learned, move > 0)
            )
        yield int(image.row[at]), tuple(phrases)


def _without_each_box(rescorer: Rescorer, image: Detections, now: Floats) -> tuple[list[int], Floats]:
    """Rows that were tried, and for each the image's scores when it is not there."""
    rows = len(image)
    others = np.argsort(-image.score, kind="stable")[: max(min(_PAIRS_BUDGET // rows**2, 100), 1)]
    stays = np.arange(rows) != others[:, None]
    copies = image.take_images(np.zeros(len(others), np.int64)).take_rows(stays.ravel())
    scores = np.tile(now, (len(others), 1))
    scores[stays] = rescorer.apply(copies).score
    return others.tolist(), scores


def _without_each_topic(learned: Learned, image: Detections) -> tuple[list[str], Floats]:
    """Topics, and for each the rows' chances when its features are set to the training average."""
    features = learned.recipe.describe(image, Queries.own(image))
    topic_of = np.array([name.partition(":")[0] for name in learned.recipe.names])
    topics = [topic for topic in dict.fromkeys(topic_of.tolist()) if topic in _OWN_TOPICS or topic[0] == "S"]
    blanked = [np.where(topic_of == topic, learned.judge.network.mean, features) for topic in topics]
    return topics, sigmoid(np.array([learned.judge.log_odds(each) for each in blanked]))
