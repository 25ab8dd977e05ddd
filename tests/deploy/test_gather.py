"""`submit --gather` long after the jobs, with a stand-in for a Slurm that has forgotten them."""

import json
import shutil

import pytest

BEGUN = "cpus 8\nonline 8\n"
KILLED = "slurmstepd: error: *** JOB 1 ON a CANCELLED AT 2030-01-01T00:00:00 "


@pytest.fixture
def gather(tierbench, tmp_path):
    """Gathers `tmp_path`, where one job was last seen running."""
    job = {"name": "a", "node": "a", "constraint": "", "id": "1", "fate": "running", "reason": ""}
    (tmp_path / "submission.json").write_text(json.dumps({"schema": 1, "name": "x", "jobs": [job]}))
    (tmp_path / "jobs").mkdir()

    def run(status, slurm="exit 0"):
        for name in ("squeue", "scancel"):
            (tmp_path / name).write_text(f"#!/bin/sh\n{slurm}\n")
            (tmp_path / name).chmod(0o755)
        options = ("--gather", tmp_path, "--patience", "0")
        return tierbench("submit", *options, status=status, env={"PATH": str(tmp_path)})

    return run


@pytest.mark.parametrize(
    ("status", "log", "fate"),
    [
        (BEGUN, KILLED + "DUE TO TIME LIMIT ***", "timed_out"),
        (BEGUN, KILLED + "***", "cancelled"),
        (BEGUN, "pass 1", "failed: it ended without a status: pass 1"),
        (BEGUN + "exit 0\n", "", "failed: it has ended, but its whole run is not in this folder"),
        ("", "", "failed: it wrote nothing"),
    ],
)
def test_a_fate_is_read_from_what_the_job_left(gather, tmp_path, status, log, fate):
    (tmp_path / "jobs/a.status").write_text(status)
    (tmp_path / "jobs/a.log").write_text(log)
    assert fate in gather(status=1).stdout


def test_a_job_that_got_only_some_cpus_says_so(gather, root, tmp_path):
    shutil.copytree(next(root.glob("results/*/*-ab")), tmp_path / "runs/a")
    (tmp_path / "jobs/a.status").write_text("cpus 6\nonline 8\nexit 0\n")
    assert "complete: but on only 6 of the node's 8 CPUs" in gather(status=0).stdout


def test_a_silent_slurm_ends_the_waiting_and_not_the_job(gather):
    result = gather(status=1, slurm="exit 1")
    assert "Slurm has not answered" in result.stderr
    assert "running" in result.stdout
    assert "tierbench submit --gather" in result.stdout
