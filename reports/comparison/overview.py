"""The first screen, and the matrix as the templates lay it out."""

from collections import Counter
from dataclasses import dataclass

from reports import words
from reports.comparison.columns import Column
from reports.comparison.gather import RETIRED, Gathered
from reports.comparison.matrix import Entry, Matrix, Row, flipped_levels, lines_at
from reports.load import grouped
from reports.stored.common import Level
from reports.stored.verdicts import Cell
from reports.summary import warnings_of

WIDE_COLUMNS = 6  # beyond these, a cell shrinks to its signs
MOST_OPEN_ROWS = 6  # of a matrix that is not folded
OUTCOME_SIGNS = words.SIGNS | {RETIRED: "○"}
STATES = {
    "flips": "⇄ flip",
    "agrees": "agree",
    "unsettled": "unsettled",
    "single": "in one column",
    "not_run": "○ not run",
}


@dataclass(frozen=True)
class Side:
    """The columns that have one verdict at the level where a claim flips."""

    verdict: str
    ratios: str
    columns: str


@dataclass(frozen=True)
class Flip:
    row: Row
    levels: dict[Level, list[Side]]


@dataclass(frozen=True)
class Block:
    """One scenario's part of the matrix."""

    scenario: str
    columns: list[Column]
    rows: list[Row]

    @property
    def wide(self) -> bool:
        return len(self.columns) <= WIDE_COLUMNS

    @property
    def summary(self) -> str:
        flips = sum(bool(row.flips) for row in self.rows)
        claims = f"{self.scenario}: {words.counted(len(self.rows), 'claim')}"
        return f"{claims}, {words.counted(flips, 'flip')}" if flips else claims


@dataclass(frozen=True)
class Overview:
    title: str
    setting: str
    tally: dict[str, tuple[int, str]]  # by state, the count of claims and its words
    skipped: list[str]
    caution: str
    verdict: str  # in place of the flips, where there are none
    flips: list[Flip]
    blocks: list[Block]
    legend: str

    @property
    def long_matrix(self) -> bool:
        return sum(len(block.rows) for block in self.blocks) > MOST_OPEN_ROWS


def _side(verdict: str, found: list[tuple[Column, Cell]]) -> Side:
    ratios = sorted(cell.ratio for _, cell in found if cell.ratio)
    span = "–".join(dict.fromkeys(words.ratio(ratio) for ratio in ratios[:1] + ratios[-1:]))
    return Side(verdict, span, words.listed([column.name for column, _ in found], 1, "; "))


def _sides(row: Row, level: Level) -> list[Side]:
    judged = [(entry.column, cell) for entry, cell in lines_at(row.measured, level)]
    groups = grouped(judged, lambda pair: str(pair[1].verdict))
    return [_side(verdict, groups[verdict]) for verdict in words.SIGNS if verdict in groups]


def _no_flips(matrix: Matrix) -> str:
    if not matrix.columns:
        return "These runs hold no claims, so there are no verdicts to compare."
    if len(matrix.columns) == 1:
        return f"Nothing can flip: all runs are of one machine and build, {matrix.columns[0].name}."
    if not matrix.compared:
        return "Nothing can flip: no claim was measured in more than one column."
    claims = words.counted(len(matrix.compared), "claim")
    return f"No verdict flips among the {claims} measured in more than one column."


def _blocks(matrix: Matrix) -> list[Block]:
    rows = (row for row in matrix.rows if row.measured)
    blocks = []
    for scenario, group in grouped(rows, lambda row: row.entries[0].claim.scenario.name).items():
        present = {column for row in group for column in row.shown}
        ordered = sorted(group, key=lambda row: not row.flips)
        blocks.append(Block(scenario, [c for c in matrix.columns if c in present], ordered))
    return sorted(blocks, key=lambda block: (not block.rows[0].flips, len(block.columns) < 2))


def _legend(blocks: list[Block], not_run: int) -> str:
    found = [
        "A claim flips where its decided verdicts at one level differ between columns; an "
        "inconclusive one only leaves it unsettled. A ratio is ▲ a win, ▼ a loss, = a tie or "
        "? inconclusive, and the share of the roof is the candidate's."
    ]
    if not all(block.wide for block in blocks):
        found.append(
            "With many columns a cell has only these signs, one for each level; ✕ is wrong and "
            "○ not run."
        )
    if not_run:
        found.append(f"claims.csv also lists the {words.counted(not_run, 'claim')} run nowhere.")
    return " ".join(found)


def _caution(found: Gathered) -> str:
    count = sum(bool(warnings_of(source.run)) for source in found.runs)
    if not count:
        return ""
    kinds = "noisy, disturbed, unfinished, wrong, or without output checks"
    return f"{words.counted(count, 'run')} with warnings: {kinds}."


def overview(found: Gathered, matrix: Matrix) -> Overview:
    states = Counter(row.state for row in matrix.rows)
    cpus = list(dict.fromkeys(column.setup.cpu for column in matrix.columns))
    claims = words.counted(len(matrix.rows), "claim")
    size = f"{claims} in {words.counted(len(matrix.columns), 'column')}"
    setting = [size, words.listed(cpus, 2, "; ")] if cpus else []
    if found.imported:
        setting.append(f"{len(found.imported)} imported, unpaired")
    if found.self_checks:
        setting.append(f"{words.counted(found.self_checks, 'self-check run')} left out")
    flips = [
        Flip(row, {level: _sides(row, level) for level in row.flips})
        for row in matrix.compared
        if row.flips
    ]
    blocks = _blocks(matrix)
    return Overview(
        title=f"{words.counted(len(found.runs) + len(found.imported), 'run')} compared",
        setting=" · ".join(setting),
        tally={
            state: (states[state], text)
            for state, text in STATES.items()
            if states[state] or (state == "flips" and matrix.compared)
        },
        skipped=found.skipped,
        caution=_caution(found),
        verdict="" if flips else _no_flips(matrix),
        flips=flips,
        blocks=blocks,
        legend=_legend(blocks, states["not_run"]),
    )


def signs(entry: Entry) -> str:
    """The verdicts from level to level, as in "▲▲="."""
    if not entry.claim.ran:
        return words.SIGNS["not_run"]
    return "".join(words.SIGNS[cell.verdict] for cell in entry.claim.headlines.values())


def outcome(entry: Entry) -> str:
    if entry.outcome == RETIRED:
        return f"{OUTCOME_SIGNS[RETIRED]} rival retired"
    return words.outcome(entry.claim)


def tone(entry: Entry) -> str:
    """The outcome whose colour it takes."""
    return "not_run" if entry.outcome == RETIRED else entry.outcome


def outcomes(row: Row) -> str:
    """As in "12 ▲ survives, 3 ▼ negative"."""
    counts = Counter(entry.outcome for entry in row.shown.values())
    found = ((counts[name], sign, words.spaced(name)) for name, sign in OUTCOME_SIGNS.items())
    return ", ".join(f"{count} {sign} {name}" for count, sign, name in found if count)


def footnotes(row: Row, entry: Entry) -> list[str]:
    """What a cell of the matrix must admit."""
    if not entry.claim.ran:
        return [entry.claim.verdict.why or ""]
    found = []
    if any(difference.kind in ("kernel", "tier") for difference in row.differences):
        found.append(f"as {words.arms_of_one_format(entry.claim)}")
    others = row.by_column[entry.column]
    if len(others) > 1:
        disagree = ", which disagree" if flipped_levels(others) else ""
        found.append(f"one of {len(others)} measurements{disagree}")
    return found


def told(row: Row, entry: Entry) -> str:
    """A cell of the matrix in one line."""
    cells = entry.claim.headlines.values() if entry.claim.ran else []
    levels = [f"{cell.level} {words.qualified(cell)}" for cell in cells]
    return "; ".join(filter(None, [outcome(entry), *levels, *footnotes(row, entry)]))
