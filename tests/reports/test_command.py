"""`python -m reports`, as `tierbench report` runs it."""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pytest
from invented import VARIED, write_run
from invented_records import Json
from judging import edit
from pages import html_page, markdown_page

Report = Callable[..., subprocess.CompletedProcess[str]]
ONE_CELL = VARIED[7:8]


@pytest.fixture
def report(root: Path, tmp_path: Path) -> Report:
    """Runs in `tmp_path`, which holds a run named `run`."""
    write_run(tmp_path / "run", ONE_CELL)

    def run(*arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [sys.executable, "-m", "reports", "--out", "out", *arguments],
            cwd=tmp_path,
            env={**os.environ, "PYTHONPATH": str(root)},
            capture_output=True,
            text=True,
            check=False,
        )

    return run


def assert_refused(result: subprocess.CompletedProcess[str], message: str) -> None:
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_it_prints_the_path_of_the_page(report: Report, tmp_path: Path) -> None:
    (tmp_path / "matplotlibrc").write_text("text.usetex: True\nsavefig.bbox: tight\n")
    result = report("run")
    assert (result.returncode, result.stdout) == (0, "out/index.html\n")
    written = {path.name for path in (tmp_path / "out").iterdir()}
    assert written == {"index.html", "report.md", "cells.csv", "claims.csv", "charts"}


def test_each_of_several_runs_gets_a_page(report: Report, tmp_path: Path) -> None:
    write_run(tmp_path / "other", VARIED[4:5], "second")
    assert report("run", "other/run.json").returncode == 0
    out = tmp_path / "out"
    assert html_page(out).values("href", "a") == ["run-1/index.html", "run-2/index.html"]
    assert markdown_page(out).values("href") == ["run-1/report.md", "run-2/report.md"]
    assert "tierbench run second" in html_page(out / "run-2").text


def test_nothing_is_written_if_one_run_is_missing(report: Report, tmp_path: Path) -> None:
    assert_refused(report("run", "absent"), "absent: no such folder")
    assert not (tmp_path / "out").exists()


def test_an_out_that_is_a_file_is_refused(report: Report) -> None:
    assert_refused(report("run", "--out", "run/run.json"), "run/run.json")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("run.json", None, "run: not a run"),
        ("verdicts.json", None, "run/verdicts.json: No such file"),
        ("verdicts.json", b'{"schema": 2, "cel', "run/verdicts.json: damaged: Unterminated"),
        ("run.json", b"\xff\xfe", "run/run.json: damaged"),
        ("run.json", b"[]", "run/run.json: damaged at the top"),
        ("run.json", b'{"schema": 3}', "run/run.json: schema 3 is newer than schema 2"),
        ("run.json", b'{"schema": 2, "imported": {}}', "schema 2 is newer than schema 1"),
    ],
)
def test_an_unreadable_file_is_named(
    report: Report, tmp_path: Path, name: str, content: bytes | None, message: str
) -> None:
    path = tmp_path / "run" / name
    path.unlink()
    if content is not None:
        path.write_bytes(content)
    assert_refused(report("run"), message)


@pytest.mark.parametrize(
    ("part", "change", "message"),
    [
        ("cells", {"ratio": -1}, "cells[0].ratio: Input should be greater than 0"),
        ("cells", {"verdict": "great"}, "cells[0].verdict"),
        ("cells", {"claim": 3}, "cells[0]: there is no claim 3"),
        ("cells", {"baseline": "stranger"}, "cells[0]: run.json has no arm stranger"),
        ("claims", {"scenario": "lost"}, "claims[0]: run.json has no scenario lost"),
        ("claims", {"candidate": "stranger"}, "claims[0]: run.json has no arm stranger"),
    ],
)
def test_a_damaged_field_is_named(
    report: Report, tmp_path: Path, part: str, change: Json, message: str
) -> None:
    edit(tmp_path / "run/verdicts.json", lambda verdicts: verdicts[part][0].update(change))
    assert_refused(report("run"), f"run/verdicts.json: damaged at {message}")


def test_verdicts_of_another_plan_are_refused(report: Report, tmp_path: Path) -> None:
    edit(tmp_path / "run/run.json", lambda info: info["plan"]["claims"].clear())
    assert_refused(report("run"), "run/verdicts.json: damaged at claims: run.json plans 0")


def test_an_oversized_file_is_refused(report: Report, tmp_path: Path) -> None:
    os.truncate(tmp_path / "run/verdicts.json", 128_000_001)
    assert_refused(report("run"), "run/verdicts.json: it is larger than the limit of 128 MB")


def test_judged_files_take_the_place_of_the_stored_ones(report: Report, tmp_path: Path) -> None:
    judged = write_run(tmp_path / "judged/0", VARIED[4:5], "anew")
    (judged / "source").symlink_to(tmp_path / "run")
    assert report("--judged=judged", "run").returncode == 0
    assert "tierbench run anew" in html_page(tmp_path / "out").text
    (judged / "verdicts.json").write_text("[]")
    assert_refused(report("--judged=judged", "run"), "report: run/verdicts.json: damaged")
