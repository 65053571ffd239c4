"""`kgstore import` and `drop`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import kgstore
import reopt
from kgstore_cli.graph_options import Uri, suggest
from kgstore_cli.options import ImagesOption, LabelsOption, Seed, TruthFile
from kgstore_cli.terminal import show

Name = Annotated[
    str, Option("--name", metavar="NAME", help="What to call it. The same name again replaces it.")
]


def conceptnet(
    file: Annotated[
        Path | None,
        Argument(metavar="[FILE]", help="The dump, plain or gzipped. Default: download it (498 MB)."),
    ] = None,
    uri: Uri = None,
) -> None:
    """Import the English facts of ConceptNet 5 (CC BY-SA 4.0).

    Example: kgstore import conceptnet conceptnet-assertions-5.7.0.csv.gz
    """
    with kgstore.connect(uri) as store:
        show(f"Imported conceptnet: {store.import_conceptnet(file)}.")
    suggest(uri, "labels", "coco")


def wordnet(
    folder: Annotated[
        Path | None,
        Argument(
            metavar="[FOLDER]", help="WordNet 3.0's files, such as data.noun. Default: download it (11 MB)."
        ),
    ] = None,
    uri: Uri = None,
) -> None:
    """Import WordNet's nouns, which say what labels mean (Princeton's licence).

    Example: kgstore import wordnet
    """
    with kgstore.connect(uri) as store:
        show(f"Imported wordnet: {store.import_wordnet(folder)}.")
    suggest(uri, "translate", "coco", "voc", "-o", "map.csv")


def dataset(
    truth: TruthFile,
    name: Name,
    sample: Annotated[int | None, Option(metavar="N", help="Count only this many random images.")] = None,
    seed: Seed = 0,
    labels: LabelsOption = None,
    images: ImagesOption = None,
    uri: Uri = None,
) -> None:
    """Import how often a dataset's labels occur together.

    Example: kgstore import dataset train.json --name train
    """
    read = reopt.read_truth(truth, labels, images)
    with kgstore.connect(uri) as store:
        show(f"Imported {name}: {store.import_dataset(read, name, sample, seed)}.")
    suggest(uri, "export-s", "--source", "frequency", "--dataset", name, "-o", "S.csv")


def edges(
    file: Annotated[
        Path, Argument(metavar="FILE.csv", help="A table of start, relation, end and perhaps weight.")
    ],
    name: Name,
    uri: Uri = None,
) -> None:
    """Import your own facts. They join --source conceptnet.

    Example: kgstore import edges facts.csv --name warehouse
    """
    with kgstore.connect(uri) as store:
        show(f"Imported {name}: {store.import_edges(file, name)}.")
    suggest(uri, "labels", "LABELS")


def drop(
    name: Annotated[str, Argument(metavar="NAME", help="As `kgstore status` lists it.")], uri: Uri = None
) -> None:
    """Remove one import or saved S, and nothing else.

    Example: kgstore drop warehouse
    """
    with kgstore.connect(uri) as store:
        store.drop(name)
    show(f"Dropped {name}.")
    suggest(uri, "status")
