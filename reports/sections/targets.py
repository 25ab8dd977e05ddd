"""Each target, against the fastest rival in its cell."""

from collections import Counter

from reports import words
from reports.document import Section, Table
from reports.load import Run, grouped
from reports.stored.common import Target
from reports.stored.verdicts import Cell, Rival, TargetVerdict

COLUMNS = ["Candidate", "Fastest rival", "Target", "Status", "Ratio", "Speeds", "Roof", "Size"]
SIGNS = {"met": "✓", "open": "?", "missed": "✕", "not_counted": "○", "not_run": "○"}


def _goal(target: Target) -> str:
    parts = [
        f"{target.ratio:g}×" if target.ratio else "",
        "no loss" if target.no_loss else "",
        f"{target.roof_fraction:.0%} of the roof" if target.roof_fraction else "",
    ]
    return ", ".join(filter(None, parts))


def _rival(rival: Rival, cell: Cell) -> str:
    if cell.baseline_result is None:
        return words.ABSENT
    parts = [rival.id, cell.baseline_result.path, "requantized" if rival.requantized else ""]
    return ", ".join(filter(None, parts))


def _roof(target: TargetVerdict) -> str:
    if target.roof_fraction is None:
        return words.ABSENT
    if target.roof_fraction > 1:
        return words.roof_share(target.roof_fraction, target.roof)
    bounds = ", ".join(map(words.percent, target.roof_interval or []))
    return f"{words.percent(target.roof_fraction)}{bounds and f' [{bounds}]'} of {target.roof}"


def _row(run: Run, target: TargetVerdict) -> list[str]:
    cell = run.verdicts.cells[target.rivals[0].cell]
    return [
        target.candidate,
        _rival(target.rivals[0], cell),
        _goal(target.target),
        f"{SIGNS[target.status]} {words.spaced(target.status)}",
        f"{words.ratio(cell.ratio)} {words.interval(cell)}".strip(),
        words.speeds(cell) or words.ABSENT,
        _roof(target),
        words.ratio(target.packed_size),
    ]


def targets(run: Run) -> Section:
    everyone = run.verdicts.targets
    counts = Counter(words.spaced(target.status) for target in everyone)
    cells = [run.verdicts.cells[rival.cell] for target in everyone for rival in target.rivals]
    reasons = [target.reason for target in everyone] + [c.reason for c in cells if not c.ratio]
    by_workload = grouped(everyone, lambda target: f"{target.level} {target.label}")
    return Section(
        "targets",
        "Targets",
        f"{', '.join(f'{count} {status}' for status, count in counts.items())}. "
        "The speeds go from the fastest rival to the candidate. "
        "Size is the candidate's packed weights over their plain size.",
        tables=[
            Table(COLUMNS, [_row(run, target) for target in group], 4, title=workload)
            for workload, group in by_workload.items()
        ],
        facts=[("Note", reason) for reason in dict.fromkeys(reasons) if reason],
    )
