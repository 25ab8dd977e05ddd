"""Charts of one claim in several columns: ratios, roofs and speeds."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import TypeVar

from reports import words
from reports.charts.bars import pairs_svg, ratios_svg
from reports.charts.overlay import MOST_MACHINES, Overlaid, overlay_svg
from reports.charts.roofline import plottable
from reports.comparison.differences import kinds
from reports.comparison.matrix import Line, Matrix, Row, lines_at
from reports.document import Chart, Section
from reports.load import grouped
from reports.stored.common import LEVELS, REGIMES, Level
from reports.stored.verdicts import ArmResult, Cell

# These keep a page of hundreds of runs usable. The CSV files hold everything.
MOST_CHARTS = 9
MOST_ROOFLINES = 8
MOST_LINES = 12

Item = TypeVar("Item")


def _spread(items: Sequence[Item], most: int) -> list[Item]:
    """Evenly spaced, with the first and the last."""
    if len(items) <= most:
        return list(items)
    return [items[round(at * (len(items) - 1) / (most - 1))] for at in range(most)]


def by_ratio(lines: list[Line], most: int) -> list[Line]:
    """All in the order of their columns, or else a selection from the highest to the lowest."""
    if len(lines) <= most:
        return lines
    return _spread(sorted(lines, key=lambda line: -(line[1].ratio or 0)), most)


def selected(shown: int, among: int) -> str:
    return f"{shown} of {among}, from the highest ratio to the lowest" if shown < among else ""


def _claim_chart(
    row: Row,
    draw: Callable[[list[tuple[str, Cell]]], str],
    levels: Sequence[Level],
    fits: Callable[[Cell], object] = bool,
) -> Chart | None:
    """All the levels if there is room; else the deepest that flips, or the deepest."""
    found = {at: [line for line in lines_at(row.measured, at) if fits(line[1])] for at in levels}
    found = {level: lines for level, lines in found.items() if len(lines) > 1}
    if not found:
        return None
    if sum(map(len, found.values())) > MOST_LINES:
        focus = [level for level in found if level in row.flips] or list(found)
        found = {focus[-1]: found[focus[-1]]}
    lines = [line for group in found.values() for line in by_ratio(group, MOST_LINES)]
    svg = draw([(f"{cell.level}, {entry.column.code}", cell) for entry, cell in lines])
    columns = dict.fromkeys(entry.column for entry, _ in lines)
    notes = [selected(len(lines), sum(map(len, found.values())))]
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
    return words.roof_share(result.roof_fraction, roof)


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
    deepest = [level for level in LEVELS if len(lines_at(row.measured, level)) > 1][-1:]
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
    lines = [line for row in rows for line in lines_at(row.measured, level) if plottable(line[1])]
    groups = grouped(lines, lambda line: line[0].column)
    if len(groups) < 2:
        return None
    firsts = by_ratio([own[0] for own in groups.values()], MOST_MACHINES)
    machines = [
        Overlaid(e.column.code, e.column.label, e.source.run, [c for _, c in groups[e.column]])
        for e, _ in firsts
    ]
    svg, key = overlay_svg(machines)
    pair = rows[0].pair
    differs = kinds([difference for row in rows for difference in row.differences])
    notes = [selected(len(machines), len(groups)), differs and f"Differs in {differs}"]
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
