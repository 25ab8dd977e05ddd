"""Lines the claims of all runs up in rows, and finds the rows whose stored verdicts disagree."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from reports.comparison import columns
from reports.comparison.columns import Column, Setup
from reports.comparison.differences import Difference, Facet, arm_facets, cell_facets, differences
from reports.comparison.gather import RETIRED, Source
from reports.load import Claim, Pair, grouped
from reports.stored.common import LEVELS, Level, Phase
from reports.stored.verdicts import Cell

DECIDED = ("win", "loss", "tie", "wrong")


class Names(NamedTuple):
    """A row's arms."""

    baseline: str
    candidate: str


def _names(pair: Pair, op: str) -> Names:
    """A compiler that built both arms belongs to the column, so the row leaves it out."""
    shared = pair.baseline.compiler == pair.candidate.compiler
    baseline, candidate = (str(arm.without_compiler if shared else arm) for arm in pair)
    return Names(baseline, f"{op}: {candidate}" if op else candidate)


def cut_short(cell: Cell) -> bool:
    """Whether it lacks a verdict because its baseline retired after a few passes."""
    return cell.verdict == "inconclusive" and RETIRED in cell.flags


@dataclass(frozen=True, eq=False)
class Entry:
    """One run's measurement of a claim."""

    source: Source
    column: Column
    claim: Claim
    typed: Names

    @property
    def outcome(self) -> str:
        """The claim's, or `retired` where only a rival's retirement leaves it open."""
        outcome, stop = self.claim.verdict.outcome, self.claim.stop
        return RETIRED if outcome == "open" and stop and RETIRED in stop.flags else outcome

    def facets(self) -> Iterator[Facet]:
        yield from arm_facets(self.claim)
        for cell in self.claim.headlines.values():
            if cell.verdict != "not_run":
                yield from cell_facets(cell)


Line = tuple[Entry, Cell]


def lines_at(entries: Sequence[Entry], level: Level) -> list[Line]:
    cells = ((entry, entry.claim.headlines.get(level)) for entry in entries)
    return [(entry, cell) for entry, cell in cells if cell and cell.verdict != "not_run"]


def flipped_levels(entries: Sequence[Entry]) -> list[Level]:
    """Where two decided verdicts differ, or a win meets the cell that made a claim negative."""
    found = []
    for level in LEVELS:
        pairs = [(e.claim, e.claim.headlines[level]) for e in entries if level in e.claim.headlines]
        decided = {cell.verdict for _, cell in pairs if cell.verdict in DECIDED}
        short = any(claim.verdict.negative and claim.stop is cell for claim, cell in pairs)
        if len(decided) > 1 or (short and "win" in decided):
            found.append(level)
    return found


def _circumstances(entry: Entry) -> list[tuple[str, ...]]:
    cells = entry.claim.headlines
    models = sorted({cell.workload.model for cell in cells.values()})
    return [("scenario", entry.claim.scenario.name), ("levels", *cells), ("models", *models)]


@dataclass(frozen=True, eq=False)
class Row:
    number: int  # from 1
    pair: Names
    phase: Phase
    entries: list[Entry]  # oldest first

    @property
    def title(self) -> str:
        return f"#{self.number} {self.pair.candidate} vs {self.pair.baseline}, {self.phase}"

    @cached_property
    def by_column(self) -> dict[Column, list[Entry]]:
        groups = grouped(self.entries, lambda entry: entry.column)
        return {column: groups[column] for column in sorted(groups, key=lambda c: c.number)}

    @cached_property
    def shown(self) -> dict[Column, Entry]:
        """Of a column's entries: one that ran in full, then most like others', then newest."""
        circumstances = {entry: _circumstances(entry) for entry in self.entries}
        held = {(e.column, each) for e in self.entries for each in circumstances[e]}
        spread = Counter(each for _, each in held)

        def merit(entry: Entry) -> tuple[bool, bool, int]:
            whole = all(cell.verdict != "not_run" for cell in entry.claim.headlines.values())
            return entry.claim.ran, whole, sum(spread[each] for each in circumstances[entry])

        return {column: max(reversed(own), key=merit) for column, own in self.by_column.items()}

    @cached_property
    def measured(self) -> list[Entry]:
        return [entry for entry in self.shown.values() if entry.claim.ran]

    @cached_property
    def flips(self) -> list[Level]:
        return flipped_levels(self.measured)

    @cached_property
    def differences(self) -> list[Difference[Column]]:
        return differences((entry.column, entry.facets()) for entry in self.measured)

    @cached_property
    def state(self) -> str:
        """`flips`, `agrees`, `unsettled`, `single` or `not_run`."""
        if len(self.measured) < 2:
            return "single" if self.measured else "not_run"
        if self.flips:
            return "flips"
        cells = [cell for entry in self.measured for cell in entry.claim.headlines.values()]
        judged = (cell for cell in cells if cell.verdict != "not_run" and not cut_short(cell))
        levels = grouped(judged, lambda cell: cell.level)
        shared = [{cell.verdict for cell in group} for group in levels.values() if len(group) > 1]
        if not shared and any(map(cut_short, cells)):
            return "single"
        agrees = shared and not any("inconclusive" in verdicts for verdicts in shared)
        return "agrees" if agrees else "unsettled"


@dataclass(frozen=True)
class Matrix:
    columns: list[Column]
    rows: list[Row]
    setups: dict[Source, Setup]

    @cached_property
    def compared(self) -> list[Row]:
        """The rows measured in several columns: first those that flip, at the deepest level."""
        rows = [row for row in self.rows if len(row.measured) > 1]
        return sorted(rows, key=lambda row: -LEVELS.index(row.flips[-1]) if row.flips else 1)


def _entries(setups: dict[Source, Setup], sources: Sequence[Source]) -> list[Entry]:
    found: dict[tuple[Setup, str], Column] = {}
    entries = []
    for source in sources:
        run, setup = source.run, setups[source]
        usual = columns.build_compiler(run)
        for claim in run.claims:
            compiler = columns.named_compiler(claim) or usual
            column = found.setdefault((setup, compiler), Column(setup, compiler))
            if column.sources[-1:] != [source]:
                column.sources.append(source)
            entries.append(Entry(source, column, claim, _names(claim.typed, claim.op)))
    return entries


def _rows(entries: list[Entry]) -> list[Row]:
    """Claims typed alike share a row. So do those that resolved to the same arms in every run."""
    pairs: dict[Entry, Names] = {}
    for (typed, _), group in grouped(entries, lambda e: (e.typed, e.claim.verdict.phase)).items():
        resolved = {_names(entry.claim.resolved, entry.claim.op) for entry in group}
        pairs |= dict.fromkeys(group, resolved.pop() if len(resolved) == 1 else typed)
    # A scenario may put one pair to several workloads. Each such claim has a row of its own.
    repeats = grouped(
        entries,
        lambda e: (e.source, e.column, e.claim.scenario.name, pairs[e], e.claim.verdict.phase),
    )
    turn = {entry: at for group in repeats.values() for at, entry in enumerate(group)}
    rows = grouped(entries, lambda entry: (pairs[entry], entry.claim.verdict.phase, turn[entry]))
    scenarios = grouped(rows, lambda key: rows[key][0].claim.scenario.name)
    keys = [key for group in scenarios.values() for key in group]
    return [Row(number, key[0], key[1], rows[key]) for number, key in enumerate(keys, 1)]


def line_up(sources: Sequence[Source]) -> Matrix:
    """The sources are in the order of time."""
    setups = columns.setups(sources)
    entries = _entries(setups, sources)
    labelled = columns.label_columns(list(dict.fromkeys(entry.column for entry in entries)))
    return Matrix(labelled, _rows(entries), setups)
