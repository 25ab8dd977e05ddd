"""The cells of one line of a Markdown table, as plain text.

Pasted tables stand in code fences, lack their rule, or have a log in their midst, and a Markdown
parser drops surplus cells without a word. So markdown-it reads cells, and not whole tables.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from markdown_it import MarkdownIt
from markdown_it.token import Token

from reports.imports.text import LONGEST_STORED

_MARKDOWN = MarkdownIt()
_PIPE = re.compile(r"(?<!\\)\|")
_MARKUP = re.compile(r"[*`<&\[\\]|\b_|_\b")
_STYLE_TAG = re.compile(r"</?(?:b|strong|i|em|u|ins|mark|code|tt|span|font|a)\b", re.IGNORECASE)
# llama-bench prints the regular expressions of -ot as they are, with any | \ or * in them.
_PATTERN_COLUMNS = ("ot", "override_tensor", "tensor_buft_overrides")


def _token_text(token: Token) -> str:
    if token.type != "html_inline":
        return token.content
    if token.content.lower().startswith("<br"):
        return "\n"  # a space would join "100<br>150" into one number
    return "" if _STYLE_TAG.match(token.content) else token.content


@lru_cache(maxsize=4096)
def plain_text(markdown: str) -> str:
    text = markdown.strip()
    if len(text) <= LONGEST_STORED and _MARKUP.search(text):
        tokens = _MARKDOWN.parseInline(text)[0].children or []
        text = "".join(map(_token_text, tokens)).replace("\u00a0", " ")
    text = text.strip("*` \t\n")  # emphasis that was never closed
    return text[1:-1] if len(text) > 2 and text[0] == text[-1] == '"' else text


def _raw_cells(line: str) -> list[str]:
    """The pipes at either end may be missing."""
    cells = [cell.replace("\\|", "|") for cell in _PIPE.split(line.strip().removeprefix("|"))]
    # A fence or a quotation may close right after the last pipe.
    closed = len(cells) > 1 and re.fullmatch(r'(`+|"{3}|</\w+>)?', cells[-1])
    return cells[:-1] if closed else cells


def split_row(line: str) -> list[str]:
    return [plain_text(cell) for cell in _raw_cells(line)]


def split_row_under(line: str, columns: Sequence[str]) -> list[str]:
    """The same, but a pipe within a pattern, brackets or backticks stays in its cell."""
    cells = _raw_cells(line)
    while len(cells) > len(columns) and not cells[-1].strip():
        cells.pop()
    pattern = next((at for at, name in enumerate(columns) if name in _PATTERN_COLUMNS), None)
    if (surplus := len(cells) - len(columns)) > 0:
        at = next((at for at, cell in enumerate(cells) if is_open(cell)), pattern)
        if at is not None:
            joined = "|".join(cells[at : at + surplus + 1])
            is_pattern = re.search(r"=\w+[` ]*$", joined) is not None
            if not is_open(joined) and (is_pattern or is_open(cells[at])):
                cells[at : at + surplus + 1] = [joined]
    return [
        cell.strip("` \t") if at == pattern else plain_text(cell) for at, cell in enumerate(cells)
    ]


def is_open(cell: str) -> bool:
    """Whether a bracket or a backtick opens in the cell and does not close."""
    return cell.count("(") > cell.count(")") or cell.count("`") % 2 == 1
