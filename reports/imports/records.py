"""The output of llama.cpp's tools in any of its forms, as named cells of text."""

from dataclasses import dataclass, field

from reports.imports import limits
from reports.imports.columns import Rate
from reports.imports.errors import line_error, place
from reports.imports.numbers import NumberReader, says_no_figure

_BYTES_PER_CELL = 32  # so that empty cells count too


@dataclass
class Record:
    """A line of a table, or an object of JSON. It becomes a row for each column of rates."""

    line: int
    cells: dict[str, str]  # by the column's name in the tool's JSON
    rates: dict[str, Rate] = field(default_factory=dict)
    samples_ns: list[float] = field(default_factory=list)
    heading: str = ""
    build: str = ""  # from a line beside its table

    def cell(self, column: str) -> str:
        return self.cells.get(column, "")

    def number(self, column: str, numbers: NumberReader) -> float:
        with place(column):
            return numbers.number(self.cell(column))

    def count(self, column: str, numbers: NumberReader) -> int:
        """0 for an empty cell, or one such as "n/a"."""
        if not self.cell(column) or says_no_figure(self.cell(column)):
            return 0
        with place(column):
            return numbers.count(self.cell(column))

    @property
    def has_every_field(self) -> bool:
        """Whether it is llama-bench's CSV, JSON or SQL, which also list the default settings."""
        return "avg_ts" in self.cells or "avg_ns" in self.cells

    @property
    def has_parts(self) -> bool:
        """Whether it has a rate for the prompt and one for the generation, as sweep-bench's."""
        return any(rate.part for rate in self.rates.values())


class Records:
    """Those of a file, within the limits."""

    def __init__(self) -> None:
        self.all: list[Record] = []
        self.notes: list[str] = []  # of what was left out or assumed
        self._rows = 0
        self._expanded_bytes = 0

    def add(self, record: Record) -> None:
        rows = len(record.rates) or 1
        size = sum(len(name) + len(value) + _BYTES_PER_CELL for name, value in record.cells.items())
        self._rows += rows
        self._expanded_bytes += rows * size
        if self._rows > limits.ROWS:
            raise line_error(record.line, f"over {limits.ROWS} rows; split the file")
        if self._expanded_bytes > limits.EXPANDED_BYTES:
            most = limits.EXPANDED_BYTES >> 20
            raise line_error(
                record.line, f"over {most} MiB of rows with their headings; split the file"
            )
        self.all.append(record)
