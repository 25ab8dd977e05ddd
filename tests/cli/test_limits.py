"""Scenarios and stored runs past the limits are refused with a message, in little memory."""

import gzip
import json
import os
import resource
import shutil
import subprocess

import pytest

CLAIM = '[[claim]]\nbaseline = "q8_0/ref"\ncandidate = "q8_0/dot"\n'
ARCHIVED = "results/amd-epyc-zen3/20261225T143658Z-ab"


def listed(count, value="{}"):
    return "[" + ",".join(value.format(i + 1) for i in range(count)) + "]"


@pytest.fixture
def refusal(program, tmp_path):
    """The message, from a process that cannot allocate more than 200 MB."""

    def refuse(*arguments):
        result = subprocess.run(
            [program, *arguments],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (200_000_000,) * 2),
            check=False,
        )
        assert result.returncode == 2, result.stderr
        return result.stderr

    return refuse


ARMS = listed(256, '"q8_0/dot:slower-{}"')
SCENARIOS = {
    "size": ("#" * 256_001, "big.toml: the file is larger than the limit of 256 kB"),
    "dotted key": ("\n" + "a." * 100_000 + "a = 1", "big.toml:2: more dots than the limit"),
    "header": ("[" + '"]" .' * 40_000 + "a]", "big.toml:1: more dots than the limit"),
    "after quotes": ('a = ["""x"""", {' + "a." * 16_000 + "a = 1}]", "nested more deeply"),
    "lists": ("a = " + "[" * 17 + "]" * 17, "the limit of 16 levels"),
    "axis": (f"kernel.tokens = {listed(257)}\n" + CLAIM, "tokens: there are more than the limit"),
    "claims": (CLAIM * 1001, "claim: there are more than the limit of 1000"),
    "cells": (
        f"kernel.tokens = {listed(256)}\n[[claim]]\n"
        + "".join(f"{side} = {ARMS}\n" for side in ("baseline", "candidate")),
        "more than the limit of 10000 cells",
    ),
}


@pytest.mark.parametrize("case", SCENARIOS)
def test_a_scenario_past_a_limit(refusal, tmp_path, case):
    text, expected = SCENARIOS[case]
    (tmp_path / "big.toml").write_text(text)
    assert expected in refusal("run", "big.toml")


@pytest.mark.parametrize("command", ["run", "import"])
def test_an_endless_file_is_not_read_to_its_end(refusal, command):
    assert "limit of" in refusal(command, "/dev/zero")


def test_dots_and_brackets_in_text_are_no_nesting(tierbench, tmp_path):
    noise = "[{." * 20
    text = f'# it\'s {noise}\ndescription = """\\""" "{noise}""""\nevents = [\'{noise}\\\']\n'
    (tmp_path / "s.toml").write_text(text + "nonsense = 1")
    assert "s.toml:4:1: unknown key" in tierbench("run", tmp_path / "s.toml", status=2).stderr


@pytest.fixture
def run(root, tmp_path):
    return shutil.copytree(root / ARCHIVED, tmp_path / "run")


VALUES = {
    "nesting": ("[" * 100_000 + "]" * 100_000, "nested too deeply"),
    "keys": ("{" + listed(5001, '"{}":0')[1:-1] + "}", "too many keys; the limit is 5000"),
    "values": ("[" + "{}," * 5_000_000 + "{}]", "too many values; the limit is 1060000"),
}


@pytest.mark.parametrize("case", VALUES)
def test_stored_json_past_a_limit(refusal, run, case):
    value, expected = VALUES[case]
    (run / "samples.jsonl.gz").write_bytes(gzip.compress(f'{{"kind":{value}}}\n'.encode()))
    message = refusal("show", "run")
    assert "samples.jsonl.gz:1: " in message
    assert expected in message
    stored = (run / "run.json").read_text()
    (run / "run.json").write_text(stored.replace('"cpu":', f'"more": {value}, "cpu":', 1))
    message = refusal("show", "run")
    assert "run.json: " in message
    assert expected in message


def test_a_huge_run_file(refusal, run):
    os.truncate(run / "run.json", 40_000_000)
    assert "run.json: the file is larger than the limit of 32 MB" in refusal("show", "run")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [(10_002, "the limit of 10000 cells"), (48_000, "too many values; the limit is 1060000")],
)
def test_a_stored_plan_of_too_many_cells(refusal, run, cells, expected):
    stored = json.loads((run / "run.json").read_text())
    stored["plan"]["cells"] = stored["plan"]["cells"][:1] * cells
    (run / "run.json").write_text(json.dumps(stored, separators=(",", ":")))
    assert expected in refusal("show", "run")


def test_a_plan_of_endless_passes(refusal, run):
    stored = json.loads((run / "run.json").read_text())
    stored["plan"]["passes"] = 2**31 - 1
    (run / "run.json").write_text(json.dumps(stored))
    assert "the limit of 1000 passes" in refusal("show", "run")


def test_an_imported_run_of_too_many_rows(refusal, run):
    (run / "verdicts.json").unlink()
    (run / "run.json").write_text(json.dumps({"schema": 1, "imported": {"rows": [{}] * 500_000}}))
    assert "the limit of 50000 rows" in refusal("show", "run")


def test_a_run_that_only_mentions_importing_is_measured_and_held_to_those_limits(refusal, run):
    stored = json.loads((run / "run.json").read_text())
    stored["name"] = "imported"
    stored["command"] = '}"imported":'
    stored["machine"]["imported"] = [{}] * 2_000_000
    (run / "run.json").write_text(json.dumps(stored))
    assert "too many values; the limit is 1060000" in refusal("show", "run")


def test_samples_that_unpack_to_gigabytes(refusal, run):
    samples = run / "samples.jsonl.gz"
    first = gzip.decompress(samples.read_bytes()).splitlines(keepends=True)[0]
    samples.write_bytes(gzip.compress(first * 1000) * 2000)
    assert "more records than the plan can give" in refusal("show", "run")
    samples.write_bytes(gzip.compress(b" " * 1_000_000) * 4000)
    assert "longer than the limit of 16 MB" in refusal("show", "run")
