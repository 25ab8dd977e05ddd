"""Sections on what became of the claims."""

from collections.abc import Iterable

from reports import words
from reports.charts.bars import prediction_svg, ratios_svg
from reports.charts.survival import survival_chart
from reports.document import Chart, Section, Table, long_fold
from reports.load import Claim, Run, grouped
from reports.stored.common import LEVELS
from reports.stored.verdicts import Cell

LINES_PER_CHART = 6


def _batches(groups: Iterable[list[Cell]]) -> list[list[Cell]]:
    return [
        group[at : at + LINES_PER_CHART]
        for group in groups
        for at in range(0, len(group), LINES_PER_CHART)
    ]


def _stop(claim: Claim) -> str:
    if (cell := claim.stop) is None:
        return words.ABSENT
    return ", ".join(filter(None, [f"{words.measured(cell)} at {cell.level}", words.speeds(cell)]))


def negative_results(run: Run) -> Section:
    rows = [
        [words.title(c), c.verdict.survives_to, _stop(c), ". ".join(words.remarks(c))]
        for c in run.claims
        if c.verdict.negative
    ]
    return Section(
        "negative",
        "Negative results",
        "These candidates are wrong, or measurably short of a win. Each is a result worth keeping.",
        tables=[Table(["Claim", "Survives to", "Where it stops", "Why"], rows)],
    )


def not_run(run: Run) -> Section:
    """One fold per reason."""
    skipped = (cell for cell in run.verdicts.cells if cell.verdict == "not_run")
    tables = []
    for reason, cells in grouped(skipped, lambda cell: cell.reason).items():
        rows = []
        for index, missing in grouped(cells, lambda cell: cell.claim).items():
            claim = run.claims[index]
            whole = len(missing) == len(claim.cells)
            which = "all" if whole else "; ".join(f"{c.level}: {c.label}" for c in missing)
            rows.append([words.title(claim), which])
        count = f"{words.counted(len(cells), 'cell')} of {words.counted(len(rows), 'claim')}"
        tables.append(Table(["Claim", "Cells"], rows, fold=f"{reason} ({count})"))
    return Section("not-run", "Not run", "What this run could not measure, by reason.", [], tables)


def _single_level_chart(run: Run, cells: list[Cell]) -> Chart:
    """The cells are of one level, format and phase."""
    first = cells[0]
    lines = [(f"#{c.claim + 1} {words.arms_of_one_format(run.claims[c.claim])}", c) for c in cells]
    title = f"{first.format}, {first.phase}"
    return Chart(title, f"at {first.level} only", ratios_svg(lines), note=_caveats(cells))


def survival(run: Run) -> Section:
    timed = [c for c in run.claims if any(cell.ratio for cell in c.headlines.values())]
    # One point makes no course, so claims of one level share a chart and its scale.
    singles = (cell for c in timed if len(c.headlines) == 1 for cell in c.headlines.values())
    batches = _batches(
        grouped(singles, lambda cell: (cell.level, cell.format, cell.phase)).values()
    )
    return Section(
        "survival",
        "Survival",
        "Each claim's ratio and 95% interval from level to level, on a log scale. "
        "An interval inside the grey band is a tie.",
        [survival_chart(claim) for claim in timed if len(claim.headlines) > 1]
        + [_single_level_chart(run, batch) for batch in batches],
    )


def _expectation(cell: Cell | None) -> str:
    if cell is None or cell.expected is None:
        return words.ABSENT
    expected = words.spaced(cell.expected)
    if cell.confirmed:
        return f"✓ {expected} confirmed"
    state = "not settled" if cell.confirmed is None else "refuted"
    sign = "?" if cell.confirmed is None else "✕"
    return f"{sign} {expected} {state}: {words.spaced(cell.verdict)}"


def expectations(run: Run) -> Section:
    claims = [c for c in run.claims if c.ran and any(h.expected for h in c.headlines.values())]
    rows = [[words.title(c), *(_expectation(c.headlines.get(at)) for at in LEVELS)] for c in claims]
    states = [cell.confirmed for cell in run.headlines if cell.expected]
    return Section(
        "expected",
        "Expected against measured",
        "What each scenario expected at each level, set against the verdict: "
        f"{states.count(True)} confirmed, {states.count(False)} refuted.",
        tables=[Table(["Claim", *LEVELS], rows, fold=long_fold(rows, "Expectations"))],
    )


def _caveats(cells: list[Cell]) -> str:
    tagged = grouped(filter(words.tags, cells), lambda cell: ", ".join(words.tags(cell)))
    return "; ".join(
        f"{' '.join(f'#{cell.claim + 1}' for cell in group)}: {tags}"
        for tags, group in tagged.items()
    )


def predictions(run: Run) -> Section:
    cells = [cell for cell in run.headlines if cell.predicted_ratio and cell.ratio]
    batches = _batches(grouped(cells, lambda cell: cell.phase).values())
    charts = [
        Chart(f"Model, {batch[0].phase}", "", prediction_svg(batch), note=_caveats(batch))
        for batch in batches
    ]
    rows = [
        [
            words.title(run.claims[cell.claim]),
            *map(words.percent, (cell.replaced_share, cell.plain_share, cell.other_share)),
            words.ratio(cell.predicted_ratio),
            words.measured(cell),
        ]
        for cell in cells
    ]
    columns = ["Claim", "Replaced", "Plain code", "Outside products", "Predicted", "Measured"]
    return Section(
        "predicted",
        "Predicted against measured",
        "The model ratio (◇) that follows from the gemm ratio and the share of the model's time "
        "that the kernel replaces, beside the measured one. The upright tick is 1×.",
        charts,
        [Table(columns, rows, 1, "Shares of the baseline's time")],
    )
