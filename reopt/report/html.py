"""Filling the templates in `page/`. Whatever they are given is escaped unless it is `Markup`."""

import base64
import hashlib
import re
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup, escape

from reopt.metrics import interval, points, signed
from reopt.metrics.errors import KINDS
from reopt.support.files import AnyPath, write_bytes
from reopt.support.wording import counted, some, with_article

_PAGE = files(__package__) / "page"


def _minus(text: str) -> str:
    """Negative numbers with a real minus sign, after which no line breaks."""
    return re.sub(r"(?<![^\s(])-(?=\d)", "−", text)


def _prose(text: str) -> Markup:
    """A sentence that was written for the terminal. Its options stay whole."""
    return Markup(re.sub(r"(?<!\S)--[a-z][a-z-]*", r"<code>\g<0></code>", str(escape(_minus(text)))))


def _score(score: float) -> str:
    """With enough digits to tell it from 0 and from 1."""
    digits = 4 if 0.999 < score < 1 else 3 if abs(score) < 0.095 or 0.99 < score < 1 else 2
    return _minus(f"{score:.{digits}f}")


def _joined(folder: str) -> str:
    parts = sorted((_PAGE / folder).iterdir(), key=lambda part: part.name)
    return "".join(part.read_text("utf-8") for part in parts)


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: (_PAGE / name).read_text("utf-8")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    templates.filters |= {
        "points": points,
        "signed": lambda fraction: _minus(signed(fraction)),
        "interval": lambda change: "too few scenes" if change.unbounded else _minus(interval(change)),
        "count": "{:,}".format,
        "counted": counted,
        "some": some,
        "with_article": with_article,
        "percent": lambda share, form=".0": _minus(f"{share:{form}%}"),
        "score": _score,
        "shift": lambda change: _minus(f"{change:+z.4f}"),
        "prose": _prose,
    }
    templates.tests["nil"] = lambda change: abs(change.low) + abs(change.high) < 0.00005
    templates.tests["known"] = lambda value: value is not None and value == value
    templates.globals["KINDS"] = KINDS
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return templates


def write_page(template: str, path: AnyPath, **content: Any) -> None:
    """Write one self-contained page. Its policy lets it run its own script and fetch nothing."""
    script = _joined("script")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    assets = {"style": Markup(_joined("style")), "script": Markup(script), "script_digest": digest}
    write_bytes(path, _templates().get_template(template).render(content | assets).encode(errors="replace"))
