"""From llama-bench's records to rows."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from reports.imports.columns import Rate
from reports.imports.errors import cited, place
from reports.imports.llama_tests import LlamaTest, parse_test
from reports.imports.numbers import NumberReader, mean_of, spread_of
from reports.imports.rates import reported_rate
from reports.imports.records import Record
from reports.imports.row_setup import Setups
from reports.load import InputError
from reports.stored.imported import ImportedRow

_NS_PER_SECOND = 1e9
_ROUNDED = re.compile(r"[^eE]{0,6}[eE]")  # a spreadsheet cuts a time to "4.69E+08"


def _named_test(record: Record, numbers: NumberReader) -> LlamaTest:
    if name := record.cell("test"):
        if test := parse_test(name):
            return test
        raise InputError(f"{cited(name)} is not a test such as pp512, tg128 @ d2048 or pp512+tg128")
    test = LlamaTest(record.count("n_prompt", numbers), record.count("n_gen", numbers))
    if not test.prompt and not test.generated:
        raise InputError("not a result of llama-bench: it has no test, n_prompt or n_gen")
    return test


def _at_depth(test: LlamaTest, record: Record, numbers: NumberReader) -> LlamaTest:
    with place("n_depth"):
        depth = numbers.count(record.cell("n_depth").lstrip("@ d-") or "0")
    if depth and test.depth and depth != test.depth:
        raise InputError(f"the test is {test.name}, but the depth is {depth}")
    return replace(test, depth=test.depth or depth)


def _from_times(
    record: Record, tokens: int, reported: float | None, numbers: NumberReader
) -> dict[str, Any]:
    """llama-bench's rate is a mean of rates, which gives fast repetitions too much weight."""
    if samples := record.samples_ns:
        ns = mean_of(samples)
        return {
            "ns": ns,
            "spread": spread_of(samples),
            "repetitions": len(samples),
            "tokens_per_second": tokens * _NS_PER_SECOND / ns,
        }
    if not record.cell("avg_ns"):
        return {}
    if (ns := record.number("avg_ns", numbers)) < 1:
        raise InputError("avg_ns: the time is zero")
    rate = tokens * _NS_PER_SECOND / ns
    if reported and not 0.5 <= reported / rate <= 10:
        raise InputError(
            f"avg_ns gives {rate:.6g} tokens/s but avg_ts is {reported:.6g}; has a spreadsheet "
            "taken a decimal point for a thousands separator?"
        )
    nearer = reported if reported and _ROUNDED.match(record.cell("avg_ns")) else rate
    return {"ns": ns, "tokens_per_second": nearer}


def llama_bench_rows(
    record: Record, setups: Setups, numbers: NumberReader
) -> Iterator[ImportedRow]:
    for column, rate in (record.rates or {"avg_ts": Rate()}).items():
        test = _at_depth(rate.test or _named_test(record, numbers), record, numbers)
        figures = reported_rate(record, column, numbers)
        tokens = test.prompt + test.generated
        if timed := _from_times(record, tokens, figures.get("tokens_per_second"), numbers):
            figures |= timed | {"error": ""}
        # A table that compares may well have gaps.
        elif not record.cell(column) and len(record.rates) < 2:
            raise InputError(f"{column}: there is no figure")
        setup = setups.fields(record, rate.label)
        yield ImportedRow(tool="llama-bench", **test.row_fields(), **figures, **setup)
