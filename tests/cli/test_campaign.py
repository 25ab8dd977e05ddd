"""Campaigns as a user runs them, on tiny workloads."""

import gzip
import json
import os
import socket
import subprocess

import pytest
from running import KERNEL_ONLY, await_records, records, started

pytestmark = pytest.mark.alone

# The known answer is a win. The baseline is several times slower than `best` on any CPU, and then
# slowed twofold. With one thread, no arm waits for another thread that has lost its core.
SLOW = "q8_0/ref@scalar:slower-100"
SCENARIO = """\
description = "A tiny campaign"
budget = "quick"
kernel = { k = [256], tokens = [4], seconds = 0.005 }
gemm = { tokens = [4], threads = 1, seconds = 0.005 }
model = { name = "smollm2-135m", layers = 1, pp = 4, tg = 3, threads = 1, seconds = 0.005 }
quality.tokens = 8

[[claim]]
baseline = "q8_0/ref@scalar:slower-100"
candidate = "q8_0/best"

[[claim]]
baseline = "q8_0/dot@neon"
candidate = "q8_0/dot@avx2"
"""


@pytest.fixture(scope="module")
def scenario(tmp_path_factory):
    path = tmp_path_factory.mktemp("mes scénarios") / "tiny.toml"
    path.write_text(SCENARIO)
    return path


@pytest.fixture(scope="module")
def campaign(tierbench, scenario, tmp_path_factory):
    cwd = tmp_path_factory.mktemp("campaign")
    result = tierbench("run", scenario, cwd=cwd)
    (folder,) = cwd.glob("results/*/*Z-tiny")
    return folder, result


def verdicts_in(folder):
    return json.loads((folder / "verdicts.json").read_text())


def test_a_run_has_verdicts_at_three_levels(campaign):
    verdicts = verdicts_in(campaign[0])
    timed = [cell for cell in verdicts["cells"] if cell["baseline"] == SLOW]
    assert [(cell["phase"], cell["level"]) for cell in timed] == [
        (phase, level) for phase in ("decode", "prefill") for level in ("kernel", "gemm", "model")
    ]
    for cell in timed:
        assert cell["verdict"] == "win", cell["interval"]
        assert cell["interval"][0] <= cell["ratio"] <= cell["interval"][1]
        assert cell["roof_fraction"] > 0
        assert cell["passes"] == 5
        assert ("quality" in cell) == ("predicted_ratio" in cell) == (cell["level"] == "model")
    assert len(verdicts["controls"]) == 6
    claims = [claim for claim in verdicts["claims"] if claim["baseline"] == SLOW]
    assert [(claim["outcome"], claim["survives_to"]) for claim in claims] == [
        ("survives", "model")
    ] * 2


def test_a_run_follows_the_schemas(campaign, validate):
    folder = campaign[0]
    validate("run", json.loads((folder / "run.json").read_text()))
    validate("verdicts", verdicts_in(folder))
    for line in records(folder):
        validate("sample", json.loads(line))


def test_a_claim_that_no_cpu_can_run_is_kept_as_not_run(campaign):
    claim = verdicts_in(campaign[0])["claims"][-1]
    assert (claim["outcome"], claim["survives_to"], claim["negative"]) == ("not_run", "none", False)
    assert "Not run" in campaign[1].stdout


def test_results_go_to_standard_output_and_progress_to_standard_error(campaign):
    result = campaign[1]
    assert "against a copy of itself" in result.stdout
    assert "pass 5 of 5" not in result.stdout
    assert "pass 5 of 5, about" in result.stderr


def test_a_run_holds_no_path_or_host_name(campaign, scenario, root):
    folder = campaign[0]
    names = sorted(path.name for path in folder.iterdir() if path.is_file())
    assert names == ["run.json", "samples.jsonl.gz", "verdicts.json"]
    text = gzip.decompress((folder / "samples.jsonl.gz").read_bytes()).decode()
    text += (folder / "run.json").read_text() + (folder / "verdicts.json").read_text()
    for private in (str(scenario.parent), str(root), str(folder), f'"{socket.gethostname()}"'):
        assert private not in text


def test_show_recomputes_what_was_stored(tierbench, campaign):
    folder, result = campaign
    assert json.loads(tierbench("show", folder, "--json").stdout) == verdicts_in(folder)
    assert tierbench("show", folder).stdout in result.stdout
    assert "tierbench run tiny.toml --seed" in tierbench("show", folder, "--markdown").stdout
    assert "K 256" in tierbench("show", folder, "--cells").stdout


def test_report_writes_a_page(tierbench, campaign, tmp_path):
    result = tierbench("report", campaign[0], "--out", tmp_path)
    assert result.stdout.strip() == str(tmp_path / "index.html")
    assert "q8_0/ref@scalar" in (tmp_path / "index.html").read_text()


def test_a_run_is_never_overwritten(tierbench, campaign, scenario):
    result = tierbench("run", scenario, "--out", campaign[0], status=2)
    assert "already holds a run" in result.stderr


def test_an_arm_against_itself_is_flagged_and_never_negative(tierbench):
    verdicts = json.loads(tierbench("ab", "q8_0/dot", "q8_0/dot", *KERNEL_ONLY, "--json").stdout)
    assert "same_code" in verdicts["cells"][0]["flags"]
    assert verdicts["claims"][0]["outcome"] == "same_code"


def test_a_dry_run_estimates_and_writes_nothing(tierbench, tmp_path):
    result = tierbench("run", "quick", "--dry-run", cwd=tmp_path)
    assert "in 5 passes: about" in result.stdout
    assert "of memory" in result.stdout
    assert not list(tmp_path.iterdir())


def test_a_killed_run_is_readable_and_resumes(tierbench, program, tmp_path):
    samples = tmp_path / "samples.jsonl"
    arguments = ["ab", "q8_0/ref", "q8_0/dot", *KERNEL_ONLY, "--out", tmp_path]
    with started(program, *arguments) as process:
        await_records(process, tmp_path, 2)
    kept = samples.read_text().splitlines()[:2]
    assert "UNFINISHED" in tierbench("show", tmp_path).stdout

    stored = (tmp_path / "run.json").read_text()
    (tmp_path / "run.json").write_text(stored.replace('"source_hash":"', '"source_hash":"0'))
    assert "another build" in tierbench("run", "--resume", tmp_path, status=2).stderr
    (tmp_path / "run.json").write_text(stored)

    tierbench("run", "--resume", tmp_path)
    assert verdicts_in(tmp_path)["cells"][0]["passes"] == 5
    lines = gzip.decompress((tmp_path / "samples.jsonl.gz").read_bytes()).decode().splitlines()
    assert lines[:2] == kept


def test_threads_follow_the_affinity_mask(program):
    one_cpu = {min(os.sched_getaffinity(0))}
    result = subprocess.run(
        [program, "ab", "q8_0/ref", "q8_0/dot", "--levels", "gemm", "--dry-run", "--json"],
        preexec_fn=lambda: os.sched_setaffinity(0, one_cpu),
        capture_output=True,
        check=True,
    )
    assert {cell["workload"]["threads"] for cell in json.loads(result.stdout)["cells"]} == {1}


def test_every_archived_run_opens_and_gives_its_stored_verdicts(tierbench, root):
    runs = sorted(root.glob("results/*/*/run.json"))
    assert runs
    for run in runs:
        shown = json.loads(tierbench("show", run.parent, "--json").stdout)
        stored = verdicts_in(run.parent)
        for table, key in (("cells", "verdict"), ("claims", "outcome")):
            assert [row[key] for row in shown[table]] == [row[key] for row in stored[table]], run
