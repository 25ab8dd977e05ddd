"""The sections below the matrix."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import TypeVar

from reports import words
from reports.charts import canvas
from reports.charts.bars import pairs_svg, ratios_svg
from reports.charts.overlay import MOST_MACHINES, Overlaid, overlay_svg
from reports.charts.roofline import plottable
from reports.comparison.columns import Column
from reports.comparison.differences import Difference, kinds
from reports.comparison.gather import Gathered
from reports.comparison.matrix import Entry, Matrix, Row
from reports.comparison.regression import Regression, regression_section
from reports.document import Chart, Section, Table, long_fold
from reports.load import grouped
from reports.sections.imported import beside_ours
from reports.sections.published import published
from reports.stored.common import LEVELS, REGIMES, Level
from reports.stored.verdicts import ArmResult, Cell
from reports.summary import warnings_of

# These keep a page of hundreds of runs usable. The CSV files hold everything.
MOST_CHARTS = 9
MOST_ROOFLINES = 8
MOST_LINES = 12

Item = TypeVar("Item")
Line = tuple[Entry, Cell]


def _spread(items: Sequence[Item], most: int) -> list[Item]:
    """Evenly spaced, with the first and the last."""
    if len(items) <= most:
        return list(items)
    return [items[round(at * (len(items) - 1) / (most - 1))] for at in range(most)]


def _lines(entries: Sequence[Entry], level: Level) -> list[Line]:
    cells = ((entry, entry.claim.headlines.get(level)) for entry in entries)
    return [(entry, cell) for entry, cell in cells if cell and cell.verdict != "not_run"]


def _by_ratio(lines: list[Line], most: int) -> list[Line]:
    """All in the order of their columns, or else a selection from the highest to the lowest."""
    if len(lines) <= most:
        return lines
    return _spread(sorted(lines, key=lambda line: -(line[1].ratio or 0)), most)


def _selected(shown: int, among: int) -> str:
    return f"{shown} of {among}, from the highest ratio to the lowest" if shown < among else ""


def _claim_chart(
    row: Row,
    draw: Callable[[list[tuple[str, Cell]]], str],
    levels: Sequence[Level],
    fits: Callable[[Cell], object] = bool,
) -> Chart | None:
    """All the levels if there is room; else the deepest that flips, or the deepest."""
    found = {at: [line for line in _lines(row.measured, at) if fits(line[1])] for at in levels}
    found = {level: lines for level, lines in found.items() if len(lines) > 1}
    if not found:
        return None
    if sum(map(len, found.values())) > MOST_LINES:
        focus = [level for level in found if level in row.flips] or list(found)
        found = {focus[-1]: found[focus[-1]]}
    lines = [line for group in found.values() for line in _by_ratio(group, MOST_LINES)]
    svg = draw([(f"{cell.level}, {entry.column.code}", cell) for entry, cell in lines])
    columns = dict.fromkeys(entry.column for entry, _ in lines)
    notes = [_selected(len(lines), sum(map(len, found.values())))]
    notes.append(f"Differs in {kinds(row.differences)}" if row.differences else "")
    notes.append(words.caveats(cell for _, cell in lines))
    flips = f"⇄ flips at {', '.join(row.flips)}" if row.flips else ""
    key = [(column.code, column.label) for column in columns]
    return Chart(row.title, flips, svg, key, ". ".join(filter(None, notes)))


def _charts(matrix: Matrix, chart: Callable[[Row], Chart | None]) -> list[Chart]:
    return list(islice(filter(None, map(chart, matrix.compared)), MOST_CHARTS))


def _which(matrix: Matrix) -> str:
    if len(matrix.compared) <= MOST_CHARTS:
        return ""
    return f" Up to {MOST_CHARTS} claims are drawn, first those that flip; Details has all."


def ratios(matrix: Matrix) -> Section:
    return Section(
        "ratios",
        "Ratios",
        "Each ratio and its 95% interval come from samples paired on one machine, so they can be "
        f"set side by side. The upright tick is 1×.{_which(matrix)}",
        _charts(matrix, lambda row: _claim_chart(row, ratios_svg, LEVELS)),
    )


def _share(result: ArmResult) -> str:
    roof = result.roof.upper() if result.roof in REGIMES else "compute"
    return f"{words.percent(result.roof_fraction)} of {roof}"


def _roofs_svg(lines: list[tuple[str, Cell]]) -> str:
    pairs = []
    for name, cell in lines:
        (_, before), (_, after) = cell.results
        text = f"{_share(before)} → {_share(after)}"
        pairs.append((name, text, before.roof_fraction or 0, after.roof_fraction or 0))
    return pairs_svg(pairs, whole=1)


def roof_fractions(matrix: Matrix) -> Section:
    return Section(
        "fractions",
        "Fractions of roof",
        "How much of its own machine's binding roof each arm reaches. The upper bar is the "
        f"baseline and the lower the candidate; the track ends at 100%.{_which(matrix)}",
        _charts(matrix, lambda row: _claim_chart(row, _roofs_svg, LEVELS, words.roof_shares)),
    )


def _speeds_svg(lines: list[tuple[str, Cell]]) -> str:
    speed, unit = words.common_speed([cell for _, cell in lines])
    pairs = []
    for name, cell in lines:
        before, after = (speed(result) for _, result in cell.results)
        text = f"{words.number(before)} → {words.number(after)} {unit}"
        pairs.append((f"{name}, {words.counted(cell.threads, 'thread')}", text, before, after))
    return pairs_svg(pairs)


def _speed_chart(row: Row) -> Chart | None:
    deepest = [level for level in LEVELS if len(_lines(row.measured, level)) > 1][-1:]
    return _claim_chart(row, _speeds_svg, deepest, lambda cell: cell.results)


def speeds(matrix: Matrix) -> Section:
    return Section(
        "speeds",
        "Absolute speeds, unpaired",
        "These were measured at different times, with nothing to cancel a machine's state or its "
        "neighbours: read large gaps only. The upper bar is the baseline and the lower the "
        f"candidate.{_which(matrix)}",
        _charts(matrix, _speed_chart),
    )


def _overlay(rows: Sequence[Row], level: Level) -> Chart | None:
    """The rows are the phases of one pair of arms."""
    lines = [line for row in rows for line in _lines(row.measured, level) if plottable(line[1])]
    groups = grouped(lines, lambda line: line[0].column)
    if len(groups) < 2:
        return None
    firsts = _by_ratio([own[0] for own in groups.values()], MOST_MACHINES)
    machines = [
        Overlaid(e.column.code, e.column.label, e.source.run, [c for _, c in groups[e.column]])
        for e, _ in firsts
    ]
    svg, key = overlay_svg(machines)
    pair = rows[0].pair
    differs = kinds([difference for row in rows for difference in row.differences])
    notes = [_selected(len(machines), len(groups)), differs and f"Differs in {differs}"]
    subtitle = f"{level}: {', '.join(f'#{row.number} {row.phase}' for row in rows)}"
    title = f"{pair.candidate} vs {pair.baseline}"
    return Chart(title, subtitle, svg, key, ". ".join(filter(None, notes)))


def rooflines(matrix: Matrix) -> Section:
    pairs = grouped(matrix.compared, lambda row: row.pair).values()
    charts = filter(None, (_overlay(rows, at) for rows in pairs for at in ("kernel", "gemm")))
    return Section(
        "roofline",
        "Rooflines, overlaid",
        "Each column has a roof of its own, with its own line and shape: the bandwidth of the "
        "cell's regime, and the candidate's compute roof. A hollow shape is a baseline and a "
        "filled one its candidate; decode lies to the left of prefill. "
        "Heights are unpaired.",
        list(islice(charts, MOST_ROOFLINES)),
    )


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
        found = _lines(sorted(row.entries, key=lambda entry: entry.column.number), level)
        among += len(found)
        lines += _by_ratio(found, MOST_LINES)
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
    fold = "; ".join(filter(None, [row.title, _selected(len(lines), among)]))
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
            ratios(matrix),
            roof_fractions(matrix),
            rooflines(matrix),
            speeds(matrix),
            beside_ours(found.imported, ours),
            published([(entry.column.name, entry.claim) for entry in shown]),
            details(matrix),
            runs(matrix),
        ]
    return [section for section in sections if not section.empty]
