"""`report` and `compare`, through the built program."""

import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pandas as pd
from invented import SMALL, write_run
from invented_machines import BENCH_ROWS, stories, write_imported, write_on
from judging import edit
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


def test_both_commands_judge_the_samples_anew(tierbench: Program, tmp_path: Path) -> None:
    run = write_run(tmp_path / "my run", SMALL[:1])
    edit(run / "verdicts.json", lambda verdicts: verdicts["cells"][0].update(verdict="loss"))
    for command in ("report", "compare"):
        tierbench(command, "my run", "--out", command, cwd=tmp_path, env=PYTHON)
        assert pd.read_csv(tmp_path / command / "cells.csv").verdict[0] == "win"
    assert set(pd.read_csv(tmp_path / "compare/cells.csv").run) == {"my run"}


def test_a_run_without_samples_is_compared_as_it_was_stored(
    tierbench: Program, root: Path, tmp_path: Path
) -> None:
    (archived,) = root.glob("results/*/*-model-level")
    shutil.copytree(archived, tmp_path / "run", ignore=shutil.ignore_patterns("samples.*"))
    tierbench("compare", "run", cwd=tmp_path, env=PYTHON)
    assert "1 run compared" in html_page(tmp_path / "comparison").text
