"""An imported run as JSON: its run.json, and what `--json` prints."""

import json
import os
import re
from pathlib import Path
from typing import Any

from reports.imports import limits
from reports.imports.errors import place
from reports.imports.files import read_limited
from reports.imports.folder import new_run_folder
from reports.imports.text import from_system
from reports.load import InputError, open_run
from reports.stored.imported import Imported, ImportedFile

_STRING = re.compile(rb'"[^"\\]*(?:\\.[^"\\]*)*"?')


def _rounded(value: object) -> object:
    """To six digits, as every stored figure. Settings and counters are sorted by name."""
    if isinstance(value, dict):
        return {name: _rounded(value[name]) for name in sorted(value)}
    return float(f"{value:.6g}") if isinstance(value, float) else value


def _fields(results: Imported) -> dict[str, Any]:
    rows = [{name: _rounded(value) for name, value in row} for row in results.rows]
    return dict(results) | {"rows": rows}


def _text(value: Any, name: str = "", depth: int = 0) -> str:
    """JSON with a line for each field of the run, and one for each row."""
    if name == "rows":
        lines, brackets = [_text(row, depth=depth + 1) for row in value], "[]"
    elif depth == 0 or (name == "imported" and isinstance(value, dict)):
        lines = [f'"{key}": {_text(item, key, depth + 1)}' for key, item in value.items()]
        brackets = "{}"
    else:
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    indent = "\n" + " " * depth
    return brackets[0] + ",".join(f"{indent} {line}" for line in lines) + indent + brackets[1]


def printed_json(run: ImportedFile) -> str:
    """The fields of `imported` are at the top level."""
    head = {"schema": run.schema_version, "name": run.name, "imported": True}
    return _text(head | _fields(run.imported)) + "\n"


def stored_json(run: ImportedFile) -> bytes:
    head = {"schema": run.schema_version, "name": run.name, "version": run.version}
    content = (_text(head | {"imported": _fields(run.imported)}) + "\n").encode()
    if len(content) > limits.STORED_BYTES:
        raise InputError(
            f"{run.imported.file}: as a run it is above the limit of "
            f"{limits.STORED_BYTES >> 20} MiB; split it"
        )
    return content


def save_run(content: bytes, folder: Path) -> None:
    """Writes the whole of run.json or nothing, and never over another run."""
    with new_run_folder(folder):
        file, draft = folder / "run.json", folder / f"run.json.{os.getpid()}.tmp"
        try:
            draft.write_bytes(content)
            draft.rename(file)
        except OSError as error:
            draft.unlink(missing_ok=True)
            raise OSError(
                error.errno, f"cannot write {from_system(file)}: {error.strerror}"
            ) from error


def _limit_stored(content: bytes) -> None:
    """Comes before the rows are validated, which takes far more time and memory."""
    bare = _STRING.sub(b"", content)
    if sum(map(bare.count, b",[{")) > limits.STORED_VALUES:
        raise InputError(f"the JSON has too many values; the limit is {limits.STORED_VALUES}")
    try:
        rows = len(json.loads(content)["imported"]["rows"])
    except (ValueError, RecursionError, LookupError, TypeError):
        return  # validation says what is damaged
    if rows > limits.ROWS:
        raise InputError(f"it has more than the limit of {limits.ROWS} rows")
    if rows == 0:
        raise InputError("damaged: it has no rows")


def load_run(given: Path) -> ImportedFile:
    """Takes the run's folder, or a file in it."""
    file = (given.parent if given.is_file() else given) / "run.json"
    content = read_limited(file, limits.STORED_BYTES)
    with place(from_system(file)):
        _limit_stored(content)
    run = open_run(given)
    if not isinstance(run, ImportedFile):
        raise InputError(f"{from_system(given)}: not an imported run")
    return run
