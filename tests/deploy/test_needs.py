"""What configuring says on a system that lacks the compiler or libraries."""

import os
import re
import shutil
import subprocess

import pytest
from users import output_of


@pytest.fixture
def packages_asked_for(root, tmp_path):
    def configure(*options, **variables):
        inherited = {name: value for name, value in os.environ.items() if name != "CXX"}
        result = subprocess.run(
            [shutil.which("cmake"), "-GNinja", "-S", root, "-B", tmp_path / "build", *options],
            env=inherited | variables,
            capture_output=True,
            text=True,
            check=False,
        )
        assert result.returncode == 1
        assert result.stderr.count("CMake Error") == 1, result.stderr
        return set(re.search(r"apt-get install (.*)", result.stderr)[1].split())

    return configure


def test_without_a_compiler_it_asks_for_what_the_scripts_install(packages_asked_for, root):
    listing = 'source "$1"; echo "${build_needs[@]%%:*}"'
    scripts = set(output_of("bash", "-c", listing, "bash", root / "scripts/setup.sh").split())
    asked = packages_asked_for(PATH="/no/compiler")
    assert asked == scripts - {"cmake", "ninja-build", "python3-venv"}


def test_all_missing_libraries_are_named_at_once_and_no_others(packages_asked_for, tmp_path):
    (tmp_path / "Zycore").mkdir()
    (tmp_path / "Zycore/Types.h").write_text("#error as if it were absent\n")
    asked = packages_asked_for(
        "-DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON",
        "-DPFM_LIBRARY=",
        PKG_CONFIG_LIBDIR=str(tmp_path),
        CXXFLAGS=f"-I{tmp_path}",
    )
    # Zydis's headers include Zycore's.
    assert asked == {"libfmt-dev", "libpfm4-dev", "libhwloc-dev", "libzycore-dev", "libzydis-dev"}
