"""`-o csv`, and any table after a spreadsheet has saved it."""

import csv
from collections.abc import Sequence
from itertools import chain

from reports.imports.columns import column_name
from reports.imports.errors import limit_line, line_error
from reports.imports.markdown_cells import split_row
from reports.imports.records import Records
from reports.imports.table import Table, is_header, is_total

_SEPARATORS = ",;\t"
_MOST_TITLE_CELLS = 8
_PLAIN_COLUMNS = {"test", "task", "model_type", "pp", "tg", "op_name"}


def _cells(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def header_separator(line: str) -> str:
    """The separator with which the line is a header, if any. So "sep=;" needs no reading."""
    for separator in _SEPARATORS:
        if separator not in line or not is_header(cells := _cells(line, separator)):
            continue
        # Prose has commas, and may well name a test between two of them.
        names = map(column_name, cells)
        if separator == "\t" or any(n in _PLAIN_COLUMNS or n.startswith("n_") for n in names):
            return "" if is_header(split_row(line)) else separator
    return ""


def _row_at(lines: Sequence[str], at: int, separator: str) -> tuple[list[str], int]:
    """Its cells and its number of lines: a quoted cell may hold line breaks."""
    rest = (lines[index] + "\n" for index in range(at, len(lines)))
    # Only an open quote makes the reader ask for the line after the last.
    reader = csv.reader(chain(rest, [""]), delimiter=separator, skipinitialspace=True)
    unclosed = line_error(at + 1, "a quote opens here and never closes; is the file cut short?")
    try:
        cells = next(reader)
    except csv.Error as error:
        raise unclosed from error
    if at + reader.line_num > len(lines):
        raise unclosed
    return [cell.strip() for cell in cells], reader.line_num


def _is_remark(cells: Sequence[str], table: Table) -> bool:
    """A title, a total or a line of the log, and not a row that has lost its separators."""
    alone = cells[0] and not any(cells[1:])
    separators = sum(map(cells[0].count, _SEPARATORS))
    return is_total(cells) or bool(alone and separators < len(table.columns) // 2)


def read_csv(lines: Sequence[str]) -> Records:
    records = Records()
    table: Table | None = None
    separator, label, at = ",", "", 0
    while at < len(lines):
        number, length = at + 1, 1
        limit_line(number, lines[at])
        cells = _cells(lines[at], separator)
        if not (table and table.has_row(cells)) and (own := header_separator(lines[at])):
            separator, label = own, ""
            table = Table(_cells(lines[at], own), number, records.notes)
        elif not table:
            if sum(map(bool, cells)) > _MOST_TITLE_CELLS:
                records.notes.append(f"line {number} is above the headings")
        elif any(cells) and not lines[at].startswith("```"):
            cells, length = _row_at(lines, at, separator)
            if _is_remark(cells, table):
                records.notes.append(f"line {number} is not a row of results")
                if len(cells) >= len(table.columns) and not is_total(cells):
                    label = table.take_label(cells)
            elif table.lacks_unit and not table.find_rates(cells):
                table = None
            else:
                record = table.record(cells, number)
                record.heading = label
                records.add(record)
        at += length
    return records
