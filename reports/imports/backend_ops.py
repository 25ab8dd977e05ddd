"""From the records of `test-backend-ops perf` to rows."""

import re
from typing import Any

from reports.imports.numbers import NumberReader
from reports.imports.records import Record
from reports.imports.text import storable
from reports.load import InputError
from reports.stored.imported import ImportedRow

# ggml's other backends all drive a device of their own.
_CPU_BACKENDS = {"", "CPU", "BLAS", "AMX", "ZENDNN"}
_PARAMETER = re.compile(r"\b(\w+)=(\[[^\]]*\]|[^,]*)")
_SHAPE = ("m", "n", "k", "ne")
_COUNTERS = ("flops", "bandwidth_gb_s")


def _figures(record: Record, numbers: NumberReader) -> dict[str, Any]:
    mode = record.cell("test_mode") or "perf"
    if mode != "perf":
        raise InputError("test-backend-ops has times only in its mode `perf`")
    if record.cell("supported").lower() in ("0", "false"):
        return {"error": "not supported"}
    if "time_us" not in record.cells:
        raise InputError(
            "the CSV of test-backend-ops has no times; use its console output or `--output sql`"
        )
    if failure := record.cell("error_message"):
        return {"error": storable(f"failed: {failure}")}
    counters = {name: record.number(name, numbers) for name in _COUNTERS if record.cell(name)}
    return {
        "ns": record.number("time_us", numbers) * 1e3,
        "repetitions": record.count("n_runs", numbers),
        "counters": {name: value for name, value in counters.items() if value},
    }


def backend_ops_row(record: Record, numbers: NumberReader) -> ImportedRow:
    text = storable(record.cell("op_params"))
    parameters = dict(_PARAMETER.findall(text))
    backend = storable(record.cell("backend_name"))
    device = storable(record.cell("device_description"))
    on_gpu = backend.upper() not in _CPU_BACKENDS
    return ImportedRow(
        tool="test-backend-ops",
        test=f"{storable(record.cell('op_name'))}({text})",
        format=(parameters.get("type_a") or parameters.get("type", "")).lower(),
        build=storable(record.cell("build_commit")) or record.build,
        heading=record.heading,
        backend=backend,
        cpu=device if backend.upper() == "CPU" else "",
        gpu=device if on_gpu else "",
        on_gpu=on_gpu,
        settings={name: parameters[name] for name in _SHAPE if name in parameters},
        **_figures(record, numbers),
    )
