"""Reports of invented runs, drawn once for all the tests."""

import fcntl
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import pytest
from fleet import ARCHIVE, archived_runs, write_fleet
from invented import VARIED, Story, study, write_run
from invented_machines import write_machines, write_outside_run
from invented_records import arm
from pages import AWKWARD_NAMES, compare, draw

from reports.load import Judged, judged_runs

Once = Callable[[str, Callable[[Path], object]], Path]

# In place of Python, it keeps the folder that the program passes as --judged.
KEEP_JUDGED = f"""#!{sys.executable}
import os, shutil, sys
(judged,) = (word.removeprefix("--judged=") for word in sys.argv if word.startswith("--judged="))
shutil.copytree(judged, os.environ["KEEP_IN"], symlinks=True, dirs_exist_ok=True)
"""


@pytest.fixture(scope="session")
def once(tmp_path_factory: pytest.TempPathFactory) -> Once:
    """Fills a folder of that name and returns it. The workers of pytest-xdist share it."""
    own = tmp_path_factory.getbasetemp()
    home = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own

    def filled(name: str, fill: Callable[[Path], object]) -> Path:
        folder, done = home / name, home / f"{name}.done"
        with (home / f"{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not done.exists():
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                fill(folder)
                done.touch()
        return folder

    return filled


@pytest.fixture(scope="session")
def judged_archive(once: Once, tierbench, tmp_path_factory: pytest.TempPathFactory) -> Judged:
    """The archived runs, as `compare` migrates and judges them."""
    keeper = tmp_path_factory.mktemp("keeper") / "keep"
    keeper.write_text(KEEP_JUDGED)
    keeper.chmod(0o755)

    def keep(folder: Path) -> None:
        tierbench("compare", ARCHIVE, env={"TIERBENCH_PYTHON": str(keeper), "KEEP_IN": str(folder)})

    return judged_runs(once("judged-archive", keep))


@pytest.fixture(scope="session")
def varied_run(once: Once) -> Path:
    return once("varied-run", lambda folder: write_run(folder, VARIED, troubled=True))


@pytest.fixture(scope="session")
def varied(varied_run: Path, once: Once) -> Path:
    """One claim of every kind, in an unfinished and noisy run."""
    return once("varied", lambda out: draw(varied_run, out))


@pytest.fixture(scope="session")
def large(once: Once) -> Path:
    return once("large", lambda out: draw(write_run(out / "run", study(), "moe-int8"), out))


@pytest.fixture(scope="session")
def awkward(once: Once) -> Path:
    """Every name is one that some output format might act on."""
    stories = [
        Story(arm(name, "dot", "avx2"), arm("", name, "ssse3"), "decode", (2, 1, 1), scenario=name)
        for name in AWKWARD_NAMES
    ]
    return once("awkward", lambda out: draw(write_run(out / "run", stories, AWKWARD_NAMES[0]), out))


@pytest.fixture(scope="session")
def outside(once: Once) -> Path:
    """Of ggml builds and a user's kernel file."""
    return once("outside", lambda out: draw(write_outside_run(out / "run"), out))


@pytest.fixture(scope="session")
def compared(once: Once) -> Path:
    """Two CPUs, one of them twice and with another compiler, and two imported runs."""
    return once("compared", lambda out: compare(out, write_machines(out / "runs")))


@pytest.fixture(scope="session")
def fleet(once: Once) -> Path:
    """200 copies of the first two real runs, under invented machines."""
    runs = sorted(archived_runs(), key=lambda run: run.name)
    return once("fleet", lambda out: compare(out, write_fleet(out / "runs", runs[:2])))
