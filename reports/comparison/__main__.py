"""Compares stored runs across CPUs and over time, as an HTML page with Markdown, SVG and CSV."""

import gc
import sys
from argparse import Namespace
from pathlib import Path

from reports.command import arguments, run_command

PROGRAM = "tierbench compare"


def _compare(options: Namespace) -> Path:
    # Imported late: bad input is refused before the slow import of matplotlib and pandas.
    from reports.comparison.gather import gather
    from reports.load import InputError, judged_runs

    gc.disable()  # the records live to the end, and searching them for cycles is slow
    found = gather(options.runs, options.all, judged_runs(options.judged))
    for message in found.skipped:
        print(f"{PROGRAM}: skipped {message}", file=sys.stderr)
    if not found.runs and not found.imported:
        raise InputError("none of the runs can be read")

    from reports.comparison.write import write_comparison

    page = write_comparison(found, options.out, options.all)
    gc.freeze()  # nor need they be searched at the exit
    return page


def main() -> int:
    parser = arguments(PROGRAM, __doc__, "a run's folder, or a folder of runs")
    parser.add_argument(
        "--all", action="store_true", help="unfold the page, and include the runs of self-check"
    )
    return run_command(parser, _compare)


if __name__ == "__main__":
    sys.exit(main())
