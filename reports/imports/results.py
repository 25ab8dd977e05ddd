"""From another tool's file to an imported run."""

import os
from itertools import chain
from pathlib import Path

from reports.imports import limits
from reports.imports.csv_form import read_csv
from reports.imports.decoding import decoded
from reports.imports.errors import place
from reports.imports.forms import Form, form_of
from reports.imports.google_benchmark import google_benchmark_results
from reports.imports.json_form import read_json
from reports.imports.json_objects import json_objects, opens_json
from reports.imports.llama_rows import llama_results
from reports.imports.markdown_form import read_markdown
from reports.imports.sql_form import read_sql
from reports.imports.text import from_system, storable, stored_name
from reports.load import InputError
from reports.stored.imported import SCHEMA_VERSION, Imported, ImportedFile

_READERS = {Form.MARKDOWN: read_markdown, Form.CSV: read_csv, Form.SQL: read_sql}
_NO_RESULTS = (
    "found no results: expected llama-bench's table with its headings (test and t/s), its CSV or "
    "JSON (n_prompt, n_gen and avg_ts), the output of llama-sweep-bench or llama-batched-bench "
    "(PP, TG, S_PP t/s and S_TG t/s) or of `test-backend-ops perf` (us/run), or Google Benchmark's "
    "JSON"
)


def _limit_file(content: bytes) -> None:
    """Comes before decoding, which copies the text. Every encoding has these bytes."""
    if len(content) > limits.FILE_BYTES:
        raise InputError(f"it is above the limit of {limits.FILE_BYTES >> 20} MiB")
    lines = max(content.count(b"\n"), content.count(b"\r"))
    separators = lines + sum(map(content.count, b"\t,;|[{"))
    if separators > limits.SEPARATORS:
        raise InputError(
            f"it has {separators} lines and values, above the limit of {limits.SEPARATORS}; "
            "split it"
        )


def _json_results(text: str) -> Imported:
    objects = json_objects(text)
    if not (first := next(objects, None)):
        raise InputError("it has no rows of results")
    if "benchmarks" in first[1]:
        return google_benchmark_results(report for _, report in chain([first], objects))
    return llama_results(read_json(chain([first], objects)))


def _results(text: str) -> Imported:
    if not text.strip():
        raise InputError("it is empty")
    lines = text.split("\n")
    form = form_of(lines)
    if form in _READERS:
        return llama_results(_READERS[form](lines))
    if form is Form.JSON or opens_json(text.strip()):
        return _json_results(text)
    raise InputError(_NO_RESULTS)


def parse_results(content: bytes) -> Imported:
    """Tells the tool and the form by the content. A refusal names the line and the cause."""
    _limit_file(content)
    results = _results(decoded(content))
    if on_gpu := sum(row.on_gpu for row in results.rows):
        results.notes.append(
            f"{on_gpu} of {len(results.rows)} rows ran on a GPU, and are not a CPU's speed"
        )
    return results


def _label_cpu(results: Imported, cpu: str) -> None:
    unnamed = [row for row in results.rows if not row.cpu]
    for row in unnamed:
        row.cpu = cpu
    if cpu and not unnamed:
        results.notes.append("the file names its CPU: --cpu is unused")
    if len({row.cpu for row in results.rows}) == 1:
        results.cpu = results.rows[0].cpu


def import_results(content: bytes, file: Path, cpu: str = "") -> ImportedFile:
    """The same as a run, with the file named in any refusal. `cpu` labels rows that name none."""
    with place(from_system(file)):
        results = parse_results(content)
    results.file = stored_name(file.name)
    _label_cpu(results, storable(from_system(cpu)))
    return ImportedFile(
        schema=SCHEMA_VERSION,
        name=stored_name(file.stem),
        version=os.environ.get("TIERBENCH_VERSION", ""),
        imported=results,
    )
