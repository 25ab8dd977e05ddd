"""Reports of invented runs, drawn once for all the tests."""

from pathlib import Path

import pytest
from invented import VARIED, Story, study, write_run
from pages import AWKWARD_NAMES, draw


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
