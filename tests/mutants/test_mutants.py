"""Kernels with planted faults, through whole campaigns."""

import json
import os
import re
from pathlib import Path

import pytest

pytestmark = pytest.mark.alone

SOURCE = Path(__file__).with_name("mutants.cpp")
MUTANTS = re.findall(r"^ +X\((\w+)\)", SOURCE.read_text(), re.MULTILINE)
NEED_TWO_THREADS = {"shares_its_sums", "large_staging_is_shared", "large_rounding_mode_on_a_worker"}
# With less time at `gemm`, the planner would narrow the layer that the faults wait for.
SCENARIO = """
budget = "quick"
kernel = {{ k = 2880, tokens = 40, seconds = 0.003 }}
gemm = {{ tokens = 40, regimes = "l3", seconds = 0.3 }}
model = {{ name = "smollm2-135m", layers = 1, pp = 48, tg = 3, seconds = 0.02 }}
claim = [{{ baseline = "q8_0/dot", candidate = {candidates} }}]
"""
CAUSES = {
    "leaves_rounding_mode": "floating-point control state",
    "large_rounding_mode_on_a_worker": "floating-point control state",
    "large_scratch_overrun": "writes outside its scratch",
    "large_output_overrun": "writes outside its output|SIGSEGV",
    "large_prepared_overrun": "writes outside its prepared activations",
    "large_pack_overrun": "writes outside its packed weights",
    "large_calls_exit": "exited with status 0|crashed",  # if two threads call it at once
    "large_ends_the_process": "exited with status 3",
    "large_recurses_without_end": "crashed with SIGSEGV",
    "large_one_element_is_off": "row 17 of token 33",
    "model_head_tail_is_stale": "row 1638 of token 0",
}


def campaign(tierbench, folder, names, *options):
    """By kernel: its cells, and whether it passed its proof."""
    candidates = json.dumps([f"file:{SOURCE}#{name}" for name in names])
    (folder / "s.toml").write_text(SCENARIO.format(candidates=candidates))
    result = tierbench("run", "s.toml", "--out", "run", "--json", *options, cwd=folder)
    verdicts = json.loads(result.stdout)
    assert verdicts["complete"]
    proofs = json.loads((folder / "run/run.json").read_text())["proofs"]
    found = {}
    for name in names:
        cells = [cell for cell in verdicts["cells"] if f"/{name}@" in cell["candidate"]]
        found[name] = cells, proofs[cells[0]["candidate"]]["status"] == "pass"
    return found


@pytest.fixture(scope="module")
def judged(tierbench, tmp_path_factory):
    return campaign(tierbench, tmp_path_factory.mktemp("mutants"), ["right", *MUTANTS])


def test_the_kernel_without_a_fault_is_checked_and_timed_everywhere(judged):
    cells, _ = judged["right"]
    assert len(MUTANTS) >= 30
    assert [(cell["passes"], cell["checked"]) for cell in cells] == [(5, True)] * 6


@pytest.mark.parametrize("name", MUTANTS)
def test_a_mutant_is_wrong_in_every_cell(judged, name):
    if name in NEED_TWO_THREADS and len(os.sched_getaffinity(0)) < 2:
        pytest.skip("it is right on one thread")
    cells, proved = judged[name]
    assert [cell["verdict"] for cell in cells] == ["wrong"] * 6
    assert cells[0]["reason"].startswith(cells[0]["candidate"])
    assert re.search(CAUSES.get(name, ""), cells[0]["reason"])
    # Or the output checks would not be what is tested.
    assert proved == name.startswith(("large_", "model_"))


@pytest.mark.parametrize(
    ("level", "phase", "names"),
    [
        ("kernel", "decode", ["large_repeated_call_is_skipped", "large_result_kept_by_prefix"]),
        ("kernel", "decode", ["large_skips_every_other_call", "large_wears_out"]),
        ("kernel", "prefill", ["large_scratch_overrun", "large_output_overrun"]),
        ("gemm", "prefill", ["large_scratch_overrun", "large_first_row_kept_by_shape"]),
        ("model", "prefill", ["large_output_overrun", "large_corner_tile_is_skipped"]),
        ("model", "decode", ["large_scales_in_half_precision", "large_panel_overwrites"]),
    ],
)
def test_each_level_checks_by_itself(tierbench, tmp_path, level, phase, names):
    found = campaign(tierbench, tmp_path, names, "--levels", level, "--phases", phase)
    assert [cell["verdict"] for cells, _ in found.values() for cell in cells] == ["wrong"] * 2
