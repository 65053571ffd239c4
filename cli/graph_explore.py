"""`kgstore labels`, `neighbors`, `why` and `query`."""

import json
import re
import sys
from typing import Annotated, Any

from typer import Argument, Option

import kgstore
from kgstore_cli.graph_options import LabelsArgument, MapOption, Uri, suggest
from kgstore_cli.options import AsJson
from kgstore_cli.terminal import say, show, show_table
from kgstore_cypher import explorations, statement
from reopt.support.errors import SettingError
from reopt.support.wording import counted

# Laying out more would take longer than the query.
_MOST_ALIGNED_ROWS = 3000

AsCsv = Annotated[bool, Option("--csv", help="Print CSV.")]
Term = Annotated[
    str, Argument(metavar="TERM", help="A concept, label or sense, such as dog, 'bat (animal)' or bat.n.01.")
]


def labels(
    labels: LabelsArgument,
    mapping: MapOption = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    uri: Uri = None,
) -> None:
    """Show which concept and which sense each label means, or suggest some.

    Example: kgstore labels voc
    """
    with kgstore.connect(uri) as store:
        table = store.labels(labels, mapping)
    rows, of_all = list(table), f"of {counted(len(table), 'label')}"
    found, has_senses = sum(row["concept"] is not None for row in rows), "sense" in table.columns
    only_senses = has_senses and all(row["how"] == "not found" and not row["suggestions"] for row in rows)
    hidden = ("concept", "how") if only_senses else ()
    _show(table if as_json or as_csv else _without_empty(table, hidden), as_json, as_csv)
    if has_senses:
        known, unsure = (sum(bool(row[column]) for row in rows) for column in ("sense", "unsure"))
        say(
            f"Found a sense for {known:,} {of_all}"
            + f", and {unsure:,} of those are unsure" * bool(unsure)
            + "."
        )
        if unsure or known < len(rows):
            say("To choose one, save this with --csv, change `sense`, empty `concept`, and pass it as --map.")
    options = ["--map", mapping] if mapping else []
    if has_senses and not found:
        say("None has a concept, which S needs. `kgstore import conceptnet` adds those.")
        suggest(uri, "translate", "DETECTORS_LABELS", labels, *options, "-o", "map.csv")
        return
    say(f"Found a concept for {found:,} {of_all}.")
    if found < len(table):
        say("For the rest, save this with --csv, fill in their concepts, and pass the file as --map.")
        options.append("--allow-missing")
    suggest(uri, "export-s", "--source", "conceptnet", "--labels", labels, *options, "-o", "S.csv")


def _without_empty(table: "kgstore.Table", hidden: tuple[str, ...] = ()) -> "kgstore.Table":
    """A table with definitions is wide, so on a screen it goes without the columns that say nothing."""
    if "definition" not in table.columns:
        return table
    kept = [name for name in table.columns if name not in hidden and any(row[name] for row in table)]
    return kgstore.Table(tuple(kept), [tuple(row[name] for name in kept) for row in table])


def neighbors(
    term: Term,
    limit: Annotated[int, Option(metavar="N", help="Facts to show of each relation.")] = 5,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    uri: Uri = None,
) -> None:
    """Show a concept's strongest facts, by relation, and its senses.

    Example: kgstore neighbors "dining table"
    """
    with kgstore.connect(uri) as store:
        table = store.neighbors(term, limit)
    _show(table if as_json or as_csv else _without_empty(table), as_json, as_csv, digits=3)
    suggest(uri, "why", term, "OTHER")


def why(
    one: Term,
    other: Term,
    limit: Annotated[int, Option(metavar="N", help="Paths to show.")] = 10,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    uri: Uri = None,
) -> None:
    """Show the strongest paths that join two terms, and the path between their senses.

    Example: kgstore why cat sofa
    """
    with kgstore.connect(uri) as store:
        table = store.why(one, other, limit)
    _show(table, as_json, as_csv, digits=3)
    if len(table):
        suggest(uri, "neighbors", other)
    else:
        say("No path of up to 12 facts joins them. Add your own with `kgstore import edges`.")


def query(
    cypher: Annotated[
        str,
        Argument(
            metavar="CYPHER",
            help=f"A statement, a .cypher file, or a built-in query: {', '.join(explorations())}.",
        ),
    ],
    parameters: Annotated[
        list[str] | None,
        Option(
            "--param", "-p", metavar="NAME=VALUE", help="A parameter: JSON, or else text. May be repeated."
        ),
    ] = None,
    write: Annotated[bool, Option("--write", help="Allow it to change the graph.")] = False,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    uri: Uri = None,
) -> None:
    """Run Cypher, read-only unless given --write.

    Example: kgstore query where-found --param term=cup
    """
    from reopt.support.files import read_text

    if cypher in explorations():
        cypher = statement(f"explore/{cypher}")
    elif cypher.lower().endswith((".cypher", ".cql")):
        cypher = read_text(cypher)
    elif re.fullmatch(r"[\w-]+", cypher):
        raise SettingError(
            f"There is no built-in query {cypher!r}. Choose from: {', '.join(explorations())}."
        )
    values = dict(map(_parameter, parameters or ()))
    with kgstore.connect(uri) as store:
        table = store.query(cypher, values, write=write)
    _show(table, as_json, as_csv)
    if table.columns:
        say(f"{counted(len(table), 'row')}.")


def _parameter(given: str) -> tuple[str, Any]:
    name, equals, value = given.partition("=")
    if not equals:
        raise SettingError(f"--param {given} has no value. Write it as NAME=VALUE.")
    try:
        return name, json.loads(value, parse_constant=str)
    except (ValueError, RecursionError):
        return name, value


def _show(table: "kgstore.Table", as_json: bool, as_csv: bool, digits: int = 10) -> None:
    if as_json:
        show(table.to_json())
    elif as_csv and not sys.stdout.isatty():
        sys.stdout.buffer.write(table.to_csv().encode())
    elif as_csv:
        show(table.to_csv().removesuffix("\n"))
    elif len(table):
        rounded = (
            [f"{cell:.{digits}g}" if isinstance(cell, float) else cell for cell in row]
            for row in table.cells()
        )
        if len(table) <= _MOST_ALIGNED_ROWS:
            show_table(table.columns, rounded)
        else:
            show("\n".join("\t".join(map(str, row)) for row in (table.columns, *rounded)))
