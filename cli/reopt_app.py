"""The `reopt` command."""

from kgstore_cli import terminal
from kgstore_cli.detect import detect
from kgstore_cli.diagnose import diagnose
from kgstore_cli.evaluate import evaluate
from kgstore_cli.fit import demo, fit, run
from kgstore_cli.rescore import explain, rescore

app = terminal.new_app(
    "Re-score a detector's output, and measure whether that helped.\n\nExample: reopt demo"
)
for command in (demo, run, fit, rescore, evaluate, diagnose, explain, detect):
    app.command()(command)


def main() -> None:
    terminal.run(app)
