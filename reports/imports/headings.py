"""The words above a table that say what it measured."""

import re

from reports.imports.markdown_cells import plain_text
from reports.imports.text import storable

_LONGEST_LABEL = 80
_MOST_PLAIN_WORDS = 3


def is_title(line: str) -> bool:
    """A root's prompt also starts with #."""
    return line.startswith("#") and not re.search(r"(?:-bench|-ops perf) -", line)


def label_in(line: str) -> str:
    """As in "**This PR**", "main branch:", "Before" or "<summary>AVX2</summary>".

    A command or a line of a log is none.
    """
    _, summary, after = line.partition("<summary>")
    if summary:
        line = after.partition("</summary>")[0]
    if re.match(r"```|--?[a-z]", line) or len(line) > _LONGEST_LABEL:
        return ""
    text = plain_text(line)
    label = text.strip(": -*")
    marked = summary or line.startswith(("**", "<b>"))
    short = text.endswith(":") or len(label.split()) <= _MOST_PLAIN_WORDS
    plain = short and not re.search(r"[/\\@$=:<~|]", label)
    return storable(label) if (marked or plain) and re.search(r"\w", label) else ""


class Headings:
    """The latest title, and the label of the table at hand."""

    def __init__(self) -> None:
        self._title = ""
        self._label = ""
        self._next_label = ""

    def set_title(self, line: str) -> None:
        self._title = storable(plain_text(line.strip("#: ")))
        self._label = self._next_label = ""

    def set_label(self, label: str) -> None:
        self._next_label = label

    def begin_table(self) -> None:
        self._label, self._next_label = self._next_label, ""

    def of_row(self, label_in_table: str = "") -> str:
        if self._next_label:  # rows may follow a label without a header of their own
            self.begin_table()
        return ": ".join(filter(None, [self._title, self._label, label_in_table]))
