"""Charts with one labelled row per item: bars, pairs of bars, and ratios with intervals."""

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


def _bars(axes: Axes, lengths: Sequence[float], colour: str, width: float, down: float = 0) -> None:
    """One bar a row, as thick lines, which are far quicker to draw than rectangles."""
    ys = [y + down for y in range(len(lengths))]
    axes.hlines(ys, 0, lengths, color=colour, linewidth=width * ROW_HEIGHT)


def bars_svg(bars: Sequence[tuple[str, str, float]]) -> str:
    """Each bar has a name, its figure in words, and a length."""
    labels = [(name, text) for name, text, _ in bars]
    figure, axes = _rows(labels)
    lengths = [length for _, _, length in bars]
    top = max(lengths) or 1
    _bars(axes, [top] * len(bars), canvas.BAND, 0.24)
    _bars(axes, lengths, canvas.CANDIDATE, 0.24)
    axes.set_xlim(0, top)
    return _described(figure, labels)


def ladder_svg(rungs: Sequence[tuple[str, ArmResult]]) -> str:
    return bars_svg([(arm, f"{words.number(r.gmac_s)} GMAC/s", r.gmac_s) for arm, r in rungs])


def pairs_svg(pairs: Sequence[tuple[str, str, float, float]], whole: float = 0) -> str:
    """The baseline's bar above the candidate's, on a track as long as `whole`."""
    labels = [(name, text) for name, text, _, _ in pairs]
    figure, axes = _rows(labels)
    before, after = [pair[2] for pair in pairs], [pair[3] for pair in pairs]
    if whole:
        _bars(axes, [whole] * len(pairs), canvas.BAND, 0.33, 0.015)
    _bars(axes, before, canvas.BASELINE, 0.14, -0.08)
    _bars(axes, after, canvas.CANDIDATE, 0.14, 0.11)
    axes.set_xlim(0, max(whole, *before, *after) or 1)
    return _described(figure, labels)


def profile_svg(parts: Sequence[tuple[str, float, float]]) -> str:
    """Each part's time in the baseline and the candidate, as shares of the baseline's whole."""
    return pairs_svg(
        [
            (name, f"{words.percent(before, 1)} → {words.percent(after, 1)}", before, after)
            for name, before, after in parts
        ]
    )


def _plot_intervals(axes: Axes, cells: Sequence[Cell], others: Sequence[float] = ()) -> None:
    """Cell i's ratio and interval in row i, on a log scale that also holds 1 and the others."""
    values = [1, *others, *(value for cell in cells for value in canvas.bounds(cell))]
    margin = max(max(values) / min(values), 1.2) ** 0.08
    low, high = min(values) / margin, max(values) * margin
    axes.set_xscale("log")
    axes.set_xlim(low, high)
    canvas.log_ticks(axes.xaxis, low * margin**0.7, high / margin**0.7, "×")
    rows = range(len(cells))
    axes.hlines(rows, low, high, color=canvas.RULE, linewidth=0.8)
    axes.plot([1] * len(cells), rows, "|", color=canvas.BASELINE, markersize=10)
    for y, cell in enumerate(cells):
        colour, shape = canvas.MARKS[cell.verdict]
        if cell.interval:
            axes.plot(cell.interval, [y, y], color=colour, linewidth=1.6, zorder=4)
        if cell.ratio:
            axes.plot(cell.ratio, y, color=colour, marker=shape, markersize=7, zorder=4)


def ratios_svg(lines: Sequence[tuple[str, Cell]]) -> str:
    labels = [
        (name, f"{words.signed(cell.verdict)} {words.ratio(cell.ratio) if cell.ratio else ''}")
        for name, cell in lines
    ]
    figure, axes = _rows(labels, below=22)
    _plot_intervals(axes, [cell for _, cell in lines])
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
    _plot_intervals(axes, cells, predictions)
    axes.plot(predictions, range(len(cells)), "D", color=canvas.INK, markersize=8, mfc="white")
    return _described(figure, labels)
