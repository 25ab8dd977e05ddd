"""Sections on how fast the arms are, and where their time goes."""

from collections import defaultdict

from reports import words
from reports.charts.bars import ladder_svg, profile_svg
from reports.charts.curves import curve_chart
from reports.charts.roofline import MOST_ARROWS, plottable, roofline_chart
from reports.document import Chart, Section
from reports.load import Run, grouped
from reports.stored.verdicts import ArmResult, Cell

PROFILE_PARTS = 5
SMALLEST_PART = 0.001
MOST_STACKED = 4  # arrows at one intensity


def _legible(cells: list[Cell]) -> bool:
    if len(cells) > MOST_ARROWS:
        return False
    places = [cell.results[1][1].intensity for cell in cells]
    stacked = max(sum(x / 1.5 < other < x * 1.5 for other in places) for x in places)
    return stacked <= MOST_STACKED


def _batches(cells: list[Cell]) -> list[list[Cell]]:
    """Few enough arrows for one plot, with those of one pair of arms together."""
    batches: list[list[Cell]] = []
    for pair in grouped(cells, lambda c: (c.scenario, c.baseline, c.candidate)).values():
        if batches and _legible(batches[-1] + pair):
            batches[-1] += pair
        else:
            batches += [pair[at : at + MOST_ARROWS] for at in range(0, len(pair), MOST_ARROWS)]
    return batches


def rooflines(run: Run) -> Section:
    cells = filter(plottable, run.headlines)
    groups = grouped(cells, lambda cell: (cell.format, words.team(cell.workload)))
    return Section(
        "roofline",
        "Roofline",
        "Each arrow leads from a headline cell's baseline (○) to its candidate. Sloping roofs are "
        "measured bandwidth. Flat roofs are one core's measured GMAC/s in an instruction sequence, "
        "times the threads.",
        [roofline_chart(run, batch) for key in sorted(groups) for batch in _batches(groups[key])],
    )


def ladders(run: Run) -> Section:
    arms = run.info.arms
    tiers = [roof.tier for roof in run.verdicts.roofs.compute]

    def rung(name: str) -> tuple[bool, int, int, str]:
        arm = arms[name]
        return (
            arm.own_engine,
            tiers.index(arm.tier) if arm.tier in tiers else -1,
            len(arm.features),
            name,
        )

    # Each claim's shallowest level shows the instruction set with the least else in the way.
    firsts = (
        next((c for c in claim.headlines.values() if c.results), None) for claim in run.claims
    )
    products = (cell for cell in firsts if cell and not cell.workload.op)
    groups = grouped(products, lambda c: (c.format, c.phase, c.scenario, c.label))
    charts = []
    for _, cells in sorted(groups.items()):
        results = {name: result for cell in cells for name, result in cell.results}
        if len({(arms[name].tier, arms[name].build) for name in results}) > 1:
            first = cells[0]
            svg = ladder_svg([(name, results[name]) for name in sorted(results, key=rung)])
            subtitle = f"{first.level}: {words.workload(first)}"
            charts.append(Chart(f"{first.format}, {first.phase}", subtitle, svg))
    lead = "The arms of one format in one cell, from tier to tier."
    if any(arm.own_engine for arm in arms.values()):
        lead += " Those with their own engine come last: their tier is the highest that was traced."
    return Section("ladder", "ISA ladder", lead, charts)


def curves(run: Run) -> Section:
    charts = []
    for claim in run.claims:
        swept = (cell for cell in claim.cells if cell.axis)
        for (level, axis), cells in grouped(swept, lambda cell: (cell.level, cell.axis)).items():
            if any(cell.results for cell in cells):
                # A batch computes every token's logits, which the headline cell does not.
                joins = level in claim.headlines and axis != "batch"
                headline = [claim.headlines[level]] if joins else []
                charts.append(curve_chart(claim, axis, headline + cells))
    return Section(
        "curves",
        "Curves",
        "A headline cell, with one thing varied. Above is the ratio (▲ win, ▼ loss, ■ tie, "
        "● inconclusive), and below each arm's own speed: in GMAC/s also at model, where the "
        "points differ in their layers.",
        charts,
    )


def _parts(result: ArmResult, scale: float) -> defaultdict[str, float]:
    """The profile without the matrices' roles: "prepare/q1_0/head" counts as "prepare q1_0"."""
    parts: defaultdict[str, float] = defaultdict(float)
    for key, share in result.profile.items():
        parts[" ".join(key.split("/")[:2])] += share * scale
    for part in result.ops:
        parts[f"{part.op} {part.format}" if part.op else "outside the graph"] += part.share * scale
    return parts


def _profile_chart(run: Run, cell: Cell) -> Chart:
    (_, baseline), (_, candidate) = cell.results
    before, after = _parts(baseline, 1), _parts(candidate, 1 / (cell.ratio or 1))
    names = sorted(before | after, key=lambda name: -max(before[name], after[name]))
    shown = [n for n in names[:PROFILE_PARTS] if max(before[n], after[n]) >= SMALLEST_PART]
    parts = [(name, before[name], after[name]) for name in shown]
    if rest := names[len(shown) :]:
        parts.append(("the rest", sum(before[n] for n in rest), sum(after[n] for n in rest)))
    subtitle = f"{cell.level}: {words.workload(cell)}"
    return Chart(words.title(run.claims[cell.claim]), subtitle, profile_svg(parts))


def profiles(run: Run) -> Section:
    deepest = {
        cell.claim: cell
        for cell in run.headlines
        if cell.results and all((r.profile or r.ops) and r.ns > 0 for _, r in cell.results)
    }
    unprofiled = dict.fromkeys(
        name
        for cell in run.headlines
        if cell.level == "model" and cell.claim not in deepest
        for name, result in cell.results
        if not (result.profile or result.ops)
    )
    return Section(
        "profile",
        "Profile",
        "Where the time goes at each claim's deepest level. The upper bar is the baseline and the "
        "lower the candidate, both as shares of the baseline's whole time.",
        [_profile_chart(run, cell) for cell in deepest.values()],
        facts=[("No profile", ", ".join(unprofiled))] if unprofiled else [],
    )
