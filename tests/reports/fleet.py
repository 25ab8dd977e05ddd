"""Copies real runs under machines that do not exist, with their ratios scaled at random.

`python tests/reports/fleet.py FOLDER [COUNT [RUN...]]` writes 200 such runs, or COUNT, for timing
`compare`. No figure in them was measured.
"""

import json
import random
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from invented_records import Json

ARCHIVE = Path(__file__).resolve().parents[2] / "results"


def archived_runs() -> list[Path]:
    return sorted(path.parent for path in ARCHIVE.glob("**/verdicts.json"))


def _scale(cell: Json, factor: float) -> None:
    cell["ratio"] *= factor
    low, high = cell["interval"] = [bound * factor for bound in cell["interval"]]
    cell["verdict"] = "win" if low > 1.03 else "loss" if high < 0.97 else "tie"
    cell["candidate_result"]["gmac_s"] *= factor


def write_fleet(folder: Path, runs: Sequence[Path], count: int = 200) -> Path:
    """Every second machine makes its run twice."""
    chance = random.Random(1)
    for index in range(count):
        machine = index * 2 // 3
        original = runs[machine % len(runs)]
        copy = folder / f"invented-{machine:03}" / f"{index:03}-{original.name}"
        shutil.copytree(original, copy, dirs_exist_ok=True)
        info = json.loads((copy / "run.json").read_text())
        info["machine"].update(cpu=f"Invented {machine:03}", microarchitecture="Fiction")
        (copy / "run.json").write_text(json.dumps(info))
        verdicts = json.loads((copy / "verdicts.json").read_text())
        for cell in verdicts["cells"]:
            if cell["interval"]:
                _scale(cell, chance.uniform(0.8, 1.2))
        (copy / "verdicts.json").write_text(json.dumps(verdicts))
    return folder


if __name__ == "__main__":
    given = [Path(run) for run in sys.argv[3:]]
    write_fleet(Path(sys.argv[1]), given or archived_runs(), *map(int, sys.argv[2:3]))
