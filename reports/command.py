"""What the commands share: their arguments, messages and exit status."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path


def run_command(
    program: str, description: str | None, takes: str, write: Callable[[list[Path], Path], Path]
) -> int:
    """`write` gets the runs and the folder to write into, and returns the entry page."""
    parser = argparse.ArgumentParser(prog=program, description=description)
    parser.add_argument("runs", metavar="RUN", type=Path, nargs="+", help=takes)
    parser.add_argument("--out", metavar="DIR", type=Path, required=True, help="where to write")
    options = parser.parse_args()
    try:
        from reports.load import InputError

        try:
            print(write(options.runs, options.out))
        except InputError as error:
            return _fail(program, str(error), 2)
    except OSError as error:
        return _fail(program, f"{error.filename or options.out}: {error.strerror}", 2)
    except ModuleNotFoundError as error:
        remedy = "run `pip install -e .` in tierbench's folder, or scripts/campaign"
        return _fail(program, f"{sys.executable} lacks {error.name}; {remedy}", 1)
    return 0


def _fail(program: str, message: str, status: int) -> int:
    print(f"{program}: {message}", file=sys.stderr)
    return status
