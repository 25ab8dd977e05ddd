"""Speed against arithmetic intensity, under the roofs, with an arrow per cell."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from string import ascii_uppercase

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch

from reports import words
from reports.charts import canvas
from reports.charts.labels import Label, Point, place_labels
from reports.document import Chart
from reports.load import Run
from reports.stored.verdicts import Cell

MOST_ARROWS = 6
LABEL_ALONG_ROOF = 0.85  # as a share of its length


def plottable(cell: Cell) -> bool:
    """Whether both arms have a place on logarithmic axes."""
    return bool(cell.results) and all(r.intensity > 0 and r.gmac_s > 0 for _, r in cell.results)


def bandwidth_roofs(run: Run, cells: Sequence[Cell]) -> dict[str, float]:
    regimes = {cell.regime for cell in cells}
    workload = cells[0].workload
    return {
        f"{roof.regime.upper()} {words.number(roof.gb_s)} GB/s": roof.gb_s
        for roof in run.verdicts.roofs.bandwidth
        if roof.regime in regimes and roof.gb_s > 0 and words.team(roof) == words.team(workload)
    }


def compute_roofs(
    run: Run, cells: Sequence[Cell], candidates_only: bool = False
) -> dict[str, float]:
    """Those of the cells' arms, and those that bind them. The highest comes first."""
    results = [pair for cell in cells for pair in cell.results[candidates_only:]]
    arms = [run.info.arms[name] for name, _ in results]
    used = {f"{arm.tier}/{arm.roof}" for arm in arms} | {result.roof for _, result in results}
    stored = {f"{r.tier}/{r.sequence}": r.gmac_s for r in run.verdicts.roofs.compute if r.gmac_s}
    # Plain C++ has no sequence of its own, and stands under the machine's highest roof.
    shown = [name for name in stored if name in used] or sorted(stored, key=stored.__getitem__)[-1:]
    shown.sort(key=stored.__getitem__, reverse=True)
    speeds = {name: stored[name] * cells[0].threads for name in shown}  # stored per core
    return {f"{name} {words.number(speed)}": speed for name, speed in speeds.items()}


def new_plot(
    cells: Sequence[Cell], bandwidth: Sequence[float], compute: Sequence[float]
) -> tuple[Figure, Axes]:
    """Wide enough for every point, and for the highest roof's ridges."""
    figure = canvas.new_figure(296, width=390)
    axes = canvas.add_axes(figure, left=54, top=8, right=16, height=246)
    results = [result for cell in cells for _, result in cell.results]
    xs = [result.intensity for result in results]
    ridges = [max(compute) / gb_s for gb_s in bandwidth if compute]
    left = min([min(xs) / 3, *(ridge / 12 for ridge in ridges)])
    right = max([max(xs) * 3, *(ridge * 20 for ridge in ridges)])
    ys = [*(r.gmac_s for r in results), *compute, *(b * left * 2 for b in bandwidth)]
    bottom, top = min(ys) / 1.6, max(ys) * 1.9
    axes.set(xscale="log", yscale="log", xlim=(left, right), ylim=(bottom, top))
    axes.set(xlabel="MAC per byte", ylabel="GMAC/s")
    axes.xaxis.set_label_coords(0.5, -0.085)  # spares the search for their places
    axes.yaxis.set_label_coords(-0.12, 0.5)
    axes.grid()
    canvas.log_ticks(axes.xaxis, left, right)
    canvas.log_ticks(axes.yaxis, bottom, top)
    return figure, axes


def _draw_roof(axes: Axes, figure: float, start: Point, end: Point) -> Label:
    """Its label has only its figure, for which there is always room. The chart's note names it."""
    axes.plot(*zip(start, end, strict=True), color=canvas.BASELINE, linewidth=1.3)
    x, y = (a * math.pow(b / a, LABEL_ALONG_ROOF) for a, b in zip(start, end, strict=True))
    return Label(words.number(figure), (x, y), canvas.MUTED)


def _draw_roofs(
    axes: Axes, bandwidth: Collection[float], compute: Collection[float]
) -> list[Label]:
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    labels = []
    for gmac_s in compute:
        ridge = gmac_s / max(bandwidth) if bandwidth else left
        labels.append(_draw_roof(axes, gmac_s, (max(left, ridge), gmac_s), (right, gmac_s)))
    for gb_s in bandwidth:
        start = max(left, bottom / gb_s)
        end = min(right, max(compute, default=top) / gb_s)
        labels.append(_draw_roof(axes, gb_s, (start, start * gb_s), (end, end * gb_s)))
    return labels


def _draw_arrows(axes: Axes, cells: Sequence[Cell]) -> list[Label]:
    """Returns their letters. Arrows that would lie on one another bow to alternate sides."""
    columns: Counter[int] = Counter()
    tails, labels = [], []
    for letter, cell in zip(ascii_uppercase, cells, strict=False):
        tail, tip = ((result.intensity, result.gmac_s) for _, result in cell.results)
        colour, shape = canvas.MARKS[cell.verdict]
        start, end = axes.transData.transform([tail, tip])
        column = round(end[0] / 10)
        bow = 0.22 * ((columns[column] + 1) // 2) * (-1) ** columns[column]
        if abs(end[1] - start[1]) > 18:  # a shorter arrow would be all head
            columns[column] += 1
            arrow = FancyArrowPatch(tail, tip, arrowstyle="->", connectionstyle=f"arc3,rad={bow}")
            arrow.set(color=colour, linewidth=1.2, mutation_scale=9, zorder=3)
            arrow.shrinkA, arrow.shrinkB = 0, 5
            axes.add_artist(arrow)
        else:
            axes.plot(*zip(tail, tip, strict=True), color=colour, linewidth=1.2)
        axes.plot(*tip, shape, color=colour, markersize=6, zorder=5)
        tails.append(tail)
        labels.append(Label(letter, tip, colour, "bold"))
    xs, ys = zip(*tails, strict=True)
    axes.plot(xs, ys, "o", color=canvas.MUTED, markersize=6, mfc="white", zorder=4)
    return labels


def _key_line(cell: Cell) -> str:
    verdict = f"{cell.level} {cell.phase}: {words.signed(cell.verdict)} {words.ratio(cell.ratio)}"
    figures = ", ".join(filter(None, [verdict, words.roof_shares(cell), *words.tags(cell)]))
    return f"#{cell.claim + 1} {cell.candidate} vs {cell.baseline}\n{figures}"


def roofline_chart(run: Run, cells: Sequence[Cell]) -> Chart:
    """The cells share a format, threads and placement, and have positive speeds."""
    bandwidth, compute = bandwidth_roofs(run, cells), compute_roofs(run, cells)
    figure, axes = new_plot(cells, list(bandwidth.values()), list(compute.values()))
    roofs = _draw_roofs(axes, bandwidth.values(), compute.values())
    place_labels(axes, _draw_arrows(axes, cells) + roofs)

    workload = cells[0].workload
    title = f"{workload.format}, {words.team(workload)}"
    key = list(zip(ascii_uppercase, map(_key_line, cells), strict=False))
    levels = " and ".join(dict.fromkeys(cell.level for cell in cells))
    claims = ", ".join(dict.fromkeys(f"#{cell.claim + 1}" for cell in cells))
    svg = canvas.to_svg(figure, f"Roofline of {title}; its key follows")
    note = f"Roofs: {'; '.join([*bandwidth, *compute])}" if roofs else ""
    return Chart(title, f"{levels}: {claims}", svg, key, note)
