"""`reopt evaluate`."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import reopt
from kgstore_cli import options, reading, rule_options, terminal
from kgstore_cli.evaluate_output import show_comparison, show_evaluation, show_rule_checks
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
    rules: rule_options.RulesFile = None,
    scene: rule_options.Scenes = None,
    labels: reading.EachLabels = None,
    images: options.ImagesOption = None,
    ignore_unknown: options.IgnoreUnknown = False,
) -> None:
    """Measure AP and recall: overall, by object size and by class.

    Give --labels once, or once for each file, with the baseline's last. With --rules, the detections
    under the rules are set beside themselves without.

    Example: reopt evaluate truth.json rescored.json --baseline detections.json
    """
    from reopt.data.joining.join import join
    from reopt.metrics.protocols import Protocol
    from reopt.metrics.verify import TOLERANCE, reference_name

    Protocol.named(protocol or "coco", max_dets)  # Refuse a wrong option before any file is read.
    if len(set(detections)) < len(detections):
        raise SettingError("The same detections are given twice. Give each file once.")
    if rules and (baseline or len(detections) > 1):
        raise SettingError("--rules takes one file, which is its own baseline. Leave out the others.")
    files = [*detections, *filter(None, [baseline])]
    options.check_outputs([report], [truth, *files, *(labels or ()), images, groups, translate, rules])
    given, obeyed = options.given_groups(groups), rule_options.read(rules, scene)
    wanted, found = read_measured(truth, files, labels, images, translate, ignore_unknown)
    named = dict(zip(map(str, detections), found, strict=False))
    shared: dict[str, Any] = {"protocol": protocol, "max_dets": max_dets, "ignore_unknown": ignore_unknown}
    shared |= {"resamples": resamples, "seed": seed, "groups": given}
    measured, before = {name: each.detections for name, each in named.items()}, found[-1].detections
    checks = reopt.check_rules(wanted, before, obeyed, **shared) if obeyed else None
    if obeyed:
        joined = join(before, wanted.labels, ignore_unknown=ignore_unknown)
        measured = {
            str(detections[0]): joined.restore(reopt.apply_rules(joined.detections, obeyed, ignore_unknown))
        }
    comparison = reopt.compare(
        wanted,
        measured,
        baseline=before if baseline or rules else None,
        threshold=threshold,
        verify=verify,
        **shared,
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
    elif baseline or rules:
        terminal.say("Next: add --report report.html to see which classes and images changed.")
    elif best.metrics["AP"] is not None:
        words = [truth, *named[comparison.best].words, *options.given(protocol=protocol)]
        options.suggest("Next, to see what goes wrong", "diagnose", *words, *options.given(max_dets=max_dets))
        if len(detections) > 1:
            terminal.say("To see which differences are beyond chance, give one file as --baseline.")
        else:
            options.suggest("To see whether a model helps", "run", *words, "-o", "out")
    if as_json:
        facts = {} if checks is None else {"rules": [each.to_dict() for each in checks]}
        print(json.dumps(result.to_dict() | facts, indent=2))
    elif len(detections) > 1:
        show_comparison(comparison)
    else:
        show_evaluation(best)
        if checks:
            show_rule_checks(checks)
