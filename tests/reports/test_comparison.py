"""What the comparison says, and how its command takes bad input."""

import os
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from invented_machines import HOSTILE_CPU, stories, write_on
from judging import edit
from pages import Page, compare, html_page, markdown_page

from reports.load import Judged

Compare = Callable[..., subprocess.CompletedProcess[str]]


def test_the_first_screen_tells_what_flips(compared: Path) -> None:
    page = html_page(compared)
    assert page.values("id", "section")[:3] == ["flips", "over-time", "matrix"]
    text = page.part("flips").text
    assert re.findall(r"#\d \S+ vs \S+", text) == ["#2 q1_0/bitfactor vs q1_0/dot,"]
    assert "gemm ▲ win 1.30×–1.40× on C1" in text
    assert "▼ loss 0.80× on C3 Narrow, gcc-12" in text
    assert "differs in" in text


@pytest.mark.parametrize(
    ("part", "phrases"),
    [
        ("row-1", ["as mask@avxvnni vs dot@avxvnni", "as lut@avx2 vs dot@avx2", "workload"]),
        ("row-2", ["⇄ flips at gemm", "▼ negative: survives to kernel", "which disagree"]),
        ("row-3", ["○ not run this CPU lacks avx512f", "▲ 1.20×"]),
        ("over-time", ["1 of 5 verdicts changed", "▲ win 1.50× [1.48, 1.52] → ▼ loss 0.80×"]),
        ("regression", ["source of q1_0/lut@avx2: 0123abcd → feedf00d", "speed, unpaired"]),
        ("differences", ["threads at gemm: 2 (C1), 4 (C2, C3)", "clang-19 (C2)"]),
        ("ratios", ["gemm, C3 ▼ loss 0.80×"]),
        ("fractions", ["30% of DRAM → 24% of DRAM"]),
        ("roofline", ["● solid, 1 thread, L2 90.0 GB/s, avxvnni/madd 200 GMAC/s"]),
        ("speeds", ["unpaired", "gemm, C3, 4 threads 42.6 → 34.1 GMAC/s"]),
        ("published", ["C3 Narrow, gcc-12: ▲ win 2.00×", "Reported by PrismML's llama.cpp"]),
    ],
)
def test_a_part_shows_its_figures(compared: Path, part: str, phrases: list[str]) -> None:
    text = html_page(compared).part(part).text
    for phrase in phrases:
        assert phrase in text


def test_imported_rows_stand_beside_ours_where_the_test_matches(compared: Path) -> None:
    matched, _, alone = html_page(compared).part("imported").text.partition("no other run has")
    generated, _, benchmark = matched.partition("q1_0/lut@avx2/decode/l2")
    assert "llama-bench, imported: llama-bench 12.5 tok/s ± 2.0%" in generated
    assert "tierbench 170 tok/s on a slice" in generated
    assert "GPU, not a CPU: Pretend 4090" in generated
    assert re.search(r"777 ns .* tierbench [\d,]+ ns, 63.0 GMAC/s q1_0/lut@avx2, K 4096", benchmark)
    assert "pp512" in alone
    assert "decode/l3" in alone
    assert "tierbench" not in alone


def test_the_page_needs_nothing_else(compared: Path) -> None:
    page = html_page(compared)
    assert "script" not in page.tags
    assert not page.values("src")
    ids = page.values("id")
    assert len(ids) == len(set(ids))
    assert set(page.values("href")) - {f"#{name}" for name in ids} == {"data:,"}


def test_markdown_has_the_same_tables_and_charts(compared: Path) -> None:
    html, markdown = html_page(compared), markdown_page(compared)
    assert markdown.tags.count("tr") == html.tags.count("tr")
    assert "gemm: ▼ loss 0.80× on C3 Narrow, gcc-12" in markdown.text
    charts = sorted(compared / source for source in markdown.values("src"))
    assert charts == sorted(compared.glob("charts/*.svg"))


def test_names_stay_text(compared: Path) -> None:
    for page in (html_page(compared), markdown_page(compared)):
        assert not {"i", "em"} & set(page.tags)
        assert HOSTILE_CPU in page.text
    overlay = ElementTree.parse(compared / "charts/roofline-001.svg").getroot()
    assert HOSTILE_CPU in overlay.attrib["aria-label"]
    for name in ("claims", "cells", "regression", "imported"):
        texts = pd.read_csv(compared / f"{name}.csv", dtype=str, keep_default_na=False).to_numpy()
        assert not [text for text in texts.flat if text.startswith(tuple("=+-@"))]


def test_csv_files_hold_every_run(compared: Path) -> None:
    claims = pd.read_csv(compared / "claims.csv").query("row == 2")
    assert dict(zip(claims.run, claims.shown, strict=True)) == (
        {"clang": True, "run": True, "then": False, "now": True}
    )
    cells = pd.read_csv(compared / "cells.csv").query("row == 2 and level == 'gemm'")
    assert sorted(cells.ratio) == [0.8, 1.3, 1.4, 1.5]
    step = pd.read_csv(compared / "regression.csv").query("changed").squeeze()
    assert (step.then_ratio, step.now_ratio, step.now_verdict) == (1.5, 0.8, "loss")


def test_two_hundred_runs_make_a_page_of_bounded_size(fleet: Path) -> None:
    page = html_page(fleet)
    assert "200 runs compared" in page.text
    assert "in 133 columns" in page.text
    assert "matrix compact" in page.values("class", "table")
    assert 0 < page.tags.count("svg") < 50
    assert len(page.html) < 3 << 20
    assert pd.read_csv(fleet / "cells.csv").run.nunique() == 200


@pytest.fixture
def command(root: Path, tmp_path: Path) -> Compare:
    """Runs in `tmp_path`, which holds runs/a and runs/b."""
    for name in "ab":
        write_on(tmp_path / "runs" / name, name, stories("avx2", "lut", 1)[2:])

    def run(*arguments: str) -> subprocess.CompletedProcess[str]:
        result = subprocess.run(
            [sys.executable, "-m", "reports.comparison", "--out", "out", *arguments],
            cwd=tmp_path,
            env={**os.environ, "PYTHONPATH": str(root)},
            capture_output=True,
            text=True,
            check=False,
        )
        assert "Traceback" not in result.stderr
        return result

    return run


def test_self_checks_are_left_out_unless_asked_for(command: Compare, tmp_path: Path) -> None:
    told = stories("avx2", "lut", 1)[2:]
    write_on(tmp_path / "runs/check", "a", told, self_check=True)

    def runs_in(*arguments: str) -> set[str]:
        assert command(*arguments).returncode == 0
        return set(pd.read_csv(tmp_path / "out/claims.csv").run)

    assert runs_in("runs") == {"a", "b"}
    assert "1 self-check run left out" in html_page(tmp_path / "out").text
    assert runs_in("--all", "runs") == {"a", "b", "check"}
    assert runs_in("runs/check") == {"check"}


def unfolded(page: Page) -> Page:
    """What shows before any fold is opened."""
    depth, shown = 0, []
    for piece in re.split(r"(</?details[^>]*>)", page.html):
        depth += piece.startswith("<details") - piece.startswith("</details")
        if depth == 0:
            shown.append(piece)
    return Page("".join(shown))


def test_a_long_page_opens_folded(fleet: Path) -> None:
    for page in (html_page(fleet), markdown_page(fleet)):
        assert "table" in page.tags
        assert not {"table", "svg", "img"} & set(unfolded(page).tags)
        assert "What flips" in unfolded(page).text


def test_all_unfolds_the_page(command: Compare, tmp_path: Path) -> None:
    write_on(tmp_path / "runs/c", "c", stories("avx2", "lut", 1))
    for arguments, is_shown in ((["runs"], False), (["runs", "--all"], True)):
        command(*arguments)
        assert ("columns" in unfolded(html_page(tmp_path / "out")).values("id")) == is_shown


def test_a_retired_rival_is_not_open(root: Path, judged_archive: Judged, tmp_path: Path) -> None:
    peers = root / "results/amd-epyc-zen4/20261226T114321Z-peers"
    page = compare(tmp_path, peers, judged=judged_archive)
    claims = pd.read_csv(page / "claims.csv")
    retired = claims.query("outcome == 'retired'")
    slow_rival = "candidate == 'q4_k/panel@avx512vnni' and baseline == 'q4_k/ggml:ggml'"
    assert "retired" in set(claims.query(slow_rival).outcome)
    assert "open" not in set(claims.query(slow_rival).outcome)
    html = html_page(page)
    for row in retired.row:
        text = html.part(f"row-{row}").text
        assert "rival retired" in text
        assert "open" not in text


def test_damaged_runs_are_named_and_skipped(command: Compare, tmp_path: Path) -> None:
    damage = {"verdicts.json": b'{"sch', "run.json": b"[]", "samples.jsonl.gz": b"\x1f\x8b\x08"}
    for name, content in damage.items():
        run = write_on(tmp_path / "runs" / f"bad-{name}", "c", stories("avx2", "lut", 1))
        (run / name).write_bytes(content)
    (write_on(tmp_path / "runs/headless", "c", stories("avx2", "lut", 1)) / "run.json").unlink()
    (tmp_path / "runs/loop").symlink_to(tmp_path / "runs")
    result = command("runs", "runs/a/run.json")
    assert (result.returncode, result.stdout) == (0, "out/index.html\n")
    text = html_page(tmp_path / "out").text
    assert "2 runs compared" in text
    for named in [*(f"runs/bad-{n}/{n}: damaged" for n in damage), "runs/headless: not a run"]:
        assert named in result.stderr
        assert named in text


def test_a_newer_schema_is_refused_by_name(command: Compare, tmp_path: Path) -> None:
    edit(tmp_path / "runs/b/run.json", lambda info: info.update(schema=3))
    result = command("runs")
    assert (result.returncode, result.stdout) == (2, "")
    assert "runs/b/run.json: schema 3 is newer" in result.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("absent", "absent: no such folder"),
        ("empty", "none of the runs can be read"),
        ("bench.md", "`tierbench import` reads"),
    ],
)
def test_a_path_without_runs_is_refused(
    command: Compare, tmp_path: Path, path: str, message: str
) -> None:
    (tmp_path / "empty").mkdir()
    (tmp_path / "bench.md").touch()
    result = command(path)
    assert result.returncode == 2
    assert message in result.stderr
