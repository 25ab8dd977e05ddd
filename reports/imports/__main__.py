"""Stores another tool's results as a run."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from reports.imports.command import exit_status, write


def _import(options: argparse.Namespace) -> None:
    from reports.imports import limits
    from reports.imports.files import read_limited
    from reports.imports.folder import create_dated_folder
    from reports.imports.render import as_text
    from reports.imports.results import import_results
    from reports.imports.run_file import printed_json, save_run, stored_json
    from reports.imports.text import from_system

    run = import_results(read_limited(options.file, limits.FILE_BYTES), options.file, options.cpu)
    content = stored_json(run)
    folder = options.out or create_dated_folder(Path("results/imported"), options.file.stem)
    save_run(content, Path(folder))
    write(sys.stdout, printed_json(run) if options.json else as_text(run))
    write(sys.stderr if options.json else sys.stdout, f"\nRun: {from_system(folder)}\n")


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="tierbench import", description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--out", metavar="DIR", help="default: under results/imported/")
    parser.add_argument("--cpu", metavar="NAME", default="", help="of a file that names none")
    parser.add_argument("--json", action="store_true", help="print the rows as JSON")
    options = parser.parse_args(arguments)
    return exit_status(lambda: _import(options))


if __name__ == "__main__":
    sys.exit(main())
