"""The page in headless Chromium, at a laptop's width and a phone's."""

import html
import json
import re
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

import pytest
from invented_records import Json
from pages import draw

WIDTHS = [1366, 390]
Look = Callable[[str], list[Json]]


@pytest.fixture
def look(lacking: Callable[[str], NoReturn], tmp_path: Path) -> Look:
    """What layout.js sees of a page, at each width."""
    browser = shutil.which("chromium") or lacking("chromium is not installed")

    def look_at(page: str) -> list[Json]:
        literal = json.dumps(page).replace("<", r"\u003c")
        script = Path(__file__).with_name("layout.js").read_text()
        viewer = tmp_path / "viewer.html"
        viewer.write_text(
            f'<!doctype html><body><pre id="seen"></pre>'
            f"<script>const PAGE = {literal}, WIDTHS = {WIDTHS};\n{script}</script>"
        )
        offline = ["--disable-background-networking", "--no-proxy-server"]
        offline.append("--host-resolver-rules=MAP * ~NOTFOUND")
        # Chromium's sandbox does not start as root, which is how containers run tests.
        options = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage"]
        options += [f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom", viewer.as_uri()]
        result = subprocess.run(
            [browser, *offline, *options], capture_output=True, text=True, timeout=180, check=False
        )
        found = re.search(r'<pre id="seen">(.+?)</pre>', result.stdout)
        assert found, result.stderr
        seen = json.loads(html.unescape(found[1]))
        return [seen[str(width)] for width in WIDTHS]

    return look_at


def assert_well_laid_out(look: Look, report: Path) -> None:
    for seen in look((report / "index.html").read_text(encoding="utf-8")):
        assert seen["faults"] == []
        assert seen["charts"] == len(list(report.glob("charts/*.svg"))) > 0


@pytest.mark.parametrize("report", ["varied", "large", "awkward", "outside", "compared", "fleet"])
def test_no_label_is_covered_or_cut_off(
    look: Look, report: str, request: pytest.FixtureRequest
) -> None:
    assert_well_laid_out(look, request.getfixturevalue(report))


def test_the_largest_archived_run_is_well_laid_out(look: Look, root: Path, tmp_path: Path) -> None:
    archived = list(root.glob("results/**/verdicts.json"))
    largest = max(archived, key=lambda path: path.stat().st_size)
    assert_well_laid_out(look, draw(largest.parent, tmp_path / "report"))


@pytest.mark.parametrize("report", ["varied", "compared"])
def test_the_first_screen_shows_a_claim(
    look: Look, report: str, request: pytest.FixtureRequest
) -> None:
    for seen in look((request.getfixturevalue(report) / "index.html").read_text(encoding="utf-8")):
        assert seen["first_claim"] < 700


def test_faults_are_seen(look: Look) -> None:
    labels = '<text y="20">one</text><text y="22">two</text><text x="495" y="60">three</text>'
    laptop, phone = look(f'<svg width="500" height="90">{labels}</svg>')
    assert laptop["faults"] == ['"two" covers "one"', '"three" is cut off']
    assert "the page scrolls sideways" in phone["faults"]
