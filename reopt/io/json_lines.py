"""JSON Lines: an object a line, a line a box."""

from pathlib import Path

import msgspec

from reopt.data.images import Images
from reopt.io.columns import parse_table
from reopt.io.json_table import JsonTable, after_space, read_json
from reopt.io.output import Output
from reopt.io.parsed import Parsed


def _table(path: Path) -> JsonTable:
    text = read_json(path)
    return JsonTable(str(path), text, after_space(text))


def read_truth(path: Path, images: Images | None) -> Parsed:
    return parse_table(_table(path), scored=False)


def read_detections(path: Path, images: Images | None) -> Parsed:
    return parse_table(_table(path), scored=True)


def write(output: Output, path: Path) -> bytes:
    if copied := output.json_objects(b"\n"):
        return b"".join([copied, b"\n"])
    return msgspec.json.Encoder().encode_lines(output.records())
