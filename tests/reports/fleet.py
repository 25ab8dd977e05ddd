"""Copies real runs under machines that do not exist, with their times scaled at random.

`python tests/reports/fleet.py FOLDER [COUNT [RUN...]]` writes 200 such runs, or COUNT, for timing
`compare`. No figure in them was measured.
"""

import gzip
import json
import random
import shutil
import sys
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from judging import edit, judge, write_samples

ARCHIVE = Path(__file__).resolve().parents[2] / "results"
SCALINGS = 7  # of one run; each is judged once, and then copied


def archived_runs() -> list[Path]:
    return sorted(path.parent for path in ARCHIVE.glob("**/verdicts.json"))


def _scaled(original: Path, copy: Path, chance: random.Random) -> Path:
    """Each arm gets a factor in each cell. A control gets that of the arm that it repeats."""
    copy.mkdir()
    shutil.copy(original / "run.json", copy)
    cells = json.loads((copy / "run.json").read_bytes())["plan"]["cells"]
    lines = gzip.decompress((original / "samples.jsonl.gz").read_bytes()).splitlines()
    records = [json.loads(line) for line in lines]
    factors = defaultdict(lambda: chance.uniform(0.85, 1.15))
    for visit in (record for record in records if record["kind"] == "visit"):
        for arm, samples in zip(cells[visit["cell"]]["arms"], visit["arms"], strict=True):
            samples["ns"] = [ns * factors[visit["cell"], arm["id"]] for ns in samples["ns"]]
    write_samples(copy, records)
    return judge(copy)


def _move_to_machine(run: Path, cpu: str) -> None:
    machine = {"cpu": cpu, "microarchitecture": "Fiction"}
    edit(run / "run.json", lambda info: info["machine"].update(machine))


def write_fleet(folder: Path, runs: Sequence[Path], count: int = 200) -> Path:
    """Every second machine makes its run twice."""
    chance = random.Random(1)
    with tempfile.TemporaryDirectory() as scratch:
        for index in range(count):
            machine = index * 2 // 3
            original = runs[machine % len(runs)]
            scaled = Path(scratch, f"{machine % len(runs)}-{index % SCALINGS}")
            if not scaled.exists():
                _scaled(original, scaled, chance)
            copy = folder / f"invented-{machine:03}" / f"{index:03}-{original.name}"
            shutil.copytree(scaled, copy, dirs_exist_ok=True)
            _move_to_machine(copy, f"Invented {machine:03}")
    return folder


if __name__ == "__main__":
    given = [Path(run) for run in sys.argv[3:]]
    write_fleet(Path(sys.argv[1]), given or archived_runs(), *map(int, sys.argv[2:3]))
