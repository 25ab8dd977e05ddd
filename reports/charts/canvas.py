"""What all charts share: the style, the axes, and the way to SVG. Lengths are in CSS pixels."""

import io
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from xml.etree import ElementTree

import matplotlib
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator, NullLocator

from reports.stored.verdicts import Cell

WIDTH = 340  # fits a phone; a laptop shows three side by side
FONT_SIZE = 10.5
INK = "#1f2933"
MUTED = "#5f6b78"
RULE = "#dde2e7"
BAND = "#eceff2"
BASELINE = "#8d99a6"
CANDIDATE = "#2a6299"

# A colour and a shape each.
MARKS = {
    "win": ("#14765a", "^"),
    "loss": ("#b5401f", "v"),
    "tie": (MUTED, "s"),
    "inconclusive": ("#8f6400", "o"),
    "wrong": ("#b5401f", "X"),
    "not_run": (MUTED, "."),
}

# By the decades that an axis spans.
TICK_STEPS = [(1, (1, 2, 3, 5)), (1.7, (1, 2, 5)), (3, (1, 3)), (math.inf, (1,))]

SVG = "http://www.w3.org/2000/svg"
XLINK_HREF = "{http://www.w3.org/1999/xlink}href"
ElementTree.register_namespace("", SVG)


@contextmanager
def chart_style() -> Iterator[None]:
    """Charts are drawn inside this, which also sets the user's matplotlibrc aside."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        # The browser draws the text, with fonts that matplotlib need not have.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        matplotlib.rcdefaults()
        matplotlib.rc("text", parse_math=False, color=INK)  # a name may hold dollar signs
        matplotlib.rc("svg", fonttype="none")
        matplotlib.rc("font", size=FONT_SIZE)
        matplotlib.rc("axes", edgecolor=RULE, labelcolor=MUTED, axisbelow=True)
        matplotlib.rc("axes", titley=1)  # spares the search for a place for a title
        matplotlib.rc("axes.spines", top=False, right=False, left=False)
        matplotlib.rc("grid", color=BAND, linewidth=1)
        matplotlib.rc("xtick", color=MUTED)
        matplotlib.rc("ytick", color=MUTED)
        matplotlib.rc("xtick.major", size=0, pad=6)
        matplotlib.rc("ytick.major", size=0, pad=6)
        yield


def new_figure(height: float, width: float = WIDTH) -> Figure:
    return Figure(figsize=(width / 72, height / 72), dpi=72)


def add_axes(figure: Figure, left: float, top: float, right: float, height: float) -> Axes:
    """Margins are given, not fitted: fitting them would draw each figure twice."""
    width, whole = figure.bbox.size
    return figure.add_axes(
        (left / width, 1 - (top + height) / whole, 1 - (left + right) / width, height / whole)
    )


@cache
def _letter_width(letter: str) -> float:
    def width(text: str) -> float:
        font = FontProperties(size=FONT_SIZE)
        return float(text_to_path.get_text_width_height_descent(text, font, ismath=False)[0])

    return width(f"|{letter}|") - width("||")  # alone, it would lack its margins


def text_width(text: str) -> float:
    """In DejaVu Sans, which is wider than the fonts that a browser may use in its place."""
    return sum(map(_letter_width, text))


def shortened(text: str, width: float) -> str:
    """Cut in the middle, since arms differ at both ends of their names."""
    keep = min(len(text) // 2, int(width) // 6)
    result = text
    while keep > 0 and text_width(result) > width:
        result = f"{text[:keep]}…{text[-keep:]}"
        keep -= 1
    return result


def log_ticks(axis: Axis, low: float, high: float, suffix: str = "") -> None:
    """A few round values, however narrow or wide the range."""
    if high / low < 4:
        ticks = [float(t) for t in MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(low, high)]
    else:
        decades = math.log10(high) - math.log10(low)
        steps = next(steps for widest, steps in TICK_STEPS if decades < widest)
        powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
        ticks = [s * 10.0**power for power in powers[:: int(decades // 6) + 1] for s in steps]
    ticks = [tick for tick in ticks if low <= tick <= high]
    axis.set_ticks(ticks, [f"{tick:g}{suffix}" for tick in ticks])
    axis.set_minor_locator(NullLocator())


def bounds(cell: Cell) -> list[float]:
    return [cell.ratio, *(cell.interval or [])] if cell.ratio else []


def plot_ratios(
    axes: Axes, cells: Sequence[Cell], minimum_effect: float, joined: bool = True
) -> None:
    """Cell i's ratio and interval at x = i, on a log scale, over the band of ties."""
    tie = 1 + minimum_effect
    values = [1 / tie, tie, *(value for cell in cells for value in bounds(cell))]
    span = max(max(values) / min(values), 1.15)
    low, high = min(values) / span**0.12, max(values) * span**0.25
    axes.set_yscale("log")
    axes.set(xlim=(-0.5, len(cells) - 0.5), ylim=(low, high))
    log_ticks(axes.yaxis, low, high, "×")
    axes.axhspan(1 / tie, tie, color=BAND, linewidth=0)
    axes.axhline(1, color=BASELINE, linewidth=0.8)
    if joined:
        axes.plot([cell.ratio or math.nan for cell in cells], color=BASELINE, linewidth=1.2)
    for x, cell in enumerate(cells):
        colour, shape = MARKS[cell.verdict]
        if cell.interval:
            axes.plot([x, x], cell.interval, color=colour, linewidth=1.4, marker="_")
        if cell.ratio:
            axes.plot(x, cell.ratio, color=colour, marker=shape, markersize=7)


def to_svg(figure: Figure, description: str) -> str:
    """Both a file's whole content and an element that a page can hold beside others."""
    drawn = io.StringIO()
    figure.savefig(drawn, format="svg")
    root = ElementTree.fromstring(drawn.getvalue())
    for unwanted in (root.find(f"{{{SVG}}}metadata"), root.find(f"{{{SVG}}}defs")):
        if unwanted is not None:  # a date, and a style sheet that would apply to the whole page
            root.remove(unwanted)
    for element in root.iter():
        # Groups are numbered alike in every figure. The ids that are referred to are random.
        if element.tag == f"{{{SVG}}}g":
            element.attrib.pop("id", None)
        if XLINK_HREF in element.attrib:
            element.set("href", element.attrib.pop(XLINK_HREF))
    width, height = figure.bbox.size
    root.attrib.update({"width": f"{width:g}", "height": f"{height:g}", "role": "img"})
    root.attrib.update({"aria-label": description, "stroke-linejoin": "round"})
    return ElementTree.tostring(root, encoding="unicode")
