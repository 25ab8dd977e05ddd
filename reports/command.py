"""What the commands share: their arguments, messages and exit status."""

import argparse
import os
import sys
from collections.abc import Callable
from pathlib import Path


def arguments(program: str, description: str | None, takes: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=program, description=description)
    parser.add_argument("runs", metavar="RUN", type=Path, nargs="+", help=takes)
    parser.add_argument("--out", metavar="DIR", type=Path, required=True, help="where to write")
    parser.add_argument(
        "--judged", metavar="DIR", type=Path, help="from tierbench: the runs, judged anew"
    )
    return parser


def run_command(
    parser: argparse.ArgumentParser, write: Callable[[argparse.Namespace], Path]
) -> int:
    """`write` gets the parsed arguments, and returns the entry page."""
    program, options = parser.prog, parser.parse_args()
    try:
        from reports.load import InputError

        try:
            sys.stdout.buffer.write(os.fsencode(write(options)) + b"\n")
        except InputError as error:
            return _fail(program, str(error), 2)
    except OSError as error:
        return _fail(program, f"{error.filename or options.out}: {error.strerror}", 2)
    except ModuleNotFoundError as error:
        return _fail(program, f"{sys.executable} lacks {error.name}{remedy_in_a_checkout()}", 1)
    return 0


def remedy_in_a_checkout() -> str:
    """An installed tree has no scripts, and its program suggests `setup-reports`."""
    if not (Path(__file__).parents[1] / "scripts/campaign").exists():
        return ""
    return "; run `pip install -e .` in tierbench's folder, or scripts/campaign"


def _fail(program: str, message: str, status: int) -> int:
    print(f"{program}: {message}", file=sys.stderr)
    return status
