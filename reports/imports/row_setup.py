"""What a record was measured with: all of it but the test and its figures."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from reports.imports.numbers import NumberReader
from reports.imports.records import Record
from reports.imports.text import file_name, storable

# Columns that have a field of their own, follow from others, or name a host or a user.
_NOT_SETTINGS = {
    *("model_type", "n_threads", "backends", "cpu_info", "gpu_info", "build_commit"),
    *("build_number", "test", "n_prompt", "n_gen", "n_depth", "test_time", "avg_ns", "avg_ts"),
    *("stddev_ns", "stddev_ts", "samples_ns", "speedup"),
    *("rpc", "rpc_servers", "host", "hostname", "host_name", "user", "username", "user_name"),
}
_ALWAYS_SETTINGS = {"flash_attn", "n_gpu_layers", "n_batch", "n_ubatch", "type_k", "type_v"}
_OF_THE_MODEL = {"model_size", "model_n_params", "model_filename"}
_FORMAT_COLUMNS = ("quant", "quantization", "type", "format")

# People also write "AVX2" or "Zen4" as a backend, so it is the GPUs' that are listed. Before
# there was a column of backends, each had a column of this name.
_GPU_BACKENDS = (
    *("CUDA", "ROCm", "HIP", "Metal", "MTL", "Vulkan", "SYCL", "OpenCL", "Kompute", "MUSA"),
    *("CANN", "WebGPU", "Hexagon", "HTP", "GPU_BLAS", "GPU"),
)
_GPU_BACKEND = re.compile(rf"(?<!no )\b(?:{'|'.join(_GPU_BACKENDS)})\d*\b", re.IGNORECASE)
# In a table with no backend, these columns tell the device.
_DEVICE_COLUMNS = ("devices", "device", "platform", "hardware", "cpu_info", "column_1")
_GPU_NAME = re.compile(r"\b(?:[RG]TX|GeForce)(?![a-z])", re.IGNORECASE)
_FORMAT = re.compile(r"(?:q|iq|tq|pq|ptq)\d.*_.*|f16|f32|bf16|mxfp4|nvfp4")


def _is_on(flag: str) -> bool:
    return flag.lower() in ("1", "true")


def _backend(record: Record) -> str:
    if "gpu_blas" not in record.cells:
        return storable(record.cell("backends"))
    named = (name for name in (*_GPU_BACKENDS, "BLAS") if _is_on(record.cell(name.lower())))
    return next(named, "CPU")


def _ran_on_gpu(record: Record, backend: str, layers: str, label: str) -> bool:
    """A build for a GPU names its backend even if it finds no device, or puts no layer on it."""
    if layers == "0" or record.cell("devices") == "none" or backend.upper() == "CPU":
        return False
    if record.cell("gpu_info"):
        return backend.upper() != "BLAS"
    if not record.has_every_field and not backend:
        device = " ".join([label, *map(record.cell, _DEVICE_COLUMNS)])
        # llama-bench shows the layers only in a build for a GPU.
        return bool(layers.isdigit() or _GPU_BACKEND.search(device) or _GPU_NAME.search(device))
    # Old builds named CUDA devices only, so an empty name says something only beside `backends`.
    if record.has_every_field and {"backends", "gpu_info"} <= record.cells.keys():
        return False
    return _GPU_BACKEND.search(backend) is not None


@lru_cache(maxsize=4096)
def _format_in(model: str) -> str:
    """As "q4_k" in "llama 8B Q4_K - Medium". An earlier type is the one it was converted from."""
    words = [word for word in re.split(r"[-. ()]", model.lower()) if _FORMAT.fullmatch(word)]
    return words[-1] if words else ""


class Setups:
    def __init__(self, records: Sequence[Record], numbers: NumberReader) -> None:
        self._numbers = numbers
        uses = Counter(cell for record in records for cell in record.cells.items())
        self._varying = {column for (column, _), count in uses.items() if count < len(records)}

    def _is_setting(self, column: str, record: Record) -> bool:
        """A table for people has only the columns that matter; the other forms have all."""
        if column in _NOT_SETTINGS or column in record.rates:
            return False
        if record.has_every_field or column in _OF_THE_MODEL:
            return column in self._varying or column in _ALWAYS_SETTINGS
        return True

    def _setting(self, column: str, value: str) -> str:
        """A flag or a count as llama-bench writes it, whatever a spreadsheet has made of it."""
        if column == "model_filename":
            return storable(file_name(value))
        if value.lower() in ("true", "false"):
            return str(int(_is_on(value)))
        return storable(self._numbers.plain(value))

    def _build(self, record: Record, label: str) -> str:
        commit = storable(record.cell("build_commit"))
        number = self._setting("build_number", record.cell("build_number"))
        named = f"{commit} ({number})" if commit and number else commit or number
        return ", ".join(filter(None, [named, label])) or record.build

    def fields(self, record: Record, label: str) -> dict[str, Any]:
        """Those of a row. `label` is that of its column of rates."""
        file = storable(file_name(record.cell("model_filename")))
        model = storable(record.cell("model_type")) or file
        # A model whose file does not give its type says "all F32 (guessed)", whatever it holds.
        names = ["" if "(guessed)" in model else model, file]
        names += [storable(record.cell(column)) for column in _FORMAT_COLUMNS]
        settings = {
            column: self._setting(column, value)
            for column, value in record.cells.items()
            if value and self._is_setting(column, record)
        }
        backend = _backend(record)
        return {
            "model": model,
            "format": next(filter(None, map(_format_in, names)), ""),
            "threads": record.count("n_threads", self._numbers),
            "build": self._build(record, label),
            "heading": record.heading,
            "backend": backend,
            "cpu": storable(record.cell("cpu_info")),
            "gpu": storable(record.cell("gpu_info")),
            "on_gpu": _ran_on_gpu(record, backend, settings.get("n_gpu_layers", ""), label),
            "settings": settings,
        }
