"""The folder of a new run. It follows the rules of harness/records/folder_lock.cpp."""

import fcntl
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from reports.imports.text import from_system
from reports.load import InputError

_LONGEST_NAME = 100  # bytes
_PARTS_OF_A_RUN = ("run.json", "samples.jsonl", "samples.jsonl.gz")
# What a start that was cut short may have left.
_WORKING_FILE = re.compile(
    r"(paths|hashes)\.json|((run|verdicts|paths|hashes)\.json|samples\.jsonl\.gz)\..*tmp"
)
_LOCK_TRIES = 20
_LOCK_PAUSE_SECONDS = 0.05


@contextmanager
def _creating(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{from_system(folder)}: cannot be created: {error.strerror}; "
            "name another folder with --out"
        ) from error


def create_dated_folder(parent: Path, name: str) -> Path:
    """A new one. Runs that start in one second get the suffixes -2, -3 and so on."""
    short = os.fsdecode(os.fsencode(re.sub(r"[\x00-\x1f\x7f]", " ", name))[:_LONGEST_NAME])
    wanted = f"{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}-{short}"
    with _creating(parent):
        parent.mkdir(parents=True, exist_ok=True)
        folder, copy = parent / wanted, 1
        while True:
            try:
                folder.mkdir()
            except FileExistsError:
                copy += 1
                folder = parent / f"{wanted}-{copy}"
            else:
                return folder


def _stays_locked(descriptor: int) -> bool:
    """The children of a killed holder share its lock, and take a moment to end."""
    for _ in range(_LOCK_TRIES):
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(_LOCK_PAUSE_SECONDS)
            continue
        except OSError:
            pass  # a file system without locks must still take runs
        return False
    return True


@contextmanager
def new_run_folder(folder: Path) -> Iterator[None]:
    """Creates and locks the folder. Refuses one that holds a run, or is being given one."""
    with _creating(folder):
        folder.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        if _stays_locked(descriptor):
            raise InputError(f"{from_system(folder)}: another tierbench is writing a run there")
        if any((folder / name).exists() for name in _PARTS_OF_A_RUN):
            raise InputError(f"{from_system(folder)}: already holds a run; name another folder")
        for file in folder.iterdir():
            if _WORKING_FILE.fullmatch(file.name):
                file.unlink()
        yield
    finally:
        os.close(descriptor)
