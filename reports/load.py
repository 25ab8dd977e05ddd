"""Opens a run's folder, and joins each claim with its cells."""

import json
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from reports.stored.common import LEVELS, SCHEMA_VERSION, Level, Record
from reports.stored.run import RunFile, Scenario
from reports.stored.verdicts import Cell, ClaimVerdict, VerdictsFile

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)
File = TypeVar("File", bound=Record)


class InputError(Exception):
    """Its message names the file, the place and the cause."""


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """In the order of first appearance."""
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


@dataclass(frozen=True)
class Claim:
    number: int  # from 1, in the order of verdicts.json
    verdict: ClaimVerdict
    scenario: Scenario
    cells: list[Cell]

    @property
    def headlines(self) -> dict[Level, Cell]:
        found = {cell.level: cell for cell in self.cells if not cell.axis}
        return {level: found[level] for level in LEVELS if level in found}

    @property
    def ran(self) -> bool:
        return self.verdict.outcome != "not_run" or any(cell.ratio for cell in self.cells)


@dataclass(frozen=True)
class Run:
    info: RunFile
    verdicts: VerdictsFile
    claims: list[Claim]

    @property
    def headlines(self) -> list[Cell]:
        return [cell for claim in self.claims for cell in claim.headlines.values()]


def load_run(given: Path) -> Run:
    """Takes the run's folder, or a file in it."""
    if not given.exists():
        raise InputError(f"{given}: no such folder")
    folder = given if given.is_dir() else given.parent
    if not (folder / "run.json").exists():
        raise InputError(f"{given}: not a run: there is no run.json")
    info = _read(folder / "run.json", RunFile)
    path = folder / "verdicts.json"
    if not info.complete and not path.exists():
        raise InputError(f"{path}: missing; finish the run with `tierbench run --resume {folder}`")
    verdicts = _read(path, VerdictsFile)
    return Run(info, verdicts, _join(info, verdicts, path))


def _read(path: Path, kind: type[File]) -> File:
    try:
        text = path.read_text(encoding="utf-8-sig")
        content = json.loads(text)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: damaged: {error}") from error
    schema = content.get("schema") if isinstance(content, dict) else None
    if isinstance(schema, int) and schema > SCHEMA_VERSION:
        raise InputError(
            f"{path}: schema {schema} is newer than schema {SCHEMA_VERSION}, "
            "which this version reads; update tierbench"
        )
    try:
        return kind.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in first["loc"])
        raise InputError(f"{path}: damaged at {place[1:] or 'the top'}: {first['msg']}") from error


def _join(info: RunFile, verdicts: VerdictsFile, path: Path) -> list[Claim]:
    for index, cell in enumerate(verdicts.cells):
        if not 0 <= cell.claim < len(verdicts.claims):
            raise InputError(f"{path}: damaged at cells[{index}]: there is no claim {cell.claim}")
        for arm in (cell.baseline, cell.candidate):
            if arm not in info.arms:
                raise InputError(f"{path}: damaged at cells[{index}]: run.json has no arm {arm}")
    scenarios = {scenario.name: scenario for scenario in info.scenarios}
    cells = grouped(verdicts.cells, lambda cell: cell.claim)
    claims = []
    for index, claim in enumerate(verdicts.claims):
        if claim.scenario not in scenarios:
            raise InputError(
                f"{path}: damaged at claims[{index}]: run.json has no scenario {claim.scenario}"
            )
        claims.append(Claim(index + 1, claim, scenarios[claim.scenario], cells.get(index, [])))
    return claims
