"""`reopt detect`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import reopt
from kgstore_cli import options, terminal


def detect(
    pictures: Annotated[
        Path, Argument(metavar="IMAGES", help="A folder of pictures, or a COCO file that lies beside them.")
    ],
    detector: Annotated[
        str,
        Option(metavar="NAME", help="fasterrcnn, detr, owlvit, or the name or folder of another such model."),
    ],
    output: Annotated[
        Path,
        Option("--output", "-o", metavar="DETECTIONS", help="A .json file; .npz keeps DETR's probabilities."),
    ],
    weights: Annotated[
        Path | None, Option(metavar="FILE", help="Your own state dict. Default: the published weights.")
    ] = None,
    labels: Annotated[
        str | None,
        Option(
            "--labels",
            metavar="LABELS",
            help="The classes: a COCO, YAML or text file, or coco, coco80, voc or cityscapes. "
            "owlvit also takes a map from `kgstore prompts`.",
        ),
    ] = None,
    batch_size: Annotated[int, Option(metavar="N", min=1, help="Pictures at a time.")] = 4,
    device: Annotated[
        str | None, Option(metavar="NAME", help="cpu, cuda:1 or the like. Default: a GPU if there is one.")
    ] = None,
) -> None:
    """Run Faster R-CNN, DETR or OWL-ViT on pictures, keeping low scores.

    Example: reopt detect photos --detector detr -o detections.npz
    """
    from reopt.io.registry import suffix_of
    from reopt.io.tables.translation import is_translation

    options.check_outputs([output], [pictures, weights, labels])
    found = reopt.detect_pictures(
        pictures, detector, weights=weights, labels=labels, batch_size=batch_size, device=device
    )
    reopt.write_detections(found, output)
    terminal.show(f"Wrote {len(found):,} boxes on {len(found.images):,} pictures to {output}")
    if found.probabilities is not None and suffix_of(output) != ".npz":
        terminal.say("This detector gives every class's probability. To keep those, end the output in .npz.")
    translating = ["--translate", labels] if labels and is_translation(labels) else []
    if translating:
        line = terminal.command_line("reopt", "rescore", output, *translating, "-o", "translated.json")
        terminal.say(f"The boxes have the map's words. To give them your labels: {line}")
    words = ["run", "TRUTH", output, *translating, "--images", pictures, "-o", "out"]
    run = terminal.command_line("reopt", *words)
    terminal.say(f"Next: with ground truth for these pictures, see whether re-scoring helps: {run}")
