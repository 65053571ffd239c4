"""`reopt diagnose`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import reopt
from kgstore_cli import options, reading, terminal
from kgstore_cli.measured import read_measured
from reopt.support.errors import SettingError
from reopt.support.wording import counted

if TYPE_CHECKING:
    from reopt import Diagnosis

_FEW = 3


def diagnose(
    truth: options.TruthFile,
    detections: Annotated[
        list[Path],
        Argument(
            metavar="DETECTIONS...", help="The detector's output; for a --model that fuses, each one's."
        ),
    ],
    model: Annotated[
        Path | None, Option(metavar="MODEL.json", help="Show the errors without and with this model.")
    ] = None,
    as_json: options.AsJson = False,
    report: options.Report = None,
    mistakes: Annotated[
        Path | None, Option(metavar="FILE.csv", help="Write the likely mistakes in the labels here.")
    ] = None,
    threshold: Annotated[
        float | None,
        Option(metavar="T", help="Count confusions from this score up. Default: that with the best F1."),
    ] = None,
    protocol: options.Protocol = None,
    max_dets: options.MaxDets = None,
    no_check: options.NoCheck = False,
    translate: reading.Translate = None,
    labels: reading.EachLabels = None,
    images: options.ImagesOption = None,
    ignore_unknown: options.IgnoreUnknown = False,
) -> None:
    """Say what a detector gets wrong, and which labels may be.

    Example: reopt diagnose truth.json detections.json --images pictures --report diagnosis.html
    """
    from reopt.metrics.protocols import Protocol

    Protocol.named(protocol or "coco", max_dets)  # Refuse a wrong option before any file is read.
    if len(detections) > 1 and not model:
        raise SettingError(
            "Give one detector's output, or with several the --model that fuses them. "
            "To set several side by side, use `reopt evaluate`."
        )
    options.check_outputs([report, mistakes], [truth, *detections, model, *(labels or ()), images, translate])
    loaded = reading.read_model(model, translate) if model else None
    for_map = bool(loaded and loaded.sources)
    wanted, found = read_measured(
        truth, detections, labels, images, translate, ignore_unknown, for_map=for_map
    )
    result = reopt.diagnose(
        wanted,
        [each.detections for each in found],
        loaded,
        threshold=threshold,
        protocol=protocol,
        max_dets=max_dets,
        ignore_unknown=ignore_unknown,
        check=not no_check,
    )
    if mistakes:
        result.write_label_mistakes(mistakes)
    if report:
        reopt.write_report(result, report, inputs=options.this_command())

    if not as_json:
        terminal.show_prose(result.verdict)
        for number, sentence in enumerate(result.advice, 1):
            terminal.show_prose(f"{number}. {sentence}")
    if mistakes:
        terminal.say(f"Wrote {mistakes}: {counted(len(result.label_mistakes), 'row')}, the likeliest first.")
    if report:
        terminal.say(f"Next: open {report} in a browser.")
    else:
        terminal.say("Next: add --report report.html to see the confusions and the doubtful labels.")
    if not model and result.advice:
        advised = [each for each in ("--move-boxes", "--second-labels") if each in " ".join(result.advice)]
        words = [truth, *found[0].words, *options.given(protocol=protocol), *advised, "-o", "out"]
        options.suggest("To see what a model can mend", "run", *words)
    if as_json:
        print(json.dumps(result.to_dict(), indent=2))
    elif result.metrics["AP"] is not None:
        _show_errors(result)
        _show_worst(result)


def _show_errors(result: "Diagnosis") -> None:
    from reopt.metrics import points
    from reopt.metrics.errors import KINDS

    sides = {"Before": result.before, "After": result} if result.before else {"Points": result}
    rows = [
        [kind, *(points(side.lost[kind]) for side in sides.values()), meaning]
        for kind, meaning in KINDS.items()
    ]
    rows.append(["AP50 itself", *(points(side.metrics["AP50"]) for side in sides.values()), ""])
    terminal.show()
    terminal.show_table(["AP50 lost to", *sides, "That is"], rows)


def _show_worst(result: "Diagnosis") -> None:
    if confusions := result.confusions[:_FEW]:
        terminal.show()
        terminal.show_table(
            ["Label", f"Taken for (score ≥ {result.confusion.threshold:g})", "Objects"], confusions
        )
    if mistakes := result.label_mistakes[:_FEW]:
        rows = [
            (each.file_name or each.image_id, each.label or "none", each.suggested, f"{each.score:.3g}")
            for each in mistakes
        ]
        terminal.show()
        terminal.show_table(["Doubtful label in image", "Label", "Detector", "Score"], rows)
