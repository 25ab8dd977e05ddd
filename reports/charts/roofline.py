"""Speed against arithmetic intensity, under the roofs, with an arrow per cell."""

from collections import Counter
from collections.abc import Sequence
from string import ascii_uppercase

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch

from reports import words
from reports.charts import canvas
from reports.charts.labels import Labeller, Point
from reports.document import Chart
from reports.load import Run
from reports.stored.verdicts import Cell

MOST_ARROWS = 6


def plottable(cell: Cell) -> bool:
    """Whether both arms have a place on logarithmic axes."""
    return bool(cell.results) and all(r.intensity > 0 and r.gmac_s > 0 for _, r in cell.results)


def bandwidth_roofs(run: Run, cells: Sequence[Cell]) -> dict[str, float]:
    regimes = {cell.regime for cell in cells}
    workload = cells[0].workload
    return {
        f"{roof.regime.upper()} {words.number(roof.gb_s)} GB/s": roof.gb_s
        for roof in run.verdicts.roofs.bandwidth
        if roof.regime in regimes
        and roof.gb_s > 0
        and (roof.threads, roof.placement) == (workload.threads, workload.placement)
    }


def compute_roofs(
    run: Run, cells: Sequence[Cell], candidates_only: bool = False
) -> dict[str, float]:
    """Those of the cells' arms, and those that bind them. They are stored per core."""
    results = [pair for cell in cells for pair in cell.results[candidates_only:]]
    arms = [run.info.arms[name] for name, _ in results]
    used = {f"{arm.tier}/{arm.roof}" for arm in arms} | {result.roof for _, result in results}
    stored = {f"{r.tier}/{r.sequence}": r.gmac_s for r in run.verdicts.roofs.compute if r.gmac_s}
    # Plain C++ has no sequence of its own, and stands under the machine's highest roof.
    shown = [name for name in stored if name in used] or sorted(stored, key=stored.__getitem__)[-1:]
    speeds = {name: stored[name] * cells[0].threads for name in shown}
    return {f"{canvas.shortened(n, 170)} {words.number(s)}": s for n, s in speeds.items()}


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
    canvas.log_ticks(axes.xaxis, left, right)
    canvas.log_ticks(axes.yaxis, bottom, top)
    axes.grid()
    return figure, axes


def _draw_roofs(
    axes: Axes, labeller: Labeller, bandwidth: dict[str, float], compute: dict[str, float]
) -> dict[str, tuple[Point, Point]]:
    """Returns the ends of each roof, in pixels."""
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    lines: dict[str, tuple[Point, Point]] = {}
    for name, gmac_s in sorted(compute.items(), key=lambda roof: -roof[1]):
        ridge = gmac_s / max(bandwidth.values()) if bandwidth else left
        lines[name] = (max(left, ridge), gmac_s), (right, gmac_s)
    for name, gb_s in bandwidth.items():
        start = max(left, bottom / gb_s)
        end = min(right, max(compute.values(), default=top) / gb_s)
        lines[name] = (start, start * gb_s), (end, end * gb_s)
    for name, (first, last) in lines.items():
        axes.plot(*zip(first, last, strict=True), color=canvas.BASELINE, linewidth=1.3)
        lines[name] = labeller.pixel(*first), labeller.pixel(*last)
        labeller.avoid(*lines[name])
    return lines


def _draw_arrows(axes: Axes, labeller: Labeller, cells: Sequence[Cell]) -> list[Point]:
    """Returns their tips. Arrows that would lie on one another bow to alternate sides."""
    columns: Counter[int] = Counter()
    tips = []
    for cell in cells:
        tail, tip = ((result.intensity, result.gmac_s) for _, result in cell.results)
        colour, shape = canvas.MARKS[cell.verdict]
        start, end = labeller.pixel(*tail), labeller.pixel(*tip)
        column = round(end[0] / 10)
        bow = 0.22 * ((columns[column] + 1) // 2) * (-1) ** columns[column]
        if abs(end[1] - start[1]) > 18:  # a shorter arrow would be all head
            columns[column] += 1
            arrow = FancyArrowPatch(tail, tip, arrowstyle="->", connectionstyle=f"arc3,rad={bow}")
            arrow.set(color=colour, linewidth=1.2, mutation_scale=9, zorder=3)
            arrow.shrinkB = 5
            axes.add_artist(arrow)
            bulge = (start[0] + end[0] + bow * (end[1] - start[1])) / 2, (start[1] + end[1]) / 2
            labeller.avoid(start, bulge)
            labeller.avoid(bulge, end)
        else:
            axes.plot(*zip(tail, tip, strict=True), color=colour, linewidth=1.2)
        axes.plot(*tail, color=canvas.MUTED, marker="o", markersize=6, mfc="white", zorder=4)
        axes.plot(*tip, color=colour, marker=shape, markersize=6, zorder=5)
        labeller.avoid(start, start)
        labeller.avoid(end, end)
        tips.append(end)
    return tips


def _label_roofs(labeller: Labeller, roofs: dict[str, tuple[Point, Point]]) -> str:
    """A roof with no room for its name gets its figure alone. Returns a note that names those."""
    unnamed = []
    for name, ends in sorted(roofs.items(), key=lambda roof: not roof[0].endswith("GB/s")):
        if labeller.label_line(name, *ends, canvas.MUTED):
            continue
        subject, _, figure = name.removesuffix(" GB/s").rpartition(" ")
        if not labeller.label_line(figure, *ends, canvas.MUTED):
            labeller.label_near_line(figure, *ends, canvas.MUTED)
        unnamed.append(f"{figure} is {subject}")
    return f"Roofs: {'; '.join(unnamed)}" if unnamed else ""


def _key_line(cell: Cell) -> str:
    verdict = f"{cell.level} {cell.phase}: {words.signed(cell.verdict)} {words.ratio(cell.ratio)}"
    figures = ", ".join(filter(None, [verdict, words.roof_shares(cell), *words.tags(cell)]))
    return f"#{cell.claim + 1} {cell.candidate} vs {cell.baseline}\n{figures}"


def roofline_chart(run: Run, cells: Sequence[Cell]) -> Chart:
    """The cells share a format, threads and placement, and have positive speeds."""
    bandwidth, compute = bandwidth_roofs(run, cells), compute_roofs(run, cells)
    figure, axes = new_plot(cells, list(bandwidth.values()), list(compute.values()))
    labeller = Labeller(axes)
    roofs = _draw_roofs(axes, labeller, bandwidth, compute)
    tips = _draw_arrows(axes, labeller, cells)
    for letter, tip, cell in zip(ascii_uppercase, tips, cells, strict=False):
        labeller.label(letter, [tip], canvas.MARKS[cell.verdict][0], bold=True)
    note = _label_roofs(labeller, roofs)

    workload = cells[0].workload
    placed = "" if workload.placement == "spread" else f" on {workload.placement}"
    title = f"{workload.format}, {words.counted(workload.threads, 'thread')}{placed}"
    key = list(zip(ascii_uppercase, map(_key_line, cells), strict=False))
    levels = " and ".join(dict.fromkeys(cell.level for cell in cells))
    claims = ", ".join(dict.fromkeys(f"#{cell.claim + 1}" for cell in cells))
    svg = canvas.to_svg(figure, f"Roofline of {title}; its key follows")
    return Chart(title, f"{levels}: {claims}", svg, key, note)
