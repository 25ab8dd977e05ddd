"""Compares stored runs across CPUs and over time, as an HTML page with Markdown, SVG and CSV."""

import gc
import sys
from pathlib import Path

from reports.command import run_command

PROGRAM = "tierbench compare"


def _compare(paths: list[Path], out: Path) -> Path:
    # Imported late: bad input is refused before the slow import of matplotlib and pandas.
    from reports.comparison.gather import gather
    from reports.load import InputError

    gc.disable()  # the records live to the end, and searching them for cycles is slow
    found = gather(paths)
    for message in found.skipped:
        print(f"{PROGRAM}: skipped {message}", file=sys.stderr)
    if not found.runs and not found.imported:
        raise InputError("none of the runs can be read")

    from reports.comparison.write import write_comparison

    page = write_comparison(found, out)
    gc.freeze()  # nor need they be searched at the exit
    return page


if __name__ == "__main__":
    sys.exit(run_command(PROGRAM, __doc__, "a run's folder, or a folder of runs", _compare))
