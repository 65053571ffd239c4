"""Finding out why scores moved, by asking the model again with one thing taken away."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from reopt.data.detections import Detections, concatenated, repeats
from reopt.data.images import ImageId, Images
from reopt.data.joining.images import image_name, match_images
from reopt.data.rules import Rules
from reopt.features.queries import Queries
from reopt.methods.pooling.sources import COLUMN
from reopt.methods.rules.applying import apply_rules
from reopt.methods.working_point import WorkingPoint
from reopt.model.held_out import apply_by_image
from reopt.model.parts import ModelParts
from reopt.model.pipeline import Pipeline
from reopt.model.reasons import Cause, Explanation, about_move, about_other_box, broken_rules
from reopt.support.arrays import Floats, Ints
from reopt.support.errors import InputError
from reopt.support.odds import logit, sigmoid
from reopt.support.wording import counted, with_article

Key = tuple[int, int]
"""A row's record and label."""

_MOST_REASONS = 3
_LEAST_MOVE, _LEAST_EFFECT = 0.02, 0.01
"""In score. A smaller move gets no reason, and a smaller effect goes unsaid."""
_SUMMARIES = ("overlap", "peers")
"""Topics about many other boxes at once, which are named only where single causes explain little."""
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


def explain_image(
    model: ModelParts,
    pipelines: Sequence[Pipeline],
    image: Detections,
    weak: Detections | None = None,
    rules: Rules | None = None,
    ignore_unknown: bool = False,
) -> list[Explanation]:
    """An explanation for each row that the mean of these pipelines gives for one image's rows."""
    point = model.working_point or WorkingPoint()

    def apply(rows: Detections) -> Detections:
        every = np.tile(np.arange(len(pipelines)), (len(rows.images), 1))
        return point.calibrated(apply_by_image(rows, pipelines, every))

    after = apply(image)
    effects = [*_without_each_box(model, image, after, apply), *_without_all_others(image, after, apply)]
    if pipelines[0].learned and len(image):
        effects += _without_each_topic(pipelines[0], image, after, point.calibrated)
    causes: dict[int, list[tuple[Cause, bool]]] = {}
    for at, cause, summary in effects:
        causes.setdefault(at, []).append((cause, summary))
    if weak:
        image, after = concatenated([image, weak]), concatenated([after, point.calibrated(weak)])
    final = apply_rules(after, rules, ignore_unknown) if rules else after
    broken = broken_rules(after, rules, ignore_unknown) if rules else {}

    position = {row: at for at, row in reversed(list(enumerate(image.row.tolist())))}
    exact = {key: at for at, key in enumerate(_keys(image))}
    explained = []
    for at, (key, repeated) in enumerate(zip(_keys(after), repeats(after.row), strict=True)):
        source, added = exact.get(key, position[key[0]]), bool(repeated) and key not in exact
        name, before, score = after.labels.names[key[1]], float(image.score[source]), float(final.score[at])
        old_box, box = tuple(image.xywh[source].tolist()), tuple(after.xywh[at].tolist())
        why = [Cause("new", text)] if (text := _about_label(model, image, source, name, added)) else []
        if not added:
            why += _strongest(causes.get(at, []), before, float(after.score[at]))
            why += [Cause("moved", move)] if (move := about_move(old_box, box)) else []
        why += broken.get(at, [])
        if point.thresholds is not None and score < (least := point.thresholds[key[1]]):
            why.append(Cause("down", f"is dropped, since the model keeps {name} from {least:.3g} up"))
        reasons, moved_from = tuple(map(str, why)), old_box if box != old_box else None
        explained.append(
            Explanation(key[0], name, box, None if added else before, score, reasons, tuple(why), moved_from)
        )
    return explained


def _about_label(model: ModelParts, given: Detections, source: int, name: str, added: bool) -> str:
    """How the row at `source` came by this label, unless it is the detector's own."""
    was, sources = given.labels.names[given.label[source]], model.sources
    if added:
        return f"is a second label for {with_article(was)}, since the detector confuses the two"
    if name != was:
        return f"was {with_article(was)}, and the boxes near it favour {name}"
    if sources and sources.by_map[number := given.extra[COLUMN][source]]:
        words = model.detectors[sources.detector[number]].labels.names[sources.own_label[number]]
        return f"was found as {with_article(words)}"
    return ""


def _keys(detections: Detections) -> list[Key]:
    return list(zip(detections.row.tolist(), detections.label.tolist(), strict=True))


def _strongest(causes: list[tuple[Cause, bool]], before: float, after: float) -> list[Cause]:
    """The causes that matter most, with those that pull the way that the score went first."""
    if abs(after - before) < _LEAST_MOVE:
        return []
    way = "up" if after > before else "down"
    ranked = sorted(causes, key=lambda each: -abs(after - (each[0].score_without or 0)))
    single = [cause for cause, summary in ranked if not summary]
    along = [cause for cause in single if cause.direction == way]
    if sum(abs(after - (cause.score_without or 0)) for cause in along) < abs(after - before) / 2:
        summaries = [cause for cause, summary in ranked if summary and cause.direction == way][:1]
        along = [cause for cause, _ in ranked if cause in along + summaries]
    against = [cause for cause in single[:1] if cause.direction != way and along]
    return (along + against)[:_MOST_REASONS]


def _cause(text: str, score: float, without: float) -> Cause:
    return Cause("up" if score > without else "down", text, score_without=float(without))


def _without_each_box(
    model: ModelParts, image: Detections, after: Detections, apply: Callable[[Detections], Detections]
) -> Iterator[tuple[int, Cause, bool]]:
    """Positions in `after`, each with another box that moves its score."""
    if len(image) < 2:
        return
    others = np.argsort(-image.score, kind="stable")[: max(min(_PAIRS_BUDGET // len(image) ** 2, 100), 1)]
    stays = image.row != image.row[others, None]
    results = apply(image.take_images(np.zeros(len(others), np.int64))[stays.ravel()])
    place = {key: at for at, key in enumerate(_keys(after))}
    own = {row: at for at, row in enumerate(image.row.tolist())}
    for copy, key, without in zip(
        results.image.tolist(), _keys(results), results.score.tolist(), strict=True
    ):
        if (at := place.get(key)) is not None and abs(after.score[at] - without) >= _LEAST_EFFECT:
            text, other = about_other_box(
                image, own[key[0]], others[copy], _finder(model, image, own[key[0]], others[copy])
            )
            yield at, replace(_cause(text, after.score[at], without), other=other), False


def _finder(model: ModelParts, image: Detections, at: int, other: int) -> str:
    """The detector of the row at `other`, unless it is that of the row at `at`."""
    if not model.sources:
        return ""
    own, its = model.sources.detector[image.extra[COLUMN][[at, other]]]
    return model.detectors[its].name * bool(own != its)


def _without_all_others(
    image: Detections, after: Detections, apply: Callable[[Detections], Detections]
) -> Iterator[tuple[int, Cause, bool]]:
    """The same for all other boxes at once."""
    if len(image) < 2:
        return
    apart = replace(
        image, images=image.images.take(np.zeros(len(image), np.int64)), offsets=np.arange(len(image) + 1)
    )
    results, place = apply(apart), {key: at for at, key in enumerate(_keys(after))}
    best = np.argsort(-image.score, kind="stable").tolist()
    for key, without in zip(_keys(results), results.score.tolist(), strict=True):
        if (at := place.get(key)) is not None and abs(after.score[at] - without) >= _LEAST_EFFECT:
            others = [image.labels.names[image.label[other]] for other in best if image.row[other] != key[0]]
            more = f" and {counted(len(image) - 2, 'weaker box')}" * (len(image) > 2)
            text = (
                f"shares the picture with {with_article(others[0])}{more}"
                if others
                else "has other labels too"
            )
            yield at, _cause(text, after.score[at], without), True


def _without_each_topic(
    pipeline: Pipeline, image: Detections, after: Detections, finished: Callable[[Detections], Detections]
) -> Iterator[tuple[int, Cause, bool]]:
    """The same for each topic that can be put in words, with its features set to their training average."""
    learned, candidates = pipeline.learned, pipeline.candidates(image)
    assert learned
    queries, names = Queries.own(candidates), learned.features.names
    features, topics = learned.features.compute(queries), np.array([name.partition(":")[0] for name in names])

    def log_odds(given: Floats) -> Floats:
        chance = learned.scorer.chance(given)
        return logit(
            finished(replace(candidates, score=pipeline.scale(chance) if pipeline.scale else chance)).score
        )

    now, place = log_odds(features), {key: at for at, key in enumerate(_keys(after))}
    for topic, wording in (each for block in learned.features.blocks for each in block.wording.items()):
        shift = log_odds(np.where(topics == topic, learned.scorer.network.mean, features)) - now
        for row, key in enumerate(_keys(candidates)):
            if (at := place.get(key)) is None:
                continue
            without = float(sigmoid(logit(after.score[at]) + shift[row]))
            if abs(after.score[at] - without) >= _LEAST_EFFECT:
                values = dict(zip(names, features[row].tolist(), strict=True))
                if text := wording(queries[row : row + 1], learned.features.context, values):
                    yield at, _cause(text, after.score[at], without), topic in _SUMMARIES
