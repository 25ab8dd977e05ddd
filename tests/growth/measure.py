"""Prints the time and memory of each reader: at the usual size, ten times that, and past a limit.

Run it as `python tests/growth/measure.py`, on a quiet machine. It is a benchmark, and no test.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
REPEATS = 3
NAMES_A_LIMIT = re.compile(r"limit|outside 1 to|over \d")

# The function of inputs.py, what its size counts, the usual size, and one past a limit.
CASES = [
    ("scenario", "cells", 300, 10_020),
    ("stored_run", "cells", 300, 18_500),  # nearly the most that is still parsed
    ("tangled_run", "objects", 20, None),
    ("tangled_endless_run", "objects", None, 200),  # nearly the largest file that is read
    ("report", "cells", 30, None),
    ("model", "layers", 40, 1025),
    ("model_header", "tokens", None, 1 << 24),
    ("results_table", "rows", 500, 50_001),
    ("cpu_dump", "CPUs", 256, 30_000),
]


def write_input(name, path, size):
    """In a process of its own, because a child's peak memory starts at its parent's."""
    call = f"inputs.{name}(pathlib.Path({str(path)!r}), {size})"
    code = f"import inputs, pathlib; print(inputs.PROGRAM, *{call}, sep='\\n')"
    return subprocess.check_output([sys.executable, "-c", code], cwd=HERE, text=True).splitlines()


def cost(command, status):
    """Seconds and peak megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    said = process.stderr.read().decode()
    _, ended, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(ended)
    if process.returncode != status or (status and not NAMES_A_LIMIT.search(said)):
        sys.exit(f"{command} ended with {process.returncode}: {said}")
    return seconds, usage.ru_maxrss * 1024 / 1e6


def median_cost(name, unit, size, status):
    if size is None:
        return ""
    costs = []
    for _ in range(REPEATS):
        with tempfile.TemporaryDirectory() as folder:
            costs.append(cost(write_input(name, Path(folder) / "input", size), status))
    seconds, megabytes = sorted(costs)[REPEATS // 2]
    return f"{size:,} {unit}: {seconds:.2f} s, {megabytes:.0f} MB"


if __name__ == "__main__":
    print("| Input | Usual | Ten times | Refused |\n|---|---|---|---|")
    for name, unit, usual, too_large in CASES:
        sizes = [(usual, 0), (usual and 10 * usual, 0), (too_large, 2)]
        print("|", name, "|", " | ".join(median_cost(name, unit, *each) for each in sizes), "|")
