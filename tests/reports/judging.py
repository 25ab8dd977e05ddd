"""Has the built program judge the runs that the tests make."""

import gzip
import json
import subprocess
from collections.abc import Callable, Iterable
from pathlib import Path

from invented_records import Json

PROGRAM = Path(__file__).resolve().parents[2] / "build/bin/tierbench"


def edit(path: Path, change: Callable[[Json], object]) -> None:
    """Applies `change` to the file's parsed content."""
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


def write_samples(folder: Path, records: Iterable[Json], complete: bool = True) -> None:
    lines = "".join(json.dumps(record) + "\n" for record in records).encode()
    if complete:
        (folder / "samples.jsonl.gz").write_bytes(gzip.compress(lines, compresslevel=1))
    else:
        (folder / "samples.jsonl").write_bytes(lines)


def judge(folder: Path) -> Path:
    """Writes verdicts.json from run.json and the samples."""
    verdicts = subprocess.check_output([PROGRAM, "show", "--json", folder])
    (folder / "verdicts.json").write_bytes(verdicts)
    return folder
