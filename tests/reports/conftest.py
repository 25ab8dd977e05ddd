"""Reports of invented runs, drawn once for all the tests."""

from pathlib import Path

import pytest
from fleet import archived_runs, write_fleet
from invented import VARIED, Story, study, write_run
from invented_machines import write_machines, write_outside_run
from pages import AWKWARD_NAMES, compare, draw


@pytest.fixture(scope="session")
def varied_run(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return write_run(tmp_path_factory.mktemp("varied"), VARIED, troubled=True)


@pytest.fixture(scope="session")
def varied(varied_run: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """One claim of every kind, in an unfinished and noisy run."""
    return draw(varied_run, tmp_path_factory.mktemp("report"))


@pytest.fixture(scope="session")
def large(tmp_path_factory: pytest.TempPathFactory) -> Path:
    run = write_run(tmp_path_factory.mktemp("study"), study(), "moe-int8")
    return draw(run, tmp_path_factory.mktemp("report"))


@pytest.fixture(scope="session")
def awkward(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Every name is one that some output format might act on."""
    stories = [
        Story(f"{name}/dot@avx2", f"{name}@ssse3", "decode", (2, 1, 1), scenario=name)
        for name in AWKWARD_NAMES
    ]
    run = write_run(tmp_path_factory.mktemp("awkward"), stories, AWKWARD_NAMES[0])
    return draw(run, tmp_path_factory.mktemp("report"))


@pytest.fixture(scope="session")
def outside(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Of ggml builds and a user's kernel file."""
    run = write_outside_run(tmp_path_factory.mktemp("outside"))
    return draw(run, tmp_path_factory.mktemp("report"))


@pytest.fixture(scope="session")
def compared(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Two CPUs, one of them twice and with another compiler, and two imported runs."""
    archive = write_machines(tmp_path_factory.mktemp("machines"))
    return compare(tmp_path_factory.mktemp("comparison"), archive)


@pytest.fixture(scope="session")
def fleet(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """200 copies of the first two real runs, under invented machines."""
    runs = sorted(archived_runs(), key=lambda run: run.name)
    archive = write_fleet(tmp_path_factory.mktemp("fleet"), runs[:2])
    return compare(tmp_path_factory.mktemp("comparison"), archive)
