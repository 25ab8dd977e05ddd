"""Charts with one labelled row per item: the ISA ladder, the profile and the predictions."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reports import words
from reports.charts import canvas
from reports.stored.verdicts import ArmResult, Cell

ROW_HEIGHT = 36


def _rows(labels: Sequence[tuple[str, str]], below: int = 0) -> tuple[Figure, Axes]:
    """Row i has a name on the left and a figure on the right, above its marks at y = i."""
    height = ROW_HEIGHT * len(labels)
    figure = canvas.new_figure(height + below + 2)
    axes = canvas.add_axes(figure, left=2, top=0, right=2, height=height)
    axes.set(ylim=(len(labels) - 0.7, -0.7), xticks=[], yticks=[])
    axes.spines["bottom"].set_visible(below > 0)
    across = axes.get_yaxis_transform()
    for y, (name, value) in enumerate(labels):
        room = canvas.WIDTH - 14 - canvas.text_width(value)
        axes.text(0, y - 0.3, canvas.shortened(name, room), transform=across)
        axes.text(1, y - 0.3, value, transform=across, ha="right", color=canvas.MUTED)
    return figure, axes


def _described(figure: Figure, labels: Sequence[tuple[str, str]]) -> str:
    return canvas.to_svg(figure, "; ".join(f"{name}: {value}" for name, value in labels))


def ladder_svg(rungs: Sequence[tuple[str, ArmResult]]) -> str:
    labels = [(arm, f"{words.number(result.gmac_s)} GMAC/s") for arm, result in rungs]
    figure, axes = _rows(labels)
    speeds = [result.gmac_s for _, result in rungs]
    top = max(speeds) or 1
    axes.barh(range(len(rungs)), top, height=0.26, color=canvas.BAND)
    axes.barh(range(len(rungs)), speeds, height=0.26, color=canvas.CANDIDATE)
    axes.set_xlim(0, top)
    return _described(figure, labels)


def profile_svg(parts: Sequence[tuple[str, float, float]]) -> str:
    """Each part's time in the baseline and the candidate, as shares of the baseline's whole."""
    labels = [
        (name, f"{words.percent(before, 1)} → {words.percent(after, 1)}")
        for name, before, after in parts
    ]
    figure, axes = _rows(labels)
    rows = range(len(parts))
    before, after = [part[1] for part in parts], [part[2] for part in parts]
    axes.barh([y - 0.08 for y in rows], before, height=0.15, color=canvas.BASELINE)
    axes.barh([y + 0.11 for y in rows], after, height=0.15, color=canvas.CANDIDATE)
    axes.set_xlim(0, max(1, *before, *after))
    return _described(figure, labels)


def prediction_svg(cells: Sequence[Cell]) -> str:
    """The cells have a ratio and a predicted one."""
    labels = [
        (
            f"#{cell.claim + 1} {cell.candidate}",
            f"◇ {words.ratio(cell.predicted_ratio)}, measured {words.ratio(cell.ratio)}",
        )
        for cell in cells
    ]
    figure, axes = _rows(labels, below=22)
    predictions = [cell.predicted_ratio or 1 for cell in cells]
    values = [1, *predictions, *(value for cell in cells for value in canvas.bounds(cell))]
    margin = max(max(values) / min(values), 1.2) ** 0.08
    low, high = min(values) / margin, max(values) * margin
    axes.set_xscale("log")
    axes.set_xlim(low, high)
    canvas.log_ticks(axes.xaxis, low * margin**0.7, high / margin**0.7, "×")
    for y, (cell, predicted) in enumerate(zip(cells, predictions, strict=True)):
        colour, shape = canvas.MARKS[cell.verdict]
        axes.axhline(y, color=canvas.RULE, linewidth=0.8)
        axes.plot(1, y, color=canvas.BASELINE, marker="|", markersize=10)
        axes.plot(predicted, y, color=canvas.INK, marker="D", markersize=8, mfc="white")
        if cell.interval:
            axes.plot(cell.interval, [y, y], color=colour, linewidth=1.6)
        axes.plot(cell.ratio or 1, y, color=colour, marker=shape, markersize=7)
    return _described(figure, labels)
