"""Models as JSON. The dataclasses' fields are the format, so changing one needs a new version."""

import codecs
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from reopt.methods.learn.learned import borrowed_features
from reopt.model.model import Model
from reopt.support.arrays import Ints
from reopt.support.errors import InputError, UserError
from reopt.support.files import AnyPath, read_bytes

FORMAT, VERSION = "kgstore-model", 1


@dataclass(frozen=True)
class _Header:
    format: str
    version: int


def _listed(array: Any) -> Any:
    return array.tolist()


def _array(kind: type, values: Any) -> Any:
    array = np.array(values, np.int64 if kind == Ints else np.float64)
    if array.ndim == 0 or not np.isfinite(array).all():
        raise ValueError("expected a list of numbers")
    return array


def encode(model: Model) -> bytes:
    """The file's content: the same bytes for the same model."""
    head = {"format": FORMAT, "version": VERSION, "method": model.method}
    body = {"held_out": model.held_out, "labels": model.labels, "rescorer": model.rescorer}
    return msgspec.json.encode(head | body, enc_hook=_listed) + b"\n"


def load_model(path: AnyPath) -> Model:
    """Read a model that `fit` or `run` wrote."""
    content = read_bytes(path).removeprefix(codecs.BOM_UTF8)
    try:
        header = msgspec.json.decode(content, type=_Header)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        header, cause = _Header("", 0), f" ({error})"
    else:
        cause = ""
    if header.format != FORMAT:
        raise InputError(
            path, f"is not a whole model in UTF-8{cause}. Give the model.json of `reopt fit` or `run`."
        )
    if header.version > VERSION:
        raise InputError(
            path,
            f"has model format {header.version}, and this kgstore knows up to {VERSION}. Upgrade kgstore.",
        )
    try:
        model = msgspec.json.decode(content, type=Model, dec_hook=_array)
        _check_fit(model)
    except (msgspec.DecodeError, UserError, ValueError, OverflowError) as error:
        raise InputError(path, f"the model is damaged: {error}. Copy it again, or fit it again.") from None
    return model


def _check_fit(model: Model) -> None:
    """Raise unless the parts agree, since compiled code does not check its indices."""
    labels, rescorer = len(model.labels), model.rescorer
    if len(model.labels.ids) != labels:
        raise ValueError("its labels and their ids differ in number")
    if rescorer is None:
        return
    if any(s.labels != model.labels.names for s in rescorer.matrices):
        raise ValueError("a matrix has other labels than the model")
    if (learned := rescorer.learned) is None:
        return
    recipe, second = learned.recipe, learned.second
    if not recipe.profile.fits(labels) or (second and len(second.confusions.mass) != labels):
        raise ValueError("its tables have other labels than the model")
    if (recipe.sizes, recipe.probabilities) != (rescorer.scope.sizes, rescorer.scope.probabilities):
        raise ValueError("its features need other input than it asks for")
    features = len(recipe.names)
    if len(learned.judge.network.mean) != features or (
        second and len(second.judge.network.mean) != features + borrowed_features(recipe)
    ):
        raise ValueError("its learners were trained on other features")
