"""Draws reports, and reads them as a person would."""

import re
from html.parser import HTMLParser
from pathlib import Path

from markdown_it import MarkdownIt

from reports.comparison.gather import gather
from reports.comparison.write import write_comparison
from reports.load import Judged, open_run
from reports.write import write_report

AWKWARD_NAMES = [
    '<i title="x">&amp;',
    r"=$\nosuch{$|*a*",
    "+[a](b) `c` _d_",
    "-模型 ~~e~~;=1",
    "@" + "long" * 40,
]


def draw(run: Path, out: Path) -> Path:
    return write_report([open_run(run)], out).parent


def compare(out: Path, *paths: Path, judged: Judged | None = None) -> Path:
    return write_comparison(gather(paths, judged=judged), out).parent


class Page(HTMLParser):
    """A page's text, and its elements with their attributes."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self.html = html
        self.elements: list[tuple[str, dict[str, str | None]]] = []
        self._pieces: list[str] = []
        self.feed(html)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.elements.append((tag, dict(attrs)))
        self._pieces.append(" ")

    def handle_data(self, data: str) -> None:
        self._pieces.append(data)

    @property
    def text(self) -> str:
        return " ".join("".join(self._pieces).split())

    @property
    def tags(self) -> list[str]:
        return [tag for tag, _ in self.elements]

    def values(self, attribute: str, tag: str | None = None) -> list[str]:
        found = (attrs.get(attribute) for name, attrs in self.elements if tag in (None, name))
        return [value for value in found if value is not None]

    def part(self, identifier: str) -> "Page":
        """The section or table row with this id."""
        match = re.search(rf'<(section|tr) id="{identifier}".*?</\1>', self.html, re.DOTALL)
        assert match, f"the page has no {identifier}"
        return Page(match[0])


def html_page(report: Path) -> Page:
    return Page((report / "index.html").read_text(encoding="utf-8"))


def markdown_page(report: Path) -> Page:
    renderer = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    return Page(renderer.render((report / "report.md").read_text(encoding="utf-8")))
