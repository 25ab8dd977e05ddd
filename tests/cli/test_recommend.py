"""`recommend`, on the archive that ships and in a race on this machine."""

import json
import platform
import shlex
from collections.abc import Callable
from pathlib import Path
from subprocess import CompletedProcess

import pytest

Tierbench = Callable[..., CompletedProcess[str]]

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="the archive is of x86 CPUs")


@on_x86
def test_the_archive_names_nothing_slower_than_best(tierbench: Tierbench, root: Path) -> None:
    results = json.loads(tierbench("recommend", root / "results", "--json").stdout)
    answers = {
        (each["cpu"], each["format"], each["phase"]): each for each in results["recommendations"]
    }
    for answer in answers.values():
        if answer["variant"] is None:
            assert answer["notes"]
        elif answer["variant"] != answer["dispatched"]:
            (verdict,) = (
                e["verdict"] for e in answer["evidence"] if e["rival"] == answer["dispatched"]
            )
            assert verdict == "win"
    assert answers["AMD EPYC (Zen 4)", "q4_k", "prefill"]["variant"] == "q4_k/panel@avx512vnni"
    unmeasured = answers["AMD EPYC (Zen 3)", "q4_k", "prefill"]
    assert (unmeasured["variant"], unmeasured["dispatched"]) == (None, "q4_k/panel@avx2")


def test_each_shipped_choice_of_best_rests_on_an_archived_run(root: Path) -> None:
    tomllib = pytest.importorskip("tomllib", reason="it came with Python 3.11")
    shipped = tomllib.loads((root / "scenarios/defaults/best.toml").read_text())
    assert shipped
    for microarchitecture, choices in shipped.items():
        for declared, choice in choices.items():
            (folder,) = root.glob(f"results/*/{choice['run']}")
            verdicts = json.loads((folder / "verdicts.json").read_bytes())
            machine = json.loads((folder / "run.json").read_bytes())["machine"]
            assert machine["microarchitecture"] == microarchitecture
            chosen = f"{declared.split('/')[0]}/{choice['kernel']}@{choice['tier']}"
            cells = [
                c
                for c in verdicts["cells"]
                if (c["baseline"], c["candidate"]) == (declared, chosen)
            ]
            assert {c["phase"] for c in cells if c["ratio"]} == {"decode", "prefill"}, chosen
            assert "win" in {c["verdict"] for c in cells}, chosen
            assert not {"loss", "wrong"} & {c["verdict"] for c in cells}, chosen


@pytest.mark.alone
def test_a_race_is_an_ordinary_run(
    tierbench: Tierbench, validate: Callable[[str, object], None], tmp_path: Path
) -> None:
    options = ["--format", "q8_0", "--phase", "decode", "--model", "smollm2-135m"]
    raced = tierbench("recommend", "--measure", *options, "--json", "--out", tmp_path / "run")
    (answer,) = json.loads(raced.stdout)["recommendations"]
    variants = json.loads(tierbench("list", "--json").stdout)["variants"]
    (best,) = (each["id"] for each in variants if each["best"] and each["format"] == "q8_0")
    assert (answer["format"], answer["phase"], answer["dispatched"]) == ("q8_0", "decode", best)

    stored = json.loads((tmp_path / "run/run.json").read_bytes())
    validate("run", stored)
    assert shlex.split(stored["command"]) == ["tierbench", "recommend", "--measure", *options]
    cells = json.loads((tmp_path / "run/verdicts.json").read_bytes())["cells"]
    assert {(cell["baseline"], cell["level"]) for cell in cells if cell["ratio"]} == {
        (best, level) for level in ("kernel", "gemm", "model")
    }
    assert not [c for c in cells if c["candidate"] == answer["variant"] and c["verdict"] == "loss"]
    assert "`best` stays as it is" in raced.stderr  # one phase cannot decide for both
    assert tierbench("recommend", tmp_path / "run", "--json").stdout == raced.stdout


def test_an_exact_race_has_only_exact_arms(tierbench: Tierbench) -> None:
    options = ["--format", "ptq1_0", "--exact", "--dry-run", "--json"]
    claims = json.loads(tierbench("recommend", "--measure", *options).stdout)["claims"]
    variants = json.loads(tierbench("list", "--json").stdout)["variants"]
    exact = {each["id"] for each in variants if each["exactness"] == "exact"}
    assert {claim["phase"] for claim in claims} == {"decode", "prefill"}
    assert {claim[side] for claim in claims for side in ("baseline", "candidate")} <= exact


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--measure", "--format", "q4_kk"], "did you mean"),
        (["--measure", "--phase", "prefil"], "did you mean 'prefill'"),
        (["--measure", "--cpu", "zen3"], "excludes"),
        (["--measure", "."], "excludes"),
        (["--budget", "quick"], "requires --measure"),
    ],
)
def test_bad_options_start_no_race(
    tierbench: Tierbench, tmp_path: Path, arguments: list[str], message: str
) -> None:
    assert message in tierbench("recommend", *arguments, status=2, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())
