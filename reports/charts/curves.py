"""One claim along one axis: the ratio above, both arms' speeds below."""

import math
from itertools import repeat
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from reports import words
from reports.charts import canvas
from reports.document import Chart
from reports.load import Claim
from reports.stored.common import REGIMES
from reports.stored.verdicts import Cell

PLOT_WIDTH = canvas.WIDTH - 50
# A line between the points of these axes would show a trend.
UNORDERED = ("model", "routing", "placement", "memory", "shape")


def _place(cell: Cell, axis: str) -> tuple[int, str]:
    """The cell's rank along the axis, and its tick label."""
    if axis == "regime":
        return REGIMES.index(cell.regime), cell.regime.upper()
    value = words.along(cell, axis)
    return value if isinstance(value, int) else 0, str(value)


def _plot_speeds(axes: Axes, cells: list[Cell], joined: bool) -> None:
    speed, unit = words.common_speed(cells)
    styles = [(canvas.BASELINE, "--", "white"), (canvas.CANDIDATE, "-", canvas.CANDIDATE)]
    for side, (colour, dashes, fill) in enumerate(styles):
        speeds = [speed(c.results[side][1]) if c.results else math.nan for c in cells]
        line = dashes if joined else "none"
        axes.plot(speeds, color=colour, linestyle=line, marker="o", markersize=5, mfc=fill)
    fastest = max(speed(result) for cell in cells for _, result in cell.results)
    axes.set(xlim=(-0.5, len(cells) - 0.5), ylim=(0, 1.15 * fastest or 1))
    axes.yaxis.set_major_locator(MaxNLocator(3))
    axes.grid(axis="y")
    above: dict[str, Any] = {"y": 1.1, "transform": axes.transAxes}
    axes.text(0, s=unit, color=canvas.MUTED, **above)
    axes.text(0.7, s="○ baseline", color=canvas.MUTED, ha="right", **above)
    axes.text(1, s="● candidate", color=canvas.CANDIDATE, ha="right", **above)


def _remark(name: str, cell: Cell, start: Cell) -> str:
    """Why a point is missing, or how it differs from the start in more than the axis."""
    if not cell.ratio:
        return f"At {name}: {words.spaced(cell.verdict)} ({cell.reason})"
    found = []
    if cell.level == "gemm" and cell.workload.rows != start.workload.rows:
        found.append(f"width {cell.workload.rows}")
    resliced = cell.workload.layers != start.workload.layers and cell.axis != "layers"
    if cell.level == "model" and resliced:
        found.append(f"{cell.workload.layers} of {cell.workload.whole_layers} layers")
    found += map(words.spaced, cell.flags)
    return f"At {name}: {', '.join(found)}" if found else ""


def curve_chart(claim: Claim, axis: str, cells: list[Cell]) -> Chart:
    """The cells are of one level, and at least one of them was timed."""
    cells = sorted(cells, key=lambda cell: _place(cell, axis)[0])
    joined = axis not in UNORDERED
    figure = canvas.new_figure(250)
    ratios = canvas.add_axes(figure, left=46, top=8, right=4, height=96)
    canvas.plot_ratios(ratios, cells, claim.scenario.minimum_effect, joined)
    ratios.set_xticks([])
    speeds = canvas.add_axes(figure, left=46, top=134, right=4, height=78)
    _plot_speeds(speeds, cells, joined)

    names = [_place(cell, axis)[1] for cell in cells]
    ticks, key = names, []
    room = PLOT_WIDTH / len(cells) - 3
    if len(set(names)) < len(names) or max(map(canvas.text_width, names)) > room:
        ticks = [str(i + 1) for i in range(len(cells))]
        key = [(tick, words.workload(cell)) for tick, cell in zip(ticks, cells, strict=True)]
    step = math.ceil(16 / max(room, 1))
    speeds.set_xticks(range(0, len(cells), step), ticks[::step])
    speeds.set_xlabel(canvas.shortened(words.spaced(axis), PLOT_WIDTH), color=canvas.INK)

    told = [f"{name}: {words.measured(cell)}" for name, cell in zip(names, cells, strict=True)]
    start = next((cell for cell in cells if not cell.axis), cells[0])
    return Chart(
        words.title(claim),
        f"{start.level}: {words.workload(start)}; {words.spaced(axis)} varied",
        canvas.to_svg(figure, "; ".join(told)),
        key,
        note=". ".join(filter(None, map(_remark, names, cells, repeat(start)))),
    )
