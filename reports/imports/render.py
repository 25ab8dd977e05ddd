"""An imported run as a person reads it."""

import re
from collections import Counter
from dataclasses import dataclass

from reports.stored.imported import Imported, ImportedFile, ImportedRow

_WIDEST_COLUMN = 512  # or one long cell would lengthen every line
_TIMED_TOOLS = {"google-benchmark", "test-backend-ops"}  # the others give rates


@dataclass
class _Layout:
    facts: list[str]  # what all rows have in common
    lines: list[list[str]]  # the headings first


def _time_text(ns: float) -> str:
    units = [("s", 1e9), ("ms", 1e6), ("us", 1e3)]
    unit, size = next(((unit, size) for unit, size in units if ns >= size), ("ns", 1))
    return f"{ns / size:.4g} {unit}"


def _figure(row: ImportedRow) -> str:
    if row.tokens_per_second:
        return f"{row.tokens_per_second:.2f}"
    return f"none: {row.error}" if row.ns is None else _time_text(row.ns)


def _figure_heading(results: Imported) -> str:
    kinds = {"time" if tool in _TIMED_TOOLS else "tokens/s" for tool in results.tools}
    return " or ".join(sorted(kinds, reverse=True))


def _setups(results: Imported) -> list[list[tuple[str, str]]]:
    """Settings share a column, so that a table stays narrow however many there are."""
    rows = results.rows
    uses = Counter(setting for row in rows for setting in row.settings.items())
    several_tools = len(results.tools) > 1

    def settings(row: ImportedRow, common: bool) -> str:
        chosen = (item for item in row.settings.items() if (uses[item] == len(rows)) == common)
        return " ".join(f"{name}={value}" for name, value in sorted(chosen))

    return [
        [
            ("sequences", str(row.sequences) if row.tool == "llama-batched-bench" else ""),
            ("tool", str(row.tool) if several_tools else ""),
            ("heading", row.heading),
            ("model", row.model),
            ("threads", str(row.threads or "")),
            ("backend", (row.backend + (" (on a GPU)" if row.on_gpu else "")).strip()),
            ("build", row.build),
            ("CPU", row.cpu),
            ("GPU", row.gpu),
            ("settings", settings(row, common=True)),
            ("settings", settings(row, common=False)),
        ]
        for row in rows
    ]


def _layout(results: Imported) -> _Layout:
    facts = []
    lines = [["test", _figure_heading(results), "spread"]]
    for row in results.rows:
        spread = "-" if row.spread is None else f"{100 * row.spread:.2f}%"
        lines.append([row.test, _figure(row), spread])
    for column in zip(*_setups(results), strict=True):
        name, first = column[0]
        if len(set(column)) > 1:
            for line, cell in zip(lines, [name, *(value for _, value in column)], strict=True):
                line.append(cell)
        elif first:
            facts.append(f"{name}: {first}")
    if results.date:
        facts.append(f"measured: {results.date}")
    return _Layout(facts + [f"note: {note}" for note in results.notes], lines)


def _title(run: ImportedFile) -> str:
    source = f"{' and '.join(run.imported.tools)} ({run.imported.file})"
    return f"{run.name}: imported from {source}, unpaired, so it has no verdicts"


def as_text(run: ImportedFile) -> str:
    layout = _layout(run.imported)
    columns = zip(*layout.lines, strict=True)
    widths = [min(max(map(len, column)), _WIDEST_COLUMN) for column in columns]
    table = [
        "  ".join(
            cell.rjust(width) if at in (1, 2) else cell.ljust(width)
            for at, (cell, width) in enumerate(zip(cells, widths, strict=True))
        ).rstrip(" ")
        for cells in layout.lines
    ]
    return "\n".join([_title(run), *(f"  {fact}" for fact in layout.facts), "", *table, ""])


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~@#!$]", r"\\\g<0>", text)


def as_markdown(run: ImportedFile) -> str:
    """A block to paste into a pull request."""
    layout = _layout(run.imported)
    layout.lines.insert(1, ["---"] * len(layout.lines[0]))
    facts = [f"- {_escaped(fact)}" for fact in layout.facts]
    table = [f"| {' | '.join(map(_escaped, cells))} |" for cells in layout.lines]
    return "\n".join([f"### {_escaped(_title(run))}", "", *facts, "", *table, ""])
