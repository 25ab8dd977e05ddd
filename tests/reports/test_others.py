"""What comes from outside tierbench: published figures, imported runs, builds and kernel files."""

from pathlib import Path

import pandas as pd
import pytest
from fleet import archived_runs
from invented import Q1_DOT, Story, write_run
from invented_machines import BENCH_ROWS, HOSTILE_CPU, PATCHED, STOCK, write_imported
from invented_records import arm
from pages import draw, html_page, markdown_page

from reports.load import Judged, open_run
from reports.sections.published import published_figures


def test_every_published_figure_belongs_to_a_claim_of_its_study(judged_archive: Judged) -> None:
    claims = [claim for run in archived_runs() for claim in open_run(run, judged_archive).claims]
    for figure in published_figures():
        assert any(
            claim.scenario.name == figure.study
            and figure.level in claim.headlines
            and figure.is_about(claim)
            for claim in claims
        ), figure


def test_a_published_figure_is_credited_and_kept_apart_from_ours(tmp_path: Path) -> None:
    stories = [
        Story(Q1_DOT, arm("q1_0", "bitfactor", "avx2"), "decode", (2.2,)),
        Story(arm("q1_0", "dot", "ssse3"), arm("q1_0", "bitfactor", "avx2"), "decode", (4.4,)),
    ]
    page = html_page(draw(write_run(tmp_path / "run", stories), tmp_path))
    ours, _, theirs = page.part("published").text.partition("Reported by PrismML's llama.cpp:")
    assert "▲ win 2.20×" in ours
    assert theirs.startswith(" • 1.75× (5120 × 5120")
    assert "4.40×" not in ours + theirs
    assert page.text.count("1.75×") == 1


def test_an_imported_run_gets_a_page_without_verdicts(tmp_path: Path) -> None:
    report = draw(write_imported(tmp_path / "run", "llama-bench", BENCH_ROWS), tmp_path / "out")
    for page in (html_page(report), markdown_page(report)):
        for phrase in ("Imported and unpaired", "12.5 tok/s ± 2.0%", "GPU, not a CPU", HOSTILE_CPU):
            assert phrase in page.text
        assert "▲" not in page.text
    assert "on a GPU" in html_page(report).part("tests").text
    rows = pd.read_csv(report / "imported.csv")
    assert list(rows.tokens_per_second) == [12.5, 99, 71]
    assert rows.model[0] == f"'{HOSTILE_CPU}"


@pytest.mark.parametrize(
    ("part", "phrases"),
    [
        ("claim-1", [f"{PATCHED} executes nothing above SSE2", "candidate repacked"]),
        ("arms", ["avx2 (the highest traced)", "ggml 0.12, libggml-cpu-haswell"]),
        ("arms", [f"MUL_MAT: pass ({PATCHED} MUL_MAT)", "repacked: gemm prefill, model prefill"]),
        ("profile", [f"No profile {STOCK}, {PATCHED}"]),
    ],
)
def test_outside_arms_are_described(outside: Path, part: str, phrases: list[str]) -> None:
    text = html_page(outside).part(part).text
    for phrase in phrases:
        assert phrase in text


def test_a_runs_warnings_come_first(outside: Path) -> None:
    assert "the governor is powersave" in html_page(outside).text.partition("Claim and outcome")[0]
