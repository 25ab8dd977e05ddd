"""What the tests of `submit` and of the installed tree share."""

from pathlib import Path

import pytest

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
