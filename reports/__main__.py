"""Writes an HTML page, Markdown, SVG charts and CSV tables for stored runs."""

import argparse
import sys
from pathlib import Path

PROGRAM = "tierbench report"


def _fail(message: str, status: int) -> int:
    print(f"{PROGRAM}: {message}", file=sys.stderr)
    return status


def _report(folders: list[Path], out: Path) -> int:
    # Imported late: bad input is refused before the slow import of matplotlib and pandas.
    from reports.load import InputError, load_run

    try:
        runs = [load_run(folder) for folder in folders]
    except InputError as error:
        return _fail(str(error), 2)

    from reports.write import write_report

    print(write_report(runs, out))
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(prog=PROGRAM, description=__doc__)
    parser.add_argument("runs", metavar="RUN", type=Path, nargs="+", help="a run's folder")
    parser.add_argument("--out", metavar="DIR", type=Path, required=True, help="where to write")
    options = parser.parse_args()
    try:
        return _report(options.runs, options.out)
    except OSError as error:
        return _fail(f"{error.filename or options.out}: {error.strerror}", 2)
    except ModuleNotFoundError as error:
        remedy = "run `pip install -e .` in tierbench's folder, or scripts/campaign"
        return _fail(f"{sys.executable} lacks {error.name}; {remedy}", 1)


if __name__ == "__main__":
    sys.exit(main())
