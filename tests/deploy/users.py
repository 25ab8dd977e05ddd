"""A user who has only what was installed: no checkout, no build folder and no privileges."""

import json
import os
import shutil
import subprocess
import sysconfig
import venv
from dataclasses import dataclass
from pathlib import Path

NOBODY = "65534"
AS_NOBODY = ("bwrap", "--unshare-user", "--uid", NOBODY, "--gid", NOBODY, "--cap-drop", "ALL")
NO_SANDBOX = "bubblewrap is missing, or user namespaces are forbidden"
TINY = ("--levels=kernel", "--phases=decode", "--budget=quick")
OUR_PACKAGES = sysconfig.get_path("purelib")


def output_of(*command, **options) -> str:
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, f"{command}\n{result.stdout}\n{result.stderr}"
    return result.stdout


def has_sandbox() -> bool:
    trial = [*AS_NOBODY, "--ro-bind", "/", "/", "true"]
    return bool(shutil.which("bwrap")) and subprocess.call(trial) == 0


def bare_environment(folder: Path) -> Path:
    """Makes a Python environment without any package, and returns its Python."""
    venv.create(folder, symlinks=True)
    return folder / "bin/python"


def borrowed_pip(python: Path, *arguments, env=None) -> str:
    """Runs the tests' own pip and build backend for that Python, and fetches nothing."""
    offline = ("--no-index", "--no-deps", "--no-build-isolation")
    environment = {**os.environ, "PYTHONPATH": OUR_PACKAGES, **(env or {})}
    return output_of(python, "-m", "pip", *arguments, *offline, env=environment)


@dataclass
class User:
    """Can write only to `home` and an empty /tmp, and has `prefix` first on the PATH."""

    checkout: Path
    prefix: Path
    home: Path

    def lend_packages(self, environment: Path) -> None:
        """Spares that environment the download of pandas and the rest. `reports` is not lent."""
        (packages,) = environment.glob("lib/python*/site-packages")
        (packages / "lent.pth").write_text(f"{self.home / 'lent'}\n")

    def run(self, *command, env=None, showing=()) -> str:
        """`showing` has further folders that it may read."""
        mounts = ["--ro-bind", "/", "/", "--bind", "/proc", "/proc", "--dev", "/dev"]
        mounts += ["--tmpfs", "/tmp", "--tmpfs", self.checkout]
        mounts += ["--ro-bind", self.prefix, self.prefix, "--bind", self.home, self.home]
        mounts += ["--ro-bind", OUR_PACKAGES, self.home / "lent", "--chdir", self.home]
        mounts += [word for folder in showing for word in ("--ro-bind", folder, folder)]
        path = f"{self.prefix}/bin:/usr/bin:/bin"
        environment = {"PATH": path, "HOME": str(self.home), **(env or {})}
        return output_of(*AS_NOBODY, *mounts, *command, env=environment)

    def judge_a_kernel(self, env=None) -> None:
        """Goes from `new` to a report, and checks each step."""
        (self.home / "kernel.cpp").write_text(self.run("tierbench", "new", "q8_0"))
        campaign = ("ab", "q8_0/ref", "file:kernel.cpp", *TINY, "--out=run", "--report", "--json")
        cells = json.loads(self.run("tierbench", *campaign, env=env))["cells"]
        assert cells
        assert all(cell["ratio"] > 0 for cell in cells)
        page = (self.home / "run/report/index.html").read_text()
        assert "kernel.cpp" in page
        assert "<svg" in page
