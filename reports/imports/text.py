"""Makes another tool's text fit to store: one short line that names no folder or host."""

import os
import re
from functools import lru_cache

LONGEST_STORED = 400  # bytes

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_SURROGATE = re.compile(r"[\ud800-\udfff]")
# Only a quoted path may hold spaces.
_UNIX_FOLDERS = re.compile(r"""(?<=")/[^"\n]*/|(?<=')/[^'\n]*/|(?<![^ \t\n=\[(])/[^ \t\r\n]*/""")


def _escaped_byte(surrogate: re.Match[str]) -> str:
    """Python holds a byte that is not UTF-8 as a surrogate from U+DC80 to U+DCFF."""
    byte = ord(surrogate[0]) - 0xDC00
    return f"\\x{byte:02X}" if 0x80 <= byte <= 0xFF else "\ufffd"


def one_line(text: str, most_bytes: int) -> str:
    whole = _SURROGATE.sub(_escaped_byte, _CONTROL.sub(" ", text[: most_bytes + 1])).encode()
    return whole[:most_bytes].decode(errors="ignore") + ("..." if whole[most_bytes:] else "")


def _without_folders(text: str) -> str:
    r"""Of /a/b, C:\a\b, C:/a/b, \\host\b, name//a/b, ~a/b and ../a/b, only b is kept."""
    text = _UNIX_FOLDERS.sub("", text)
    for opener in (":\\", ":/", "\\\\", "//", "~", "../"):
        begin = text.find(opener)
        last = max(text.rfind("/"), text.rfind("\\"))
        if not 0 <= begin <= last:
            continue
        if opener == "~" and " " in text[begin:].partition("/")[0]:
            continue  # "about", as in "~5 t/s"
        if opener == "//":
            begin += 1
        elif opener[0] == ":":
            begin = max(text.rfind(mark, 0, begin) for mark in " =\"'(/") + 1
        text = text[:begin] + text[last + 1 :]
    return text


@lru_cache(maxsize=4096)
def storable(text: str) -> str:
    line = _without_folders(text.strip())
    # llama.cpp names a remote device after its host: "RPC[host:port]".
    before, remote, after = line.partition("RPC[")
    if remote:
        line = before + "RPC" + (after.rpartition("]")[2] if "]" in after else "")
    return one_line(line, LONGEST_STORED)


def file_name(path: str) -> str:
    """Of a path from any system."""
    return path.replace("\\", "/").rpartition("/")[2]


def from_system(name: str | os.PathLike[str]) -> str:
    """A path or an argument read as UTF-8, whatever the locale."""
    return os.fsencode(name).decode(errors="surrogateescape")


def stored_name(name: str) -> str:
    r"""Of a file. A byte that is not UTF-8 becomes \xE9, so a literal \x becomes \x5Cx."""
    return storable(from_system(name).replace("\\x", "\\x5Cx"))
