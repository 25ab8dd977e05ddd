"""Two runs of one machine, then and now."""

from collections.abc import Iterator
from dataclasses import dataclass

from reports import words
from reports.comparison.differences import arm_facets, cell_facets, changes
from reports.comparison.gather import Source
from reports.comparison.matrix import Entry, Matrix, Row, cut_short
from reports.load import grouped
from reports.stored.verdicts import Cell

Measured = dict[Row, list[Entry]]


@dataclass(frozen=True)
class Step:
    """One cell, then and now."""

    row: Row
    then: Cell
    now: Cell
    differs: list[str]  # in its arms or its workload

    @property
    def changed(self) -> bool:
        differ = self.then.verdict != self.now.verdict
        return differ and not (cut_short(self.then) or cut_short(self.now))

    @property
    def apart(self) -> bool:
        before, after = self.then.interval, self.now.interval
        return bool(before and after and (before[1] < after[0] or after[1] < before[0]))

    @property
    def drift(self) -> float:
        """The later ratio over the earlier."""
        return self.now.ratio / self.then.ratio if self.now.ratio and self.then.ratio else 1


@dataclass(frozen=True)
class Regression:
    then: Source
    now: Source
    machine: str
    steps: list[Step]  # changed verdicts first
    changes: list[str]  # in the arms, and in how the runs were made

    @property
    def title(self) -> str:
        runs = (source.run.info for source in (self.then, self.now))
        return " → ".join(f"{info.name} of {words.when(info.started)}" for info in runs)

    @property
    def changed(self) -> list[Step]:
        return [step for step in self.steps if step.changed]

    @property
    def tally(self) -> str:
        moved = sum(step.apart and not step.changed for step in self.steps)
        unlike = sum(bool(step.differs) for step in self.steps)
        return (
            f"{len(self.changed)} of {words.counted(len(self.steps), 'verdict')} changed; "
            f"{words.counted(moved, 'other ratio')} moved, with intervals apart"
            + (f"; {unlike} not like for like" if unlike else "")
        )


def _steps(row: Row, then: Entry, now: Entry, in_arms: list[str]) -> Iterator[Step]:
    earlier = {words.place(cell): cell for cell in then.claim.cells}
    for cell in now.claim.cells:
        before = earlier.get(words.place(cell))
        if before and {before.verdict, cell.verdict} != {"not_run"}:
            alike = before.workload == cell.workload and words.paths(before) == words.paths(cell)
            in_cell = [] if alike else changes(cell_facets(before), cell_facets(cell))
            yield Step(row, before, cell, in_arms + in_cell)


def _counterpart(entry: Entry, earlier: list[Entry]) -> Entry:
    def likeness(other: Entry) -> tuple[bool, ...]:
        same_scenario = other.claim.scenario.name == entry.claim.scenario.name
        return other.column is entry.column, same_scenario, other.typed == entry.typed

    return max(earlier, key=likeness)


def _run_changes(then: Source, now: Source) -> list[str]:
    facts = [
        {"tierbench": info.version, "budget": info.budget, "system": info.machine.os}
        for info in (then.run.info, now.run.info)
    ]
    return [f"{k}: {facts[0][k]} → {facts[1][k]}" for k in facts[0] if facts[0][k] != facts[1][k]]


def _regression(then: Source, now: Source, measured: dict[Source, Measured]) -> Regression:
    steps: list[Step] = []
    found = _run_changes(then, now)
    for row, entries in measured[now].items():
        for entry in entries if row in measured[then] else []:
            other = _counterpart(entry, measured[then][row])
            if not (entry.claim.ran or other.claim.ran):
                continue
            in_arms = changes(arm_facets(other.claim), arm_facets(entry.claim))
            steps += _steps(row, other, entry, in_arms)
            found += in_arms
    steps.sort(key=lambda s: (not s.changed, not s.apart, -max(s.drift, 1 / s.drift)))
    column = next(iter(measured[now].values()))[0].column
    return Regression(then, now, column.name, steps, list(dict.fromkeys(found)))


def _pairs(runs: list[Source], measured: dict[Source, Measured]) -> Iterator[tuple[Source, Source]]:
    """The latest run of each kind, after the latest earlier one that is most like it."""
    kind = {run: (run.run.info.name, frozenset(measured[run])) for run in runs}
    scenarios = {run: {each.name for each in run.run.info.scenarios} for run in runs}
    for now in {kind[run]: run for run in runs}.values():
        earlier = [
            (kind[run] == kind[now], at)
            for at, run in enumerate(runs[: runs.index(now)])
            if kind[run][1] & kind[now][1] and (scenarios[run] & scenarios[now] or len(runs) == 2)
        ]
        if earlier:
            yield runs[max(earlier)[1]], now


def regressions(matrix: Matrix) -> list[Regression]:
    """Those with the most changed verdicts first."""
    measured: dict[Source, Measured] = {source: {} for source in matrix.setups}
    for row in matrix.rows:
        for entry in row.entries:
            measured[entry.source].setdefault(row, []).append(entry)
    found = [
        _regression(then, now, measured)
        for runs in grouped(matrix.setups, matrix.setups.__getitem__).values()
        for then, now in _pairs(runs, measured)
    ]
    return sorted((each for each in found if each.steps), key=lambda each: -len(each.changed))
