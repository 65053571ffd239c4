"""`reopt evaluate`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import reopt
from kgstore_cli import options, reading, terminal
from kgstore_cli.evaluate_output import show_comparison, show_evaluation
from kgstore_cli.measured import read_measured
from reopt.support.errors import SettingError


def evaluate(
    truth: options.TruthFile,
    detections: Annotated[
        list[Path],
        Argument(metavar="DETECTIONS...", help="Detections, as a file or a folder. Several give one table."),
    ],
    baseline: Annotated[
        Path | None,
        Option(metavar="DETECTIONS", help="Also give each change from these, with a 95% paired interval."),
    ] = None,
    threshold: Annotated[
        float | None,
        Option(metavar="T", help="Also give precision and recall at IoU 0.5, for the scores from T up."),
    ] = None,
    protocol: options.Protocol = None,
    max_dets: options.MaxDets = None,
    as_json: options.AsJson = False,
    verify: Annotated[
        bool, Option("--verify", help="Check the figures against pycocotools, or the devkit's rule. Slow.")
    ] = False,
    report: options.Report = None,
    resamples: Annotated[int, Option(metavar="N", help="Bootstrap resamples for the intervals.")] = 1000,
    seed: options.Seed = 0,
    groups: options.Groups = None,
    translate: reading.Translate = None,
    labels: reading.EachLabels = None,
    images: options.ImagesOption = None,
    ignore_unknown: options.IgnoreUnknown = False,
) -> None:
    """Measure AP and recall: overall, by object size and by class.

    Give --labels once, or once for each file, with the baseline's last.

    Example: reopt evaluate truth.json rescored.json --baseline detections.json
    """
    from reopt.metrics.protocols import Protocol
    from reopt.metrics.verify import TOLERANCE, reference_name

    Protocol.named(protocol or "coco", max_dets)  # Refuse a wrong option before any file is read.
    if len(set(detections)) < len(detections):
        raise SettingError("The same detections are given twice. Give each file once.")
    files = [*detections, *filter(None, [baseline])]
    options.check_outputs([report], [truth, *files, *(labels or ()), images, groups, translate])
    given = options.given_groups(groups)
    wanted, found = read_measured(truth, files, labels, images, translate, ignore_unknown)
    named = dict(zip(map(str, detections), found, strict=False))
    comparison = reopt.compare(
        wanted,
        {name: each.detections for name, each in named.items()},
        baseline=found[-1].detections if baseline else None,
        threshold=threshold,
        protocol=protocol,
        max_dets=max_dets,
        ignore_unknown=ignore_unknown,
        verify=verify,
        resamples=resamples,
        seed=seed,
        groups=given,
    )
    best = comparison.results[comparison.best]
    result = comparison if len(detections) > 1 else best
    if report:
        reopt.write_report(result, report, inputs=options.this_command())

    if not as_json:
        terminal.show_prose(result.verdict)
    if verify:
        terminal.say(
            f"Verified: every metric is within {TOLERANCE:g} of {reference_name(best.matches.protocol)}."
        )
    if report:
        terminal.say(f"Next: open {report} in a browser.")
    elif baseline:
        terminal.say("Next: add --report report.html to see which classes and images changed.")
    elif best.metrics["AP"] is not None:
        words = [truth, *named[comparison.best].words, *options.given(protocol=protocol)]
        options.suggest("Next, to see what goes wrong", "diagnose", *words, *options.given(max_dets=max_dets))
        if len(detections) > 1:
            terminal.say("To see which differences are beyond chance, give one file as --baseline.")
        else:
            options.suggest("To see whether a model helps", "run", *words, "-o", "out")
    if as_json:
        print(json.dumps(result.to_dict(), indent=2))
    elif len(detections) > 1:
        show_comparison(comparison)
    else:
        show_evaluation(best)
