"""Reads a file of limited size."""

from pathlib import Path

from reports.imports.text import from_system
from reports.load import InputError


def read_limited(path: Path, most_bytes: int) -> bytes:
    """The file may be a pipe, or endless."""
    try:
        with path.open("rb") as file:
            content = file.read(most_bytes + 1)
    except IsADirectoryError as error:
        raise InputError(f"{from_system(path)}: is a folder, not a file") from error
    except OSError as error:
        raise InputError(f"{from_system(path)}: {error.strerror}") from error
    if len(content) > most_bytes:
        raise InputError(
            f"{from_system(path)}: the file is larger than the limit of {most_bytes >> 20} MiB"
        )
    return content
