"""Which runs share a column, which claims a row, and what is said to flip or differ."""

from collections.abc import Callable
from pathlib import Path

import pytest
from fleet import archived_runs
from invented import Q8_DOT, Q8_R4, Story
from invented_machines import FILE, stories, with_workload, write_on
from invented_records import Json, arm
from judging import edit

from reports.comparison.gather import gather
from reports.comparison.matrix import Matrix, line_up
from reports.comparison.regression import regressions
from reports.load import Judged, open_run
from reports.stored.arm_id import ArmId

USUAL = stories("avx2", "lut", 1.5)


def matrix_of(archive: Path) -> Matrix:
    return line_up(gather([archive]).runs)


def one_claim(
    *ratios: float, baseline: ArmId = Q8_DOT, candidate: ArmId = Q8_R4, **more: object
) -> list[Story]:
    return [Story(baseline, candidate, "decode", ratios, **more)]


def test_real_runs_tell_what_was_typed(judged_archive: Judged) -> None:
    runs = {run.name.partition("-")[2]: run for run in reversed(archived_runs())}

    def typed(name: str, number: int) -> list[str]:
        return list(map(str, open_run(runs[name], judged_archive).claims[number - 1].typed))

    assert typed("ptq1-rivals", 1) == ["ptq1_0/exact-words", "ptq1_0/exact-bytes@ssse3"]
    assert typed("model-level", 3)[0] == "q8_0/best"
    assert typed("ab", 1)[0] == "q8_0/dot"
    assert typed("peers", 4)[1] == "q1_0/bitfactor"


def test_an_arm_without_the_fields_of_its_id_is_one_name(tmp_path: Path) -> None:
    def forget(info: Json) -> None:
        for each in info["arms"].values():
            del each["id"]
        for claim in info["plan"]["claims"]:
            del claim["typed_baseline"], claim["typed_candidate"]

    write_on(tmp_path / "a", "A", USUAL[:1])
    edit(write_on(tmp_path / "b", "B", USUAL[:1]) / "run.json", forget)
    (row,) = matrix_of(tmp_path).rows
    assert (row.title, row.state) == ("#1 q1_0/lut@avx2 vs q1_0/dot@avx2, decode", "agrees")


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


@pytest.mark.parametrize(("tier_is_typed", "rows"), [(False, 1), (True, 2)])
def test_a_tier_that_was_typed_parts_the_rows(
    tmp_path: Path, tier_is_typed: bool, rows: int
) -> None:
    for tier in ("avx2", "avxvnni"):
        typed = Q8_DOT, arm("q8_0", "r4", tier if tier_is_typed else "")
        told = one_claim(2, candidate=arm("q8_0", "r4", tier), typed=typed)
        write_on(tmp_path / tier, tier, told)
    assert len(matrix_of(tmp_path).rows) == rows


def test_a_kernel_file_lines_up_across_tiers(tmp_path: Path) -> None:
    file = FILE.replace(tier="", compiler="")
    for tier in ("avx2", "avxvnni"):
        arms = {"baseline": arm("q8_0", "r4", tier), "candidate": file.replace(tier=tier)}
        write_on(tmp_path / tier, tier, one_claim(2, typed=(arm("q8_0", "best", ""), file), **arms))
    (row,) = matrix_of(tmp_path).rows
    assert row.title == "#1 file:my kernel.cpp vs q8_0/best, decode"


def test_a_pair_that_a_scenario_repeats_has_a_row_for_each_claim(tmp_path: Path) -> None:
    write_on(tmp_path / "a", "A", one_claim(2) + one_claim(2))
    write_on(tmp_path / "b", "B", one_claim(2) + one_claim(0.5))
    assert [row.state for row in matrix_of(tmp_path).rows] == ["agrees", "flips"]


def test_the_same_arms_share_a_row_however_they_were_typed(tmp_path: Path) -> None:
    write_on(tmp_path / "a", "A", one_claim(2, typed=(Q8_DOT.replace(tier=""), Q8_R4)))
    write_on(tmp_path / "b", "B", one_claim(2))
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
    write_on(tmp_path / "b", "B", one_claim(0.975))
    (row,) = matrix_of(tmp_path).rows
    assert row.measured[1].claim.cells[0].verdict == "inconclusive"
    assert row.flips == ["kernel"]


def _every_arm(**fields: str) -> Callable[[Json], object]:
    return lambda info: [each.update(fields) for each in info["arms"].values()]


@pytest.mark.parametrize(
    ("change", "kind", "values"),
    [
        (_every_arm(source_hash="beef"), "source", ["0123abcd", "beef"]),
        (_every_arm(compiler="clang-19"), "compiler", ["gcc-12", "clang-19"]),
        (_every_arm(flags="-O3 -g"), "compiler", ["", "-g"]),
        (lambda r: r["scenarios"][0].update(minimum_effect=0.1), "threshold", ["3.0%", "10.0%"]),
        (with_workload(0, k=256), "workload", ["4096", "256"]),
    ],
)
def test_a_difference_is_pointed_out(
    tmp_path: Path, change: Callable[[Json], object], kind: str, values: list[str]
) -> None:
    write_on(tmp_path / "a", "A", one_claim(2))
    write_on(tmp_path / "b", "B", one_claim(2))
    assert matrix_of(tmp_path).rows[0].differences == []
    write_on(tmp_path / "b", "B", one_claim(2), change=change)
    found = matrix_of(tmp_path).rows[0].differences
    assert {(each.kind, *each.values) for each in found} == {(kind, *values)}


@pytest.mark.parametrize(
    ("name", "change", "labels"),
    [
        ("run", lambda r: r.update(seed=1), ["A"]),
        ("run", _every_arm(compiler="clang-19"), ["A, gcc-12", "A, clang-19"]),
        (
            "run",
            lambda r: r["machine"].update(disabled_tiers=["ssse3"]),
            ["A", "A, ssse3 disabled"],
        ),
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


@pytest.mark.parametrize(
    ("name", "label"), [("clang-19", "A, clang 19.1"), ("tuned", "A, clang 19.1 +tuned")]
)
def test_a_compiler_that_both_arms_name_is_a_column(tmp_path: Path, name: str, label: str) -> None:
    dot, r4 = Q8_DOT.replace(compiler=name), Q8_R4.replace(compiler=name)
    run = write_on(tmp_path / "a", "A", one_claim(2) + one_claim(0.5, baseline=dot, candidate=r4))
    edit(run / "run.json", lambda r: r["arms"][str(dot)].update(compiler="clang 19.1"))
    matrix = matrix_of(tmp_path)
    assert [column.label for column in matrix.columns] == ["A, gcc-12", label]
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
