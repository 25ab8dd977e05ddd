"""`list`, and how the program copes with modules that are missing or broken."""

import json
import os
import shutil
import subprocess

import pytest


def test_json_lists_variants_and_scenarios(tierbench, root):
    listed = json.loads(tierbench("list", "--json").stdout)
    variants = {variant["id"]: variant for variant in listed["variants"]}
    assert len(variants) == len(listed["variants"])
    assert variants["q8_0/ref@scalar"]["exactness"] == "exact"
    assert not {"perturbed", "saturating", "fallback", "overread"} & {
        variant["kernel"] for variant in variants.values()
    }
    best = sorted(variant["format"] for variant in variants.values() if variant["best"])
    assert best == sorted({variant["format"] for variant in variants.values()})
    assert [scenario["name"] for scenario in listed["scenarios"]] == [
        path.stem for path in sorted((root / "scenarios").glob("*.toml"))
    ]


def test_a_tier_that_cannot_run_is_still_listed(tierbench):
    def variants(**environment):
        return json.loads(tierbench("list", "--json", env=environment).stdout)["variants"]

    def descriptions(listed):
        return [(v["id"], v["exactness"], v["layout"], v["summary"]) for v in listed]

    disabled = variants(TIERBENCH_DISABLE="autovec")
    assert descriptions(disabled) == descriptions(variants())
    assert {v["usable"] for v in disabled if v["tier"] == "autovec"} == {False}
    assert "[autovec]" in tierbench("list", env={"TIERBENCH_DISABLE": "autovec"}).stdout


class Installation:
    """A copy of the program with the scalar module alone."""

    def __init__(self, program, folder):
        self.include = program.parents[2] / "kernels/include"
        self.modules = folder / "lib/tierbench"
        self.scenarios = folder / "share/tierbench/scenarios"
        for path in (folder / "bin", self.modules, self.scenarios):
            path.mkdir(parents=True)
        self.program = shutil.copy(program, folder / "bin")
        shutil.copy(program.parents[1] / "lib/tierbench/scalar.so", self.modules)

    def compile(self, name, source):
        subprocess.run(
            [
                "c++",
                "-shared",
                "-fPIC",
                "-I",
                self.include,
                "-xc++",
                "-",
                "-o",
                self.modules / name,
            ],
            input=f"#include <tierbench/kernel.h>\n{source}",
            text=True,
            check=True,
        )

    def run(self, *arguments, status=0, disable=""):
        result = subprocess.run(
            [self.program, *arguments],
            env={**os.environ, "TIERBENCH_DISABLE": disable},
            capture_output=True,
            text=True,
            check=False,
        )
        assert result.returncode == status, result.stderr
        return result.stdout + result.stderr


@pytest.fixture
def installation(program, tmp_path):
    return Installation(program, tmp_path)


def test_missing_modules_leave_the_others_working(installation):
    listed = json.loads(installation.run("list", "--json"))
    assert {variant["tier"] for variant in listed["variants"]} == {"scalar"}
    assert "autovec" in listed["unusable_tiers"]


def test_verify_fails_without_its_controls(installation):
    assert "mutants.so" in installation.run("verify", "q8_0/dot", status=1)


def test_scenarios_show_their_description(installation):
    (installation.scenarios / "mine.toml").write_text('description = "Is mine faster?"\n')
    assert "Is mine faster?" in installation.run("list")
    (installation.scenarios / "mine.toml").write_text("\ndescription = \n")
    assert "mine.toml:2:" in installation.run("list", status=2)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("", "not a module"),
        (
            "const tb_module* tierbench_module() { static tb_module m{99}; return &m; }",
            "built for interface version 99",
        ),
        (
            """const tb_kernel kernel{"mine"}, *kernels = &kernel;
            const tb_module* tierbench_module() {
              static tb_module m{TB_INTERFACE_VERSION, "scalar", "", 1, &kernels};
              return &m;
            }""",
            "kernel 'mine' of an unnamed file: it has no multiply",
        ),
    ],
)
def test_a_malformed_module_is_refused_by_name(installation, source, message):
    installation.compile("scalar.so", source)
    assert f"scalar.so: {message}" in installation.run("list", status=2)


def test_an_unusable_module_is_never_opened_in_the_main_process(installation):
    installation.compile("autovec.so", "[[gnu::constructor]] void run() { __builtin_trap(); }")
    assert "autovec.so: opening it crashed" in installation.run("list", status=2, disable="autovec")


def test_best_needs_no_cache(tierbench):
    nowhere = {"HOME": "", "XDG_CACHE_HOME": "", "TIERBENCH_CACHE": ""}
    variants = json.loads(tierbench("list", "--json", env=nowhere).stdout)["variants"]
    assert any(variant["best"] for variant in variants)
