"""`kgstore up`, `down` and `status`."""

import json
from typing import Any

import kgstore
from kgstore_cli.graph_options import Uri, suggest
from kgstore_cli.options import AsJson
from kgstore_cli.terminal import say, show, show_table
from reopt.support.wording import counted


def up(uri: Uri = None) -> None:
    """Start the managed Neo4j, or check your own.

    Example: kgstore up
    """
    with kgstore.connect(uri) as store:
        store.up()
        _show(store.status(), uri)


def down(uri: Uri = None) -> None:
    """Stop the managed Neo4j. Its data stays.

    Example: kgstore down
    """
    show("Neo4j has stopped." if kgstore.connect(uri).down() else "Neo4j was not running.")


def status(as_json: AsJson = False, uri: Uri = None) -> None:
    """Show the server, Browser's address, the imports and each saved S.

    Example: kgstore status --json
    """
    with kgstore.connect(uri) as store:
        found = store.status()
    if as_json:
        show(json.dumps(found, indent=1))
    else:
        _show(found, uri)


def _show(status: dict[str, Any], uri: str | None) -> None:
    if not status["running"]:
        show(f"Neo4j is not running. Its home is {status['home']}")
        say("Next: kgstore up")
        return
    gds = f"with GDS {status['gds']}" if status["gds"] else "without GDS"
    show(f"Neo4j     {status['neo4j']} {gds}, at {status['uri']}")
    if status["managed"]:
        show(f"Home      {status['home']}")
        show(f"Browser   {status['browser']}")
        show(f"Log in    as {status['user']}, with the password in {status['password_file']}")
    sizes = (counted(status[f"{noun}s"], noun) for noun in ("concept", "label", "relationship"))
    show(f"Graph     {', '.join(sizes)}")
    if runs := list(map(kgstore.Import.of, status["imports"])):
        show()
        rows = [(run.name, run.kind, run, run.source, run.date[:10]) for run in runs]
        show_table(("import", "kind", "holds", "from", "on"), rows)
    if status["saved"]:
        show()
        matrices = [(s["name"], s["source"], s["labels"], str(s["date"])[:10]) for s in status["saved"]]
        show_table(("saved S", "source", "labels", "on"), matrices)
    if status["unfinished"]:
        say(f"Not in use: an unfinished run of {', '.join(status['unfinished'])}. An import clears it away.")
    if not status["gds"]:
        say("Without the Graph Data Science plugin, walks need --engine block.")
    suggest(uri, *(["export-s", "--help"] if runs else ["import", "conceptnet"]))
