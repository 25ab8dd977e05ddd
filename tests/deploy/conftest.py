"""What the tests of `submit` and of installing share."""

from pathlib import Path

import pytest
from users import NO_SANDBOX, User, has_sandbox, output_of

SCENARIO = """\
description = "A tiny campaign"
budget = "quick"
kernel = { k = [256], tokens = [4], seconds = 0.005 }

[[claim]]
baseline = "q8_0/ref@scalar"
candidate = "q8_0/best"
"""


@pytest.fixture
def awkward_folder(tmp_path: Path) -> Path:
    """Holds `it's tiny.toml`. A shell or sbatch would read much into either name."""
    folder = tmp_path / 'a "b" $(c) `d` 100%j %% e\'s'
    folder.mkdir()
    (folder / "it's tiny.toml").write_text(SCENARIO)
    return folder


@pytest.fixture(scope="session")
def tree(program: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """What `cmake --install` gives, moved to a path with a space."""
    folder = tmp_path_factory.mktemp("installed")
    output_of("cmake", "--install", program.parent.parent, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


@pytest.fixture(scope="session")
def new_user(root, lacking, tmp_path_factory):
    """Makes a user of what is installed under a prefix."""
    if not has_sandbox():
        lacking(NO_SANDBOX)
    return lambda prefix: User(root, prefix, tmp_path_factory.mktemp("home"))
