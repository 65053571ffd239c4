"""`reopt rescore` and `reopt explain`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import reopt
from kgstore_cli import fit_options, options, terminal
from reopt.support.errors import SettingError

if TYPE_CHECKING:
    from reopt import Model, Update

_MODEL = Option("--model", metavar="MODEL.json", help="A model from `reopt fit` or `reopt run`.")


def rescore(
    detections: options.DetectionsFile,
    output: Annotated[
        Path,
        Option(
            "--output", "-o", metavar="OUT", help="Where to write, in the input's format or this suffix's."
        ),
    ],
    model: Annotated[Path | None, _MODEL] = None,
    s: Annotated[
        Path | None, Option("--s", metavar="S.csv", help="Apply the papers' update with this S.")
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
    labels: options.LabelsOption = None,
    images: options.ImagesOption = None,
    ignore_unknown: options.IgnoreUnknown = False,
) -> None:
    """Re-score detections with a model, or with the papers' update.

    DETECTIONS may also be a folder or quoted pattern of JSON Lines or Parquet shards.

    Example: reopt rescore detections.json --model model.json --images truth.json -o better.json
    """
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
    rescorer = _rescorer(model, s, {name: value for name, value in settings.items() if value is not None})
    refuse_overwrite(output, [detections, model, s, labels, images])
    if reopt.is_sharded(detections):
        shared: dict[str, Any] = {"labels": labels, "images": images, "ignore_unknown": ignore_unknown}
        summary = reopt.rescore_shards(detections, rescorer, output, scheduler=scheduler, **shared)
        terminal.show(f"Wrote {output}: {summary}.")
        return
    if scheduler:
        raise SettingError("--scheduler needs shards: a folder or pattern of JSON Lines or Parquet files.")
    found = reopt.read_detections(detections, labels, images)
    better = rescorer.rescore(found, ignore_unknown=ignore_unknown)
    reopt.write_detections(better, output)
    terminal.show(
        f"Wrote {output}: {len(better):,} rows{f', from {len(found):,}' * (len(found) != len(better))}."
    )
    if model and len(better) < len(found):
        terminal.say("The model drops rows, because it was fitted with --top or --min-score.")
    reading = options.reading(labels, images, ignore_unknown)
    evaluate = terminal.command_line("reopt", "evaluate", "TRUTH", output, "--baseline", detections, *reading)
    terminal.say(f"Next, on labelled images{' that took no part in the fit' * bool(model)}: {evaluate}")


def _rescorer(model: Path | None, s: Path | None, settings: dict[str, Any]) -> "Model | Update":
    if model and not s:
        if settings:
            option = next(iter(settings)).replace("_", "-")
            raise SettingError(f"--{option} goes with --s. A model brings its own settings from `reopt fit`.")
        loaded = reopt.load_model(model)
        if loaded.method == "none":
            terminal.say("This model changes nothing: its fit showed no gain.")
        return loaded
    if model or not s:
        raise SettingError("Give either --model, from `reopt fit`, or --s with --epsilon.")
    if "epsilon" not in settings:
        raise SettingError(
            "--epsilon has no default, because an untuned one lowers AP. "
            "Let `reopt fit TRUTH DETECTIONS --s S.csv -o model.json` find what helps, and give --model."
        )
    return reopt.Update(reopt.read_similarity(s), **settings)


def explain(
    detections: options.DetectionsFile,
    model: Annotated[Path, _MODEL],
    image: Annotated[str, Option("--image", metavar="ID", help="The image's id or file name.")],
    limit: Annotated[int, Option(metavar="N", min=1, help="Show the N best boxes. --json has all.")] = 10,
    as_json: options.AsJson = False,
    labels: options.LabelsOption = None,
    images: options.ImagesOption = None,
    ignore_unknown: options.IgnoreUnknown = False,
) -> None:
    """Say why each box of one image goes up or down.

    Example: reopt explain detections.json --model model.json --images truth.json --image 7
    """
    from dataclasses import asdict

    loaded = reopt.load_model(model)
    rows = loaded.explain(reopt.read_detections(detections, labels, images), image, ignore_unknown)
    if as_json:
        print(json.dumps([asdict(row) for row in rows], indent=2))
        return
    if loaded.method == "none":
        terminal.show("This model changes nothing: its fit showed no gain.")
        return
    for row in sorted(rows, key=lambda row: -max(row.after, row.before or 0))[:limit]:
        move = f"new at {row.after:.3g}" if row.before is None else f"{row.before:.4g} → {row.after:.4g}"
        terminal.show(
            f"Row {row.row}, {row.label} at [{', '.join(f'{side:.0f}' for side in row.xywh)}]: {move}"
        )
        for reason in row.reasons or ("nothing moved it much",):
            terminal.show(f"    {reason}")
    if len(rows) > limit:
        terminal.say(f"There are {len(rows) - limit:,} weaker boxes. --limit {len(rows)} shows them too.")
    terminal.say("In brackets is the score that a box would get without that one cause.")
