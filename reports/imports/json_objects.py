"""JSON as benchmark programs leave it: one value or several, perhaps among the lines of a log."""

import json
import re
from collections.abc import Iterator
from typing import Any

from reports.imports import limits
from reports.imports.errors import cited, line_error, place
from reports.load import InputError

Json = dict[str, Any]

# A log may quote a chat template, whose lines start with "{%" or "{{", or start with a "[time]".
_OPENING = re.compile(r"\{(?![{%#])|\[[ \t]*(?:[{\[\]\n]|$)")
_GAP = re.compile(r"[ \t\n,]*")
_REST_OF_LINE = re.compile(r".*")
# C's printf writes these, though JSON has no such words.
_NOT_FINITE = re.compile(r'(?<!\\)":( *)(?:-?nan|-?inf|-NaN)\b')
_TOO_DEEP = f"the JSON is nested too deeply; the limit is {limits.JSON_DEPTH}"


def _limited_object(pairs: list[tuple[str, Any]]) -> Json:
    if len(pairs) > limits.JSON_KEYS:
        raise InputError(f"an object has too many keys; the limit is {limits.JSON_KEYS}")
    return dict(pairs)


_DECODER = json.JSONDecoder(
    object_pairs_hook=_limited_object,
    parse_constant=lambda _: None,
    parse_int=lambda digits: int(digits) if len(digits) < 20 else float(digits),
)


def _limit_depth(value: Json) -> None:
    level: list[Any] = [value]
    for _ in range(limits.JSON_DEPTH):
        inner = (one.values() if isinstance(one, dict) else one for one in level)
        level = [one for values in inner for one in values if isinstance(one, dict | list)]
        if not level:
            return
    raise InputError(_TOO_DEEP)


def _object_at(text: str, at: int, line: int) -> tuple[Json, int]:
    """The object, and where it ends."""
    try:
        with place(f"line {line}"):
            value, end = _DECODER.raw_decode(text, at)
            _limit_depth(value)
    except RecursionError as error:
        raise line_error(line, _TOO_DEEP) from error
    except json.JSONDecodeError as error:
        if "}" not in text[error.pos :]:
            raise line_error(line, "the object that opens here is cut short") from error
        raise line_error(error.lineno, f"not JSON: {error.msg}") from error
    return value, end


def opens_json(line: str) -> bool:
    """Whether the line opens an object, or a list of them."""
    return _OPENING.match(line) is not None


def json_objects(text: str) -> Iterator[tuple[int, Json]]:
    """Each object that stands alone or in a list that does, with its line.

    llama-bench prints its list as it goes, so its log may fall between the entries.
    NaN and infinity become None.
    """
    text = _NOT_FINITE.sub(r'":\1null', text)
    at, line, list_line = 0, 1, 0
    while at < len(text):
        if text[at] in " \t\n,":
            end = _end_of(_GAP, text, at)
        elif text[at] == "{" and _OPENING.match(text, at):
            value, end = _object_at(text, at, line)
            yield line, value
        elif not list_line and _OPENING.match(text, at):
            list_line, end = line, at + 1
        elif list_line and text[at] == "]":
            list_line, end = 0, at + 1
        else:
            end = _end_of(_REST_OF_LINE, text, at)
            if '":' in text[at:end]:
                raise line_error(line, f"{cited(text[at:end])} is outside any JSON object")
        line += text.count("\n", at, end)
        at = end
    if list_line:
        raise line_error(list_line, "the list that opens here is cut short")


def _end_of(pattern: re.Pattern[str], text: str, at: int) -> int:
    match = pattern.match(text, at)
    return match.end() if match else at
