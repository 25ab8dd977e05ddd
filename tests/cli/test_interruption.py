"""However a campaign ends, what it had finished is kept, and nothing blocks the next one."""

import contextlib
import csv
import json
import os
import random
import resource
import shutil
import signal
import subprocess
import time

import pytest
from running import SMALL, await_records, descendants, records, records_of, started, until


def ctrl_c(process, _run):
    os.killpg(process.pid, signal.SIGINT)
    return -signal.SIGINT, "interrupted"


def terminate(process, _run):
    process.terminate()
    return -signal.SIGTERM, "interrupted"


def kill(process, _run):
    process.kill()
    return -signal.SIGKILL, None


def kill_a_worker(process, _run):
    def kill_them():
        for pid in descendants(process):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        return process.poll() is not None

    until(kill_them)
    return 1, "a worker crashed with SIGKILL"


def fill_the_disk(process, run):
    room = (run / "samples.jsonl").stat().st_size + 100
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (room, room))
    return 1, "File too large"


def passes_shown(tierbench, run):
    return sum(c["passes"] for c in json.loads(tierbench("show", run, "--json").stdout)["cells"])


def test_a_run_survives_one_interruption_after_another(tierbench, program, tmp_path):
    (tmp_path / "small.toml").write_text(SMALL.replace("quick", "standard"))
    run = tmp_path / "l'été 1"
    moments = random.Random(9)
    ways = [ctrl_c, terminate, kill, kill_a_worker, fill_the_disk] * 2
    moments.shuffle(ways)
    arguments = [tmp_path / "small.toml", "--out", run]
    for way in ways:
        with started(program, "run", *arguments) as process:
            await_records(process, run, len(records(run)) + moments.randint(1, 4))
            time.sleep(moments.uniform(0, 0.03))
            kept = records(run)
            status, complaint = way(process, run)
            assert process.wait() == status, way
            until(lambda: not descendants(process))
            said = process.stderr.read()
        assert complaint is None or (complaint in said and "tierbench run --resume '" in said)
        assert records(run)[: len(kept)] == kept
        assert passes_shown(tierbench, run) == len(records_of(run, "visit"))
        arguments = ["--resume", run]

    tierbench("run", *arguments)
    done = sorted((visit["pass"], visit["cell"]) for visit in records_of(run, "visit"))
    assert done == [(each, cell) for each in range(10) for cell in range(10)]
    assert sorted(os.listdir(run)) == ["run.json", "samples.jsonl.gz", "verdicts.json"]


@pytest.fixture(scope="module")
def killed(program, tmp_path_factory):
    """A run that was killed in its first pass."""
    folder = tmp_path_factory.mktemp("killed")
    (folder / "small.toml").write_text(SMALL)
    with started(program, "run", "small.toml", "--out", "run", cwd=folder) as process:
        await_records(process, folder / "run", 4)
    return folder / "run"


@pytest.fixture
def run(killed, tmp_path):
    return shutil.copytree(killed, tmp_path / "run")


def test_a_report_has_the_cells_of_the_pass_in_hand(tierbench, run, tmp_path):
    tierbench("report", run, "--out", tmp_path / "report")
    with (tmp_path / "report/cells.csv").open() as file:
        drawn = sum(int(row["passes"]) for row in csv.DictReader(file))
    assert drawn == len(records_of(run, "visit")) > 0


def test_samples_that_have_lost_their_run_file_are_not_overwritten(tierbench, run, killed):
    (run / "run.json").unlink()
    before = records(run)
    refused = tierbench("run", killed.parent / "small.toml", "--out", run, status=2)
    assert "already holds a run" in refused.stderr
    assert records(run) == before


def test_another_machine_is_refused(tierbench, run):
    stored = json.loads((run / "run.json").read_text())
    stored["machine"]["features"].pop()
    (run / "run.json").write_text(json.dumps(stored))
    assert "another machine" in tierbench("run", "--resume", run, status=2).stderr


@pytest.mark.parametrize("changed", ["bin/tierbench", "lib/tierbench/scalar.so"])
def test_another_build_of_the_same_version_is_refused(program, run, tmp_path, changed):
    build = tmp_path / "build"
    for part in ("bin", "lib"):
        only_ours = shutil.ignore_patterns("test_*", "fuzz*", "*.a")
        shutil.copytree(program.parent.parent / part, build / part, ignore=only_ours)
    (build / "share").symlink_to(program.parent.parent / "share")
    with (build / changed).open("ab") as file:
        file.write(b"\0")
    before = records(run)
    for command in (["run", "--resume", run], ["worker", run, "0", "running-arm"]):
        result = subprocess.run(
            [build / "bin/tierbench", *command], capture_output=True, text=True, check=False
        )
        assert (result.returncode, result.stdout) == (2, "")
        assert "begun with another build of" in result.stderr
        assert changed.rpartition("/")[2] in result.stderr.partition("another build")[2]
    assert records(run) == before


def test_output_that_cannot_be_written_is_a_failure(program, killed):
    with open("/dev/full", "w") as full:
        assert subprocess.run([program, "show", killed], stdout=full, check=False).returncode == 1
