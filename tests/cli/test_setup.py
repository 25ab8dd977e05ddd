"""The scripts' installing of system packages, against stand-ins for apt and sudo."""

import shutil
import subprocess

import pytest

NEEDS = "bash:program:bash offered:program:offered-tool withdrawn:file:/no/such/file"
STAND_INS = {
    "apt-get": 'echo "apt-get $*"',
    "apt-cache": '[[ $2 == offered ]] && echo "Candidate: 1.0" || echo "Candidate: (none)"',
    "sudo": '"$@"',
}


@pytest.fixture
def set_up(root, tmp_path):
    """Installs and requires the needs, with little but the stand-ins on the PATH."""
    for tool in ["bash", "dirname", "env", "readlink", "uname"]:
        (tmp_path / tool).symlink_to(shutil.which(tool))

    def run(needs, stand_ins):
        for name, body in stand_ins.items():
            (tmp_path / name).write_text(f"#!{tmp_path}/bash\n{body}\n")
            (tmp_path / name).chmod(0o755)
        script = f'set -eu; source "$1"; install_packages {needs}; require {needs}'
        return subprocess.run(
            ["bash", "-c", script, "campaign", root / "scripts/setup.sh"],
            env={"PATH": str(tmp_path)},
            capture_output=True,
            text=True,
            check=False,
        )

    return run


def test_apt_is_left_alone_when_nothing_is_missing(set_up):
    result = set_up("bash:program:bash", STAND_INS)
    assert (result.returncode, result.stderr) == (0, "")


def test_only_what_is_missing_and_on_offer_is_installed(set_up):
    lines = set_up(NEEDS, STAND_INS).stderr.splitlines()
    announcement = lines.index("==> Installing with apt-get: offered")
    assert lines[announcement + 1].startswith("apt-get install")
    assert lines[announcement + 1].endswith("=300 offered")


def test_another_distribution_gets_a_list(set_up):
    result = set_up(NEEDS, {})
    assert result.returncode == 1
    assert result.stderr.splitlines()[1:] == [
        "  offered-tool (program; Debian's package is offered)",
        "  /no/such/file (file; Debian's package is withdrawn)",
    ]
