"""Labels that cover neither one another nor, where there is room, a plot's marks and lines."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import textalloc
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from reports.charts import canvas

Point = tuple[float, float]


class Label(NamedTuple):
    text: str
    anchor: Point
    colour: str
    weight: str = "normal"


def place_labels(axes: Axes, labels: Sequence[Label]) -> None:
    """Comes after all else is drawn. The first labels get the places nearest to their anchors."""
    drawn = [(np.asarray(line.get_xydata()), line.get_linestyle() == "None") for line in axes.lines]
    marks = np.concatenate([points for points, unjoined in drawn if unjoined])
    lines = [points for points, unjoined in drawn if not unjoined]
    lines += [np.asarray(arrow.get_path().vertices) for arrow in axes.patches]
    colours = [label.colour for label in labels]
    axes.set_visible(False)  # textalloc first draws the figure, which only a fitted layout needs
    _, leaders, _, _ = textalloc.allocate(
        axes,
        x=[label.anchor[0] for label in labels],
        y=[label.anchor[1] for label in labels],
        text_list=[label.text for label in labels],
        x_scatter=marks[:, 0],
        y_scatter=marks[:, 1],
        x_lines=[points[:, 0] for points in lines],
        y_lines=[points[:, 1] for points in lines],
        textsize=canvas.FONT_SIZE,
        textcolor=colours,
        fontweight=[label.weight for label in labels],
        draw_lines=False,  # one collection is far quicker to draw
        margin=0.012,
        min_distance=0.02,
        max_distance=0.15,
        nbr_candidates=100,
    )
    axes.set_visible(True)
    segments = [np.transpose(leader[:2]) if leader else np.empty((0, 2)) for leader in leaders]
    axes.add_collection(LineCollection(segments, colors=colours, linewidths=0.6), autolim=False)
