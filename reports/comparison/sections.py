"""The sections below the matrix."""

from reports import words
from reports.charts import canvas
from reports.comparison import side_by_side
from reports.comparison.columns import Column
from reports.comparison.differences import Difference
from reports.comparison.gather import Gathered
from reports.comparison.matrix import Matrix, Row, lines_at
from reports.comparison.regression import Regression
from reports.comparison.side_by_side import MOST_LINES, by_ratio, selected
from reports.comparison.then_and_now import regression_section
from reports.document import Section, Table, long_fold
from reports.load import grouped
from reports.sections.imported import beside_ours
from reports.sections.published import published
from reports.stored.common import LEVELS
from reports.summary import warnings_of


def _told(difference: Difference[Column]) -> str:
    values = [
        f"{value or 'none'} ({words.listed([column.code for column in holders])})"
        for value, holders in difference.values.items()
    ]
    return f"{difference.subject}: {words.listed(values, 4)}"


def differences(matrix: Matrix) -> Section:
    """Claims that differ in the same way share a line."""
    told = [(row, d.kind, _told(d)) for row in matrix.compared for d in row.differences]
    rows = [
        [text, kind, words.listed([f"#{n}" for n in sorted(r.number for r, _, _ in group)], 12)]
        for (kind, text), group in sorted(grouped(told, lambda each: each[1:]).items())
    ]
    return Section(
        "differences",
        "Not like for like",
        "These claims share a row although more than the CPU differs. An arm typed without a tier, "
        "or as best, means other code on another CPU, and the planner fits workloads to a "
        "machine's caches, cores and speed.",
        tables=[Table(["Difference", "Kind", "Claims"], rows, fold=long_fold(rows, "Differences"))],
    )


def _detail(row: Row) -> Table:
    lines, among = [], 0
    for level in LEVELS:
        found = lines_at(sorted(row.entries, key=lambda entry: entry.column.number), level)
        among += len(found)
        lines += by_ratio(found, MOST_LINES)
    rows = [
        [
            f"{cell.level}, {entry.column.name}",
            words.qualified(cell),
            words.roof_shares(cell) or words.ABSENT,
            words.speeds(cell) or words.ABSENT,
            f"{cell.candidate} vs {cell.baseline}; {words.workload(cell)}",
            entry.source.folder,
        ]
        for entry, cell in lines
    ]
    columns = ["Level and column", "Verdict", "Of roof", "Speeds, unpaired", "What ran", "Run"]
    fold = "; ".join(filter(None, [row.title, selected(len(lines), among)]))
    return Table(columns, rows, fold=fold, anchor=f"claim-{row.number}")


def details(matrix: Matrix) -> Section:
    tables = [table for table in map(_detail, matrix.rows) if table.rows]
    fold = words.counted(len(tables), "claim") if len(tables) > MOST_LINES else ""
    lead = "Every run's headline cells, claim by claim."
    return Section("details", "Details", lead, tables=tables, fold=fold)


def runs(matrix: Matrix) -> Section:
    described = [
        [
            column.name,
            ", ".join(filter(None, column.setup.traits)),
            column.compiler or words.ABSENT,
            str(len(column.sources)),
        ]
        for column in matrix.columns
    ]
    listed = [
        [
            source.folder,
            column.name,
            f"{words.when(source.run.info.started)}; {source.run.info.command}",
            " ".join(warnings_of(source.run)) or words.ABSENT,
        ]
        for column in matrix.columns
        for source in column.sources
    ]
    return Section(
        "columns",
        "Columns and runs",
        "A run holds no host name, so machines with the same description count as one.",
        tables=[
            Table(
                ["Column", "Machine", "Compiler", "Runs"],
                described,
                fold=long_fold(described, "Columns"),
            ),
            Table(["Run", "Column", "Made", "Warnings"], listed, fold=long_fold(listed, "Runs")),
        ],
    )


def all_sections(found: Gathered, matrix: Matrix, over_time: list[Regression]) -> list[Section]:
    shown = [entry for row in matrix.rows for entry in row.shown.values()]
    ours = [(entry.column.name, entry.claim) for row in matrix.rows for entry in row.entries]
    with canvas.chart_style():
        sections = [
            regression_section(over_time),
            differences(matrix),
            side_by_side.ratios(matrix),
            side_by_side.roof_fractions(matrix),
            side_by_side.rooflines(matrix),
            side_by_side.speeds(matrix),
            beside_ours(found.imported, ours),
            published([(entry.column.name, entry.claim) for entry in shown]),
            details(matrix),
            runs(matrix),
        ]
    return [section for section in sections if not section.empty]
