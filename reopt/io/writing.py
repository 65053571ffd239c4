"""From `Detections` to a file or folder in any format."""

import logging
from pathlib import Path

from reopt.data.detections import Detections
from reopt.data.images import Images
from reopt.io.output import Edits, Output
from reopt.io.parsed import Source
from reopt.io.registry import BY_NAME, Format, named_by, suffix_of
from reopt.support.errors import InputError, SettingError
from reopt.support.files import AnyPath, refuse_overwrite, write_bytes, write_folder

log = logging.getLogger(__name__)


def write_detections(detections: Detections, path: AnyPath, format: str | None = None) -> None:
    """Write detections in their input's format, unless the path's suffix or `format` names another.

    In the input's format, each record comes back as it was but for the columns that changed, in input order.
    Rows that were cut are absent, and second labels follow all other rows.
    """
    path = Path(path)
    output = Output(detections, path)
    if source := output.source:
        refuse_overwrite(path, [source.path])
        if source.path.is_dir() and path.resolve().is_relative_to(source.path):
            problem = "lies within the input, and would be read as part of it."
            raise InputError(path, f"{problem} Choose another output.")
    target = _target(path, format, BY_NAME[source.format if source else "coco"])
    try:
        if source and source.format == target.name:
            content = target.function("rewrite")(Edits(output, source))
        elif write := target.function("write"):
            content = write(output)
        else:
            raise InputError(path, f"{target.title} cannot hold detections. End the name in .json or .csv.")
    except UnicodeEncodeError as error:
        raise InputError(path, f"cannot hold {error.object[:60]!r}, which is not valid text.") from None
    if isinstance(content, dict):
        _refuse_other_than_detections(path, target, content)
        write_folder(path, content)
    else:
        write_bytes(path, content)
    if target.name == "coco" and source and source.format != "coco" and 0 in detections.labels.ids:
        log.info("%s has the detector's class ids, from 0. Other tools need a truth with the same.", path)


def output_name(detections: Detections, stem: str) -> str:
    """A name under which `write_detections` keeps the input's format: `stem` and any suffix."""
    if not isinstance(source := detections.source, Source):
        return f"{stem}.json"
    return stem if BY_NAME[source.format].member else stem + suffix_of(source.path)


def _target(path: Path, name: str | None, default: Format) -> Format:
    if name is None:
        return named_by(path) or default
    if name not in BY_NAME:
        raise SettingError(f"There is no format {name!r}. Choose from {', '.join(BY_NAME)}.")
    return BY_NAME[name]


def _refuse_other_than_detections(folder: Path, target: Format, files: dict[str, bytes]) -> None:
    """Ground truth may have the very same file names as the output."""
    try:
        if folder.is_dir() and any((folder / name).exists() for name in files):
            target.function("read_detections")(folder, Images.of([]))
    except InputError:
        raise InputError(
            folder, "already holds files that are not detections. Choose a new folder."
        ) from None
