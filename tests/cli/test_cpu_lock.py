"""Two commands that measure never do so on one CPU at once."""

import os
import shutil
import signal

import pytest
from running import SMALL, await_records, records, started

MEASURING = [
    ["run", "small.toml", "--out", "second"],
    ["ab", "q8_0/ref", "q8_0/dot", "--levels", "kernel"],
    ["self-check", "--levels", "gemm", "--size", "1", "--conditions", "quiet"],
    ["roofline"],
    ["micro"],
]


@pytest.fixture
def pinned(program):
    return ["taskset", "-c", min(os.sched_getaffinity(0)), program]


@pytest.fixture
def holder(pinned, tmp_path):
    """A campaign on the first CPU, stopped in its first pass."""
    (tmp_path / "small.toml").write_text(SMALL)
    with started(*pinned, "run", "small.toml", "--out", "first", cwd=tmp_path) as process:
        await_records(process, tmp_path / "first", 1)
        os.killpg(process.pid, signal.SIGSTOP)
        yield process


def waiting_line(process):
    return next(line for line in process.stderr if not line.startswith("Compiling"))


def test_what_measures_waits_and_the_rest_does_not(tierbench, program, pinned, holder, tmp_path):
    for arguments in MEASURING:
        with started(*pinned, *arguments, cwd=tmp_path) as process:
            line = waiting_line(process)
            assert line.startswith(f"Waiting for process {holder.pid} "), arguments
            assert "run small.toml --out first" in line
    assert "Waiting" not in tierbench("run", "small.toml", "--dry-run", cwd=tmp_path).stderr

    with started(program, *MEASURING[0], cwd=tmp_path) as process:
        waiting_line(process)
        assert not records(tmp_path / "second")
        holder.kill()
        await_records(process, tmp_path / "second", 1)


def test_a_live_run_cannot_be_resumed_and_a_resumed_one_waits(tierbench, pinned, holder, tmp_path):
    refused = tierbench("run", "--resume", tmp_path / "first", status=2)
    assert "another tierbench is writing a run there" in refused.stderr
    copy = shutil.copytree(tmp_path / "first", tmp_path / "copy")
    with started(*pinned, "run", "--resume", copy) as process:
        assert waiting_line(process).startswith(f"Waiting for process {holder.pid} ")


@pytest.mark.usefixtures("holder")
def test_other_cpus_are_free(program, tmp_path):
    first, *others = sorted(os.sched_getaffinity(0))
    if not others:
        pytest.skip(f"there is only CPU {first}")
    with started("taskset", "-c", others[0], program, *MEASURING[0], cwd=tmp_path) as process:
        assert waiting_line(process).startswith("Proving")
