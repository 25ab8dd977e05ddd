"""What pip installs, used with the checkout hidden."""

import json
import sys
from importlib import metadata

import pytest
from builds import write_model
from users import bare_environment, borrowed_pip, output_of

# Stands in for the project's CMakeLists.txt, so that nothing is compiled again.
REPACKING = """\
cmake_minimum_required(VERSION 3.22)
project(repacking NONE)
install(SCRIPT [[{build}/cmake_install.cmake]])
"""


def install_the_build(user, program, folder):
    (folder / "CMakeLists.txt").write_text(REPACKING.format(build=program.parent.parent))
    python = bare_environment(user.prefix)
    source = {"SKBUILD_CMAKE_SOURCE_DIR": str(folder)}
    borrowed_pip(python, "wheel", "--wheel-dir", folder, user.checkout, env=source)
    (wheel,) = folder.glob("tierbench-*-py3-none-linux_*.whl")
    borrowed_pip(python, "install", "--ignore-installed", wheel)
    user.lend_packages(user.prefix)


def install_with_packages(user, what):
    output_of(sys.executable, "-m", "venv", user.prefix)
    output_of(user.prefix / "bin/python", "-m", "pip", "install", what)


def install_from_the_sdist(user, _program, folder):
    # Asked for neither, `build` makes the sdist, and the wheel from that.
    output_of(sys.executable, "-m", "build", "--outdir", folder, user.checkout, cwd=folder)
    (wheel,) = folder.glob("*.whl")
    install_with_packages(user, wheel)


def install_from_git(user, _program, _folder):
    install_with_packages(user, f"git+{user.checkout.as_uri()}")


@pytest.fixture(
    scope="module",
    params=[
        install_the_build,
        pytest.param(install_from_the_sdist, marks=pytest.mark.full),
        pytest.param(install_from_git, marks=pytest.mark.full),
    ],
)
def user(request, new_user, program, tmp_path_factory):
    user = new_user(tmp_path_factory.mktemp("pip") / "my environment")
    request.param(user, program, tmp_path_factory.mktemp("wheel"))
    return user


def test_a_new_kernel_is_judged_and_drawn_by_the_python_of_the_environment(user):
    # As after `pip install --user`: the Python that comes first on the PATH is another one.
    decoys = user.home / "decoys"
    decoys.mkdir()
    (decoys / "python3").symlink_to("/bin/false")
    user.judge_a_kernel(env={"PATH": f"{decoys}:{user.prefix}/bin:/usr/bin:/bin"})


def test_kernels_are_plugged_in_and_exported(user, llama_cpp):
    write_model(user.home / "m.gguf", "llama")
    plug = "tierbench plug $0 --formats q8_0 -- llama-bench -m m.gguf -p 8 -n 0 -r 1 -t 1 2>&1"
    cache = {"TIERBENCH_CACHE": str(user.home / "my cache")}
    assert "took 100%" in user.run("sh", "-c", plug, llama_cpp, env=cache, showing=[llama_cpp])
    assert "10 files" in user.run("tierbench", "export", "q8_0/best", "--out=exported")


def test_scenarios_and_shapes_are_found(user):
    assert "bonsai-1.7b" in user.run("tierbench", "run", "quick", "--dry-run")


def test_the_modules_and_libraries_are_those_of_the_environment(user):
    assert json.loads(user.run("tierbench", "probe", "--json"))["tiers"]["scalar"]["usable"]
    loaded = user.run("ldd", user.prefix / "bin/tierbench").splitlines()
    assert str(user.prefix) in next(line for line in loaded if "libhwloc" in line)


def test_the_package_can_be_imported_and_run(user):
    place = user.run("python", "-c", "import reports; print(reports.__file__)")
    assert place.startswith(str(user.prefix))
    for module in ("reports", "reports.comparison"):
        assert "--out" in user.run("python", "-m", module, "--help")


def test_the_program_and_the_package_have_one_version(user):
    (packages,) = user.prefix.glob("lib/python*/site-packages")
    (package,) = metadata.distributions(name="tierbench", path=[str(packages)])
    assert user.run("tierbench", "--version") == f"{package.version}\n"


@pytest.mark.parametrize("place", ["checkout", "installed tree"])
def test_an_editable_install_is_the_package_alone_and_needs_no_cmake(place, root, tree, tmp_path):
    project = root if place == "checkout" else tree / "share/tierbench"
    python = bare_environment(tmp_path / "environment")
    no_tools = {"CMAKE_EXECUTABLE": "/bin/false", "CXX": "/bin/false"}
    borrowed_pip(python, "install", "--ignore-installed", "--editable", project, env=no_tools)
    found = output_of(python, "-IBc", "import reports; print(reports.__file__)")
    assert found == f"{project}/reports/__init__.py\n"
    assert not python.with_name("tierbench").exists()
