"""What the report says."""

import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from invented import Q8_DOT, Q8_R4, SMALL, VARIED, Story, write_run
from invented_records import NO_COUNTERS, arm
from judging import edit
from pages import AWKWARD_NAMES, draw, html_page, markdown_page

from reports import words

ONE_CELL = [Story(Q8_DOT, Q8_R4, "decode", (2,))]


@pytest.mark.parametrize(
    ("claim", "phrases"),
    [
        (
            1,
            [
                "▲ survives to model in prefill",
                "2.90× ▲ win slice 2/16, synthetic, noisy, unexplained [2.86, 2.94]",
            ],
        ),
        (2, ["▼ negative: survives to kernel", "93% of the dram roof", "21.0 → 27.5 GMAC/s"]),
        (4, ["? open: survives to kernel", "1.03× ? inconclusive"]),
        (6, ["▼ negative in decode", "0.60× ▼ loss"]),
        (7, ["✕ wrong", "parity failed"]),
        (8, ["Dominated by q1_0/x@ssse3"]),
        (9, ["? open in prefill", "Surprise"]),
    ],
)
def test_the_survival_table_tells_each_claim_in_words(
    varied: Path, claim: int, phrases: list[str]
) -> None:
    row = html_page(varied).part(f"claim-{claim}").text
    for phrase in phrases:
        assert phrase in row


def test_warnings_come_before_the_table(varied: Path, large: Path) -> None:
    for page in (html_page(varied), markdown_page(varied)):
        top = page.text.partition("survives to model")[0]
        for warning in ("Unfinished run", "Noisy level: model.", "crashed in #7."):
            assert warning in top
        assert "errs by up to 1.7% at kernel, 1.7% at gemm, 7.6% at model" in page.text
    assert "warning" not in html_page(large).values("class")


def test_negative_results_have_their_own_section(varied: Path) -> None:
    text = html_page(varied).part("negative").text
    assert re.findall(r"#(\d+)", text) == ["2", "6", "7"]
    assert "= tie 1.01× [1.00, 1.03] at gemm" in text


@pytest.mark.parametrize(
    ("section", "phrases"),
    [
        ("survival", ["4.10×", "expected win", "model: slice 2/16, synthetic"]),
        ("expected", ["✓ win confirmed", "✕ win refuted: loss"]),
        ("predicted", ["◇ 1.38×, measured 2.90×", "81%"]),
        ("roofline", ["L2 90.0 GB/s", "DRAM 20.0 GB/s", "avx2/madd 105", "avx2/madd 420"]),
        ("ladder", ["q8_0/r4@avx2 21.0 GMAC/s q8_0/r4@avxvnni 25.2 GMAC/s"]),
        ("curves", ["2 4 16 64 256 512 tokens", "L1 L2 L3 DRAM regime", "0 2048 8192 depth"]),
        ("profile", ["multiply q1_0 76.0% → 26.2%"]),
        ("counters", [f"No instructions {NO_COUNTERS}", "142,900"]),
        ("quality", ["synthetic weights", "1.3e-04", "differs at token 5"]),
        ("controls", ["✕ noisy: win 1.06×", "7.6%"]),
        ("proofs", ["✕ fail: parity failed", "pass under emulation", "9.50"]),
        ("machine", ["tierbench run quick", "L1 32 KiB, L2 1 MiB", "gcc-12"]),
        ("arms", ["q1_0/lut@avx2 avx2 rows; q8_0 gcc-12 -O3 0123abcd"]),
    ],
)
def test_a_section_shows_its_figures(varied: Path, section: str, phrases: list[str]) -> None:
    text = html_page(varied).part(section).text
    for phrase in phrases:
        assert phrase in text


def test_claims_that_could_not_run_are_folded_by_reason(large: Path) -> None:
    page = html_page(large)
    assert sum(name.startswith("claim-") for name in page.values("id")) == 30
    assert "120 claims not run: this CPU lacks avx512f" in page.text
    assert page.part("not-run").tags.count("details") == 1


@pytest.mark.parametrize(
    ("stories", "sections"),
    [
        ([], "counters machine"),
        (VARIED[4:5], "not-run published counters controls proofs arms machine"),
        (
            ONE_CELL,
            "survival expected roofline counters controls proofs arms cells machine",
        ),
    ],
)
def test_sections_without_data_are_left_out(
    tmp_path: Path, stories: list[Story], sections: str
) -> None:
    page = html_page(draw(write_run(tmp_path / "run", stories), tmp_path))
    assert page.values("id", "section") == sections.split()


def test_the_stored_verdict_is_shown_whatever_the_ratio(tmp_path: Path) -> None:
    run = write_run(tmp_path / "run", ONE_CELL)
    edit(run / "verdicts.json", lambda v: v["cells"][0].update(verdict="loss", unknown_field=1))
    assert "2.00× ▼ loss" in html_page(draw(run, tmp_path)).part("claim-1").text


def test_the_speeds_agree_with_the_ratio_whatever_the_stored_medians(tmp_path: Path) -> None:
    run = write_run(tmp_path / "run", ONE_CELL)
    edit(run / "verdicts.json", lambda v: v["cells"][0]["candidate_result"].update(gmac_s=35.6))
    assert "21.0 → 42.0 GMAC/s" in html_page(draw(run, tmp_path)).part("claim-1").text


def test_no_share_of_a_roof_is_over_the_whole(tmp_path: Path) -> None:
    run = write_run(tmp_path / "run", ONE_CELL)
    above = {"roof": "dram", "roof_fraction": 1.06}
    edit(run / "verdicts.json", lambda v: v["cells"][0]["candidate_result"].update(above))
    text = html_page(draw(run, tmp_path)).text
    assert "→ above dram" in text
    assert "106%" not in text


def test_a_wrong_claim_is_shown_and_tallied_as_such(tmp_path: Path) -> None:
    run = write_run(tmp_path / "run", VARIED[6:7])
    page = html_page(draw(run, tmp_path))
    assert "✕ wrong in decode" in page.part("claim-1").text
    assert "1 ✕ wrong" in page.text


def test_the_price_and_coverage_follow_the_table(varied: Path, tmp_path: Path) -> None:
    grown = replace(ONE_CELL[0], packed_size=5.7, checked=True)
    report = draw(write_run(tmp_path / "run", [grown]), tmp_path)
    for page in (html_page, markdown_page):
        assert page(report).text.count("Weights grow in packing: q8_0/r4@avx2 5.70x") == 1
        assert "not checked" not in page(report).text
        assert page(varied).text.count("outputs of the timed calls were not checked") == 1


def test_a_curve_tells_where_its_points_are_not_alike(tmp_path: Path) -> None:
    run = write_run(tmp_path / "run", VARIED[2:3])
    edit(run / "verdicts.json", lambda v: v["cells"][-1]["workload"].update(layers=1))
    text = html_page(draw(run, tmp_path)).part("curves").text
    assert "At 8192: 1 of 16 layers" in text
    # A thinner slice makes more tokens a second, which is not the axis's doing.
    assert "tok/s" not in text


def test_wild_intervals_and_missing_roofs_can_be_drawn(tmp_path: Path) -> None:
    run = write_run(tmp_path / "run", SMALL[:1])
    edit(run / "verdicts.json", lambda v: v["cells"][0].update(interval=[1e-30, 1e30]))
    edit(run / "verdicts.json", lambda v: v["roofs"].update(bandwidth=[], compute=[]))
    page = html_page(draw(run, tmp_path))
    assert "[1.0e-30, 1.0e+30]" in page.text
    assert "svg" in page.part("roofline").tags


def test_the_page_needs_nothing_else(varied: Path) -> None:
    page = html_page(varied)
    assert "script" not in page.tags
    assert not page.values("src")
    ids = page.values("id")
    assert len(ids) == len(set(ids))
    targets = {*page.values("href"), *re.findall(r"url\((.*?)\)", page.html)}
    assert targets - {f"#{name}" for name in ids} == {"data:,"}


def test_markdown_has_the_same_tables_and_charts(varied: Path) -> None:
    html, markdown = html_page(varied), markdown_page(varied)
    assert markdown.tags.count("tr") == html.tags.count("tr")
    assert "▼ negative: survives to kernel ▲ win 1.31× [1.29, 1.33]" in markdown.text
    charts = sorted(varied / source for source in markdown.values("src"))
    assert charts == sorted(varied.glob("charts/*.svg"))
    assert len(charts) == html.tags.count("svg")


def test_csv_files_join_on_the_claim(varied: Path) -> None:
    cells, claims = pd.read_csv(varied / "cells.csv"), pd.read_csv(varied / "claims.csv")
    assert list(claims.query("negative").claim) == [2, 6, 7]
    cell = cells.query("claim == 2 and level == 'kernel' and regime == 'l2'").squeeze()
    assert (cell.candidate, cell.ratio, cell.baseline_gmac_s) == ("q8_0/r4@avx2", 1.31, 21)
    assert cell.low < cell.ratio < cell.high


def test_names_stay_text_in_html_and_markdown(awkward: Path) -> None:
    for page in (html_page(awkward), markdown_page(awkward)):
        assert not {"i", "em", "s"} & set(page.tags)
        assert "b" not in page.values("href")
        for name in AWKWARD_NAMES:
            assert f"{name}@ssse3 vs {name}/dot@avx2" in page.text


def test_names_stay_text_in_svg(awkward: Path) -> None:
    ladders = awkward.glob("charts/ladder-*.svg")
    texts = {text for path in ladders for text in ElementTree.parse(path).getroot().itertext()}
    assert {f"{name}@ssse3" for name in AWKWARD_NAMES[:-1]} <= texts


@pytest.mark.parametrize("sheet", ["cells.csv", "claims.csv"])
def test_no_formula_starts_a_csv_cell(awkward: Path, sheet: str) -> None:
    frame = pd.read_csv(awkward / sheet, dtype=str, keep_default_na=False)
    assert not [text for text in frame.to_numpy().flat if text.startswith(tuple("=+-@\t\r"))]
    assert set(frame.scenario) == {AWKWARD_NAMES[0], *(f"'{n}" for n in AWKWARD_NAMES[1:])}


def test_control_characters_become_spaces(tmp_path: Path) -> None:
    story = Story(arm("q8_0", "a", "avx2"), arm("", "\t=b\x01\nc", "ssse3"), "decode", (2,))
    report = draw(write_run(tmp_path / "run", [story]), tmp_path)
    assert "=b c@ssse3 vs q8_0/a@avx2" in markdown_page(report).text
    assert pd.read_csv(report / "claims.csv").candidate[0] == "' =b  c@ssse3"


@pytest.mark.parametrize(
    ("value", "text"),
    [(0, "0"), (9.996, "10.0"), (0.01234, "0.0123"), (12345.6, "12,346"), (2e-7, "2.0e-07")],
)
def test_numbers_keep_three_digits(value: float, text: str) -> None:
    assert words.number(value) == text
