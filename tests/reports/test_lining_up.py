"""Which runs share a column, which claims a row, and what is said to flip or differ."""

from collections.abc import Callable
from pathlib import Path

import pytest
from fleet import archived_runs
from invented import Story, edit
from invented_machines import FILE, PATCHED, stories, write_on
from invented_records import Json

from reports.comparison.gather import gather
from reports.comparison.matrix import Matrix, line_up
from reports.comparison.regression import regressions
from reports.comparison.typed import arm_name, typed_pairs
from reports.load import load_run

USUAL = stories("avx2", "lut", 1.5)


def matrix_of(archive: Path) -> Matrix:
    return line_up(gather([archive]).runs)


def one_claim(
    *ratios: float, baseline: str = "dot@avx2", candidate: str = "r4@avx2"
) -> list[Story]:
    return [Story(f"q8_0/{baseline}", f"q8_0/{candidate}", "decode", ratios)]


@pytest.mark.parametrize(
    ("text", "kernel", "tier", "compiler"),
    [
        (FILE, "file:my kernel.cpp", "avx2", "+clang-19"),
        (PATCHED, "ggml:patched-with-a-long-branch-name", "haswell", ""),
        ("file:dir/a+b.cpp", "file:dir/a+b.cpp", "", ""),
        ("q3_k/dot4@avx2+g++-13:by-token", "dot4", "avx2", "+g++-13"),
        ("a@b@c", "a@b@c", "", ""),
    ],
)
def test_an_arm_is_taken_apart(text: str, kernel: str, tier: str, compiler: str) -> None:
    name = arm_name(text)
    assert (name.kernel, name.tier, name.compiler, str(name)) == (kernel, tier, compiler, text)


def test_real_runs_tell_what_was_typed() -> None:
    runs = {run.name.partition("-")[2]: run for run in reversed(archived_runs())}
    rivals = typed_pairs(load_run(runs["ptq1-rivals"]))
    assert f"{rivals[1].candidate} {rivals[1].baseline}" == (
        "ptq1_0/exact-bytes@ssse3 ptq1_0/exact-words"
    )
    assert str(typed_pairs(load_run(runs["model-level"]))[3].baseline) == "q8_0/best"
    assert str(typed_pairs(load_run(runs["ab"]))[1].baseline) == "q8_0/dot"
    assert str(typed_pairs(load_run(runs["peers"]))[4].candidate) == "q1_0/bitfactor"


def test_claims_typed_alike_share_a_row_and_say_how_they_differ(tmp_path: Path) -> None:
    write_on(tmp_path / "a", "A", USUAL)
    write_on(tmp_path / "b", "B", stories("avxvnni", "mask", 1.5))
    best, _, pinned = matrix_of(tmp_path).rows
    assert best.title == "#1 q1_0/best vs q1_0/dot, decode"
    assert {each.subject: list(each.values) for each in best.differences} == {
        "baseline's tier": ["avx2", "avxvnni"],
        "candidate's tier": ["avx2", "avxvnni"],
        "candidate's kernel": ["lut", "mask"],
    }
    assert (best.state, pinned.state, len(pinned.shown)) == ("agrees", "single", 2)


@pytest.mark.parametrize(("typed", "rows"), [("r4 --budget quick", 1), ("r4@TIER", 2)])
def test_the_arms_of_ab_come_from_its_command(tmp_path: Path, typed: str, rows: int) -> None:
    for tier in ("avx2", "avxvnni"):
        command = f"tierbench ab q8_0/dot@avx2 {typed.replace('TIER', tier)}"
        write_on(tmp_path / tier, tier, one_claim(2, candidate=f"r4@{tier}"), "", command=command)
    assert len(matrix_of(tmp_path).rows) == rows


def test_a_kernel_file_lines_up_across_tiers(tmp_path: Path) -> None:
    for tier in ("avx2", "avxvnni"):
        told = one_claim(2, baseline=f"r4@{tier}", candidate=f"file:my kernel.cpp@{tier}")
        write_on(tmp_path / tier, tier, told, "", command="tierbench ab best 'file:my kernel.cpp'")
    (row,) = matrix_of(tmp_path).rows
    assert row.title == "#1 q8_0/file:my kernel.cpp vs q8_0/best, decode"


def test_a_pair_that_a_scenario_repeats_has_a_row_for_each_claim(tmp_path: Path) -> None:
    write_on(tmp_path / "a", "A", one_claim(2) + one_claim(2))
    write_on(tmp_path / "b", "B", one_claim(2) + one_claim(0.5))
    assert [row.state for row in matrix_of(tmp_path).rows] == ["agrees", "flips"]


def test_the_same_arms_share_a_row_however_they_were_typed(tmp_path: Path) -> None:
    write_on(tmp_path / "a", "A", one_claim(2), "", command="tierbench ab q8_0/dot r4")
    write_on(tmp_path / "b", "B", one_claim(2), "[[not toml")
    assert [row.state for row in matrix_of(tmp_path).rows] == ["agrees"]


@pytest.mark.parametrize(
    ("first", "second", "state", "levels"),
    [
        ((2, 2), (3, 1.5), "agrees", []),
        ((2, 2), (2, 1.0), "flips", ["gemm"]),
        ((0.5, 1.0), (2, 0.5), "flips", ["kernel", "gemm"]),
        ((2, 2), (2, 1.025), "unsettled", []),
        ((2,), (2, 0.5), "agrees", []),
        ((2,), (), "single", []),
        ((), (), "not_run", []),
    ],
)
def test_only_decided_verdicts_at_one_level_flip(
    tmp_path: Path, first: tuple[float], second: tuple[float], state: str, levels: list[str]
) -> None:
    write_on(tmp_path / "a", "A", one_claim(*first))
    write_on(tmp_path / "b", "B", one_claim(*second))
    (row,) = matrix_of(tmp_path).rows
    assert (row.state, row.flips) == (state, levels)


def test_a_win_flips_against_a_negative_result_that_is_no_tie(tmp_path: Path) -> None:
    write_on(tmp_path / "a", "A", one_claim(2))
    short = write_on(tmp_path / "b", "B", one_claim(1.0))
    edit(short / "verdicts.json", lambda v: v["cells"][0].update(verdict="inconclusive"))
    assert matrix_of(tmp_path).rows[0].flips == ["kernel"]


def _every_arm(**fields: str) -> Callable[[Json], object]:
    return lambda info: [arm.update(fields) for arm in info["arms"].values()]


@pytest.mark.parametrize(
    ("name", "change", "kind", "values"),
    [
        ("run", _every_arm(source_hash="beef"), "source", ["0123abcd", "beef"]),
        ("run", _every_arm(compiler="clang-19"), "compiler", ["gcc-12", "clang-19"]),
        ("run", _every_arm(flags="-O3 -g"), "compiler", ["", "-g"]),
        (
            "run",
            lambda r: r["scenarios"][0].update(minimum_effect=0.1),
            "threshold",
            ["3.0%", "10.0%"],
        ),
        (
            "verdicts",
            lambda v: v["cells"][0]["workload"].update(k=256),
            "workload",
            ["4096", "256"],
        ),
    ],
)
def test_a_difference_is_pointed_out(
    tmp_path: Path, name: str, change: Callable[[Json], object], kind: str, values: list[str]
) -> None:
    write_on(tmp_path / "a", "A", one_claim(2))
    other = write_on(tmp_path / "b", "B", one_claim(2))
    assert matrix_of(tmp_path).rows[0].differences == []
    edit(other / f"{name}.json", change)
    found = matrix_of(tmp_path).rows[0].differences
    assert {(each.kind, *each.values) for each in found} == {(kind, *values)}


@pytest.mark.parametrize(
    ("name", "change", "labels"),
    [
        ("run", lambda r: r.update(seed=1), ["A"]),
        ("run", _every_arm(compiler="clang-19"), ["A, gcc-12", "A, clang-19"]),
        ("run", _every_arm(unavailable="disabled by TIERBENCH_DISABLE"), ["A", "A, avx2 disabled"]),
        ("verdicts", lambda v: v["roofs"]["compute"].pop(), ["A", "A, without avxvnni"]),
        ("run", lambda r: r["machine"].update(cores=6), ["A, 4 cores", "A, 6 cores"]),
        ("run", lambda r: r["machine"]["features"].pop(), ["A, lacks ssse3", "A"]),
        (
            "run",
            lambda r: r["machine"]["disabled_features"].append(r["machine"]["features"].pop()),
            ["A, ssse3 disabled by the OS", "A"],
        ),
    ],
)
def test_columns_are_labelled_by_what_sets_them_apart(
    tmp_path: Path, name: str, change: Callable[[Json], object], labels: list[str]
) -> None:
    write_on(tmp_path / "a", "A", one_claim(2))
    edit(write_on(tmp_path / "b", "A", one_claim(2)) / f"{name}.json", change)
    assert [column.label for column in matrix_of(tmp_path).columns] == labels


def test_a_compiler_that_both_arms_name_is_a_column(tmp_path: Path) -> None:
    clang = one_claim(0.5, baseline="dot@avx2+clang-19", candidate="r4@avx2+clang-19")
    run = write_on(tmp_path / "a", "A", one_claim(2) + clang)
    edit(run / "run.json", lambda r: r["arms"][clang[0].baseline].update(compiler="clang 19.1"))
    matrix = matrix_of(tmp_path)
    assert [column.label for column in matrix.columns] == ["A, gcc-12", "A, clang 19.1"]
    assert [row.flips for row in matrix.rows] == [["kernel"]]


def test_the_latest_run_is_shown_and_set_against_the_one_before(tmp_path: Path) -> None:
    for folder, year, ratio in (("a", 2032, 0.5), ("b", 2030, 3), ("c", 2031, 2)):
        write_on(tmp_path / folder, "A", one_claim(ratio, 1.5), started=f"{year}-01-01T00:00:00Z")
    write_on(tmp_path / "elsewhere", "B", one_claim(2))
    matrix = matrix_of(tmp_path)
    assert [entry.source.folder for entry in matrix.rows[0].measured] == ["a", "elsewhere"]
    (regression,) = regressions(matrix)
    assert (regression.then.folder, regression.now.folder, regression.changes) == ("c", "a", [])
    assert [(s.changed, s.apart, s.drift) for s in regression.steps] == [
        (True, True, 0.25),
        (False, False, 1),
    ]
