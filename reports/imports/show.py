"""Prints an imported run."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from reports.imports.command import exit_status, write


def _show(options: argparse.Namespace) -> None:
    from reports.imports.render import as_markdown, as_text
    from reports.imports.run_file import load_run, printed_json

    render = printed_json if options.json else as_markdown if options.markdown else as_text
    write(sys.stdout, render(load_run(options.run)))


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="tierbench show", description=__doc__)
    parser.add_argument("run", type=Path, help="a run's folder")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print the rows as JSON")
    form.add_argument("--markdown", action="store_true", help="print a block for a pull request")
    options = parser.parse_args(arguments)
    return exit_status(lambda: _show(options))


if __name__ == "__main__":
    sys.exit(main())
