"""The installed tree, moved, and run where there is nothing but glibc."""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import pytest
from users import AS_NOBODY, NO_SANDBOX, TINY, has_sandbox, output_of

GLIBC = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread))\.so\.\d+")
TINY_AB = ("ab", "q8_0/ref", "q8_0/dot", *TINY)
INSIDE = Path("/opt/my tools")


def libraries_of(*binaries):
    return {Path(path) for path in re.findall(r"(/.*) \(0x", output_of("ldd", *binaries))}


@pytest.fixture(scope="module")
def on_bare_machine(tree, lacking, tmp_path_factory):
    """Runs the program as an ordinary user, in a root that holds only glibc and the tree."""
    home = tmp_path_factory.mktemp("home")
    if not has_sandbox():
        if "CI" in os.environ:
            lacking(NO_SANDBOX)
        warnings.warn("bubblewrap does not work here; the tree runs on the host", stacklevel=1)
        command = [tree / "bin/tierbench"]
    else:
        glibc = [p for p in libraries_of(tree / "bin/tierbench") if GLIBC.fullmatch(p.name)]
        command = [*AS_NOBODY, *(word for path in glibc for word in ("--ro-bind", path, path))]
        command += ["--bind", "/proc", "/proc", "--ro-bind", "/sys", "/sys", "--dev", "/dev"]
        command += ["--ro-bind", tree, INSIDE, "--bind", home, "/home", "--chdir", "/home"]
        command += ["--remount-ro", "/", INSIDE / "bin/tierbench"]
    return lambda *arguments: output_of(
        *command, *arguments, cwd=home, env={"PATH": os.environ["PATH"]}
    )


def test_the_tree_proves_and_measures_with_nothing_but_glibc(on_bare_machine):
    assert json.loads(on_bare_machine("probe", "--json"))["tiers"]["scalar"]["usable"]
    assert "quick" in on_bare_machine("list")
    proofs = json.loads(on_bare_machine("verify", "q8_0/dot", "--json"))["variants"]
    assert "pass" in {proof["status"] for proof in proofs} <= {"pass", "not_run"}
    measured = json.loads(on_bare_machine(*TINY_AB, "--out", "run", "--json"))
    assert measured["cells"][0]["ratio"] > 0
    assert json.loads(on_bare_machine("show", "run", "--json"))["cells"] == measured["cells"]


def test_the_tree_holds_its_data_and_no_links_or_caches(tree, root):
    data = tree / "share/tierbench"
    for name in ("scenarios/quick.toml", "reports/__main__.py", "kernels/common/module.cpp"):
        assert (data / name).read_bytes() == (root / name).read_bytes()
    assert (data / "ggml").exists() == (root / "harness/ggml/shim").exists()
    assert (tree / "lib/tierbench/scalar.manifest").exists()
    for path in tree.rglob("*"):
        assert not path.is_symlink()
        assert path.name not in ("__pycache__", "report")
        assert path.stat().st_mode & 0o004, f"{path} is not for every user to read"


def test_only_glibc_comes_from_the_machine(tree):
    runtime = tree / "lib/tierbench/runtime"
    loaded = libraries_of(tree / "bin/tierbench")
    bundled = {path.resolve() for path in loaded if not GLIBC.fullmatch(path.name)}
    assert bundled == set(runtime.iterdir())


@pytest.mark.skipif(not shutil.which("dpkg-query"), reason="the names are Debian's")
def test_each_bundled_library_has_its_licence(tree):
    licences = tree / "share/tierbench/licences"
    packages = [path.parent.name.replace("zlib", "libz") for path in licences.glob("*/copyright")]
    for library in (tree / "lib/tierbench/runtime").iterdir():
        stem = library.name.split(".")[0].lower().replace("_", "-")
        assert any(re.match(rf"{re.escape(stem)}\d", package) for package in packages), stem
    assert (licences / "libstdc++6/GPL-3").exists()


def test_hwloc_looks_for_no_plugins(tree, tmp_path):
    environment = {"HWLOC_PLUGINS_VERBOSE": "1", "HWLOC_PLUGINS_PATH": str(tmp_path)}
    command = [tree / "bin/tierbench", "probe"]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert str(tmp_path) not in result.stderr


def test_the_manual_states_the_glibc_that_the_tree_needs(tree, root):
    manual = (root / "docs/install.md").read_text()
    built_on, stated = re.search(r"\(glibc ([\d.]+)\),\s+it needs glibc ([\d.]+)", manual).groups()
    if platform.libc_ver()[1] != built_on:
        pytest.skip(f"the manual speaks of a build on glibc {built_on}")
    binaries = [tree / "bin/tierbench", *(tree / "lib").rglob("*.so*")]
    needed = re.findall(r"Name: GLIBC_([\d.]+)", output_of("readelf", "--version-info", *binaries))
    assert max(needed, key=lambda version: [*map(int, version.split("."))]) == stated


@pytest.mark.parametrize(("version", "is_used"), [(b"3.4.99", True), (b"3.4.1", False)])
def test_only_a_newer_cxx_library_replaces_the_bundled_one(tree, tmp_path, version, is_used):
    other = tmp_path / "libstdc++.so.6"
    bundled = (tree / "lib/tierbench/runtime" / other.name).read_bytes()
    other.write_bytes(bundled + b"GLIBCXX_" + version + b"\0")
    # A stand-in for Python, to see the libraries of the program and what its children inherit.
    spy = tmp_path / "spy"
    spy.write_text('#!/bin/sh\ncat "/proc/$PPID/maps" >"$0.maps"\nenv >"$0.env"\n')
    spy.chmod(0o755)
    run = next(tree.glob("share/tierbench/results/*/*-ab"))
    environment = {**os.environ, "LD_LIBRARY_PATH": str(tmp_path), "TIERBENCH_PYTHON": str(spy)}
    output_of(tree / "bin/tierbench", "report", run, "--out", tmp_path / "out", env=environment)
    loaded = set(re.findall(r"/.*libstdc\+\+.*", (tmp_path / "spy.maps").read_text()))
    assert len(loaded) == 1
    assert (loaded == {str(other)}) == is_used
    assert "libstdc++" not in (tmp_path / "spy.env").read_text()


def test_the_tree_reports_on_its_own_archive(tree, tmp_path):
    run = next(tree.glob("share/tierbench/results/*/*-ab"))
    environment = {**os.environ, "TIERBENCH_PYTHON": sys.executable, "PYTHONDONTWRITEBYTECODE": "1"}
    output_of(tree / "bin/tierbench", "report", run, "--out", tmp_path, env=environment, cwd="/")
    assert "<svg" in (tmp_path / "index.html").read_text()


def test_the_cmake_package_builds_modules_that_the_tree_loads(tree, tmp_path):
    program = tree / "bin/tierbench"
    tier = {"x86_64": "ssse3", "aarch64": "neon"}[platform.machine()]
    (tmp_path / "plain.c").write_text(output_of(program, "new", "q4_0"))
    shutil.copy(tree / "share/tierbench/kernels/q8_0/dot.cpp", tmp_path / "tiered.cpp")
    (tmp_path / "CMakeLists.txt").write_text(
        f"""cmake_minimum_required(VERSION 3.22)
        project(mine C CXX)
        find_package(tierbench REQUIRED)
        tierbench_add_module(plain TIER scalar SOURCES plain.c)
        tierbench_add_module(tiered TIER {tier} SOURCES tiered.cpp)
        """
    )
    build = tmp_path / "build"
    output_of("cmake", "-GNinja", "-S", tmp_path, "-B", build, f"-DCMAKE_PREFIX_PATH={tree}")
    assert "warning" not in output_of("cmake", "--build", build)
    arms = ("file:plain.so", f"file:tiered.so@{tier}")
    environment = {"TIERBENCH_CACHE": str(tmp_path / "cache"), "PATH": "/no/compiler"}
    proven = json.loads(output_of(program, "verify", *arms, "--json", cwd=build, env=environment))
    assert [proof["status"] for proof in proven["variants"]] == ["pass", "pass"]
    assert (build / "tiered.manifest").read_text().startswith("flags -O3")
