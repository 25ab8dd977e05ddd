"""Writes an HTML page, Markdown, SVG charts and CSV tables for stored runs."""

import sys
from argparse import Namespace
from pathlib import Path

from reports.command import arguments, run_command


def _report(options: Namespace) -> Path:
    # Imported late: bad input is refused before the slow import of matplotlib and pandas.
    from reports.load import judged_runs, open_run

    judged = judged_runs(options.judged)
    runs = [open_run(folder, judged) for folder in options.runs]

    from reports.write import write_report

    return write_report(runs, options.out)


def main() -> int:
    return run_command(arguments("tierbench report", __doc__, "a run's folder"), _report)


if __name__ == "__main__":
    sys.exit(main())
