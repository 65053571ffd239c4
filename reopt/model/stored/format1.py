"""Migrating model format 1, whose features were known by their position alone."""

from typing import Any

import msgspec
import numpy as np

from reopt.features.affinity import standardised_ranks
from reopt.model.stored import schema
from reopt.model.stored.arrays import ArrayWriter

# The features in the order of format 1. They are spelled out, so that a change to a block cannot move them.
_BOX = "score: log-odds|size: width|size: height|size: area|shape: aspect"
_FRAME = (
    "size: share of width|size: share of height|size: share of area|place: off centre|place: top|place: "
    "middle|"
    "place: bottom|place: side margin|place: top margin|place: bottom margin|frame: aspect|frame: area"
)
_FOR_LABEL = "size: area for its label|size: unusual area|shape: aspect for its label|shape: unusual aspect"
_PLACE_FOR_LABEL = "place: middle for its label|place: unusual middle"
_LABEL = "label: area|label: aspect|label: count"
_PROBABILITIES = "probabilities: any object|probabilities: runner-up|probabilities: own share"
_OVERLAP = [
    f"overlap: {strength}, {label} label, {measure}"
    for label in ("same", "other")
    for strength in ("stronger", "weaker")
    for measure in ("IoU", "score at best IoU", "score × IoU", "inside it", "around it", "mass", "tight mass")
]
_NEIGHBOURS = (
    "overlap: stronger IoU past half|overlap: weaker IoU past half|overlap: merged score|"
    "overlap: soft-NMS factor|overlap: best of same label|overlap: best of other label|overlap: share "
    "of place|"
    "overlap: hidden by nearer|overlap: hides farther|overlap: label's vote, shift|overlap: label's "
    "vote, width|"
    "overlap: label's vote, height|overlap: label's vote, weight|overlap: whole vote, IoU|"
    "overlap: whole vote, area|overlap: whole vote, weight|image: rank|image: rank in label|image: rows|"
    "image: rows of label|image: mass|image: best other label|image: lead in label|peers: best|peers: mass|"
    "peers: nearness|peers: height|peers: height mismatch|peers: baseline|peers: aspect"
)
_OF_S = ("mean", "best", "worst", "touching", "same place", "evidence")
_OF_FIRST_LABEL = "first label: chance|first label: score|first label: confusion rate"


def migrated(content: bytes) -> schema.Model:
    """The same model in format 2."""
    old, array = msgspec.json.decode(content), ArrayWriter()
    try:
        rescorer = old["rescorer"]
        scope = rescorer["scope"] if rescorer else {"scores": [0.0] * 101, "image_lows": [0.0] * 101}
        percentiles = _arrays(scope, array, "scores", "image_lows")
        new = {
            **{key: old[key] for key in ("format", "method", "held_out", "labels")},
            "version": schema.VERSION,
            "detectors": [{"name": "the fit's detections", "labels": None, "habits": None, **percentiles}],
            "rescorer": rescorer and _rescorer(rescorer, array),
        }
    except (KeyError, TypeError) as error:
        raise ValueError(f"a part is missing or of the wrong kind ({error})") from None
    return msgspec.convert(new | {"arrays": array.arrays}, schema.Model)


def _arrays(old: dict[str, Any], array: ArrayWriter, *names: str) -> dict[str, int]:
    return {name: array(np.array(old[name], float)) for name in names or old}


def _rescorer(old: dict[str, Any], array: ArrayWriter) -> dict[str, Any]:
    method = _learned(old["learned"], array) if old["learned"] else _update(old["update"], array)
    return {
        **{key: old["scope"][key] for key in ("top", "min_score", "probabilities")},
        **dict.fromkeys(("sources", "fitted_images", "working_point")),
        "pipeline": {"pooling": None, "method": method, "scale": _arrays(old["scale"], array)},
    }


def _update(old: dict[str, Any], array: ArrayWriter) -> dict[str, Any]:
    return old | {
        "method": "paper",
        "name": old["s"]["name"],
        "s": array(np.array(old["s"]["values"], float)),
    }


def _learned(old: dict[str, Any], array: ArrayWriter) -> dict[str, Any]:
    recipe, second = old["recipe"], old["second"]
    numbers = range(1, len(recipe["matrices"]) + 1)
    groups = [
        *(_BOX, _FRAME * recipe["sizes"], _FOR_LABEL, _PLACE_FOR_LABEL * recipe["sizes"], _LABEL),
        _PROBABILITIES * recipe["probabilities"],
        *([*_OVERLAP, _NEIGHBOURS] if recipe["surroundings"] else []),
        *(f"S{number}: {measure}" for number in numbers for measure in _OF_S),
    ]
    names = "|".join(filter(None, groups)).split("|")
    of_pair = [*_OF_FIRST_LABEL.split("|"), *(f"first label: S{number}" for number in numbers)]
    return {
        "method": "learned",
        "profile": _arrays(recipe["profile"], array),
        "affinities": [array(standardised_ranks(np.array(s["values"], float))) for s in recipe["matrices"]],
        "scorer": _scorer(old["judge"], names, array),
        "mover": None,
        "second_labels": second
        and {
            **second,
            "confusions": _arrays(second["confusions"], array),
            "scorer": _scorer(second["judge"], names + of_pair, array),
        },
    }


def _scorer(old: dict[str, Any], features: list[str], array: ArrayWriter) -> dict[str, Any]:
    network = _arrays(old["network"], array)
    return {
        "features": features,
        "calibration": old["calibration"],
        "network": network | {"linear": network["straight"]},
        "forest": _arrays(old["forest"], array),
        "forest_weight": old["forest_share"],
    }
