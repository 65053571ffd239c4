"""`reopt evaluate`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import reopt
from kgstore_cli import options, reading, terminal

if TYPE_CHECKING:
    from reopt import Evaluation


def evaluate(
    truth: options.TruthFile,
    detections: options.DetectionsFile,
    baseline: Annotated[
        Path | None,
        Option(metavar="DETECTIONS", help="Also give each change from these, with a 95% paired interval."),
    ] = None,
    protocol: options.Protocol = None,
    max_dets: Annotated[
        int | None,
        Option(metavar="N", help="The most rows that count. Default: 100; for lvis 300; for voc07 no cap."),
    ] = None,
    as_json: options.AsJson = False,
    verify: Annotated[
        bool, Option("--verify", help="Check the figures against pycocotools, or the devkit's rule. Slow.")
    ] = False,
    report: Annotated[Path | None, Option(metavar="FILE", help="Write an HTML report here.")] = None,
    resamples: Annotated[int, Option(metavar="N", help="Bootstrap resamples for the intervals.")] = 1000,
    seed: options.Seed = 0,
    groups: options.Groups = None,
    translate: reading.Translate = None,
    labels: options.LabelsOption = None,
    images: options.ImagesOption = None,
    ignore_unknown: options.IgnoreUnknown = False,
) -> None:
    """Measure AP and recall: overall, by object size and by class.

    Example: reopt evaluate truth.json rescored.json --baseline detections.json
    """
    from reopt.metrics.protocols import Protocol
    from reopt.metrics.verify import TOLERANCE, reference_name
    from reopt.support.files import refuse_overwrite

    Protocol.named(protocol or "coco", max_dets)  # Refuse a wrong option before any file is read.
    if report:
        refuse_overwrite(report, [truth, detections, baseline, labels, images, groups, translate])
    given = options.given_groups(groups)
    translation, files = reading.read_map(translate), [detections, *filter(None, [baseline])]
    wanted, first = reopt.read_pair(truth, detections, labels, images, other_vocabulary=bool(translation))
    found = [
        first,
        *(
            reopt.read_against(wanted, each, labels, images, other_vocabulary=bool(translation))
            for each in files[1:]
        ),
    ]
    if translation:
        found = [reopt.translate(each, translation, ignore_unknown, onto=wanted.labels) for each in found]
    result = reopt.evaluate(
        wanted,
        found[0],
        baseline=found[1] if baseline else None,
        protocol=protocol,
        max_dets=max_dets,
        ignore_unknown=ignore_unknown,
        verify=verify,
        resamples=resamples,
        seed=seed,
        groups=given,
    )
    if as_json:
        print(json.dumps(result.to_dict(), indent=2))
    else:
        _show_classes(result)
        _show_metrics(result)
    if verify:
        reference = reference_name(result.matches.protocol)
        terminal.say(f"Verified: every metric is within {TOLERANCE:g} of {reference}.")
    if report:
        reopt.write_report(result, report, inputs={"Command": terminal.command_line("reopt", *sys.argv[1:])})
        terminal.say(f"Next: open {report} in a browser.")
    elif baseline:
        terminal.say("Next: add --report report.html to see which classes and images changed.")
    else:
        shared = options.reading(labels, images, ignore_unknown)
        shared += ["--protocol", protocol] if protocol else []
        shared += ["--translate", translate] if translate else []
        run = terminal.command_line("reopt", "run", truth, detections, *shared, "-o", "out")
        terminal.say(f"Next: see whether re-scoring helps, with: {run}")


def _show_classes(result: "Evaluation") -> None:
    from reopt.metrics import points, signed

    rows = []
    for (name, now), objects in zip(result.classes.items(), result.matches.objects.tolist(), strict=True):
        row = [name, f"{objects:,}", points(now["AP"]), points(now["AR"])]
        if result.baseline:
            was = result.baseline.classes[name]
            row += [signed((now[key] or 0) - (was[key] or 0) if objects else None) for key in ("AP", "AR")]
        rows.append(row)
    changes = ["AP change", "AR change"] if result.baseline else []
    terminal.show_table(["Class", "Objects", "AP", "AR", *changes], rows)
    terminal.show()


def _show_metrics(result: "Evaluation") -> None:
    from reopt.metrics import independent_scenes, interval, points, signed

    title = f"Metric ({result.protocol})"
    if not result.baseline:
        terminal.show_table([title, "Points"], [(name, points(now)) for name, now in result.metrics.items()])
        return
    was, now = result.baseline.metrics, result.metrics
    terminal.show_table(
        [title, "Baseline", "Points", "Change", "95% interval"],
        [
            (name, points(was[name]), points(now[name]), signed(change.value), interval(change))
            for name, change in result.change.items()
        ],
    )
    terminal.show()
    terminal.show_prose(independent_scenes(result.scenes or 0, len(result.matches.truth.images)))
    if result.change["AP"].low == -1:
        terminal.show_prose("That is too few for an interval, or one outweighs the rest. Label more scenes.")
    if moved := result.movement:
        terminal.show(
            f"Change in score, over each image's best 100: mean {moved.mean:+z.4f}, maximum "
            f"{moved.maximum:+z.4f}, minimum {moved.minimum:+z.4f}, standard deviation {moved.deviation:.4f}"
        )
