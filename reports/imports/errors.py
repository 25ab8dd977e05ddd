"""Refusals that name their place."""

from collections.abc import Iterator
from contextlib import contextmanager

from reports.imports import limits
from reports.imports.text import one_line
from reports.load import InputError


def cited(text: str) -> str:
    """In quotes and cut short, for a message."""
    return f"'{one_line(text, 80)}'"


def line_error(line: int, cause: str) -> InputError:
    return InputError(f"line {line}: {cause}")


@contextmanager
def place(name: str) -> Iterator[None]:
    """Puts the name in front of any refusal."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from error


def limit_line(line: int, text: str) -> None:
    if len(text.encode()) > limits.LINE_BYTES:
        raise line_error(line, f"it is above the limit of {limits.LINE_BYTES} bytes")
