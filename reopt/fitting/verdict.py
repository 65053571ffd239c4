"""The result of a fit, in sentences."""

from collections.abc import Iterator

from reopt.fitting.experiment import Experiment
from reopt.fitting.guard import FEWEST_IMAGES, Evidence
from reopt.fitting.tuning import describe
from reopt.metrics import Change, interval, points, signed, with_interval
from reopt.model import Rescorer

_HIGH_LOWEST_SCORE = 0.1


def title(rescorer: Rescorer | None) -> str:
    """What to call a method."""
    if rescorer is None:
        return "no change"
    if rescorer.update:
        return f"the update with {rescorer.update.s.name} S, {describe(rescorer.update)}"
    return "the learned model" + " with second labels" * bool(rescorer.learned and rescorer.learned.second)


def verdict(kept: Rescorer | None, evidence: Evidence, metric: str, mismatch: str) -> str:
    """Whether to use the model, with the held-out gain and its interval."""
    change = evidence.change
    figure = (
        f"changed {metric} by {signed(change.value)} points (95% interval {interval(change)}) "
        f"on {evidence.images:,} held-out images"
    )
    if kept is None and mismatch:
        return f"The model changes nothing, because the truth does not seem to belong to these detections: {mismatch}."
    if kept is None and evidence.images < FEWEST_IMAGES:
        return f"The model changes nothing: {evidence.images} labelled images are too few to show a gain."
    if kept is None:
        return f"The model changes nothing: the best method {figure}, which shows no gain."
    if mismatch or not evidence.enough:
        return f"Without the guard, kept {title(kept)}, though it shows no gain that can be trusted: it {figure}."
    if evidence.certain:
        return f"Use {title(kept)}: it {figure.replace('changed', 'raised', 1)}."
    return f"Use {title(kept)}, though the size of its gain is unsure: it {figure}."


def notes(
    experiment: Experiment, kept: Rescorer | None, evidence: Evidence, mismatch: str, knowledge: Change | None
) -> Iterator[str]:
    """What else the user should know."""
    settings, metric = experiment.settings, experiment.settings.metric
    if mismatch:
        yield "Check that the two files are of the same images, and give --labels if the detector numbers its classes differently."
    elif evidence.enough and not evidence.certain:
        yield (
            f"The interval includes zero, but hits rose above misses within their classes by {evidence.ranking_z:.1f} "
            f"standard errors. Roughly {evidence.more_images:,} more labelled images would settle the size of the gain."
        )
    elif not evidence.enough and metric != "AP" and not settings.relabels and settings.protocol != "paper":
        yield "New scores alone cannot raise recall under this protocol. Try --second-labels or --method paper."
    elif not evidence.enough and evidence.more_images:
        yield f"Roughly {evidence.more_images:,} more labelled images would settle whether there is a gain."
    elif not evidence.enough:
        other = " Try --method learned." * (settings.method == "paper")
        yield f"More labelled images would not change this: any gain is under {points(evidence.change.high + 1e-4)} points.{other}"
    if knowledge and knowledge.low > 0:
        yield f"Knowledge adds {with_interval(knowledge)} {metric} over a shuffled matrix. The rest comes from the boxes themselves."
    elif knowledge:
        yield (
            f"Knowledge adds nothing that can be told from a shuffled matrix: {with_interval(knowledge)} {metric}."
            + " The gain comes from the boxes themselves." * bool(kept and kept.learned and evidence.enough)
        )
    lowest = experiment.detections.score.min(initial=1)
    if len(experiment.detections) and lowest >= _HIGH_LOWEST_SCORE and settings.min_score is None:
        yield f"The lowest score is {lowest:.2f}. A lower threshold in the detector, such as 0.01, leaves more to gain."
    yield "These figures hold only if the detector did not train on the truth's images."
