"""From the records of any of llama.cpp's tools to rows."""

from collections.abc import Iterable, Iterator

from reports.imports.backend_ops import backend_ops_row
from reports.imports.errors import place
from reports.imports.llama_bench import llama_bench_rows
from reports.imports.numbers import NumberReader, split_mean
from reports.imports.records import Record, Records
from reports.imports.row_setup import Setups
from reports.imports.sweep_bench import sweep_bench_rows
from reports.imports.table import NO_RATES
from reports.imports.text import storable
from reports.load import InputError
from reports.stored.imported import Imported, ImportedRow

_FIGURES = ("avg_ns", "stddev_ns", "stddev_ts", "t_pp", "t_tg", "time_us")
_MOST_CAUSES = 3


def _figure_texts(records: Iterable[Record]) -> Iterator[str]:
    for record in records:
        yield from map(record.cell, _FIGURES)
        for column in record.rates:
            yield from split_mean(record.cell(column))


def _rows(record: Record, setups: Setups, numbers: NumberReader) -> Iterable[ImportedRow]:
    if "op_name" in record.cells:
        return [backend_ops_row(record, numbers)]
    return (sweep_bench_rows if record.has_parts else llama_bench_rows)(record, setups, numbers)


def llama_results(records: Records) -> Imported:
    if not records.all:
        causes = sorted(records.notes, key=lambda note: note.endswith(NO_RATES))  # telling first
        raise InputError("; ".join(["it has no rows of results", *causes[:_MOST_CAUSES]]))
    numbers = NumberReader(_figure_texts(records.all))
    setups = Setups([record for record in records.all if "op_name" not in record.cells], numbers)
    rows: list[ImportedRow] = []
    for record in records.all:
        with place(f"line {record.line}"):
            rows += _rows(record, setups, numbers)
    notes = list(records.notes)
    if unknown := sum(row.device_unknown for row in rows):
        notes.append(f"{unknown} of {len(rows)} rows do not say whether they ran on a GPU")
    dates = (storable(record.cell("test_time")) for record in records.all)
    return Imported(
        tool=rows[0].tool or "llama-bench",
        file="",
        paired=False,
        date=next(filter(None, dates), ""),
        notes=notes,
        rows=rows,
    )
