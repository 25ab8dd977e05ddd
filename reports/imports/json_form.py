"""The JSON and JSONL of llama-bench, llama-sweep-bench and llama-batched-bench."""

import json
from collections.abc import Iterable

from reports.imports.columns import column_name, rate_column, rate_columns
from reports.imports.errors import cited, line_error
from reports.imports.json_objects import Json
from reports.imports.numbers import LARGEST
from reports.imports.records import Record, Records


def _cell_text(column: str, value: object) -> str:
    """As CSV would have it. The exponent keeps 1.234 from reading as a thousand and more."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(int(value))
    figure = rate_column(column) or column.startswith("t_") or column.endswith(("_ts", "_ns"))
    if isinstance(value, float) and (figure or column.endswith("_mib")):
        return f"{value:.15e}"
    return str(value).strip()


def _sample_time(sample: object, line: int) -> float:
    refusal = line_error(line, f"samples_ns: {cited(json.dumps(sample))} is not a time")
    try:
        time = float(str(sample))  # some tools turn every number into a string
    except ValueError as error:
        raise refusal from error
    if not 1 <= time <= LARGEST:
        raise refusal
    return time


def read_json(objects: Iterable[tuple[int, Json]]) -> Records:
    records = Records()
    for line, fields in objects:
        record = Record(line, {})
        for key, value in fields.items():
            column = column_name(key)
            if column == "samples_ns" and value is not None:
                if not isinstance(value, list):
                    raise line_error(line, "samples_ns is not a list")
                record.samples_ns = [_sample_time(sample, line) for sample in value]
            elif not isinstance(value, dict | list):
                record.cells[column] = _cell_text(column, value)
        record.rates = rate_columns(list(record.cells))
        records.add(record)
    return records
