"""`report` and `compare`, through the built program."""

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from invented_machines import BENCH_ROWS, stories, write_imported, write_on
from pages import html_page

Program = Callable[..., subprocess.CompletedProcess[str]]
PYTHON = {"TIERBENCH_PYTHON": sys.executable}


def test_compare_writes_its_page(tierbench: Program, tmp_path: Path) -> None:
    runs = [write_on(tmp_path / name, name, stories("avx2", "lut", 1)[2:]) for name in "ab"]
    assert tierbench("compare", *runs, cwd=tmp_path, env=PYTHON).stdout == "comparison/index.html\n"
    assert "2 runs compared" in html_page(tmp_path / "comparison").text
    assert "absent: no such folder" in tierbench("compare", "absent", status=2, env=PYTHON).stderr


def test_report_takes_an_imported_run(tierbench: Program, tmp_path: Path) -> None:
    run = write_imported(tmp_path / "run", "llama-bench", BENCH_ROWS[2:])
    tierbench("report", run, env=PYTHON)
    assert "71.0 tok/s" in html_page(run / "report").text
