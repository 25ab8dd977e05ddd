"""Gives each table the build of the `build:` line that belongs to it.

llama-bench prints that line under its table, but people also put it above. Where tables and
such lines alternate, all the lines are taken to stand on the same side of their tables.
"""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from reports.imports.records import Record
from reports.imports.text import storable

_MOST_LINES_ABOVE = 5  # of prose between a build and the table under it
_BUILD = re.compile(r"(?:[-*] )?[*`]*(?:build|Build(?=[*:` ]+[0-9a-f]{7}))[*`]*:(.*)")


def build_in(line: str) -> str:
    match = _BUILD.match(line)
    return storable(re.sub("[*`]", "", match[1])) if match else ""


@dataclass
class _Item:
    """A build line, or else a table."""

    gap: int  # the lines of prose above it, since the item before
    line: int = 0
    build: str = ""
    records: list[Record] = field(default_factory=list)


_Pairs = list[tuple[_Item, _Item]]


def _mean_gap(pairs: _Pairs) -> float:
    return sum(lower.gap for _, lower in pairs) / len(pairs)


def _pairs(chain: list[_Item]) -> _Pairs:
    """Each table with its build, the upper one first, from items that alternate."""
    neighbours = list(pairwise(chain))
    below = [(upper, lower) for upper, lower in neighbours if lower.build]
    above = [(upper, lower) for upper, lower in neighbours if upper.build]
    near = [(upper, lower) for upper, lower in above if lower.gap <= _MOST_LINES_ABOVE]
    if not below:
        return near
    if len(below) > len(above):
        return below
    if len(above) > len(below):
        return near if _mean_gap(above) <= _mean_gap(below) else below
    return near if _mean_gap(above) < _mean_gap(below) else below


class Builds:
    """Is told of a file's lines in order."""

    def __init__(self) -> None:
        self._chains: list[list[_Item]] = [[]]
        self._prose = 0
        self._labels = 0
        self._titled = False

    def add_prose(self) -> None:
        self._prose += 1

    def add_label(self) -> None:
        self._labels += 1

    def add_title(self) -> None:
        self._prose += 1
        self._titled = True

    def add_build(self, build: str, line: int) -> None:
        # A label belongs to what follows it, so it parts a build only from the table above.
        self._add(_Item(self._prose + self._labels, line, build), apart=self._titled)

    def add_table(self) -> None:
        self._add(_Item(self._prose), apart=False)

    def add_row(self, record: Record) -> None:
        chain = self._chains[-1]
        if not chain or chain[-1].build:
            self.add_table()
        self._chains[-1][-1].records.append(record)
        self._prose, self._labels, self._titled = 0, 0, False

    def _add(self, item: _Item, apart: bool) -> None:
        chain = self._chains[-1]
        if chain and (apart or bool(chain[-1].build) == bool(item.build)):
            self._chains.append([])
        self._chains[-1].append(item)
        self._prose, self._labels, self._titled = 0, 0, False

    def assign(self) -> list[str]:
        """Sets the records' builds. Returns a note for each build that no table has."""
        used = set()
        for chain in self._chains:
            for upper, lower in _pairs(chain):
                build = upper.build or lower.build
                used.add(build)
                for record in upper.records or lower.records:
                    record.build = build
        return [
            f"the build at line {item.line} is beside no table"
            for chain in self._chains
            for item in chain
            if item.build and item.build not in used
        ]
