"""From a file's bytes to lines of plain text."""

import math
import re

from charset_normalizer import CharsetMatch, from_bytes

from reports.load import InputError

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
_INVISIBLE = re.compile(r"[\ufeff\u200b\x1a]|\x1b\[[0-9;]*[A-Za-z]")  # the last: terminal colours
_SPACES = re.compile(r"[\u00a0\u202f\u2009]")
_LINE_END = re.compile(r"\r\r\n|\r\n?")


def _rank(match: CharsetMatch) -> tuple[bool, bool, bool]:
    """Left to itself, the library takes Chinese in UTF-8 for Windows-1252, and junk for UTF-16."""
    text = str(match)
    return not re.search("[a-z]{2}", text), "\0" in text, match.encoding != "utf_8"


def decoded(content: bytes) -> str:
    if content.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise InputError("it is a workbook or a zip file; save the sheet as CSV")
    if content.startswith(b"\x1f\x8b"):
        raise InputError("it is compressed; unpack it first")
    # With the usual threshold, a log that is full of symbols would not pass for text.
    matches = from_bytes(
        content, threshold=math.inf, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    )
    match = min(matches, key=_rank, default=None)
    if match is None or "\0" in str(match):
        raise InputError("it is not text in UTF-8, UTF-16 or Windows-1252")
    return _LINE_END.sub("\n", _SPACES.sub(" ", _INVISIBLE.sub("", str(match))))
