"""`import` and `show`, the run's folder, and imported rows in `report` and `compare`."""

import fcntl
import json
import os
import time
from pathlib import Path

import pytest
from reading import CASES

from reports.imports import limits, show
from reports.imports.__main__ import main
from reports.imports.results import import_results
from reports.load import open_run
from reports.sections.imported import beside_ours, imported_sections

# run.json, shown.txt and shown.md are what version 0.1.0 made of table.md, with `--cpu "A CPU"`.
RELEASED = Path(__file__).parent / "released"
TABLE = RELEASED / "table.md"


@pytest.fixture
def run(capsysbinary, tmp_path, monkeypatch):
    """Calls a command in an empty folder. Returns its output, or its message if it must fail."""
    monkeypatch.chdir(tmp_path)

    def call(command, *arguments, status=0):
        assert command([str(argument) for argument in arguments]) == status
        captured = capsysbinary.readouterr()
        return os.fsdecode(captured.err if status else captured.out)

    return call


def cells_of(sections):
    return [row for section in sections for table in section.tables for row in table.rows]


def imported(name):
    return import_results((CASES / name).read_bytes(), Path(name))


def test_a_run_of_the_released_version_shows_as_it_did(run):
    assert run(show.main, RELEASED) == (RELEASED / "shown.txt").read_text(encoding="utf-8")
    shown = run(show.main, "--markdown", RELEASED / "run.json")
    assert shown == (RELEASED / "shown.md").read_text(encoding="utf-8")
    speeds = ["1,234 tok/s ± 0.1%", "56.8 tok/s ± 0.9%", "○ its cell says 'OOM'"]
    released = open_run(RELEASED)
    assert [row[1] for row in cells_of(imported_sections(released))] == speeds
    assert [row[2] for row in cells_of([beside_ours([released], [])])] == speeds


def test_an_import_stores_what_the_released_version_did_and_two_more_fields(run, monkeypatch):
    monkeypatch.setenv("TIERBENCH_VERSION", "0.1.0")
    printed = run(main, "--out=new", "--cpu=A CPU", "--json", "--", TABLE)
    assert [file.name for file in Path("new").iterdir()] == ["run.json"]
    stored = Path("new/run.json").read_bytes()
    added = b',"sequences":1,"tool":"llama-bench"'
    assert stored.replace(added, b"") == (RELEASED / "run.json").read_bytes()
    assert printed == run(show.main, "--json", "new") == run(show.main, "--json", RELEASED)


def test_runs_of_one_second_get_suffixes(run, monkeypatch):
    monkeypatch.setattr(time, "gmtime", lambda: time.struct_time((2026, 1, 2, 3, 4, 5, 4, 2, 0)))
    for suffix in ("", "-2", "-3"):
        assert run(main, TABLE).endswith(
            f"\nRun: results/imported/20260102T030405Z-table{suffix}\n"
        )


@pytest.mark.parametrize("name", ["run.json", "samples.jsonl", "samples.jsonl.gz"])
def test_a_run_is_never_overwritten(run, tmp_path, name):
    (tmp_path / name).write_text("mine")
    assert "already holds a run" in run(main, "--out=.", TABLE, status=2)
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {name: "mine"}


def test_a_folder_that_is_held_is_refused(run, tmp_path):
    descriptor = os.open(tmp_path, os.O_RDONLY)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    assert "another tierbench is writing a run there" in run(main, "--out=.", TABLE, status=2)
    os.close(descriptor)
    assert not list(tmp_path.iterdir())


def test_only_the_leftovers_of_a_start_are_cleared(run, tmp_path):
    for name in ("run.json.77.tmp", "hashes.json", "notes.tmp"):
        (tmp_path / name).touch()
    run(main, "--out=.", TABLE)
    assert {file.name for file in tmp_path.iterdir()} == {"run.json", "notes.tmp"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.md"], "absent.md: No such file or directory"),
        (["."], ".: is a folder, not a file"),
        (["/dev/zero"], "/dev/zero: the file is larger than the limit of 16 MiB"),
        (["/dev/null"], "/dev/null: it is empty"),
        (["--out=/dev/null/a", TABLE], "/dev/null/a: cannot be created"),
    ],
)
def test_bad_input_leaves_no_folder(run, tmp_path, arguments, message):
    assert run(main, *arguments, status=2).startswith(f"tierbench: {message}")
    assert not list(tmp_path.iterdir())


def test_a_run_that_would_be_too_large_leaves_no_folder(run, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "STORED_BYTES", 1000)
    assert "as a run it is above the limit" in run(main, TABLE, status=2)
    assert not list(tmp_path.iterdir())


def test_a_file_name_that_is_not_utf8(run):
    name = os.fsdecode(b"caf\xe9 \\x.md")
    Path(name).write_bytes(TABLE.read_bytes())
    printed = json.loads(run(main, "--json", name))
    assert (printed["name"], printed["file"]) == (r"caf\xE9 \x5Cx", r"caf\xE9 \x5Cx.md")
    (folder,) = Path("results/imported").iterdir()
    assert os.fsencode(folder.name).endswith(b"Z-caf\xe9 \\x")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda stored: stored.update(schema=2), "schema 2 is newer"),
        (lambda stored: stored["imported"].update(rows=[]), "it has no rows"),
        (lambda stored: stored["imported"].update(rows=[{}] * 50_001), "limit of 50000 rows"),
        (lambda stored: stored.update(more=[0] * (1 << 22)), "too many values"),
        (lambda stored: stored["imported"]["rows"][0].update(ns="x"), "damaged at imported.rows"),
    ],
)
def test_show_refuses_a_damaged_run(run, change, message):
    stored = json.loads((RELEASED / "run.json").read_bytes())
    change(stored)
    Path("run.json").write_text(json.dumps(stored))
    assert message in run(show.main, ".", status=2)


def test_an_imported_run_may_be_larger_than_a_measured_one(run):
    Path("run.json").write_bytes((RELEASED / "run.json").read_bytes().ljust(40_000_000))
    assert "1234.50" in run(show.main, ".")


def test_show_tells_sequences_and_units_apart(run):
    Path("all.md").write_text(
        (CASES / "batched-bench.md").read_text() + (CASES / "backend-ops.txt").read_text()
    )
    lines = [" ".join(line.split()) for line in run(main, "all.md").splitlines()]
    assert "from llama-batched-bench and test-backend-ops" in lines[0]
    assert any(line.startswith("test tokens/s or time spread sequences tool") for line in lines)
    assert "tg128 32.00 - 4 llama-batched-bench n_prompt=128" in lines
    assert any("v=0) 150 ms -" in line for line in lines)


def test_a_report_says_what_the_new_rows_are():
    test, speed, _, described, device = cells_of(imported_sections(imported("batched-bench.md")))[3]
    assert (test, speed, described) == ("tg128", "32.0 tok/s", "4 sequences together, n_prompt=128")
    assert device == "A CPU or a GPU: the file does not say"
    _, speed, runs, _, device = cells_of(imported_sections(imported("backend-ops.txt")))[0]
    assert (speed, runs, device) == ("500,000 ns", "2556", "Example CPU")


def test_a_comparison_matches_only_rows_of_as_many_sequences():
    section = beside_ours([imported("sweep-bench.md"), imported("batched-bench.md")], [])
    matched, alone = section.tables
    assert (matched.title, [row[1] for row in matched.rows]) == ("tg128", ["12.8 tok/s"] * 2)
    assert ["tg128, 4 sequences together", "32.0 tok/s"] in [[r[0], r[2]] for r in alone.rows]
