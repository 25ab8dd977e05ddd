"""The one build runs on CPUs far older than the machine that built it."""

import json
import platform
import shutil
import subprocess

import pytest
from emulators import TIERS, TIMEOUT_SECONDS, qemu

FEATURES_OF = {
    "x86_64": {"Nehalem": {"sse2", "ssse3", "sse4_1", "sse4_2", "popcnt"}, "qemu64": {"sse2"}},
    "aarch64": {"cortex-a53": {"asimd"}},
}[platform.machine()]
USABLE_ON = {
    cpu: [
        tier["name"]
        for tier in TIERS
        if tier["architecture"] == platform.machine() and features >= set(tier["features"])
    ]
    for cpu, features in FEATURES_OF.items()
}
BEYOND = {"x86_64": "avx2", "aarch64": "dotprod"}[platform.machine()]


@pytest.fixture(params=USABLE_ON)
def cpu(request):
    return request.param


@pytest.fixture
def on_old_cpu(cpu, program, lacking, tmp_path):
    prefix = qemu(platform.machine(), cpu)
    if not shutil.which(prefix[0]):
        lacking(f"{prefix[0]} is not installed")

    def run(*arguments):
        command = [*prefix, program, *arguments, "--json"]
        return json.loads(subprocess.check_output(command, cwd=tmp_path, timeout=TIMEOUT_SECONDS))

    return run


def test_probe_finds_the_old_tiers(on_old_cpu, cpu):
    tiers = on_old_cpu("probe")["tiers"]
    assert [name for name, tier in tiers.items() if tier["usable"]] == USABLE_ON[cpu]


def test_list_runs_no_code_of_the_newer_tiers(on_old_cpu):
    assert f"q8_0/dot@{BEYOND}" in {variant["id"] for variant in on_old_cpu("list")["variants"]}


def test_verify_passes_what_can_run_and_leaves_the_rest(on_old_cpu, cpu):
    variants = on_old_cpu("verify", "q8_0/best", "q1_0/best", f"q8_0/dot@{BEYOND}")["variants"]
    found = [(variant["id"].split("@")[1], variant["status"]) for variant in variants]
    assert sorted(found) == sorted([(USABLE_ON[cpu][-1], "pass")] * 2 + [(BEYOND, "not_run")])


def test_an_emulated_cpu_is_known_as_such_and_this_one_is_not(on_old_cpu, tierbench):
    assert on_old_cpu("probe")["emulated"]
    assert "emulated" not in json.loads(tierbench("probe", "--json").stdout)
