"""How the tree of `cmake --install` comes by a Python for its reports."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from users import bare_environment, output_of

# Makes an "environment" whose Python notes its arguments and ends with the status in PIP.
PYTHON = """\
#!/bin/sh
PATH=/usr/bin:/bin
for folder; do :; done
mkdir -p "$folder/bin"
printf '#!/bin/sh\\necho "$@" >>"$HOME/calls"\\nexit "$PIP"\\n' >"$folder/bin/python"
chmod +x "$folder/bin/python"
exit "$VENV"
"""


@pytest.fixture
def installed(tree, tmp_path):
    """Runs the tree with only `tmp_path`/bin on the PATH, and checks the exit status."""

    def run(*arguments, status, **variables):
        result = subprocess.run(
            [tree / "bin/tierbench", *arguments],
            env={"PATH": str(tmp_path / "bin"), "PYTHONDONTWRITEBYTECODE": "1", **variables},
            capture_output=True,
            text=True,
            check=False,
        )
        assert result.returncode == status, result.stderr
        return result

    return run


@pytest.fixture
def report(tree, tmp_path):
    return ("report", next(tree.glob("share/tierbench/results/*/*-ab")), "--out", tmp_path / "out")


@pytest.fixture
def stand_in(tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/python3").write_text(PYTHON)
    (tmp_path / "bin/python3").chmod(0o755)
    return {"HOME": str(tmp_path), "VENV": "0", "PIP": "0"}


def test_a_user_judges_a_kernel_with_a_python_that_has_the_packages(new_user, tree):
    user = new_user(tree)
    python = bare_environment(user.home / "environment")
    user.lend_packages(user.home / "environment")
    user.judge_a_kernel(env={"PATH": f"{tree}/bin:{python.parent}:/usr/bin:/bin"})


@pytest.mark.full
def test_a_user_fetches_the_packages_and_judges_a_kernel(new_user, tree):
    user = new_user(tree)
    # pip needs this machine's settings to reach its index.
    settings = {name: value for name, value in os.environ.items() if "TIERBENCH" not in name}
    settings |= {"PATH": str(Path(sys.executable).parent), "TIERBENCH_CACHE": str(user.home)}
    output_of(tree / "bin/tierbench", "setup-reports", env=settings)
    user.judge_a_kernel(env={"TIERBENCH_CACHE": str(user.home)})


def test_a_machine_without_python_is_told_the_package(installed, report):
    assert "python3-venv" in installed(*report, status=1).stderr
    assert "python3-venv" in installed("setup-reports", status=1).stderr


def test_a_python_without_the_packages_leads_to_the_set_up(installed, report, tmp_path):
    bare_environment(tmp_path)
    message = installed(*report, status=1).stderr
    assert "tierbench setup-reports" in message
    assert "scripts/" not in message
    assert "Traceback" not in message


def test_reports_use_what_was_set_up(installed, report, stand_in, tree, tmp_path):
    python = Path(installed("setup-reports", status=0, **stand_in).stdout.strip())
    assert python.is_relative_to(tmp_path / ".cache/tierbench")
    installed(*report, status=0, **stand_in)
    pip, drawing = (tmp_path / "calls").read_text().splitlines()
    assert pip.endswith(f"--editable {tree}/share/tierbench")
    assert f" reports --out={tmp_path}/out " in drawing


@pytest.mark.parametrize(("step", "message"), [("VENV", "python3-venv"), ("PIP", "pip could not")])
def test_a_failed_set_up_leaves_nothing(installed, stand_in, tmp_path, step, message):
    assert message in installed("setup-reports", status=1, **stand_in | {step: "1"}).stderr
    assert not list((tmp_path / ".cache/tierbench").iterdir())
