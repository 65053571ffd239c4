"""From `Detections` to a file or folder in any format."""

import shutil
from pathlib import Path

from reopt.data.detections import Detections
from reopt.data.images import Images
from reopt.io.output import Output
from reopt.io.parsed import Source
from reopt.io.registry import BY_NAME, Format, named_by, suffix_of
from reopt.support.errors import InputError, SettingError
from reopt.support.files import AnyPath, refuse_overwrite, write_bytes, written_whole


def write_detections(detections: Detections, path: AnyPath, format: str | None = None) -> None:
    """Write detections in their input's format, unless the path's suffix or `format` names another.

    In the input's format, each record comes back as it was but for its score and label, in input order.
    Rows that were cut are absent, and second labels follow all other rows.
    """
    path, output = Path(path), Output(detections)
    source = detections.source if isinstance(detections.source, Source) else None
    own = BY_NAME.get(source.format) if source else None
    refuse_overwrite(path, [source.path if source else None])
    if source and source.path and source.path.is_dir() and path.resolve().is_relative_to(source.path):
        raise InputError(
            path, "lies within the input, and would be read as part of it. Choose another output."
        )
    target = _target(path, format, own)
    if target is own and output.parsed and (output.parsed.has_scores or not output.edits.rescored.any()):
        content = output.parsed.records.rewritten(output.edits)
    elif write := target.function("write"):
        content = write(output, path)
    else:
        raise InputError(
            path, f"{target.title} cannot hold detections. End the name in .json, .csv or the like."
        )
    if isinstance(content, dict):
        _write_folder(path, content, target)
    else:
        write_bytes(path, content)


def output_name(detections: Detections, stem: str) -> str:
    """A name under which `write_detections` keeps the input's format: `stem` and any suffix."""
    source = detections.source
    if not isinstance(source, Source) or source.path is None:
        return f"{stem}.json"
    return stem if BY_NAME[source.format].member else stem + suffix_of(source.path)


def _target(path: Path, name: str | None, own: Format | None) -> Format:
    if name is None:
        return named_by(path) or own or BY_NAME["coco"]
    if name not in BY_NAME:
        raise SettingError(f"There is no format {name!r}. Choose from {', '.join(BY_NAME)}.")
    return BY_NAME[name]


def _write_folder(path: Path, files: dict[str, bytes], target: Format) -> None:
    """An earlier output is replaced. A folder with any other file in it is not."""
    earlier = [file for file in path.rglob("*") if not file.is_dir()] if path.is_dir() else []
    if strangers := [file for file in earlier if file.relative_to(path).as_posix() not in files]:
        raise InputError(
            path, f"already holds other files, such as {strangers[0].name}. Choose a new folder."
        )
    try:
        if earlier:
            target.function("read_detections")(path, Images.of([]))
    except InputError:
        # YOLO's ground truth has the very same file names.
        raise InputError(path, "already holds files that are not detections. Choose a new folder.") from None
    path = path.resolve()
    with written_whole(path) as draft:
        for folder in {(draft / name).parent for name in files if "/" in name} | {draft}:
            folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (draft / name).write_bytes(content)
        if path.is_dir():
            shutil.rmtree(path)
