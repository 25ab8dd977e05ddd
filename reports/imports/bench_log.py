"""What the log of llama-sweep-bench or llama-batched-bench says of the table that follows it."""

import re

_PREFIX = re.compile(r"^(?:\d+(?:\.\d+){3} )?(?:[DIWE] )?")  # a time and a level
_SETTINGS = re.compile(r"\w+: n_kv_max = ")
# A terminal may cut the line short, so any value but the last must have its comma.
_SETTING = re.compile(r"\b(\w{1,30}) = (-?\d+)(?=,)|\b(n_threads_batch) = (\d+)")
_BUILD = re.compile(r"build: (\d+) \((\w+)\) with ")
_MODEL = re.compile(r"llama_model_loader: loaded meta data with \d+ [^/\\]{0,60}? from (.+) \(vers")
_OFFLOADED = re.compile(r"\w+: offloaded (\d+)/\d+ layers to GPU")
_NO_GPU = re.compile(r"warning: (?:no usable GPU found|not compiled with GPU offload support)")


class BenchLog:
    def __init__(self) -> None:
        self._loading: dict[str, str] = {}
        self._cells: dict[str, str] = {}

    def read(self, line: str) -> bool:
        """Returns whether the line is one that it knows."""
        line = _PREFIX.sub("", line)
        if _SETTINGS.match(line):
            settings = {a or b: x or y for a, x, b, y in _SETTING.findall(line)}
            self._cells, self._loading = settings | self._loading, {}
        elif build := _BUILD.match(line):
            self._loading = {"build_number": build[1], "build_commit": build[2]}
        elif model := _MODEL.match(line):
            self._loading["model_filename"] = model[1]
        elif offloaded := _OFFLOADED.match(line):
            self._loading["n_gpu_layers"] = offloaded[1]
        elif _NO_GPU.match(line):
            self._loading["backends"] = "CPU"
        else:
            if line.startswith("```"):
                self._loading = {}  # what another block loaded may be another program's
            return False
        return True

    def take_cells(self) -> dict[str, str]:
        """For the table that begins here, and no later one."""
        cells, self._cells, self._loading = self._cells, {}, {}
        return cells
