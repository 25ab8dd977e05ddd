"""The whole program, built for AArch64, on an emulated machine. Its speeds mean nothing."""

import json
import platform

import pytest
from guest import run_in_guest, why_no_guest

pytestmark = [pytest.mark.full, pytest.mark.alone]

# The CPU passes for a real one, Graviton 2's.
MACHINE = "-cpu neoverse-n1 -smp 2 -m 3G"
SCRIPT = """\
tierbench probe --json > probe.json
tierbench verify q8_0/best q4_k/best q1_0/dot@neon --json > verify.json
ab="tierbench ab q8_0/dot q8_0/r4 --model smollm2-135m --phases decode --budget quick"
$ab --out results/arm 2> refusal || true
$ab > summary
"""


@pytest.fixture(scope="module")
def out(tmp_path_factory, lacking):
    if platform.machine() == "aarch64":
        pytest.skip("every other test runs the program on AArch64 here")
    if reason := why_no_guest("aarch64"):
        lacking(reason)
    return run_in_guest("aarch64", MACHINE, SCRIPT, tmp_path_factory.mktemp("aarch64"))


@pytest.fixture(scope="module")
def run(out):
    (folder,) = out.glob("emulated-runs/*/*")
    return folder


def test_probe_finds_the_cpu_its_tiers_and_the_emulator(out):
    probe = json.loads((out / "probe.json").read_text())
    assert (probe["cpu"], probe["emulated"]) == ("Neoverse N1", True)
    usable = [name for name, tier in probe["tiers"].items() if tier["usable"]]
    assert usable == ["scalar", "autovec", "neon", "dotprod"]


def test_verify_passes_with_traces(out):
    proofs = json.loads((out / "verify.json").read_text())["variants"]
    found = {
        p["id"].split("@")[1]: (p["status"], p["trace"]["tile"]["highest_isa"]) for p in proofs
    }
    assert found == {"dotprod": ("pass", "asimddp"), "neon": ("pass", "asimd")}


def test_an_ab_is_timed_and_checked_at_three_levels(run, validate):
    verdicts = json.loads((run / "verdicts.json").read_text())
    validate("verdicts", verdicts)
    timed = [cell["level"] for cell in verdicts["cells"] if cell["ratio"] and cell["checked"]]
    assert timed == ["kernel", "gemm", "model"]


def test_cycles_are_read_from_the_emulated_pmu(run):
    for cell in json.loads((run / "verdicts.json").read_text())["cells"]:
        derived = cell["candidate_result"]["derived"]
        assert derived["cycles_from"] == "pmu"
        # qemu counts a cycle for each nanosecond.
        assert derived["clock_ghz"] == pytest.approx(1, abs=0.25)


def test_the_run_is_marked_and_stays_out_of_the_archive(out, run, tierbench):
    assert "(EMULATED)" in (out / "summary").read_text()
    assert "results/ is for real ones" in (out / "refusal").read_text()
    assert not (out / "results").exists()
    result = tierbench("findings", run, status=None)
    assert "its CPU was emulated" in result.stdout + result.stderr
