"""Figures that others have reported, beside the claims that test them."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cache
from importlib.resources import files

from pydantic import BaseModel, ConfigDict

from reports import toml, words
from reports.document import Section, Table, long_fold
from reports.load import Claim, grouped
from reports.stored.common import Level, Phase
from reports.stored.verdicts import Cell

MOST_MACHINES = 4


class Published(BaseModel):
    """An entry of published.toml."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    source: str
    study: str
    baseline: str
    candidate: list[str]
    same_tier: bool = False
    level: Level
    phase: Phase
    figure: str
    measured: bool = True
    workload: str = ""
    cpu: str = ""
    compiler: str = ""

    def is_about(self, claim: Claim) -> bool:
        if claim.verdict.phase != self.phase:
            return False
        baseline, candidate = (str(arm.without_compiler) for arm in claim.resolved)
        return (
            fnmatchcase(baseline, self.baseline)
            and any(fnmatchcase(candidate, pattern) for pattern in self.candidate)
            and (not self.same_tier or claim.baseline.tier == claim.candidate.tier)
        )


@cache
def published_figures() -> list[Published]:
    text = files("reports").joinpath("published.toml").read_text(encoding="utf-8")
    return [Published.model_validate(entry) for entry in toml.loads(text)["figure"]]


def _ours(cells: Sequence[tuple[str, Cell]]) -> str:
    timed = [(machine, cell) for machine, cell in cells if cell.verdict != "not_run"]
    if not timed:
        return f"{words.signed('not_run')}: {cells[0][1].reason}"
    # Several lines may have several verdicts, so none starts with the sign that would colour all.
    lines = [
        f"{machine + ': ' if machine else ''}{words.measured(cell)}; {words.workload(cell)}"
        for machine, cell in dict(timed).items()
    ]
    return words.listed(lines, MOST_MACHINES, "\n")


def _figure(figure: Published) -> str:
    setting = [figure.workload, figure.cpu, figure.compiler]
    return f"• {figure.figure} ({'; '.join(filter(None, setting))})"


def _theirs(figures: Sequence[Published]) -> str:
    credits = grouped(
        figures,
        lambda f: f"{'Reported' if f.measured else 'Expected, not measured,'} by {f.source}:",
    )
    return "\n".join(
        line for credit, group in credits.items() for line in (credit, *map(_figure, group))
    )


def published(claims: Sequence[tuple[str, Claim]]) -> Section:
    """Each claim comes with its machine's name, which is empty if there is only one."""
    rows: dict[bool, list[list[str]]] = {True: [], False: []}
    pairs = grouped(
        claims, lambda c: (c[1].verdict.baseline, c[1].verdict.candidate, c[1].verdict.phase)
    )
    for (baseline, candidate, phase), group in pairs.items():
        _, claim = group[0]
        figures = (figure for figure in published_figures() if figure.is_about(claim))
        for level, about in grouped(figures, lambda figure: figure.level).items():
            cells = [(name, c.headlines[level]) for name, c in group if level in c.headlines]
            if cells:
                title = f"{candidate} vs {baseline}, {phase} at {level}"
                ran = any(cell.verdict != "not_run" for _, cell in cells)
                rows[ran].append([title, _ours(cells), _theirs(about)])
    columns = ["Claim", "Measured by tierbench", "Reported elsewhere, not ours"]
    return Section(
        "published",
        "Reported elsewhere",
        "Others' figures for the same idea, from their own kernels, machines and workloads. "
        "tierbench has neither measured nor checked them, and no verdict rests on them.",
        tables=[
            Table(columns, rows[True], fold=long_fold(rows[True], "Beside ours")),
            Table(columns, rows[False], fold=f"For claims not run here ({len(rows[False])})"),
        ],
    )
