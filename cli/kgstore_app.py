"""The `kgstore` command."""

import typer

from kgstore_cli import (
    graph_explore,
    graph_export,
    graph_import,
    graph_serve,
    graph_server,
    graph_translate,
    terminal,
)
from kgstore_cli.graph_options import Uri

app = terminal.new_app(
    "Keep WordNet, ConceptNet, datasets and your own facts in Neo4j. Get maps, rules and S from them.\n\n"
    "Example: kgstore import wordnet && kgstore translate coco my-classes.txt -o map.csv"
)
imports = terminal.new_group(
    "Add ConceptNet, WordNet, a dataset or your own facts. Importing a name again replaces it.\n\n"
    "Example: kgstore import dataset train.json --name train"
)


@app.callback()
def _for_any_command(context: typer.Context, uri: Uri = None, version: terminal.Version = False) -> None:
    # `kgstore --uri URI status` is `kgstore status --uri URI`.
    defaults = {"uri": uri, **{name: {"uri": uri} for name in ("conceptnet", "wordnet", "dataset", "edges")}}
    context.default_map = {context.invoked_subcommand or "": defaults}


app.command()(graph_server.up)
app.command()(graph_server.down)
app.command()(graph_server.status)
app.add_typer(imports, name="import")
imports.command()(graph_import.conceptnet)
imports.command()(graph_import.wordnet)
imports.command()(graph_import.dataset)
imports.command()(graph_import.edges)
app.command()(graph_import.drop)
app.command()(graph_export.export_s)
app.command()(graph_export.export_rules)
app.command()(graph_translate.translate)
app.command()(graph_translate.prompts)
app.command()(graph_explore.labels)
app.command()(graph_explore.neighbors)
app.command()(graph_explore.why)
app.command()(graph_explore.query)
app.command()(graph_serve.serve)


def main() -> None:
    terminal.run(app)
