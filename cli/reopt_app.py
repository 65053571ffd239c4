"""The `reopt` command."""

from kgstore_cli import terminal

app = terminal.new_app(
    "Re-score a detector's output, and measure whether that helped.\n\nExample: reopt demo"
)


def main() -> None:
    terminal.run(app)
