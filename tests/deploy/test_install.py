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
    assert (data / "harness/ggml/shim/module.cpp").exists()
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


@pytest.mark.parametrize("library", ["libstdc++.so.6", "libgcc_s.so.1"])
def test_a_module_may_need_a_newer_cxx_runtime_than_is_bundled(tree, tmp_path, library):
    program = tree / "bin/tierbench"
    # Only a stand-in for a future release has the version that the module asks for.
    (tmp_path / "future.c").write_text("void future(void) {}")
    (tmp_path / "future.map").write_text("FUTURE_99 { future; };")
    linking = [f"-Wl,-soname,{library},--version-script=future.map", "-nostdlib", "-o", library]
    output_of("cc", "-shared", "-fPIC", "future.c", *linking, cwd=tmp_path)
    calls_it = "void future(void); __attribute__((constructor)) void call(void) { future(); }"
    (tmp_path / "mine.c").write_text(output_of(program, "new", "q4_0") + calls_it)
    (tmp_path / "CMakeLists.txt").write_text(
        f"""cmake_minimum_required(VERSION 3.22)
        project(mine C CXX)
        find_package(tierbench REQUIRED)
        tierbench_add_module(mine TIER scalar SOURCES mine.c)
        target_link_libraries(mine PRIVATE [[{tmp_path / library}]])
        target_link_options(mine PRIVATE -static-libstdc++ -static-libgcc)
        set_target_properties(mine PROPERTIES SKIP_BUILD_RPATH ON)"""
    )
    output_of("cmake", "-GNinja", "-B", "build", f"-DCMAKE_PREFIX_PATH={tree}", cwd=tmp_path)
    output_of("cmake", "--build", "build", cwd=tmp_path)

    command = [program, "verify", f"file:{tmp_path}/build/mine.so", "--json"]
    without = subprocess.run(command, capture_output=True, text=True, check=False)
    assert "FUTURE_99" in without.stderr
    proofs = output_of(*command, env={**os.environ, "LD_LIBRARY_PATH": str(tmp_path)})
    assert [proof["status"] for proof in json.loads(proofs)["variants"]] == ["pass"]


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
