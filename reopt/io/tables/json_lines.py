"""JSON Lines: an object a line, a line a box."""

from pathlib import Path

import msgspec

from reopt.data.images import Images
from reopt.io.output import Output
from reopt.io.parsed import Parsed
from reopt.io.tables.box_table import parse_table
from reopt.io.tables.json_table import JsonTable, as_objects
from reopt.io.tables.json_text import JsonText
from reopt.io.tables.records import rewrite as rewrite


def read_truth(path: Path, images: Images | None) -> Parsed:
    return parse_table(JsonTable(JsonText.read(path)), truth=True)


def read_detections(path: Path, images: Images | None) -> Parsed:
    return parse_table(JsonTable(JsonText.read(path)), truth=False)


def write(output: Output) -> bytes:
    return msgspec.json.Encoder().encode_lines(as_objects(output.columns()))
