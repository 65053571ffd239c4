"""Filling the templates in `page/`. Whatever they are given is escaped unless it is `Markup`."""

import base64
import hashlib
import re
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from reopt.metrics import Change, interval, points, signed
from reopt.support.files import AnyPath, write_bytes


def direction(change: Change) -> str:
    """`up` or `down` where the whole interval is on that side of zero, and otherwise `level`."""
    return "up" if change.low > 0 else "down" if change.high < 0 else "level"


def _minus(text: str) -> str:
    """Negative numbers with a real minus sign, after which no line breaks."""
    return re.sub(r"(?<![^\s(])-(?=\d)", "−", text)


def _source(name: str) -> str:
    return (files(__package__) / "page" / name).read_text("utf-8")


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FunctionLoader(_source),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "points": points,
        "signed": lambda fraction: _minus(signed(fraction)),
        "interval": lambda change: _minus(interval(change)),
        "direction": direction,
        "count": "{:,}".format,
        "score": lambda score: f"{score:.2f}" if abs(score) >= 0.095 else f"{score:.3f}",
        "shift": lambda change: _minus(f"{change:+z.4f}"),
        "minus": _minus,
    }
    templates.tests["nil"] = lambda change: abs(change.low) + abs(change.high) < 0.00005
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return templates


def write_page(template: str, path: AnyPath, **content: Any) -> None:
    """Write one self-contained page. Its policy lets it run its own script and fetch nothing."""
    script = _source("report.js")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    assets = {"style": Markup(_source("report.css")), "script": Markup(script), "script_digest": digest}
    write_bytes(path, _templates().get_template(template).render(content | assets).encode(errors="replace"))
