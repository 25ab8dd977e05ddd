"""The verdicts of an unfinished run, whose verdicts.json stands at the end of its last pass."""

import os
import subprocess
from pathlib import Path


def current_verdicts(folder: Path) -> str | None:
    """As the program that started this one judges the samples; None if it cannot."""
    program = os.environ.get("TIERBENCH_PROGRAM")
    if not program or not (folder / "samples.jsonl").exists():
        return None
    command = [program, "show", "--json", str(folder.absolute())]
    result = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=False)
    return result.stdout if result.returncode == 0 else None
