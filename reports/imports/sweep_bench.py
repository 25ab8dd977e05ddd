"""From the records of llama-sweep-bench and llama-batched-bench to rows.

Both time a prompt (PP) and a generation (TG) in each line. In sweep-bench N_KV is the depth of
both. In batched-bench it is the size of the cache, and B sequences run together.
"""

import re
from collections.abc import Iterator
from typing import Any

from reports.imports.columns import Rate, time_column
from reports.imports.errors import place
from reports.imports.llama_tests import LlamaTest
from reports.imports.numbers import NumberReader, says_no_figure
from reports.imports.rates import reported_rate
from reports.imports.records import Record
from reports.imports.row_setup import Setups
from reports.load import InputError
from reports.stored.imported import ImportedRow, Tool

_TOTALS = re.compile(r"t|t_s|speed|S t/s.*", re.IGNORECASE)
_OWN_COLUMNS = re.compile(r"pp|tg|b|pl|n_kv|n_threads_batch|t_(pp|tg).*")
_COUNTERS = ("rss_hwm", "rss_hwm_mib", "vram_delta", "vram_delta_mib")
# The tables have three decimals of a second and two of a rate; people round them further.
_SECONDS_ROUNDING = 0.0005
_RATE_ROUNDING = 0.005
_TOLERANCE = 0.25  # a figure in the wrong column or unit is off by far more


def _tool(record: Record) -> Tool:
    if "b" in record.cells or "pl" in record.cells:
        return "llama-batched-bench"
    if "n_kv" not in record.cells:
        return "llama-bench"
    if any(map(_TOTALS.fullmatch, record.cells)):
        raise InputError("it has the totals of llama-batched-bench, but not its column B")
    return "llama-sweep-bench"


def _tokens(record: Record, part: str, numbers: NumberReader) -> int:
    column = part if part in record.cells else "n_prompt" if part == "pp" else "n_gen"
    return record.count(column, numbers)


def _agree(tokens: int, seconds: float, rate: float) -> bool:
    least = (seconds - _SECONDS_ROUNDING) * (rate - _RATE_ROUNDING) * (1 - _TOLERANCE)
    most = (seconds + _SECONDS_ROUNDING) * (rate + _RATE_ROUNDING) * (1 + _TOLERANCE)
    return least <= tokens <= most


def _figures(record: Record, column: str, rate: Rate, numbers: NumberReader) -> dict[str, Any]:
    figures = reported_rate(record, column, numbers)
    sequences = record.count("b", numbers) or record.count("pl", numbers) or 1
    if rate.part == "pp" and record.cell("is_pp_shared") == "1":
        sequences = 1
    speed, time = figures.get("tokens_per_second"), time_column(rate)
    if speed and record.cell(time) and not says_no_figure(record.cell(time)):
        with place(time):
            seconds = numbers.number(record.cell(time).removesuffix("s").strip())
        tokens = _tokens(record, rate.part, numbers)
        if not _agree(sequences * tokens, seconds, speed):
            if rate.part != "pp" or not _agree(tokens, seconds, speed):
                raise InputError(
                    f"{column} is {speed:g}, which is not {sequences * tokens} tokens in "
                    f"{seconds:g} s; are the columns in their places?"
                )
            sequences = 1  # with -pps the sequences share one prompt
        figures["ns"] = seconds * 1e9
    return figures | {"sequences": sequences}


def sweep_bench_rows(
    record: Record, setups: Setups, numbers: NumberReader
) -> Iterator[ImportedRow]:
    tool = _tool(record)
    depth = record.count("n_kv" if tool == "llama-sweep-bench" else "n_depth", numbers)
    counters = {
        name.removesuffix("_mib") + "_mib": record.number(name, numbers)
        for name in _COUNTERS
        if record.cell(name)[:1].isdigit()
    }
    rates = {c: rate for c, rate in record.rates.items() if _tokens(record, rate.part, numbers)}
    if not rates:
        raise InputError("it has no tokens in PP or TG")
    for column, rate in sorted(rates.items(), key=lambda item: item[1].part):
        tokens = _tokens(record, rate.part, numbers)
        test = LlamaTest(tokens, 0, depth) if rate.part == "pp" else LlamaTest(0, tokens, depth)
        figures = _figures(record, column, rate, numbers)
        setup = setups.fields(record, rate.label)
        setup["settings"] = {
            name: value
            for name, value in setup["settings"].items()
            if not (_OWN_COLUMNS.fullmatch(name) or _TOTALS.fullmatch(name) or name in _COUNTERS)
        }
        # llama.cpp gives any call of more than one token to its batch threads.
        if rate.part == "pp" or figures["sequences"] > 1:
            setup["threads"] = record.count("n_threads_batch", numbers) or setup["threads"]
        if tool == "llama-batched-bench" and rate.part == "tg":
            setup["settings"]["n_prompt"] = str(_tokens(record, "pp", numbers))
        yield ImportedRow(tool=tool, counters=counters, **test.row_fields(), **figures, **setup)
