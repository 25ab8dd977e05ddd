"""Finds the runs under the given paths, and opens those that can be read."""

import gzip
import os
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from reports.load import InputError, Judged, NewerSchemaError, Run, open_run
from reports.stored.common import Record
from reports.stored.imported import ImportedFile

RETIRED = "retired"  # a flag of the cells whose baseline, a rival of a target, left the run early
COMPRESSED_SAMPLES = "samples.jsonl.gz"
RUN_FILES = {"run.json", "verdicts.json", "samples.jsonl", COMPRESSED_SAMPLES}


@dataclass(frozen=True, eq=False)
class Source:
    """A run, and the folder that it came from."""

    folder: str
    run: Run


@dataclass
class Gathered:
    runs: list[Source] = field(default_factory=list)  # oldest first
    imported: list[ImportedFile] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # a message for each damaged run
    self_checks: int = 0  # runs that are left out


def _run_folders(path: Path, seen: set[Path], skipped: list[str]) -> Iterator[Path]:
    """Follows links, and enters no folder twice."""

    def unreadable(error: OSError) -> None:
        skipped.append(f"{error.filename}: {error.strerror}")

    for folder, inner, files in os.walk(path, onerror=unreadable, followlinks=True):
        real = Path(folder).resolve()
        fresh, is_run = real not in seen, not RUN_FILES.isdisjoint(files)
        seen.add(real)
        inner[:] = sorted(name for name in inner if fresh and not is_run and name[0] != ".")
        if fresh and is_run:
            yield Path(folder)


def _check_samples(path: Path) -> None:
    """Nothing here reads them, but verdicts whose samples are cut short cannot be checked."""
    try:
        with gzip.open(path) as samples:
            while samples.read(1 << 20):
                pass
    except FileNotFoundError:
        return
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: damaged: {error}") from error


def _slim(run: Run) -> None:
    """Frees what a comparison does not use, which is most of a run's memory."""
    info = run.info
    for unused in (info.plan.cells, info.plan.claims, info.proofs):
        unused.clear()
    records: list[Record] = [*info.arms.values(), *run.verdicts.claims]
    for cell in run.verdicts.cells:
        cell.quality = None
        records += [cell, cell.workload]
        for _, result in cell.results:
            result.profile.clear()
            records.append(result)
    for record in records:
        record.model_fields_set.clear()  # larger than the fields themselves


def _flag_retired_rivals(run: Run) -> None:
    for target in run.verdicts.targets:
        for rival in target.rivals:
            if rival.retired:
                run.verdicts.cells[rival.cell].flags.append(RETIRED)


def _add(folder: Path, judged: Judged, found: Gathered) -> None:
    try:
        run = open_run(folder, judged)
        if folder.resolve() not in judged:
            _check_samples(folder / COMPRESSED_SAMPLES)
    except NewerSchemaError:
        raise
    except InputError as error:
        found.skipped.append(str(error))
        return
    if isinstance(run, ImportedFile):
        found.imported.append(run)
        return
    _slim(run)
    _flag_retired_rivals(run)
    found.runs.append(Source(folder.resolve().name, run))


def gather(
    paths: Iterable[Path], with_self_checks: bool = False, judged: Judged | None = None
) -> Gathered:
    """Each path is a run's folder, a file in one, or a folder with runs at any depth.

    Runs of self-check test the harness and no kernel, so they are left out if there are others.
    """
    folders: dict[Path, Path] = {}
    found = Gathered()
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such folder")
        if not path.is_dir() and not (path.parent / "run.json").exists():
            raise InputError(f"{path}: not a run; `tierbench import` reads other tools' results")
        under = list(_run_folders(path if path.is_dir() else path.parent, set(), found.skipped))
        if not under:
            found.skipped.append(f"{path}: not a run: there is no run.json in it or below it")
        for folder in under:
            folders.setdefault(folder.resolve(), folder)
    for folder in folders.values():
        _add(folder, judged or {}, found)
    others = [source for source in found.runs if not source.run.info.self_check]
    if (others or found.imported) and not with_self_checks:
        found.self_checks, found.runs = len(found.runs) - len(others), others
    found.runs.sort(key=lambda source: source.run.info.started)
    return found
