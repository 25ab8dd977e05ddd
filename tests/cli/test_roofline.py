"""`roofline` and `micro` as a user runs them. Nothing is asserted about speed."""

import json
import os
import platform
import shutil
import subprocess
from pathlib import Path

import pytest

ONCE = ("roofline", "--threads", "1", "--passes", "1")
COMPARE = Path("/usr/share/benchmark/compare.py")
SCIPY = Path("/usr/lib/python3/dist-packages/scipy")


def test_every_usable_simd_tier_has_throughput_and_latency(tierbench):
    roofs = json.loads(tierbench(*ONCE, "--no-likwid", "--json").stdout)
    assert roofs["likwid"] is None
    assert {"l1", "l2", "dram"} <= {roof["regime"] for roof in roofs["bandwidth"]}
    assert all(roof["threads"] == 1 and roof["gb_s"] > 0 for roof in roofs["bandwidth"])
    assert roofs["clocks"][0]["ghz"] > 0
    tiers = json.loads(tierbench("probe", "--json").stdout)["tiers"]
    simd = {name for name in tiers if tiers[name]["usable"]} - {"scalar", "autovec"}
    assert {roof["tier"] for roof in roofs["compute"]} == simd
    for roof in roofs["compute"]:
        assert "/" not in roof["sequence"]
        assert roof["chains"] >= 1
        assert roof["latency_cycles"] / roof["step_cycles"] == pytest.approx(
            roof["gmac_s"] / roof["chain_gmac_s"], rel=0.02
        )


def test_the_dram_roof_is_set_beside_likwids(tierbench, lacking):
    if platform.machine() != "x86_64":
        pytest.skip("Debian has likwid for x86 only")
    if not shutil.which("likwid-bench"):
        lacking("likwid is not installed")
    check = json.loads(tierbench(*ONCE, "--json").stdout)["likwid"]
    if not check["comparisons"]:
        assert check["reason"].startswith("likwid-bench ")
        pytest.skip(check["reason"])  # it refuses a CPU that is newer than itself
    (pair,) = check["comparisons"]
    assert pair["ratio"] == pytest.approx(pair["gb_s"] / pair["likwid_gb_s"], rel=1e-4)


def test_a_failing_likwid_bench_costs_only_the_cross_check(tierbench, tmp_path):
    (tmp_path / "likwid-bench").write_text("#!/bin/sh\necho Unsupported processor >&2\nexit 1\n")
    (tmp_path / "likwid-bench").chmod(0o755)
    printed = tierbench(*ONCE, env={"PATH": f"{tmp_path}:{os.environ['PATH']}"}).stdout
    assert "One chain" in printed
    assert "likwid-bench exited with status 1: Unsupported processor" in printed


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (("roofline", "--threads", "0"), "neither a number of threads"),
        (("roofline", "--threads", "9999"), "neither 'all' nor a count"),
        (("micro", "--benchmark_fliter=x"), "--benchmark_fliter"),
        (("micro", "--benchmark_format=xml"), "bad value"),
        (("micro", "--benchmark_filter=no-such-kernel"), "no benchmark"),
        (("micro", "q8_0/dot", "--k", "33"), "K = 33"),
    ],
)
def test_bad_input_is_refused(tierbench, arguments, complaint):
    assert complaint in tierbench(*arguments, status=2).stderr


def test_micro_lists_each_phase_and_regime(tierbench):
    names = tierbench("micro", "--benchmark_list_tests").stdout.split()
    assert {"q8_0/ref@scalar/decode/l2", "q3_k/ref@scalar/prefill/dram"} <= set(names)


def test_compare_py_reads_what_micro_writes(tierbench, lacking, tmp_path):
    out = tmp_path / "micro.json"
    tierbench(
        *("micro", "--k", "256", "--tokens", "2", "--events", "task-clock"),
        "--benchmark_filter=q8_0/ref@scalar/.*/l1",
        *("--benchmark_min_time=0.001", "--benchmark_repetitions=2", f"--benchmark_out={out}"),
    )
    written = json.loads(out.read_text())
    runs = [run for run in written["benchmarks"] if run["run_type"] == "iteration"]
    assert [run["name"].split("/")[2] for run in runs] == ["decode"] * 2 + ["prefill"] * 2
    excuses = " ".join(key for key in written["context"] if key.startswith("no "))
    for run in runs:
        assert run["macs_per_second"] > 0
        for event in ("cycles", "task-clock"):
            assert (run.get(event, 0) > 0) != (event in excuses)

    if not (COMPARE.exists() and SCIPY.exists()):
        lacking("libbenchmark-tools or python3-scipy is not installed")
    command = ["/usr/bin/python3", COMPARE, "--no-color", "filters", out, "decode", "prefill"]
    assert "[decode vs. prefill]/l1" in subprocess.check_output(command, text=True)
