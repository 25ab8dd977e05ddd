"""Parity on the real modules of the tiers that this machine lacks."""

import os
import platform
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest
from disassembly import Disassembly
from emulators import TIERS, build_of, module_of, run_as_process, run_in_bochs, tool_for

HOST_WORDS = set(Path("/proc/cpuinfo").read_text().split())

# The oldest of qemu's CPUs that has the feature, so that an instruction beyond the tier faults.
OLDEST_CPU_WITH = {
    "i8mm": "max",
    "asimddp": "neoverse-n1",
    "asimd": "cortex-a53",
    "avx2": "Haswell",
    "ssse3": "core2duo",
}
BASELINE_CPU = {"aarch64": "cortex-a53", "x86_64": "qemu64"}


def machine_for(tier):
    """The emulator that the tier needs, if any, and a function that calls the runner there."""
    architecture, features = tier["architecture"], tier["features"]
    if "avx512f" in features:
        return "bochs", run_in_bochs
    if "avx_vnni" in features and "avx2" in HOST_WORDS:
        return None, partial(run_as_process, architecture, None)
    cpus = (cpu for feature, cpu in OLDEST_CPU_WITH.items() if feature in features)
    cpu = next(cpus, BASELINE_CPU[architecture])
    return f"qemu-{architecture}", partial(run_as_process, architecture, cpu)


def obstacle_for(tier):
    emulator, _ = machine_for(tier)
    if emulator and not shutil.which(emulator):
        return f"{emulator} is not installed"
    module = module_of(tier["architecture"], tier["name"])
    for file in [build_of(tier["architecture"]) / "bin/module_runner", module]:
        if not file.exists():
            return f"{file} is not built"
    return None


def label(tier):
    return f"{tier['architecture']}-{tier['name']}"


def tier_named(name):
    return next(tier for tier in TIERS if tier["name"] == name)


# test_verify.py runs all of parity on the modules that this CPU can run itself. Bochs 2.7 has no
# vdpbf16ps, so elsewhere only that tier's emulated module is run.
TESTED = [
    tier
    for tier in TIERS
    if "avx512_bf16" not in tier["features"]
    and (
        tier["architecture"] != platform.machine()
        or not HOST_WORDS.issuperset(tier["features"])
        or (tier["features"] and os.environ.get("TIERBENCH_FULL") == "1")
    )
]


@pytest.fixture(scope="module")
def runs(request):
    """Starts the runs that the selected tests will ask for, on all cores."""
    selected = {item.name for item in request.session.items}
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        yield {
            label(tier): pool.submit(machine_for(tier)[1], tier["name"])
            for tier in TESTED
            if f"test_module[{label(tier)}]" in selected and not obstacle_for(tier)
        }
        pool.shutdown(cancel_futures=True)


@pytest.fixture
def run_for(lacking):
    def checked(tier):
        if obstacle := obstacle_for(tier):
            lacking(obstacle)
        return machine_for(tier)[1]

    return checked


def undelivered(tier, module, checks):
    """For each kernel that has any, the declared instructions that its routine cannot reach."""
    architecture = tier["architecture"]
    code = Disassembly(tool_for(architecture, "objdump"), module_of(architecture, module))
    missing = {
        name: set(check.declared) - code.reachable_from(check.address)
        for name, check in checks.items()
    }
    return {name: instructions for name, instructions in missing.items() if instructions}


@pytest.mark.parametrize("tier", TESTED, ids=label)
def test_module(tier, run_for, runs):
    run_for(tier)
    run = runs[label(tier)].result()
    failed = {name: check.outcome for name, check in run.checks.items() if check.outcome != "pass"}
    assert run.ending == f"exit {int(bool(failed))}", run.output
    # The vcvtps2ph of Bochs 2.7 rounds ties away from zero. They are a quantizer's last input, so
    # the others have passed, and the AVX2 tier proves the same conversion on them.
    if machine_for(tier)[0] == "bochs" and "ties in a float" in failed.get("quantize/f16", ""):
        del failed["quantize/f16"]
    assert failed == {}
    kernels = {name: check for name, check in run.checks.items() if "quantize/" not in name}
    assert kernels
    assert "attention" in kernels or machine_for(tier)[0] == "bochs"
    assert min(check.cases for check in kernels.values()) >= 10
    assert undelivered(tier, tier["name"], kernels) == {}

    if "avx_vnni" in tier["features"] and "avx_vnni" not in HOST_WORDS:
        for name, check in kernels.items():
            if any(instruction.startswith("vpdp") for instruction in check.declared):
                assert check.emulated > 0, f"{name} never reached the trap handler"


@pytest.mark.parametrize(
    "tier", [tier_named(name) for name in ("avx512vnni", "avxvnniint8", "i8mm")], ids=label
)
class TestMutants:
    """On each kind of machine, kernels that are wrong on purpose are found out."""

    def test_a_wrong_result_fails(self, tier, run_for):
        run = run_for(tier)("mutants", "q8_0/saturating")
        assert run.ending == "exit 1"
        assert "the reference gives" in run.checks["q8_0/saturating"].outcome

    def test_reading_past_a_buffer_crashes(self, tier, run_for):
        run = run_for(tier)("mutants", "q8_0/overread")
        assert "q8_0/overread" in run.output
        assert run.ending.startswith("crashed")

    def test_a_silent_fallback_shows_in_the_disassembly(self, tier, run_for):
        run = run_for(tier)("mutants", "q8_0/fallback")
        assert run.ending == "exit 0"
        assert list(undelivered(tier, "mutants", run.checks)) == ["q8_0/fallback"]


@pytest.mark.parametrize(
    ("tier", "lower"),
    [("avx512vnni", "avxvnniint8"), ("dotprod", "neon")],
    ids=["x86_64", "aarch64"],
)
def test_an_instruction_beyond_the_machine_crashes(run_for, tier, lower):
    if tier == "avx512vnni" and "avx512f" in HOST_WORDS:
        pytest.skip("this CPU has AVX-512")
    run = run_for(tier_named(lower))(tier, "q8_0/dot")
    assert run.ending.startswith("crashed: status -4")
