"""Writes an HTML page, Markdown, SVG charts and CSV tables for stored runs."""

import sys
from pathlib import Path

from reports.command import run_command


def _report(folders: list[Path], out: Path) -> Path:
    # Imported late: bad input is refused before the slow import of matplotlib and pandas.
    from reports.load import open_run

    runs = [open_run(folder) for folder in folders]

    from reports.write import write_report

    return write_report(runs, out)


def main() -> int:
    return run_command("tierbench report", __doc__, "a run's folder", _report)


if __name__ == "__main__":
    sys.exit(main())
