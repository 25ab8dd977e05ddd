"""The figure in a cell of rates."""

from typing import Any

from reports.imports.errors import cited, place
from reports.imports.numbers import NumberReader, says_no_figure, split_mean
from reports.imports.records import Record
from reports.load import InputError


def reported_rate(record: Record, column: str, numbers: NumberReader) -> dict[str, Any]:
    """The fields of a row: its rate and spread, or why it has none."""
    cell = record.cell(column)
    if not cell or says_no_figure(cell):
        return {"error": f"its cell says {cited(cell)}" if cell else "its cell is empty"}
    mean, deviation = split_mean(cell)
    with place(column):
        if not (rate := numbers.number(mean)):
            raise InputError("the rate is zero")
        scatter = numbers.number(deviation) if deviation else 0
    # Not stddev_ns, which overflows in llama-bench once a repetition takes a few seconds.
    if not deviation and record.cell("stddev_ts"):
        scatter = record.number("stddev_ts", numbers)
    return {
        "tokens_per_second": rate,
        "reported_tokens_per_second": rate,
        "spread": scatter / rate or None,  # zero stands for a single repetition
    }
