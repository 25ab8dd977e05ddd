"""Campaigns that a test watches, and disturbs, while they run."""

import contextlib
import gzip
import json
import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

KERNEL_ONLY = ("--levels", "kernel", "--phases", "decode", "--budget", "quick")
SMALL = """\
budget = "quick"
levels = "kernel"
kernel = { k = [256, 512, 768, 1024, 1280], tokens = 4, seconds = 0.01 }
claim = [{ baseline = "q8_0/ref@scalar", candidate = "q8_0/dot" }]
"""


@contextlib.contextmanager
def started(
    *command: object, cwd: Path | None = None, env: dict[str, str] | None = None
) -> Iterator[subprocess.Popen[str]]:
    """In a session of its own, as under a terminal; all of that is killed at the end."""
    with subprocess.Popen(
        [str(word) for word in command],
        cwd=cwd,
        env={**os.environ, **(env or {})},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def descendants(process: subprocess.Popen[str]) -> list[int]:
    """The living processes of its session, but for itself."""
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError, ValueError):
            state, _, _, session = stat.read_text().rpartition(")")[2].split()[:4]
            if int(session) == process.pid != int(stat.parent.name) and state != "Z":
                found.append(int(stat.parent.name))
    return found


def until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def records(run: Path) -> list[str]:
    """The whole lines of its samples."""
    with contextlib.suppress(FileNotFoundError):
        return (run / "samples.jsonl").read_text().split("\n")[:-1]
    with contextlib.suppress(FileNotFoundError):
        return gzip.decompress((run / "samples.jsonl.gz").read_bytes()).decode().splitlines()
    return []


def records_of(run: Path, kind: str) -> list[dict]:
    return [record for record in map(json.loads, records(run)) if record["kind"] == kind]


def await_records(process: subprocess.Popen[str], run: Path, count: int) -> None:
    until(lambda: len(records(run)) >= count or process.poll() is not None)
    assert process.poll() is None, process.communicate()[1]
