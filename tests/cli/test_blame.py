"""What befalls a run from outside is no arm's fault, and loses no cell."""

import json
import os
import resource
import signal
import subprocess
import time

import pytest
from running import KERNEL_ONLY, SMALL, await_records, records_of, started

pytestmark = pytest.mark.alone

SUSPENDED_SECONDS = 8


def test_a_run_that_is_suspended_beyond_its_time_limit_loses_no_cell(program, tierbench, tmp_path):
    (tmp_path / "s.toml").write_text(f"time_limit = 5\n{SMALL}")
    with started(program, "run", "s.toml", "--out", "run", cwd=tmp_path) as process:
        await_records(process, tmp_path / "run", 3)
        os.killpg(process.pid, signal.SIGSTOP)
        time.sleep(SUSPENDED_SECONDS)
        os.killpg(process.pid, signal.SIGCONT)
        assert "measured again" in process.communicate()[1]
    verdicts = json.loads(tierbench("show", tmp_path / "run", "--json").stdout)
    assert {cell["passes"] for cell in verdicts["cells"]} == {5}
    visits = records_of(tmp_path / "run", "visit")
    assert max(visit["seconds"] for visit in visits) < SUSPENDED_SECONDS


def limited(program, folder, megabytes, *arguments):
    return subprocess.run(
        [program, *arguments, "--out", "run", "--json"],
        cwd=folder,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20,) * 2),
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.mark.parametrize("megabytes", [70, 150, 400])
def test_running_out_of_address_space_says_so(program, tmp_path, megabytes):
    options = ("--levels", "model", "--phases", "decode", "--budget", "quick")
    result = limited(program, tmp_path, megabytes, "ab", "q8_0/dot", "r4", *options)
    assert "address space" in result.stderr
    assert '"wrong"' not in result.stdout


def test_a_limit_that_leaves_room_changes_nothing(program, tmp_path):
    result = limited(program, tmp_path, 6000, "ab", "q8_0/dot", "r4", *KERNEL_ONLY)
    assert [cell["passes"] for cell in json.loads(result.stdout)["cells"]] == [5]
