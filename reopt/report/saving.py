"""The folder that `reopt run` writes."""

import hashlib
import logging
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import msgspec

from reopt.fitting.result import FitResult
from reopt.io.matrix import write_similarity
from reopt.io.tables.translation import write_translation
from reopt.io.writing import output_name, write_detections
from reopt.support.errors import InputError
from reopt.support.files import AnyPath, refuse_overwrite, refuse_wrong_kind, write_bytes

log = logging.getLogger(__name__)

_MARKS = {
    "model.json": rb'"kgstore-model"',
    "metrics.json": rb'"verdict"\s*:',
    "report.html": rb"reopt report</title>",
}
"""What the start of each file holds if a run wrote it."""
_UNMARKED = ("map.csv", "rescored*", "s/*.csv")
_BEGUN = ".reopt-run"
"""Marks a folder as a run's own until its `metrics.json` does."""


def check_folder(
    folder: AnyPath,
    inputs: Iterable[AnyPath | None],
    rescored: str,
    keep: Iterable[AnyPath] = (),
    with_map: bool = False,
) -> None:
    """Raise, before any long work, if the results would replace an input, or any file that no run wrote."""
    folder, inputs, kept = Path(folder), list(inputs), {Path(path).resolve() for path in keep}
    refuse_wrong_kind(folder, folder=True)
    for name in (*_MARKS, rescored):
        refuse_overwrite(folder / name, inputs)
    strangers = [folder / name for name in _MARKS if (folder / name).exists() and not _is_ours(folder / name)]
    if not any((folder / name).exists() for name in ("metrics.json", _BEGUN)):
        ours = [folder / rescored, *folder.glob("s/*.csv")]
        strangers += [path for path in ours if path.exists() and path.resolve() not in kept]
    if strangers:
        raise InputError(
            strangers[0], "is not from an earlier run, and could be replaced. Choose another folder with -o."
        )
    old_map = folder / "map.csv"
    if with_map and old_map.exists() and old_map.resolve() not in kept and not _is_last_runs_map(old_map):
        problem = "is not as an earlier run wrote it, and would be replaced."
        raise InputError(old_map, f"{problem} Move it, or choose another folder with -o.")


def _is_last_runs_map(path: Path) -> bool:
    """People edit maps, so only one that is still as the last run wrote it is ours to replace."""
    try:
        return _digest(path).encode() in path.with_name("metrics.json").read_bytes()
    except OSError:
        return False


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _is_ours(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return bool(re.search(_MARKS[path.name], file.read(4096)))
    except OSError:
        return False


def save_run(
    result: FitResult,
    folder: AnyPath,
    *,
    command: str = "",
    inputs: Mapping[str, object] | None = None,
    keep: Iterable[AnyPath] = (),
) -> None:
    """Write `s/*.csv`, `model.json`, the held-out scores as `rescored`, `metrics.json` and `report.html`.

    A fit through a map also writes `map.csv`. The report shows `command` as the way to apply the model,
    and lists `inputs`. Matrices and maps in `keep` stay as they are.
    """
    from reopt.report.writing import write_report

    folder, keep = Path(folder), [Path(path).resolve() for path in keep]
    rescored = folder / output_name(result.rescored, "rescored")
    check_folder(
        folder, [result.truth.origin, result.rescored.origin], rescored.name, keep, bool(result.translation)
    )
    write_bytes(folder / _BEGUN, b"")
    # The likeliest refusal comes first, so that it leaves an earlier run's results whole.
    write_detections(result.rescored, rescored)
    matrices = {folder / "s" / (re.sub(r"[^\w .-]", "_", s.name) + ".csv"): s for s in result.matrices}
    for path, s in matrices.items():
        if path.resolve() not in keep:
            write_similarity(s, path)
    written, figures = {rescored, *matrices}, result.to_dict()
    if result.translation:
        written.add(folder / "map.csv")
        if (folder / "map.csv").resolve() not in keep:
            write_translation(result.translation, folder / "map.csv")
            figures["map_sha256"] = _digest(folder / "map.csv")
    result.model.save(folder / "model.json")
    write_bytes(folder / "metrics.json", msgspec.json.format(msgspec.json.encode(figures)) + b"\n")
    (folder / _BEGUN).unlink()
    command = command or "reopt rescore NEW_DETECTIONS --model model.json -o OUT"
    write_report(result, folder / "report.html", command=command, inputs=inputs, graph=result.graph)
    if others := sorted({path for pattern in _UNMARKED for path in folder.glob(pattern)} - written):
        log.warning("Not from this run, and left as they were: %s.", ", ".join(map(str, others)))
