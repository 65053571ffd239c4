"""The `reopt` command."""

from kgstore_cli import terminal
from kgstore_cli.detect import detect
from kgstore_cli.evaluate import evaluate

app = terminal.new_app(
    "Re-score a detector's output, and measure whether that helped.\n\nExample: reopt demo"
)
app.command()(evaluate)
app.command()(detect)


def main() -> None:
    terminal.run(app)
