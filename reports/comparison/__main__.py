"""Compares stored runs across CPUs and over time, as an HTML page with Markdown, SVG and CSV.

With --all, the whole page is unfolded, and the runs of self-check are included.
"""

import gc
import sys
from functools import partial
from itertools import takewhile
from pathlib import Path

from reports.command import run_command

PROGRAM = "tierbench compare"


def _compare(everything: bool, paths: list[Path], out: Path) -> Path:
    # Imported late: bad input is refused before the slow import of matplotlib and pandas.
    from reports.comparison.gather import gather
    from reports.load import InputError

    gc.disable()  # the records live to the end, and searching them for cycles is slow
    found = gather(paths, everything)
    for message in found.skipped:
        print(f"{PROGRAM}: skipped {message}", file=sys.stderr)
    if not found.runs and not found.imported:
        raise InputError("none of the runs can be read")

    from reports.comparison.write import write_comparison

    page = write_comparison(found, out, everything)
    gc.freeze()  # nor need they be searched at the exit
    return page


def main() -> int:
    everything = "--all" in takewhile(lambda word: word != "--", sys.argv)
    if everything:
        sys.argv.remove("--all")  # the other arguments are those of `report`
    takes = "a run's folder, or a folder of runs"
    return run_command(PROGRAM, __doc__, takes, partial(_compare, everything))


if __name__ == "__main__":
    sys.exit(main())
