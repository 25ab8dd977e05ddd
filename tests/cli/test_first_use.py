"""A build folder as scripts/campaign leaves it builds the other tiers when they are first used."""

import json
import os
import platform
import re
import shutil
import subprocess

import pytest

PLAIN = {"scalar", "autovec"}
# Copies a module from the full build, unless it is quick to compile.
CMAKE = """\
#!/bin/sh
for target; do :; done
name=${{target#module_}}
echo "$name" >>"$2/built"
test -z "$BROKEN" || exit 1
case $name in *.roofs-only | *.q1_0-only) exec "{cmake}" "$@" ;; esac
ninja -C "$2" -t query "$target" >/dev/null || exit 1
cp "{full}/${{name%%.*}}.so" "$2/lib/tierbench/$name.so"
cp "{full}/${{name%%.*}}.manifest" "$2/lib/tierbench/$name.manifest"
"""


class PartialBuild:
    def __init__(self, program, folder):
        self.folder = folder
        (folder / "built").write_text("")
        self.full = program.parents[1] / "lib/tierbench"
        self.program = shutil.copy(program, folder / "bin")
        for module in (folder / "lib/tierbench").glob("*.so"):
            module.unlink()
        for name in (*PLAIN, "mutants"):
            for ending in (".so", ".manifest"):
                shutil.copy(self.full / (name + ending), folder / "lib/tierbench")

    def built(self):
        return set((self.folder / "built").read_text().split())

    def run(self, *arguments, status=0, **variables):
        path = f"{self.folder}/bin:{os.environ['PATH']}"
        result = subprocess.run(
            [self.program, *arguments],
            env={**os.environ, "PATH": path, "TIERBENCH_DISABLE": "", **variables},
            capture_output=True,
            text=True,
            check=False,
        )
        assert result.returncode == status, result.stderr
        return result.stderr if status else result.stdout


@pytest.fixture(scope="module")
def configured(root, program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("partial")
    options = ["-GNinja", "-DTIERBENCH_HARNESS=OFF"]
    subprocess.run(["cmake", "-S", root, "-B", folder, *options], capture_output=True, check=True)
    (folder / "bin").mkdir(exist_ok=True)
    full = program.parents[1] / "lib/tierbench"
    (folder / "bin/cmake").write_text(CMAKE.format(full=full, cmake=shutil.which("cmake")))
    (folder / "bin/cmake").chmod(0o755)
    return folder


@pytest.fixture
def partial(program, configured):
    return PartialBuild(program, configured)


@pytest.fixture(scope="module")
def vector_tiers(tierbench):
    """Those that this CPU can run, the highest last."""
    tiers = json.loads(tierbench("probe", "--json").stdout)["tiers"]
    table = json.loads(tierbench("list", "--json").stdout)["variants"]
    ladder = [variant["tier"] for variant in table if variant["id"].startswith("q8_0/dot@")]
    return [tier for tier in ladder if tiers[tier]["usable"] and tier not in PLAIN]


@pytest.fixture(scope="module")
def usable_tiers(tierbench):
    tiers = json.loads(tierbench("probe", "--json").stdout)["tiers"]
    return [name for name, tier in tiers.items() if tier["usable"]]


def test_the_first_modules_are_the_roofs_and_the_shared_code(
    configured, vector_tiers, usable_tiers
):
    query = ["ninja", "-C", configured, "-t", "commands", "first_modules"]
    commands = subprocess.check_output(query, text=True)
    if "avxvnniint8" in vector_tiers:
        pytest.skip("Linux does not list this tier's feature, so the program has to build it")
    assert set(re.findall(r"-o lib/tierbench/(\S+)\.so", commands)) == {
        *("mutants", f"{vector_tiers[-1]}.shared-only"),
        *(f"{tier}.roofs-only" for tier in usable_tiers),
    }


def test_arms_are_those_of_a_full_build_and_only_their_formats_are_built(
    tierbench, partial, vector_tiers, usable_tiers
):
    arms = ["q8_0/ref", "best", "r4", f"best@{vector_tiers[0]}", "r4@avx512vnni", "r4@i8mm"]
    command = ("ab", *arms, "--levels=kernel", "--dry-run", "--json")
    plans = [json.loads(text) for text in (partial.run(*command), tierbench(*command).stdout)]
    assert plans[0]["claims"] == plans[1]["claims"]
    highest = vector_tiers[-1]
    named = {vector_tiers[0], "avx512vnni", "i8mm"} & set(vector_tiers)
    assert partial.built() == {
        f"{highest}.shared-only",
        *(f"{tier}.q8_0-only" for tier in (highest, *named)),
        *(f"{tier}.roofs-only" for tier in usable_tiers if tier not in PLAIN),
    }


def test_a_format_that_is_built_alone_has_the_same_code(tierbench, partial, vector_tiers, tmp_path):
    arm = f"q1_0/lut@{vector_tiers[0]}"
    options = ("--levels=kernel", "--phases=decode", "--budget=quick", "--out", tmp_path)
    partial.run("ab", "q1_0/ref@scalar", arm, *options)
    assert f"{vector_tiers[0]}.q1_0-only" in partial.built()
    (whole,) = json.loads(tierbench("verify", arm, "--json").stdout)["variants"]
    assert json.loads((tmp_path / "run.json").read_text())["proofs"][arm]["code"] == whole["code"]


def test_a_fifth_format_builds_the_whole_tier(partial, vector_tiers):
    lowest = vector_tiers[0]
    formats = ("q8_0", "q4_0", "q4_k", "q5_k", "q6_k", "q3_k")
    options = ("--formats", ",".join(formats), "--levels=kernel", "--dry-run")
    partial.run("ab", "ref@scalar", f"dot@{lowest}", *options)
    alone = {f"{lowest}.{name}-only" for name in formats[:4]}
    assert {name for name in partial.built() if lowest in name} == {*alone, lowest}


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the kernel is for x86-64")
def test_a_kernel_for_a_tier_that_this_cpu_lacks_is_reported_alike(tierbench, partial):
    command = ("ab", "q1_0/dot", "word-lut", "--levels=kernel", "--dry-run", "--json")
    plans = [json.loads(text) for text in (partial.run(*command), tierbench(*command).stdout)]
    assert plans[0]["claims"] == plans[1]["claims"]


def test_every_usable_tier_has_its_roofs_without_its_kernels(tierbench, partial, vector_tiers):
    def sequences(text):
        return [(roof["tier"], roof["sequence"]) for roof in json.loads(text)["compute"]]

    command = ("roofline", "--threads=1", "--passes=1", "--no-likwid", "--json")
    assert sequences(partial.run(*command)) == sequences(tierbench(*command).stdout)
    assert partial.built() & set(vector_tiers) == set()


def test_looking_and_mistyping_build_only_what_best_picks(tierbench, partial, vector_tiers):
    assert partial.run("probe").split("Tier")[-1] == tierbench("probe").stdout.split("Tier")[-1]
    assert "unknown q8_0 kernel" in partial.run("verify", "q8_0/nonsense", status=2)
    assert partial.built() == {f"{vector_tiers[-1]}.q8_0-only"}
    listed = json.loads(partial.run("list", "--json"))
    assert set(vector_tiers[:-1]) <= set(listed["unbuilt_tiers"])
    assert any(variant["tier"] == vector_tiers[-1] for variant in listed["variants"])
    assert {name.split(".")[0] for name in partial.built()} <= {vector_tiers[-1], "avx512bf16"}


def test_recommend_knows_what_other_cpus_dispatch(tierbench, partial, root):
    command = ("recommend", root / "results", "--format=q4_k", "--json")
    assert partial.run(*command) == tierbench(*command).stdout


def test_a_tier_that_does_not_build_is_never_replaced_by_a_lower_one(partial):
    message = partial.run("ab", "q8_0/ref", "q8_0/dot", "--dry-run", status=1, BROKEN="1")
    assert f"run `cmake --build {partial.folder}`" in message
