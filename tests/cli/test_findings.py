"""`findings` and `recommend`, on copies of archived runs."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path
from subprocess import CompletedProcess

import pytest

Tierbench = Callable[..., CompletedProcess[str]]

QUICK = "results/amd-epyc-zen3/20261225T145918Z-quick"
PEERS = "results/amd-epyc-zen4/20261226T114321Z-peers"


@pytest.fixture
def archive(root: Path, tmp_path: Path) -> Path:
    shutil.copytree(root / QUICK, tmp_path / "results/quick")
    return tmp_path / "results"


def test_findings_agree_with_the_stored_verdicts(tierbench: Tierbench, archive: Path) -> None:
    claims = json.loads((archive / "quick/verdicts.json").read_bytes())["claims"]
    for outcome in ("survives", "not_run"):
        found = json.loads(tierbench("findings", "--verdict", outcome, archive, "--json").stdout)
        pairs = sorted((each["candidate"], each["phase"]) for each in found["findings"])
        assert pairs
        assert pairs == sorted(
            (c["candidate"], c["phase"]) for c in claims if c["outcome"] == outcome
        )


def test_every_outcome_can_be_asked_for(tierbench: Tierbench, archive: Path) -> None:
    found = json.loads(tierbench("findings", "--verdict", "same_code", archive, "--json").stdout)
    assert found["findings"] == []


def test_a_finding_says_where_it_is_from(tierbench: Tierbench, archive: Path) -> None:
    text = tierbench("findings", archive, "--kernel", "LUT", "--cpu", "zen3").stdout
    for part in ("AMD EPYC (Zen 3)", "5.67x win", "why: ", str(archive / "quick"), "2 findings"):
        assert part in text


def test_a_run_without_output_checks_says_so(tierbench: Tierbench, root: Path) -> None:
    (checked,) = root.glob("results/amd-epyc-zen5/*-quick")
    for run, expected in ((root / QUICK, False), (checked, True), (root / PEERS, False)):
        assert ("(outputs not checked)" not in tierbench("findings", run).stdout) == expected
        found = json.loads(tierbench("findings", run, "--json").stdout)["findings"]
        assert found[0]["cells"][0]["checked"] == expected


def test_the_default_archive_holds_a_run_once(tierbench: Tierbench, archive: Path) -> None:
    shipped = json.loads(tierbench("findings", "--json").stdout)
    both = json.loads(tierbench("findings", "--json", cwd=archive.parent).stdout)
    assert both["runs"] == shipped["runs"] > 1
    assert "results/quick" in {finding["run"] for finding in both["findings"]}


@pytest.mark.parametrize("command", ["findings", "recommend"])
def test_unreadable_runs_are_named(tierbench: Tierbench, archive: Path, command: str) -> None:
    for name in ("cut", "newer", "lost"):
        shutil.copytree(archive / "quick", archive / name)
    (archive / "cut/samples.jsonl.gz").write_bytes(b"\x1f\x8b\x08")
    (archive / "newer/run.json").write_text('{"schema": 99}')
    (archive / "lost/run.json").unlink()
    (archive / "loop").symlink_to(archive)
    (archive / "table.md").write_text("|test|t/s|\n|pp8|1.5|\n")
    tierbench("import", archive / "table.md", "--out", archive / "imported")
    result = tierbench(command, archive, "--json")
    printed = json.loads(result.stdout)
    assert (printed["runs"], len(printed["skipped"])) == (1, 3)
    for part in ("cut/samples.jsonl.gz", "newer/run.json: schema 99 is newer", "lost: "):
        assert part in result.stderr
    tierbench(command, archive / "newer", status=2)
    tierbench(command, archive / "absent", status=2)


def test_a_mistyped_name_gets_a_suggestion(tierbench: Tierbench, archive: Path) -> None:
    assert "'avx2'?" in tierbench("findings", archive, "--tier", "axv2", status=2).stderr
    assert "'lut'?" in tierbench("findings", archive, "--kernel", "lutt").stderr


def test_recommend_gives_its_evidence(tierbench: Tierbench, archive: Path) -> None:
    query = ("recommend", archive, "--format", "Q1_0", "--phase", "decode", "--json")
    (result,) = json.loads(tierbench(*query).stdout)["recommendations"]
    assert (result["variant"], result["level"]) == ("q1_0/lut@avx2", "model")
    cells = json.loads((archive / "quick/verdicts.json").read_bytes())["cells"]
    (cell,) = (
        c for c in cells if (c["format"], c["phase"], c["level"]) == ("q1_0", "decode", "model")
    )
    (evidence,) = result["evidence"]
    assert (evidence["ratio"], evidence["interval"]) == (cell["ratio"], cell["interval"])
    (exact,) = json.loads(tierbench(*query, "--exact").stdout)["recommendations"]
    assert exact["variant"] is None


def test_findings_fit_a_screen_unless_all_are_asked_for(tierbench: Tierbench, root: Path) -> None:
    found = json.loads(tierbench("findings", root / "results", "--json").stdout)["findings"]
    assert not [each for each in found if each["scenario"].startswith("self-check")]
    brief = tierbench("findings", root / "results").stdout
    assert len(brief.splitlines()) <= 40
    for part in (*{each["cpu"] for each in found}, f"{len(found)} findings", "--all"):
        assert part in brief
    assert tierbench("findings", root / "results", "--all").stdout.count(" run: ") == len(found)


def test_a_retired_rival_is_not_open(tierbench: Tierbench, root: Path) -> None:
    def found(verdict: str) -> list[dict]:
        printed = tierbench("findings", root / PEERS, "--verdict", verdict, "--json").stdout
        return json.loads(printed)["findings"]

    stored = json.loads((root / PEERS / "verdicts.json").read_bytes())
    left_early = {
        stored["cells"][rival["cell"]]["claim"]
        for target in stored["targets"]
        for rival in target["rivals"]
        if rival["retired"] and not stored["cells"][rival["cell"]]["axis"]
    }
    undecided = {at for at, claim in enumerate(stored["claims"]) if claim["outcome"] == "open"}
    assert len(found("open")) == len(undecided - left_early)
    assert len(found("retired")) == len(undecided & left_early) > 0
    text = tierbench("findings", root / PEERS, "--verdict", "retired", "--all").stdout
    assert "RETIRED" in text
    assert "OPEN" not in text
    assert "a larger budget" not in text
