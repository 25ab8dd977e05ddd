"""Tells a file's form by its content."""

import re
from collections.abc import Sequence
from enum import Enum

from reports.imports import limits
from reports.imports.csv_form import header_separator
from reports.imports.errors import line_error
from reports.imports.json_objects import opens_json
from reports.imports.markdown_cells import split_row
from reports.imports.markdown_form import unquoted
from reports.imports.ops_console import has_op_time
from reports.imports.sql_form import is_insert
from reports.imports.table import is_header

_JSON_KEY = re.compile(r'"(?:benchmarks|avg_ts|avg_ns|samples_ns|speed_pp|speed_tg)"\s*:')


class Form(Enum):
    JSON = "JSON"
    MARKDOWN = "a Markdown table"
    CSV = "CSV"
    SQL = "SQL"


def _form_of_line(line: str) -> Form | None:
    if _JSON_KEY.search(line):
        return Form.JSON
    if len(line) > limits.LINE_BYTES or opens_json(line.strip()) or '": ' in line:
        return None
    if is_insert(line.strip()):
        return Form.SQL
    if has_op_time(line) or ("|" in line and is_header(split_row(unquoted(line)))):
        return Form.MARKDOWN
    return Form.CSV if header_separator(line) else None


def _names_a_rate(line: str) -> bool:
    return "|" in line and "t/s" in line


def form_of(lines: Sequence[str]) -> Form | None:
    """Each reader passes over what is not its own, so a file of two forms would lose rows."""
    form = None
    for number, line in enumerate(lines, start=1):
        own = _form_of_line(line) if line else None
        if own and form and own != form:
            cause = f"{own.value} follows {form.value}; put each in a file of its own"
            raise line_error(number, cause)
        form = own or form
    # The reader of Markdown says what such a table lacks.
    return form or (Form.MARKDOWN if any(map(_names_a_rate, lines)) else None)
