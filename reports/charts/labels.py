"""Puts each label where it covers no other label, and as few marks as it can."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib.axes import Axes

from reports.charts import canvas

Point = tuple[float, float]  # in pixels
Box = tuple[float, float, float, float]  # left, bottom, right, top

HALF_HEIGHT = 7.5
DIRECTIONS = ((1, 0), (-1, 0), (0, 1), (0, -1), (-1, 1), (1, -1), (1, 1), (-1, -1))


def _between(start: Point, end: Point, share: float) -> Point:
    return start[0] + (end[0] - start[0]) * share, start[1] + (end[1] - start[1]) * share


def _overlap(a: Box, b: Box) -> bool:
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


class Labeller:
    """The axes' limits and scales must be final."""

    def __init__(self, axes: Axes) -> None:
        self._axes = axes
        self._labels: list[Box] = []
        self._marks: list[Point] = []

    def pixel(self, x: float, y: float) -> Point:
        across, up = self._axes.transData.transform((x, y))
        return float(across), float(up)

    def avoid(self, start: Point, end: Point) -> None:
        """Keeps labels off this line where there is room elsewhere."""
        steps = int(math.dist(start, end) / 6) + 1
        self._marks += [_between(start, end, step / steps) for step in range(steps + 1)]

    def label(self, text: str, anchors: Sequence[Point], colour: str, bold: bool = False) -> None:
        """Beside one of the anchors, the first if it can; with a leader if it must stand off."""
        half = canvas.text_width(text) / 2 + 3
        _, gap, anchor, centre, box = min(self._options(anchors, half))
        if gap > 4:
            edge = (min(max(anchor[0], box[0]), box[2]), min(max(anchor[1], box[1]), box[3]))
            leader = self._axes.transData.inverted().transform([anchor, edge])
            self._axes.plot(*leader.T, color=colour, linewidth=0.6)
            self.avoid(anchor, edge)
        self._write(text, centre, box, color=colour, weight="bold" if bold else "normal")

    def label_line(self, text: str, start: Point, end: Point, colour: str) -> bool:
        """Along a line that runs to the right, above it or else below; false if neither fits."""
        angle = math.atan2(end[1] - start[1], end[0] - start[0])
        cos, sin = math.cos(angle), math.sin(angle)
        half, length = canvas.text_width(text) / 2 + 3, math.dist(start, end)
        for side in (8, -9):
            for along in range(int(length - half), int(half), -8):
                x, y = start[0] + along * cos - side * sin, start[1] + along * sin + side * cos
                wide, high = half * cos + HALF_HEIGHT * sin, half * sin + HALF_HEIGHT * cos
                box = (x - wide, y - high, x + wide, y + high)
                crossed = any(
                    abs((mx - x) * cos + (my - y) * sin) < half + 2
                    and abs((my - y) * cos - (mx - x) * sin) < HALF_HEIGHT
                    for mx, my in self._marks
                )
                if self._free(box) and not crossed:
                    self._write(text, (x, y), box, color=colour, rotation=math.degrees(angle))
                    return True
        return False

    def label_near_line(self, text: str, start: Point, end: Point, colour: str) -> None:
        self.label(text, [_between(start, end, step / 10) for step in range(9, 0, -1)], colour)

    def _write(self, text: str, centre: Point, box: Box, **style: Any) -> None:
        self._labels.append(box)
        x, y = self._axes.transData.inverted().transform(centre)
        self._axes.text(x, y, text, ha="center", va="center", rotation_mode="anchor", **style)

    def _options(
        self, anchors: Sequence[Point], half: float
    ) -> Iterable[tuple[float, float, Point, Point, Box]]:
        """Places with their costs, from near to far, until no farther one could be cheaper."""
        best = math.inf
        for gap in (3, 8, 14, 24, 38, 56, 80, 110):
            for rank, anchor in enumerate(anchors):
                for dx, dy in DIRECTIONS:
                    cost = gap + rank
                    if cost >= best:
                        break
                    x, y = anchor[0] + dx * (half + gap), anchor[1] + dy * (HALF_HEIGHT + gap)
                    box = (x - half, y - HALF_HEIGHT, x + half, y + HALF_HEIGHT)
                    cost += self._clutter(box)
                    best = min(best, cost)
                    yield cost, gap, anchor, (x, y), box

    def _free(self, box: Box) -> bool:
        frame = self._axes.bbox
        inside = frame.contains(box[0], box[1]) and frame.contains(box[2], box[3])
        return inside and not any(_overlap(box, other) for other in self._labels)

    def _clutter(self, box: Box) -> int:
        if not self._free(box):
            return 10_000
        return 30 * sum(box[0] < x < box[2] and box[1] < y < box[3] for x, y in self._marks)
