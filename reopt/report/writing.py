"""`write_report`: any result as one HTML file."""

import platform
from collections.abc import Mapping
from importlib.metadata import version

from reopt.data.similarity import Similarity
from reopt.diagnosis.diagnosis import Diagnosis
from reopt.fitting.result import FitResult
from reopt.metrics.comparison import Comparison
from reopt.metrics.evaluation import Evaluation
from reopt.report import contents, drawing, html
from reopt.support.files import AnyPath

_PACKAGES = ("kgstore", "numpy", "numba")
_FITTING_PACKAGES = ("lightgbm", "optuna", "scipy", "graphdatascience")


def write_report(
    result: FitResult | Evaluation | Comparison | Diagnosis,
    path: AnyPath,
    *,
    command: str = "",
    inputs: Mapping[str, object] | None = None,
    graph: Similarity | None = None,
) -> None:
    """Write a fit, an evaluation, a comparison or a diagnosis as one HTML file that needs no network.

    `command` applies the model, `inputs` are listed at the end, and `graph` holds the hybrid graph's links.
    """
    with drawing.house_style():
        if isinstance(result, FitResult):
            template, content = "fit.html", contents.of_fit(result, graph)
        elif isinstance(result, Diagnosis):
            template, content = "diagnosis.html", contents.of_diagnosis(result)
        else:
            template, content = "evaluation.html", contents.of_evaluation(result)
    packages = _PACKAGES + _FITTING_PACKAGES * isinstance(result, FitResult)
    record = {
        "Inputs": content.pop("inputs") | dict(inputs or {}),
        "Settings": {name: value for name, value in content.pop("settings").items() if value is not None},
        "Versions": {name: version(name) for name in packages} | {"Python": platform.python_version()},
    }
    html.write_page(template, path, **content, verdict=result.verdict, command=command, record=record)
