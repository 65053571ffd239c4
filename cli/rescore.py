"""`reopt rescore` and `reopt explain`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import reopt
from kgstore_cli import fit_options, options, reading, rule_options, terminal
from reopt.support.errors import SettingError
from reopt.support.wording import counted

if TYPE_CHECKING:
    from reopt import Model, Rules
    from reopt.model.chain import Step

_MODEL = Option("--model", metavar="MODEL.json", help="A model from `reopt fit` or `reopt run`.")


def rescore(
    detections: reading.DetectionFiles,
    output: Annotated[
        Path,
        Option(
            "--output", "-o", metavar="OUT", help="Where to write, in the input's format or this suffix's."
        ),
    ],
    model: Annotated[Path | None, _MODEL] = None,
    translate: reading.Translate = None,
    rules: rule_options.RulesFile = None,
    scene: rule_options.Scenes = None,
    no_check: options.NoCheck = False,
    s: Annotated[
        list[Path] | None, Option("--s", metavar="S.csv", help="Apply the papers' update with this S.")
    ] = None,
    epsilon: Annotated[
        float | None,
        Option(metavar="E", help="The share of its own score that a box keeps, between 0 and 2."),
    ] = None,
    box_neighbors: Annotated[
        int | None, Option(metavar="N", help="Nearest boxes that count. Default: 5.")
    ] = None,
    label_neighbors: Annotated[
        int | None, Option(metavar="N", help="Closest labels that count. Default: 5.")
    ] = None,
    iterations: Annotated[int | None, Option(metavar="N", help="Rounds of the update. Default: 10.")] = None,
    exact: Annotated[
        bool, Option("--exact", help="The fixed point over all pairs of boxes and labels.")
    ] = False,
    top: fit_options.Top = None,
    min_score: fit_options.MinScore = None,
    keep: Annotated[int | None, Option(metavar="N", help="Afterwards keep each image's best N rows.")] = None,
    threshold: Annotated[
        float | None, Option(metavar="T", help="Afterwards drop rows that score under T.")
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Re-score shards on this Dask cluster.")
    ] = None,
    labels: reading.EachLabels = None,
    images: options.ImagesOption = None,
    ignore_unknown: options.IgnoreUnknown = False,
) -> None:
    """Re-score detections with a model, rules or the papers' update, or translate them.

    DETECTIONS may also be a folder or quoted pattern of JSON Lines or Parquet shards.

    Example: reopt rescore new.json --model model.json --images pictures -o better.json
    """
    from reopt.model.chain import Chain
    from reopt.support.files import refuse_overwrite

    settings = {
        "epsilon": epsilon,
        "box_neighbors": box_neighbors,
        "label_neighbors": label_neighbors,
        "iterations": iterations,
        "exact": exact or None,
        "top": top,
        "min_score": min_score,
        "keep": keep,
        "threshold": threshold,
    }
    loaded = reading.read_model(model, translate) if model else None
    steps = _steps(
        loaded,
        s or [],
        translate,
        rule_options.read(rules, scene),
        no_check,
        {name: value for name, value in settings.items() if value is not None},
    )
    refuse_overwrite(output, [*detections, model, *(s or ()), *(labels or ()), images, translate, rules])
    each = reading.labels_of_each(labels, detections)
    if any(map(reopt.is_sharded, detections)):
        if len(detections) > 1:
            raise SettingError(
                "Shards are re-scored one detector at a time. Give one folder, or one pattern in quotes."
            )
        shared: dict[str, Any] = {"labels": each[0], "images": images, "ignore_unknown": ignore_unknown}
        summary = reopt.rescore_shards(detections[0], Chain(steps), output, scheduler=scheduler, **shared)
        terminal.show(f"Wrote {output}: {summary}.")
        return
    if scheduler:
        raise SettingError("--scheduler needs shards: a folder or pattern of JSON Lines or Parquet files.")
    if len(detections) > 1 and not model:
        raise SettingError(
            "Several files are several detectors, and need a --model that was fitted on them all."
        )
    found = reading.read_unlabelled(detections, labels, images)
    given: Any = found if len(found) > 1 else found[0]
    better, rows = Chain(steps).rescore(given, ignore_unknown), sum(map(len, found))
    reopt.write_detections(better, output)
    terminal.show(
        f"Wrote {output}: {counted(len(better), 'row')}{f', from {rows:,}' * (rows != len(better))}."
    )
    if loaded and loaded.working_point and loaded.working_point.thresholds is not None:
        judging: list[object] = ["--threshold", 0]  # Its cut lowers AP, and is there for precision.
    elif translate or (loaded and loaded.sources):  # A baseline has the same classes, and is a single file.
        judging = []
    else:
        judging = ["--baseline", detections[0], *options.reading(each[0], images, ignore_unknown)]
    line = terminal.command_line(
        "reopt", "evaluate", "TRUTH", output, *judging, *options.given(labels=translate)
    )
    terminal.say(f"Next, if these images are labelled: {line}")


def _steps(
    model: "Model | None",
    s: list[Path],
    translate: str | None,
    rules: "Rules | None",
    no_check: bool,
    settings: dict[str, Any],
) -> "tuple[Step, ...]":
    from reopt.model.chain import Applying, Ruling, Translating

    if len(s) > 1:
        raise SettingError("The update takes one --s. To choose among several, give them all to `reopt fit`.")
    if bool(model and s) or not (model or s or translate or rules):
        raise SettingError(
            "Give either --model, from `reopt fit`, or --s with --epsilon, or --translate or --rules alone."
        )
    if settings and not s:
        option = next(iter(settings)).replace("_", "-")
        cure = "A model brings its own settings from `reopt fit`"
        cure += ", where --precision sets thresholds" if option in ("threshold", "keep") else ""
        raise SettingError(f"--{option} goes with --s. {cure}.")
    translation = reading.read_map(translate)
    steps: list[Step] = [Translating(translation)] if translation else []
    if model:
        return (*steps, Applying(model, not no_check, rules))
    if s and "epsilon" not in settings:
        raise SettingError(
            "--epsilon has no default, because an untuned one lowers AP. "
            "Let `reopt fit TRUTH DETECTIONS --s S.csv -o model.json` find what helps, and give --model."
        )
    steps += [reopt.Update(reopt.read_similarity(path), **settings) for path in s]
    return (*steps, Ruling(rules)) if rules else tuple(steps)


def explain(
    detections: reading.DetectionFiles,
    image: Annotated[str, Option("--image", metavar="ID", help="The image's id or file name.")],
    model: Annotated[Path | None, _MODEL] = None,
    rules: rule_options.RulesFile = None,
    scene: rule_options.Scenes = None,
    no_check: options.NoCheck = False,
    limit: Annotated[int, Option(metavar="N", min=1, help="Show the N best boxes. --json has all.")] = 10,
    as_json: options.AsJson = False,
    labels: reading.EachLabels = None,
    images: options.ImagesOption = None,
    ignore_unknown: options.IgnoreUnknown = False,
) -> None:
    """Say why each box of one image goes up or down.

    Example: reopt explain detections.json --model model.json --images truth.json --image 7
    """
    from dataclasses import asdict

    obeyed = rule_options.read(rules, scene)
    if not (model or (obeyed and len(detections) == 1)):
        raise SettingError("Give --model, from `reopt fit`. For one detector, --rules alone will also do.")
    found = reading.read_unlabelled(detections, labels, images)
    if obeyed and not model:
        rows = reopt.explain_rules(found[0], obeyed, image, ignore_unknown)
    elif model:
        rows = reading.read_model(model).explain(
            found, image, ignore_unknown, check=not no_check, rules=obeyed
        )
    if as_json:
        print(json.dumps([asdict(row) for row in rows], indent=2))
        return
    for row in sorted(rows, key=lambda row: -max(row.after, row.before or 0))[:limit]:
        move = f"new at {row.after:.3g}" if row.before is None else f"{row.before:.4g} → {row.after:.4g}"
        terminal.show(
            f"Row {row.row}, {row.label} at [{', '.join(f'{side:.0f}' for side in row.xywh)}]: {move}"
        )
        for reason in row.reasons:
            terminal.show(f"    {reason}")
    if len(rows) > limit:
        terminal.say(f"There are {len(rows) - limit:,} weaker boxes. --limit {len(rows)} shows them too.")
