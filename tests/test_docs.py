"""The manual's links lead somewhere."""

import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def links_of(page):
    inline = [child for token in tokens_of(page) for child in token.children or []]
    targets = [token.attrGet("href") or token.attrGet("src") for token in inline]
    return [target for target in targets if target and "://" not in target]


def anchors_of(page):
    """As GitHub derives them from the headings."""
    tokens = tokens_of(page)
    titles = [tokens[i + 1].content for i, one in enumerate(tokens) if one.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def target_of(page, link):
    path = link.partition("#")[0]
    return (page.parent / path).resolve() if path else page


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_link_finds_its_file_and_heading(page):
    for link in links_of(page):
        target = target_of(page, link)
        assert target.exists(), link
        if anchor := link.partition("#")[2]:
            assert anchor in anchors_of(target), link


def test_every_page_is_linked_from_another():
    linked = {target_of(page, link) for page in PAGES for link in links_of(page) if link[0] != "#"}
    assert set(PAGES[1:]) <= linked
