"""A table of Markdown or CSV: its headings, and the record that each of its lines gives."""

import re
from collections.abc import Sequence

from reports.imports import limits
from reports.imports.columns import (
    Rate,
    column_name,
    is_other_quantity,
    names_a_build,
    rate_column,
    rate_columns,
)
from reports.imports.ditto import fill_dittos, is_ditto
from reports.imports.errors import cited, line_error
from reports.imports.llama_tests import parse_test
from reports.imports.numbers import is_figure, says_no_figure
from reports.imports.records import Record
from reports.imports.text import storable

NO_RATES = "it has no test or no t/s"

_TOTALS = re.compile(r"(grand[ _-]?)?totals?|sum|average|avg|(geo)?mean", re.IGNORECASE)


def _names(headings: Sequence[str]) -> list[str]:
    names = [column_name(heading) for heading in headings]
    if "test" not in names:
        names = ["test" if name in ("task", "benchmark") else name for name in names]
    return names


def is_header(cells: Sequence[str]) -> bool:
    """Whether these cells head a table of results."""
    # A row of results is no header, though its test could name a column.
    if len(cells) < 2 or any(map(is_figure, cells)):
        return False
    names = _names(cells)
    rates = rate_columns(names)
    if any(rate.test or rate.part for rate in rates.values()):
        return True
    if rates or "avg_ns" in names:
        return not {"test", "n_prompt", "n_gen"}.isdisjoint(names)
    if "op_name" in names:
        return "op_params" in names
    return "test" in names and ("speedup" in names or any(map(names_a_build, cells)))


def why_no_header(cells: Sequence[str]) -> str:
    rates = [rate for rate in map(rate_column, _names(cells)) if rate]
    if any(rate.part for rate in rates):
        return "it needs the columns PP and TG, with the numbers of tokens"
    if rates:
        return "it needs a column 'test', or its test in a heading: 'pp512 t/s'"
    return NO_RATES


def is_total(cells: Sequence[str]) -> bool:
    return _TOTALS.fullmatch(cells[0]) is not None


def _without_empty_end(cells: Sequence[str], keep: int) -> Sequence[str]:
    end = len(cells)
    while end > keep and not cells[end - 1]:
        end -= 1
    return cells[:end]


class Table:
    """Adds what it assumes or leaves out to `notes`."""

    def __init__(self, headings: Sequence[str], line: int, notes: list[str]) -> None:
        self._headings = _without_empty_end(headings, 0)
        if len(self._headings) > limits.COLUMNS:
            raise line_error(line, f"over {limits.COLUMNS} columns")
        self.line = line
        self.columns = [
            name or f"column_{at}" for at, name in enumerate(_names(self._headings), start=1)
        ]
        for at, name in enumerate(self.columns):
            if name in self.columns[:at]:
                cause = f"two columns are named {cited(headings[at])}; name them apart"
                raise line_error(line, cause)
        self._rates = rate_columns(self.columns)
        if "test" in self.columns and any(rate.test or rate.part for rate in self._rates.values()):
            self._keep_test_column()
        self._notes = notes
        self._above: dict[str, str] = {}
        self._noted_dittos = False

    def _keep_test_column(self) -> None:
        """Where the headings name every test, a column "test" is a setting like any other."""
        if all(rate.test or rate.part for rate in self._rates.values()):
            self.columns[self.columns.index("test")] = "test_name"

    @property
    def lacks_unit(self) -> bool:
        """Whether no heading says which columns hold the figures, as in "Before | After"."""
        return not self._rates and {"avg_ns", "op_name"}.isdisjoint(self.columns)

    def find_rates(self, first_row: Sequence[str]) -> bool:
        """For a table that lacks a unit. Returns whether it holds results; else it is left out."""
        test = self.columns.index("test")
        if len(first_row) > test and parse_test(first_row[test]):
            for at, (heading, cell) in enumerate(zip(self._headings, first_row, strict=False)):
                measured = at > test and is_figure(cell) and not cell.isdigit()
                named = names_a_build(heading) and (is_figure(cell) or says_no_figure(cell))
                if heading and (measured or named) and not is_other_quantity(heading):
                    self.columns[at] = storable(heading)
                    self._rates[self.columns[at]] = Rate(self.columns[at])
        if self._rates:
            self._notes.append(f"the table at line {self.line} names no unit; t/s is assumed")
        else:
            self._notes.append(f"the table at line {self.line} is left out: {NO_RATES}")
        return bool(self._rates)

    def has_row(self, cells: Sequence[str]) -> bool:
        """Whether the cells are surely a row, though "m, pp512, OOM" could also be a header."""
        tests = [at for at, cell in enumerate(cells) if parse_test(cell)]
        return "test" in self.columns and tests == [self.columns.index("test")]

    def take_label(self, cells: Sequence[str]) -> str:
        """The text of a row that only labels the rows under it; else nothing."""
        filled = [(at, cell) for at, cell in enumerate(cells) if cell]
        if len(filled) != 1:
            return ""
        at, text = filled[0]
        column = self.columns[min(at, len(self.columns) - 1)]
        if column in self._rates or is_figure(text) or parse_test(text) or is_ditto(text):
            return ""
        self._above.pop(column, None)  # the label may name a new model, for instance
        return storable(text)

    def record(self, cells: Sequence[str], line: int) -> Record:
        cells = _without_empty_end(cells, len(self.columns))
        if len(cells) != len(self.columns):
            raise line_error(
                line,
                f"{len(cells)} values under the {len(self.columns)} headings of line {self.line}, "
                "so which column holds what is unknown",
            )
        record = Record(line, dict(zip(self.columns, cells, strict=True)), self._rates)
        if fill_dittos(record, self._above) and not self._noted_dittos:
            self._noted_dittos = True
            self._notes.append(f"from line {line}, empty cells are read as the cell above")
        self._above = dict(record.cells)
        return record
