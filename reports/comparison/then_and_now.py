"""The section that draws two runs of one machine."""

from collections.abc import Iterator
from itertools import chain, islice

from reports import words
from reports.charts.bars import ratios_svg
from reports.comparison.regression import Regression, Step
from reports.document import Chart, Section, Table, long_fold
from reports.load import grouped
from reports.stored.common import LEVELS

MOST_SHOWN = 20  # pairs of runs; the CSV has all
MOST_OPEN = 3
MOST_CHARTS = 6
CHART_CELLS = 3
COLUMNS = ["Claim", "Workload", "Then", "Now", "Change", "Candidate's speed, unpaired", "Differs"]


def _speed_change(step: Step) -> str:
    then, now = step.then.candidate_result, step.now.candidate_result
    if not (then and now):
        return words.ABSENT
    speed, unit = words.common_speed([step.then, step.now])
    return f"{words.number(speed(then))} → {words.number(speed(now))} {unit}"


def _step_row(step: Step) -> list[str]:
    change = ["verdict changed"] if step.changed else []
    if step.then.ratio and step.now.ratio:
        change.append(f"ratio {step.drift - 1:+.1%}")
        change.append("intervals apart" if step.apart else "intervals overlap")
    return [
        step.row.title,
        f"{step.now.level}: {words.workload(step.now)}",
        words.qualified(step.then),
        words.qualified(step.now),
        ", ".join(change),
        _speed_change(step),
        "; ".join(step.differs) or words.ABSENT,
    ]


def _tables(number: int, regression: Regression) -> list[Table]:
    moved = [_step_row(step) for step in regression.steps if step.changed or step.apart]
    steady = [_step_row(step) for step in regression.steps if not (step.changed or step.apart)]
    overview = [[regression.machine, regression.tally, "; ".join(regression.changes) or "nothing"]]
    return [
        Table(
            ["Machine", "Result", "Changed in source, compiler or system"],
            overview,
            anchor=f"regression-{number}",
            title=regression.title,
        ),
        Table(COLUMNS, moved, fold=long_fold(moved, "Changed or moved")),
        Table(COLUMNS, steady, fold=f"Steady ({words.counted(len(steady), 'cell')})"),
    ]


def _charts(regression: Regression) -> Iterator[Chart]:
    """One for each claim, with the cells that changed most."""
    timed = (step for step in regression.steps if step.then.ratio and step.now.ratio)
    for row, steps in grouped(timed, lambda step: step.row).items():
        shown = sorted(steps[:CHART_CELLS], key=lambda step: LEVELS.index(step.now.level))
        lines = [
            (f"{words.place(cell)}, {moment}", cell)
            for step in shown
            for moment, cell in (("then", step.then), ("now", step.now))
        ]
        notes = []
        if len(shown) < len(steps):
            notes.append(f"The {len(shown)} cells that changed most, of {len(steps)}")
        if unlike := [words.place(step.now) for step in shown if step.differs]:
            notes.append(f"Not like for like: {'; '.join(unlike)}")
        subtitle = f"{regression.machine}: {regression.title}"
        yield Chart(row.title, subtitle, ratios_svg(lines), note=". ".join(notes))


def regression_section(found: list[Regression]) -> Section:
    left_out = f" regression.csv has all {len(found)} pairs." if len(found) > MOST_SHOWN else ""
    return Section(
        "regression",
        "Then and now",
        "The latest run on a machine against the one before. Each ratio is paired within its own "
        "run, so it can be compared over time. Speeds are unpaired, and move with the machine's "
        f"state.{left_out}",
        list(islice(chain.from_iterable(map(_charts, found)), MOST_CHARTS)),
        [table for at, each in enumerate(found[:MOST_SHOWN], 1) for table in _tables(at, each)],
        fold=f"{len(found[:MOST_SHOWN])} pairs of runs" if len(found) > MOST_OPEN else "",
    )
