"""`self-check` as a user runs it. Nothing is asserted about what it measures."""

import json
from collections import Counter

import pytest

SMALLEST = ("--levels", "kernel", "--budget", "quick", "--size", "1")


def test_each_condition_is_an_ordinary_run_and_can_be_printed_again(tierbench, tmp_path):
    result = json.loads(tierbench("self-check", *SMALLEST, "--out", tmp_path, "--json").stdout)
    assert set(result) == {"quiet", "busy"}
    for condition, rates in result.items():
        cells = json.loads(tierbench("show", tmp_path / condition, "--json").stdout)["cells"]
        equal = [cell for cell in cells if ":slower-" not in cell["candidate"]]
        overall = rates["rows"][-1]
        assert overall["workloads"] == 2
        assert overall["ties"]["total"] == len(equal) == 2 * len(rates["pairs"])
        assert overall["ties"]["count"] == sum(cell["verdict"] == "tie" for cell in equal)
        assert [each["percent"] for each in overall["planted"]] == [3, 5, 10]
        assert rates["kernel_seconds_per_arm"] > 0

    assert json.loads(tierbench("self-check", "--resume", tmp_path, "--json").stdout) == result
    assert "Planted 10%" in tierbench("self-check", "--resume", tmp_path).stdout
    assert "--seed" not in tierbench("show", tmp_path / "quiet", "--markdown").stdout
    assert "already holds" in tierbench("self-check", "--out", tmp_path, status=2).stderr


@pytest.mark.full
def test_the_default_size_has_enough_cells_at_every_level(tierbench):
    result = tierbench("self-check", "--conditions", "quiet", "--dry-run", "--json")
    plan = json.loads(result.stdout)["quiet"]
    equal, planted = Counter(), Counter()
    for claim in plan["claims"]:
        (comparison,) = claim["comparisons"]
        level = plan["cells"][comparison["cell"]]["workload"]["level"]
        equal[level] += ":slower-" not in claim["candidate"]
        planted[level] += claim["candidate"].endswith(":slower-5")
    assert plan["passes"] == 10
    assert equal.total() >= 200, result.stderr
    assert min(equal[level] for level in ("kernel", "gemm", "model")) >= 30
    assert planted >= Counter(kernel=20, gemm=20, model=10)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--conditions", "quite"), "quiet"),
        (("--levels", "gem"), "gemm"),
        (("--size", "0"), "--size"),
        (("--resume", "nowhere"), "holds no self-check"),
    ],
)
def test_bad_input_is_refused(tierbench, arguments, message):
    assert message in tierbench("self-check", *arguments, status=2).stderr
