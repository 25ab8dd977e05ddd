"""A standard stream that is closed at the start lends its number to no file of ours."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from running import SMALL


@pytest.mark.parametrize("closed", ["<&-", ">&-", "2>&-", "<&- >&- 2>&-"])
def test_a_campaign(program: Path, tmp_path: Path, closed: str) -> None:
    (tmp_path / "small.toml").write_text(SMALL)
    result = subprocess.run(
        ["sh", "-c", f'exec "$0" run small.toml --out run --json {closed}', program],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    assert (Path(os.environ["TIERBENCH_LOCK_DIR"]) / "tierbench-cpus.lock").read_bytes() == b""
    assert json.loads((tmp_path / "run/run.json").read_text())["complete"]
    verdicts = (tmp_path / "run/verdicts.json").read_text()
    assert all(cell["verdict"] != "wrong" for cell in json.loads(verdicts)["cells"])
    if ">&-" in closed.split():
        assert result.returncode == 1
        assert "2>&-" in closed or "cannot write" in result.stderr
    else:
        assert (result.returncode, result.stdout) == (0, verdicts)
