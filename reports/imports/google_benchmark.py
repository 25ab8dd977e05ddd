"""The JSON of Google Benchmark: `--benchmark_format=json` or `--benchmark_out`."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from reports.imports import limits
from reports.imports.errors import cited, place
from reports.imports.json_objects import Json
from reports.imports.numbers import LARGEST, SMALLEST, mean_of, spread_of
from reports.imports.text import storable
from reports.load import InputError
from reports.stored.imported import Imported, ImportedRow

Value = TypeVar("Value")

# Any other number in an entry is a counter.
_NOT_COUNTERS = {
    *("family_index", "per_family_instance_index", "repetitions", "repetition_index"),
    *("threads", "iterations", "real_time", "cpu_time"),
}
_FITS = ("BigO", "RMS")
_NANOSECONDS = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}
_KINDS = {str: "text", int: "a whole number", bool: "true or false", dict: "an object"}


@dataclass
class _Benchmark:
    name: str
    first: Json
    repetitions: list[Json] = field(default_factory=list)
    aggregates: dict[str, Json] = field(default_factory=dict)
    error: str = ""


def _field(entry: Json, name: str, default: Value) -> Value:
    """It must be of the default's type."""
    value = entry.get(name, default)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if not isinstance(value, type(default)):
        raise InputError(f"{name} is {cited(json.dumps(value))}, and not {_KINDS[type(default)]}")
    return value


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)


def _name_and_aggregate(entry: object) -> tuple[str, str]:
    if not isinstance(entry, dict) or "name" not in entry:
        raise InputError("an entry of 'benchmarks' has no name")
    name = _field(entry, "name", "")
    aggregate = _field(entry, "aggregate_name", "")
    # Before `run_name` and `aggregate_name`, only a suffix of the name marked an aggregate.
    if not aggregate and _field(entry, "run_type", "") != "iteration":
        suffixes = ("mean", "median", "stddev", *_FITS)
        aggregate = next((suffix for suffix in suffixes if name.endswith(f"_{suffix}")), "")
    bare = name.removesuffix(f"_{aggregate}") if aggregate else name
    return _field(entry, "run_name", bare), aggregate


def _benchmarks(entries: object, notes: list[str]) -> list[_Benchmark]:
    """In the order of their first entries: repetitions may be interleaved."""
    if not isinstance(entries, list):
        raise InputError("'benchmarks' is not a list")
    found: dict[tuple[str, int], _Benchmark] = {}
    for entry in entries:
        name, aggregate = _name_and_aggregate(entry)
        if aggregate in _FITS:
            notes.append(f"{aggregate} of {storable(name)} is left out: it is a fit")
            continue
        key = name, _field(entry, "family_index", 0)
        benchmark = found.setdefault(key, _Benchmark(name, entry))
        if _field(entry, "error_occurred", False):
            benchmark.error = "failed: " + _field(entry, "error_message", "")
        elif _field(entry, "skipped", False):
            benchmark.error = "skipped: " + _field(entry, "skip_message", "")
        elif aggregate:
            benchmark.aggregates[aggregate] = entry
        else:
            benchmark.repetitions.append(entry)
    return list(found.values())


def _nanoseconds(entry: Json, name: str) -> float:
    time: Any = entry.get(name)
    if not _is_number(time) or not (time == 0 or SMALLEST <= time <= LARGEST):
        raise InputError(f"{name} is {cited(json.dumps(time))}, which is not a time")
    unit = _field(entry, "time_unit", "ns")
    if unit not in _NANOSECONDS:
        raise InputError(f"time_unit is {cited(unit)}, and not ns, us, ms or s")
    return float(time * _NANOSECONDS[unit])


def _means(entries: Sequence[Json]) -> dict[str, Any]:
    times = [_nanoseconds(entry, "real_time") for entry in entries]
    counters = defaultdict(list)
    for entry in entries:
        if "cpu_time" in entry:
            counters["cpu_ns"].append(_nanoseconds(entry, "cpu_time"))
        for name, value in entry.items():
            if _is_number(value) and name not in _NOT_COUNTERS:
                counters[storable(name)].append(max(-1e300, min(value, 1e300)))
    return {
        "ns": mean_of(times),
        "spread": spread_of(times),
        "repetitions": len(times),
        "counters": {name: mean_of(values) for name, values in counters.items()},
    }


def _from_aggregates(aggregates: dict[str, Json]) -> dict[str, Any]:
    """With `--benchmark_report_aggregates_only`, these are all there is."""
    if not (centre := aggregates.get("mean") or aggregates.get("median")):
        raise InputError("it has no repetition, mean or median")
    figures = _means([centre]) | {"repetitions": max(0, int(_field(centre, "repetitions", 0)))}
    if "stddev" in aggregates and figures["ns"]:
        figures["spread"] = _nanoseconds(aggregates["stddev"], "real_time") / figures["ns"]
    return figures


def _row(benchmark: _Benchmark, cpu: str) -> ImportedRow:
    first = benchmark.first
    figures: dict[str, Any]
    if benchmark.error:
        figures = {"error": storable(benchmark.error)}
    elif benchmark.repetitions:
        figures = _means(benchmark.repetitions)
    else:
        figures = _from_aggregates(benchmark.aggregates)
    return ImportedRow(
        tool="google-benchmark",
        test=storable(benchmark.name),
        threads=max(0, int(_field(first, "threads", 0))),
        cpu=cpu,
        settings={"label": storable(_field(first, "label", ""))} if "label" in first else {},
        **figures,
    )


def _add_report(report: Json, results: Imported) -> None:
    with place("Google Benchmark's report"):
        context: Json = _field(report, "context", {})
        results.date = results.date or storable(_field(context, "date", ""))
        if _field(context, "library_build_type", "") == "debug":
            results.notes.append("Google Benchmark was a debug build")
        if _field(context, "cpu_scaling_enabled", False):
            results.notes.append("frequency scaling was on")
        benchmarks = _benchmarks(report.get("benchmarks"), results.notes)
        if len(results.rows) + len(benchmarks) > limits.ROWS:
            raise InputError(f"over {limits.ROWS} rows; split the file")
    cpu = context.get("cpu")
    for benchmark in benchmarks:
        with place(f"benchmark {cited(benchmark.name)}"):
            results.rows.append(_row(benchmark, storable(cpu) if isinstance(cpu, str) else ""))


def google_benchmark_results(reports: Iterable[Json]) -> Imported:
    """One row for each benchmark, over its repetitions."""
    results = Imported(tool="google-benchmark", file="", paired=False, rows=[])
    for report in reports:
        _add_report(report, results)
    if not results.rows:
        raise InputError("it has no rows of results")
    return results
