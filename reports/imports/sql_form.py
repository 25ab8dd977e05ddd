"""`-o sql`. Its statements are read as text, and never executed."""

import csv
import re
from collections.abc import Sequence

from reports.imports.errors import limit_line, line_error
from reports.imports.records import Records
from reports.imports.table import Table, is_header

_INSERT = re.compile(r"INSERT INTO \w+ \(([^()]*)\) VALUES \((.*)\);")


def is_insert(line: str) -> bool:
    return line.startswith(("INSERT INTO test", "INSERT INTO llama_bench"))


def read_sql(lines: Sequence[str]) -> Records:
    records = Records()
    for number, line in enumerate(map(str.strip, lines), start=1):
        if not is_insert(line):
            continue
        limit_line(number, line)
        if not (statement := _INSERT.fullmatch(line)):
            raise line_error(number, "the INSERT is not a whole statement on one line")
        headings = [name.strip() for name in statement[1].split(",")]
        if not is_header(headings):
            raise line_error(number, "the INSERT lacks the columns of a test and its figure")
        values = next(csv.reader([statement[2]], quotechar="'", skipinitialspace=True))
        records.add(Table(headings, number, records.notes).record(values, number))
    return records
