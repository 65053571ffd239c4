"""The folder that `reopt run` writes."""

import logging
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import msgspec

from reopt.data.detections import Detections
from reopt.fitting.result import FitResult
from reopt.io.matrix import write_similarity
from reopt.io.writing import output_name, write_detections
from reopt.support.files import AnyPath, refuse_overwrite, refuse_wrong_kind, write_bytes

log = logging.getLogger(__name__)


def check_folder(folder: AnyPath, detections: Detections, inputs: Iterable[AnyPath | None]) -> None:
    """Raise, before any long work, if the results could not go here or would replace an input."""
    folder, inputs = Path(folder), [*inputs, getattr(detections.source, "path", None)]
    refuse_wrong_kind(folder, folder=True)
    for name in ("model.json", "metrics.json", "report.html", output_name(detections, "rescored")):
        refuse_overwrite(folder / name, inputs)


def save_run(
    result: FitResult,
    folder: AnyPath,
    *,
    command: str = "",
    inputs: Mapping[str, object] | None = None,
    keep: Iterable[AnyPath] = (),
) -> None:
    """Write `s/*.csv`, `model.json`, the held-out scores as `rescored`, `metrics.json` and `report.html`.

    The report shows `command` as the way to apply the model, and lists `inputs`. Matrix files in `keep` stay.
    """
    from reopt.report.writing import write_report

    folder, kept = Path(folder), {Path(path).resolve() for path in keep}
    check_folder(folder, result.rescored, [result.truth.origin])
    # The likeliest refusal comes first, so that it leaves an earlier run's results whole.
    write_detections(result.rescored, rescored := folder / output_name(result.rescored, "rescored"))
    matrices = {folder / "s" / (re.sub(r"[^\w .-]", "_", s.name) + ".csv"): s for s in result.matrices}
    for path, s in matrices.items():
        if path.resolve() not in kept:
            write_similarity(s, path)
    result.model.save(folder / "model.json")
    write_bytes(folder / "metrics.json", msgspec.json.format(msgspec.json.encode(result.to_dict())) + b"\n")
    command = command or "reopt rescore DETECTIONS --model model.json -o OUT"
    write_report(result, folder / "report.html", command=command, inputs=inputs, graph=result.graph)
    if others := sorted({*folder.glob("rescored*"), *folder.glob("s/*.csv")} - {rescored, *matrices}):
        log.warning("Not from this run, and left as they were: %s.", ", ".join(map(str, others)))
