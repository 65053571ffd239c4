"""What a new installation takes: the demo before anything is compiled, and a first frame afterwards."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import reopt
from benchmarks.harness import Row, command, timed
from kgstore.server import jars

_FIRST_FRAME = """
import reopt
frame = {"boxes": [[48, 60, 110, 210]] * 20, "scores": [0.9] * 20, "labels": [1] * 20}
assert len(reopt.load_model("demo/model.json").rescore(reopt.from_torchvision(frame, size=(640, 480)))) == 20
"""


def measure(data: Path, work: Path) -> Iterator[Row]:
    jars.install()
    shutil.rmtree(work / "reopt", ignore_errors=True)
    shutil.copytree(Path(reopt.__file__).parent, work / "reopt", ignore=shutil.ignore_patterns("kernels-*"))
    for what in ("the first time, with compiling", "again"):
        finished = command("reopt", "demo", "-o", work / "demo", PYTHONPATH=work)
        assert finished.stdout.startswith("Use the learned model")
        yield Row(f"`reopt demo`, {what}", finished.seconds)

    def python(code: str) -> None:
        variables = os.environ | {"PYTHONPATH": str(work)}
        subprocess.run([sys.executable, "-c", code], cwd=work, env=variables, check=True)

    python("import reopt; reopt.compile_kernels()")
    yield Row("A new process, up to its first re-scored frame", timed(lambda: python(_FIRST_FRAME))[0])
