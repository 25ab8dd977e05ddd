"""Results as people paste them: tables and console output among prose and logs, edited by hand."""

import re
from collections.abc import Sequence

from reports.imports.bench_log import BenchLog
from reports.imports.builds import Builds, build_in
from reports.imports.errors import limit_line, line_error
from reports.imports.headings import Headings, is_title, label_in
from reports.imports.llama_tests import parse_test
from reports.imports.markdown_cells import is_open, split_row, split_row_under
from reports.imports.numbers import is_figure
from reports.imports.ops_console import OpsConsole
from reports.imports.records import Record, Records
from reports.imports.table import Table, is_header, is_total, why_no_header
from reports.imports.text import storable

_SWEEP_ROW = re.compile(r"(?:\d+ +){3,4}(?:\d+\.\d+ *){4,6}")


def unquoted(line: str) -> str:
    return line.lstrip("> \t").rstrip()


def _is_rule(line: str) -> bool:
    return "|" in line and "-" in line and not line.strip("|-:+ \t")


def _is_filler(cells: Sequence[str]) -> bool:
    """Empty, or dots that stand for rows left out."""
    return not any(cell.strip(".-:…⋮ ") for cell in cells)


def _has_test(cells: Sequence[str]) -> bool:
    return any(map(parse_test, cells))


def _has_figures(cells: Sequence[str]) -> bool:
    """Whether it looks like a row of results. The layers in `-ot "blk.(1|2|3|4)"` do not."""
    figures = [cell for cell in cells if is_figure(cell)]
    if any("±" in cell for cell in figures):
        return True
    return 2 * len(figures) > len(cells) > 2 and not all(map(str.isdigit, figures))


def _is_bare(line: str) -> bool:
    """Whether it has figures and no test, as a row has whose tests are in the headings."""
    cells = split_row(line)
    return any(map(is_figure, cells)) and not _has_test(cells) and "|" in line


class _Reader:
    def __init__(self) -> None:
        self._records = Records()
        self._headings = Headings()
        self._builds = Builds()
        self._log = BenchLog()
        self._ops = OpsConsole()
        self._table: Table | None = None  # stays, since a log may interrupt a table
        self._logged: dict[str, str] = {}  # what the log says of that table
        self._label_row = ""
        self._in_other_table = False
        self._left_table = False  # a title or a fence has come since its last row
        self._last_table_line = 0

    def read(self, line: str, number: int, next_line: str) -> None:
        if _is_rule(line):
            self._last_table_line = number
        elif "|" not in line or line.startswith(("# ", "##")):
            self._read_prose(line, number)
        elif self._read_cells(line, number, next_line):
            self._last_table_line = number
        else:
            self._builds.add_prose()

    def finish(self) -> Records:
        self._records.notes += self._builds.assign()
        return self._records

    def _note(self, text: str) -> None:
        self._records.notes.append(text)

    def _read_cells(self, line: str, number: int, next_line: str) -> bool:
        """Returns whether the line is part of a table."""
        limit_line(number, line)
        table = self._table
        cells = split_row_under(line, table.columns) if table else split_row(line)
        follows = number == self._last_table_line + 1
        if _is_filler(cells):
            return True
        has_test, above_rule = _has_test(cells), _is_rule(next_line)
        is_row = bool(table and table.has_row(cells))
        if not is_row and is_header(cells) and (above_rule or not has_test or _is_bare(next_line)):
            self._begin_table(Table(split_row(line), number, self._records.notes))
        elif above_rule and not has_test and not (table and follows and _has_figures(cells)):
            self._begin_table(None)
            self._note(f"the table at line {number} is left out: {why_no_header(cells)}")
        elif table and (has_test or _has_figures(cells) or self._fits(line, cells, follows)):
            self._read_row(table, cells, number)
        elif self._in_other_table:
            return True
        elif has_test:
            raise line_error(number, "a row with no headings above it")
        else:
            if _has_figures(cells):
                self._note(f"line {number} has a figure but is in no table")
            return False
        return True

    def _fits(self, line: str, cells: Sequence[str], follows: bool) -> bool:
        """Whether a line with no test or figure is a row, and not nvidia-smi's, say."""
        same_size = self._table is not None and len(cells) == len(self._table.columns)
        if line.startswith("|"):
            return follows or (same_size and not self._left_table)
        return follows and same_size and not is_open(cells[0])

    def _begin_table(self, table: Table | None) -> None:
        self._table = table
        self._in_other_table = table is None
        self._left_table = False
        self._label_row = ""
        self._logged = self._log.take_cells()
        self._headings.begin_table()
        self._builds.add_table()

    def _read_row(self, table: Table, cells: Sequence[str], number: int) -> None:
        if not any(cells[1:]) and (build := build_in(cells[0])):
            self._builds.add_build(build, number)
        elif label := table.take_label(cells):
            self._label_row = label
        elif is_total(cells):
            self._note(f"line {number} is not a row of results")
        elif table.lacks_unit and not table.find_rates(cells):
            self._table, self._in_other_table = None, True
        else:
            record = table.record(cells, number)
            if self._left_table:
                self._note(f"from line {number}, rows take the headings of line {table.line}")
                self._left_table, self._label_row = False, ""
                self._logged = self._log.take_cells()
            if record.has_parts:
                record.cells = self._logged | record.cells
            self._add(record, self._label_row)

    def _add(self, record: Record, label: str) -> None:
        record.heading = self._headings.of_row(label)
        self._records.add(record)
        self._builds.add_row(record)

    def _read_prose(self, line: str, number: int) -> None:
        if not line:
            return
        self._in_other_table = False
        if self._log.read(line) or self._ops.read_device(line):
            self._builds.add_prose()
        elif record := self._ops.read_op(line, number):
            self._add(record, storable(record.heading))
        elif build := build_in(line):
            self._builds.add_build(build, number)
        elif is_title(line):
            self._left_table = True
            self._headings.set_title(line)
            self._builds.add_title()
        elif line.startswith("```"):
            self._left_table = True
        elif _SWEEP_ROW.fullmatch(line) or ("±" in line and (" pp" in line or " tg" in line)):
            self._note(f"line {number} has a figure but is in no table")
        elif label := label_in(line):
            self._headings.set_label(label)
            self._builds.add_label()
        else:
            self._builds.add_prose()


def read_markdown(lines: Sequence[str]) -> Records:
    lines = [*map(unquoted, lines), ""]
    reader = _Reader()
    for at in range(len(lines) - 1):
        reader.read(lines[at], at + 1, lines[at + 1])
    return reader.finish()
