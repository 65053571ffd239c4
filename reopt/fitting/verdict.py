"""The result of a fit, in sentences."""

from collections.abc import Iterator

import numpy as np

from reopt.fitting.analysis import Ladder
from reopt.fitting.experiment import Experiment
from reopt.fitting.guard import FEWEST_IMAGES, Evidence
from reopt.fitting.result import Outcome
from reopt.fitting.settings import Settings
from reopt.fitting.tuning import describe
from reopt.metrics import interval, points, signed, with_interval
from reopt.model.model import Rescorer

_HIGH_LOWEST_SCORE = 0.1
_FEWEST_GAPS = 10


def title(rescorer: Rescorer | None) -> str:
    """What to call a method."""
    if rescorer is None:
        return "no change"
    if rescorer.update:
        return f"the update with {rescorer.update.s.name} S ({describe(rescorer.update)})"
    return "the learned model" + " with second labels" * bool(rescorer.learned and rescorer.learned.second)


def verdict(kept: Rescorer | None, evidence: Evidence, settings: Settings) -> str:
    """Whether to use the model, with the held-out gain and its interval."""
    figure = (
        f"{settings.metric} by {(points if evidence.certain else signed)(evidence.change.value)} points "
        f"(95% interval {interval(evidence.change)}) on {evidence.images:,} held-out images"
    ) + ", against the detector cut in the same way" * bool(settings.top or settings.min_score)
    if kept is None:
        if not evidence.rows:
            return "The model changes nothing: there are no detections to learn from."
        if evidence.mismatch:
            return f"The model changes nothing: the truth does not fit these detections. {evidence.mismatch}"
        if evidence.images < FEWEST_IMAGES:
            return f"The model changes nothing: {evidence.images} labelled images are too few to show a gain."
        return f"The model changes nothing: the best method changed {figure}, too little evidence of a gain."
    if not evidence.enough:
        return f"Without the guard, kept {title(kept)}, with no gain to be trusted: it changed {figure}."
    if evidence.certain:
        return f"Use {title(kept)}: it raised {figure}."
    return f"Use {title(kept)}, though the size of its gain is unsure: it changed {figure}."


def notes(experiment: Experiment, kept: Rescorer | None, evidence: Evidence, ladder: Ladder) -> Iterator[str]:
    """What else the user should know."""
    settings = experiment.settings
    if not evidence.rows:
        return
    if not evidence.certain:
        yield _what_would_settle_it(evidence, settings)
    if (over_shuffled := ladder.knowledge) and (over_none := ladder.knowledge_over_none):
        added = (
            f"{with_interval(over_shuffled)} {settings.metric} over a shuffled matrix, "
            f"and {with_interval(over_none)} over none"
        )
        if over_shuffled.low > 0 and over_none.low > 0:
            yield f"Knowledge adds {added}. The rest comes from the boxes themselves."
        else:
            rest = " The gain comes from the boxes themselves." * bool(
                kept and kept.learned and evidence.enough
            )
            yield f"Knowledge adds nothing that can be told from chance: {added}.{rest}"
    yield from _gaps(experiment)
    truth, scores = experiment.truth, experiment.detections.score
    if len(unseen := np.setdiff1d(truth.label[~truth.crowd], experiment.detections.label)):
        yield (
            f"The detector never finds {len(unseen):,} of the truth's classes, such as "
            f"{truth.labels.names[unseen[0]]}. Each counts as AP 0, before and after."
        )
    if scores.min() >= _HIGH_LOWEST_SCORE and settings.min_score is None:
        yield (
            f"The lowest score is {scores.min():.2f}. "
            "A lower threshold in the detector, such as 0.01, leaves more to gain."
        )
    yield "These figures hold only if the detector did not train on the truth's images."


def _gaps(experiment: Experiment) -> Iterator[str]:
    """Signs that truth and detections cover different parts of the images."""
    found, labelled = experiment.detections, np.diff(experiment.truth.offsets) > 0
    best = np.zeros(len(labelled))
    np.maximum.at(best, found.image, found.score)
    sure = np.count_nonzero(best[~labelled] > np.median(best[labelled]))
    if sure >= max(_FEWEST_GAPS, 0.25 * np.count_nonzero(~labelled)):
        yield (
            f"{np.count_nonzero(~labelled):,} images have no objects, yet the detector is sure of some on "
            f"{sure:,} of them. If they were never labelled, take them out of the truth "
            "and give --ignore-unknown."
        )
    if (empty := np.count_nonzero(best[labelled] == 0)) >= max(
        _FEWEST_GAPS, 0.25 * np.count_nonzero(labelled)
    ):
        yield (
            f"{empty:,} images with objects have no detection, and count as missed. "
            "If the detector never saw them, take them out of the truth."
        )


def control_note(methods: list[Outcome], metric: str) -> str:
    """What the update does without any knowledge."""
    change = with_interval(next(each for each in methods if each.control).change[metric])
    return f"With the identity matrix, which holds no knowledge, the update changes {metric} by {change}."


def _what_would_settle_it(evidence: Evidence, settings: Settings) -> str:
    more = f"Roughly {evidence.more_images:,} more labelled images would settle"
    if evidence.mismatch:
        return (
            "Check that the two files are of the same images, "
            "and give --labels if the detector numbers its classes differently."
        )
    if evidence.enough:
        return (
            "The interval includes zero, but hits rose above misses within their classes by "
            f"{evidence.ranking_z:.1f} standard errors. {more} the size of the gain."
        )
    if settings.objective == "recall" and not settings.relabels and settings.protocol != "paper":
        return (
            "New scores alone cannot raise recall under this protocol. Try --second-labels or --method paper."
        )
    if evidence.more_images:
        return f"{more} whether there is a gain."
    other = " Try --method learned." * (settings.method == "paper")
    return f"More labelled images are unlikely to change that.{other}"
