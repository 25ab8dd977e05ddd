"""A kind of arm that toy_kind.cpp adds to the program, with no change to the harness."""

import json
import subprocess

import pytest

SCENARIO = """\
budget = "quick"
formats = "q4_0"
levels = ["kernel", "gemm"]
phases = "decode"
kernel = { k = 512, seconds = 0.01 }
claim = [{ baseline = "dot", candidate = ["toy:floats", "toy:short"] }]
"""


@pytest.fixture(scope="module")
def toy(program):
    def run(*arguments, status=0):
        command = [program.with_name("tierbench-toy"), *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        assert result.returncode == status, result.stderr
        return result

    return run


def test_it_is_parsed_and_proved(toy):
    report = json.loads(toy("verify", "q8_0/toy:floats", "--json").stdout)
    assert [(each["id"], each["status"]) for each in report["variants"]] == [
        ("q8_0/toy:floats", "pass")
    ]
    assert "no such toy" in toy("verify", "toy:other", status=2).stderr
    assert "only 'slower-N' may follow" in toy("verify", "toy:floats:by-token", status=2).stderr


def test_it_is_timed_checked_and_judged_and_its_run_opens_without_it(toy, tierbench, tmp_path):
    (tmp_path / "toys.toml").write_text(SCENARIO)
    run = tmp_path / "run"
    verdicts = json.loads(toy("run", tmp_path / "toys.toml", "--out", run, "--json").stdout)
    cells = {(cell["candidate"], cell["level"]): cell for cell in verdicts["cells"]}

    honest = cells["q4_0/toy:floats", "kernel"]
    assert (honest["verdict"], honest["checked"]) == ("loss", True)
    assert cells["q4_0/toy:floats", "gemm"]["reason"] == "a toy has only a matrix routine"
    assert cells["q4_0/toy:short", "kernel"]["verdict"] == "wrong"

    assert json.loads(tierbench("show", run, "--json").stdout) == verdicts
    found = json.loads(tierbench("findings", run, "--kernel", "toy", "--json").stdout)
    assert len(found["findings"]) == 2
