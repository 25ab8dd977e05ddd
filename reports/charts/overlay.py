"""Several machines' rooflines in one plot, each with its own baselines and candidates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch

from reports import words
from reports.charts import canvas, roofline
from reports.charts.labels import Label, Point, place_labels
from reports.load import Run
from reports.stored.verdicts import Cell

# A machine has a colour, a line and a shape. None is a verdict's.
STYLES: list[tuple[str, Any, str, str]] = [
    ("#2a6299", "-", "o", "● solid"),
    ("#8a4fa8", (0, (5, 3)), "D", "◆ dashed"),
    ("#1f2933", (0, (1, 2)), "s", "■ dotted"),
    ("#0b7f93", (0, (7, 2, 1, 2)), "*", "★ dash-dot"),
]
MOST_MACHINES = len(STYLES)
BOW = 0.25  # machines share an intensity, so straight lines would hide one another


@dataclass(frozen=True)
class Overlaid:
    code: str
    name: str
    run: Run
    cells: list[Cell]  # of one level, with positive speeds

    @property
    def bandwidth(self) -> tuple[str, float] | None:
        return next(iter(roofline.bandwidth_roofs(self.run, self.cells[:1]).items()), None)

    @property
    def compute(self) -> tuple[str, float] | None:
        roofs = roofline.compute_roofs(self.run, self.cells[:1], candidates_only=True)
        return max(roofs.items(), key=lambda roof: roof[1], default=None)


def _roof(axes: Axes, machine: Overlaid) -> list[Point]:
    left, right = axes.get_xlim()
    bandwidth, compute = machine.bandwidth, machine.compute
    if bandwidth and compute:
        ridge = max(left, compute[1] / bandwidth[1])
        return [
            (left, min(left * bandwidth[1], compute[1])),
            (ridge, compute[1]),
            (right, compute[1]),
        ]
    if bandwidth:
        return [(x, x * bandwidth[1]) for x in (left, right)]
    return [(x, compute[1]) for x in (left, right)] if compute else []


def _draw(axes: Axes, machine: Overlaid, at: int, bow: float) -> list[Label]:
    """Returns a label for each of its candidates."""
    colour, dashes, shape, _ = STYLES[at]
    corners = _roof(axes, machine)
    if corners:
        axes.plot(*zip(*corners, strict=True), color=colour, linestyle=dashes, linewidth=1.3)
    labels = []
    size = 9 if shape == "*" else 5.5
    for cell in machine.cells:
        tail, tip = ((result.intensity, result.gmac_s) for _, result in cell.results)
        line = FancyArrowPatch(tail, tip, arrowstyle="-", connectionstyle=f"arc3,rad={bow}")
        line.set(color=colour, linewidth=1, zorder=3)
        line.shrinkA = line.shrinkB = 0
        axes.add_artist(line)
        axes.plot(*tail, shape, color=colour, markersize=size, mfc="white", zorder=4)
        axes.plot(*tip, shape, color=colour, markersize=size, zorder=5)
        labels.append(Label(machine.code, tip, colour, "bold"))
    return labels


def _key_line(machine: Overlaid, style: str) -> tuple[str, str]:
    bandwidth, compute = machine.bandwidth, machine.compute
    facts = [style, words.counted(machine.cells[0].threads, "thread")]
    facts += [bandwidth[0]] if bandwidth else []
    facts += [f"{compute[0]} GMAC/s"] if compute else []
    return machine.code, f"{machine.name}\n{', '.join(facts)}"


def overlay_svg(machines: Sequence[Overlaid]) -> tuple[str, list[tuple[str, str]]]:
    """The chart and its key."""
    figure, axes = roofline.new_plot(
        [cell for machine in machines for cell in machine.cells],
        [machine.bandwidth[1] for machine in machines if machine.bandwidth],
        [machine.compute[1] for machine in machines if machine.compute],
    )
    middle = (len(machines) - 1) / 2
    labels = []
    for at, machine in enumerate(machines):
        labels += _draw(axes, machine, at, BOW * (at - middle))
    place_labels(axes, labels)
    key = [_key_line(machine, style[3]) for machine, style in zip(machines, STYLES, strict=False)]
    names = "; ".join(machine.name for machine in machines)
    return canvas.to_svg(figure, f"Rooflines of {names}; their key follows"), key
