"""`kgstore serve`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import kgstore
import reopt
from kgstore_cli.graph_options import Uri
from reopt.support.errors import SettingError


def serve(
    model: Annotated[
        list[str] | None, Option(metavar="NAME=FILE", help="A model to apply by this name; may be repeated.")
    ] = None,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Where to listen. Any but loopback needs KGSTORE_TOKEN.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes a free one.")] = 8000,
    allow_host: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A host name by which clients call it; may be repeated."),
    ] = None,
    uri: Uri = None,
) -> None:
    """Answer HTTP calls for S, maps and facts, and re-score detections.

    Example: kgstore serve --model street=out/model.json
    """
    models = {}
    for given in model or ():
        name, _, file = given.partition("=")
        if not (name and file):
            raise SettingError(f"--model takes NAME=FILE, such as {Path(given).stem or 'mine'}=model.json.")
        if name in models:
            raise SettingError(f"Two models have the name {name!r}. Give each its own.")
        models[name] = reopt.load_model(file)
    kgstore.serve(models, host, port, allow_host=allow_host or (), uri=uri)
