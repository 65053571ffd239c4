"""`kgstore export-s` and `export-rules`."""

import json
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

import kgstore
import reopt
from kgstore_cli.graph_options import EngineOption, MapOption, Uri, suggest
from kgstore_cli.options import LabelsOption, check_outputs
from kgstore_cli.terminal import command_line, say, show, show_table
from reopt.support.errors import SettingError
from reopt.support.wording import counted, some


def export_s(
    source: Annotated[
        Literal["conceptnet", "frequency", "hybrid"], Option(help="Where the knowledge comes from.")
    ],
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="S.csv", help="Where to write S.")
    ] = None,
    save: Annotated[
        str | None, Option(metavar="NAME", help="Keep S in the graph, for Cypher, HTTP and the next export.")
    ] = None,
    labels: LabelsOption = None,
    datasets: Annotated[
        list[str] | None,
        Option("--dataset", metavar="NAME", help="Use this dataset; may be repeated. Default: all."),
    ] = None,
    mapping: MapOption = None,
    allow_missing: Annotated[
        bool, Option("--allow-missing", help="Give unknown labels a row of zeros.")
    ] = False,
    gamma: Annotated[
        float | None,
        Option(metavar="N", help="hybrid: join labels seen together more than N times. Default: the median."),
    ] = None,
    restart: Annotated[float, Option(metavar="P", help="A walk's chance of restarting at each step.")] = 0.15,
    directed: Annotated[bool, Option("--directed", help="conceptnet: follow facts only forwards.")] = False,
    unweighted: Annotated[
        bool, Option("--unweighted", help="conceptnet: count each joined pair once.")
    ] = False,
    engine: EngineOption = "gds",
    plot: Annotated[Path | None, Option(metavar="FILE", help="Also draw S as a heat map.")] = None,
    uri: Uri = None,
) -> None:
    """Compute S, how well each two labels go together.

    Example: kgstore export-s --source conceptnet --labels coco -o S.csv
    """
    if output is None and save is None:
        raise SettingError(
            "Say where S should go: to a file with -o S.csv, or into the graph with --save NAME."
        )
    check_outputs([output, plot], [labels, mapping])
    if plot:
        from reopt.report.plot import refuse_unplottable

        refuse_unplottable(plot)
    walk = kgstore.Walk(restart, directed, not unweighted, engine)
    with kgstore.connect(uri) as store:
        s = store.export_s(
            source,
            labels,
            datasets=datasets or (),
            mapping=mapping,
            allow_missing=allow_missing,
            gamma=gamma,
            walk=walk,
            save=save,
        )
    holds = f"{source}, {counted(len(s.labels), 'label')}"
    if output:
        reopt.write_similarity(s, output)
        show(f"Wrote {output}: {holds}.")
    if save:
        show(f"Saved {save} in the graph: {holds}.")
    if plot:
        reopt.plot_similarity(s, plot)
        show(f"Wrote {plot}.")
    if output:
        say(f"Next: reopt fit TRUTH DETECTIONS --s {command_line(output)} -o model.json")
    else:
        # A parameter is read as JSON where it can be, so a name such as 2024 needs its quotes.
        name, label = (json.dumps(text, ensure_ascii=False) for text in (save, s.labels[0]))
        suggest(uri, "query", "saved-s", "-p", f"name={name}", "-p", f"label={label}")


def export_rules(
    labels: Annotated[
        str,
        Option(
            "--labels",
            metavar="LABELS",
            help="The detector's classes: a COCO, YAML or text file, or coco, coco80, voc or cityscapes.",
        ),
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="RULES.csv", help="Where to write the rules.")],
    mapping: MapOption = None,
    uri: Uri = None,
) -> None:
    """Turn your own facts, "never with" and "needs", into rules on a detector's labels.

    Example: kgstore export-rules --labels coco -o rules.csv
    """
    check_outputs([output], [labels, mapping])
    with kgstore.connect(uri) as store:
        rules = store.export_rules(labels, mapping)
    reopt.write_rules(rules, output)
    of_fact: dict[str, list[reopt.Rule]] = {}
    for entry in rules.entries:
        of_fact.setdefault(entry.fact, []).append(entry)
    rows = [
        (fact, f"{its[0].weight:g}", len(its), some(list(dict.fromkeys(entry.label for entry in its))))
        for fact, its in of_fact.items()
    ]
    show_table(("fact", "weight", "rules", "lowers"), rows)
    show(f"Wrote {output}: {counted(len(rules.entries), 'rule')} from {counted(len(rows), 'fact')}.")
    words = ["rescore", "DETECTIONS", "--labels", labels, "--rules", output, "-o", "ruled.json"]
    say(f"Next: {command_line('reopt', *words)}, with --scene NAME if the images show a scene.")
