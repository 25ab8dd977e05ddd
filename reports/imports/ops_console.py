"""The console output of `test-backend-ops perf`, as records with the fields of its SQL."""

import re

from reports.imports.errors import line_error
from reports.imports.records import Record

_OP = re.compile(r"(.{0,40}?)\b([A-Z][A-Z\d_]+)\((\w+=[^()]*|)\):(.*)")
_TIME = re.compile(r"(?<!\S)(\d+) runs - +(\S+) [uµ]s/run")
_FLOPS = re.compile(r"(?<!\S)(\d+\.\d+) ([kKMGT])FLOPS")
_BANDWIDTH = re.compile(r"(?<!\S)(\d+\.\d+) GB/s")
_EXPONENTS = {"K": 3, "M": 6, "G": 9, "T": 12}
_BACKEND = re.compile(r"Backend \d+/\d+(?:: (.+)| \((.+)\))")
_DESCRIPTION = re.compile(r"Device description: (.*)")
_BACKEND_END = re.compile(r"Backend [^ :]+: (?:OK|FAIL)")
_OTHER_LINES = re.compile(r"Testing \d+ (?:devices|backends)|Skipping.*|OK|FAIL")


def has_op_time(line: str) -> bool:
    return " runs - " in line and "s/run" in line


def _figures(text: str, line: int) -> dict[str, str]:
    if not (time := _TIME.search(text)):
        raise line_error(line, "expected an op's time, as in '2556 runs - 500.00 us/run'")
    cells = {"n_runs": time[1], "time_us": time[2]}
    if flops := _FLOPS.search(text):
        cells["flops"] = f"{flops[1]}e{_EXPONENTS[flops[2].upper()]}"
    if bandwidth := _BANDWIDTH.search(text):
        cells["bandwidth_gb_s"] = bandwidth[1]
    return cells


class OpsConsole:
    def __init__(self) -> None:
        self._device: dict[str, str] = {}
        self._waiting: Record | None = None  # a backend's log may come between an op and its time

    def read_device(self, line: str) -> bool:
        """Returns whether it is one of the lines that the program prints around its ops."""
        if backend := _BACKEND.fullmatch(line):
            self._device = {"backend_name": backend[1] or backend[2]}
        elif description := _DESCRIPTION.fullmatch(line):
            self._device["device_description"] = description[1]
        elif _BACKEND_END.fullmatch(line):
            self._device = {}
        else:
            return _OTHER_LINES.fullmatch(line) is not None
        return True

    def read_op(self, line: str, number: int) -> Record | None:
        """The record that this line completes. Its heading is any text before the op."""
        if op := _OP.match(line):
            cells = {"op_name": op[2], "op_params": op[3], **self._device}
            self._waiting = Record(number, cells, heading=op[1].strip(" :`*"))
        unsupported = op and op[4].strip() == "not supported"
        if not unsupported and not has_op_time(line):
            return None
        record, self._waiting = self._waiting, None
        if not record:
            raise line_error(number, "a time with no op before it")
        record.cells |= {"supported": "0"} if unsupported else _figures(line, number)
        return record
