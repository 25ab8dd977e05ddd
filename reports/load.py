"""Opens a run's folder, and joins each claim with its cells."""

import json
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar, get_args

from pydantic import ValidationError

from reports.stored.arm_id import NO_ID, ArmId
from reports.stored.common import LEVELS, Level, Record
from reports.stored.imported import ImportedFile
from reports.stored.run import Arm, PlannedClaim, RunFile, Scenario
from reports.stored.verdicts import Cell, ClaimVerdict, VerdictsFile

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)
File = TypeVar("File", bound=Record)

# By a run's resolved folder: where the program has put its run.json and verdicts.json, judged anew.
Judged = Mapping[Path, Path]

MOST_MEGABYTES = 128  # of a file


class InputError(Exception):
    """Its message names the file, the place and the cause."""


class NewerSchemaError(InputError):
    """The run is sound, and this version is too old to read it."""


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """In the order of first appearance."""
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


class Pair(NamedTuple):
    baseline: ArmId
    candidate: ArmId


@dataclass(frozen=True)
class Claim:
    number: int  # from 1, in the order of verdicts.json
    verdict: ClaimVerdict
    scenario: Scenario
    cells: list[Cell]
    baseline: Arm
    candidate: Arm
    typed: Pair  # less what the machine chose, so that it is the same on every CPU

    @property
    def resolved(self) -> Pair:
        return Pair(self.baseline.id, self.candidate.id)

    @property
    def op(self) -> str:
        """As in "FLASH_ATTN_EXT f16", if it is about one op of two whole builds; else empty."""
        is_op = any(cell.workload.op for cell in self.cells)
        return f"{self.verdict.op} {self.verdict.format}" if is_op else ""

    @cached_property
    def headlines(self) -> dict[Level, Cell]:
        found = {cell.level: cell for cell in self.cells if not cell.axis}
        return {level: found[level] for level in LEVELS if level in found}

    @property
    def stop(self) -> Cell | None:
        """The headline cell that follows the level to which the claim survives."""
        reached = self.verdict.survives_to
        deeper = LEVELS if reached == "none" else LEVELS[LEVELS.index(reached) + 1 :]
        cells = (cell for level, cell in self.headlines.items() if level in deeper)
        return next((c for c in cells if c.verdict != "win" and "same_code" not in c.flags), None)

    @cached_property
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


def judged_runs(folder: Path | None) -> Judged:
    """Each subfolder has a link named `source` to the run whose files it holds."""
    return {(each / "source").resolve(): each for each in folder.iterdir()} if folder else {}


def open_run(given: Path, judged: Judged | None = None) -> Run | ImportedFile:
    """Takes the run's folder, or a file in it."""
    if not given.exists():
        raise InputError(f"{given}: no such folder")
    folder = given if given.is_dir() else given.parent
    source = (judged or {}).get(folder.resolve(), folder)
    path = folder / "run.json"
    if not path.exists():
        raise InputError(f"{given}: not a run: there is no run.json")
    text = _read(path, source)
    if '"imported"' in text and "imported" in _top_level(path, text):
        return _validate(path, text, ImportedFile)
    info = _validate(path, text, RunFile)
    path = folder / "verdicts.json"
    if not (info.complete or (source / path.name).exists()):
        raise InputError(f"{path}: missing; finish the run with `tierbench run --resume {folder}`")
    verdicts = _validate(path, _read(path, source), VerdictsFile)
    return Run(info, verdicts, _join(info, verdicts, path))


def load_run(given: Path) -> Run:
    """The same, for a run that tierbench measured."""
    run = open_run(given)
    if isinstance(run, ImportedFile):
        raise InputError(f"{given}: imported from {run.imported.tool}, so it has no verdicts")
    return run


def _read(path: Path, source: Path) -> str:
    """The file of that name in `source`. Messages name `path`, which the user knows."""
    file = source / path.name
    try:
        if file.stat().st_size > MOST_MEGABYTES * 1_000_000:
            raise InputError(f"{path}: it is larger than the limit of {MOST_MEGABYTES} MB")
        return file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except ValueError as error:
        raise InputError(f"{path}: damaged: {error}") from error


def _top_level(path: Path, text: str) -> dict[str, object]:
    """Refuses text that is not JSON."""
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: damaged: {error}") from error
    return content if isinstance(content, dict) else {}


def _validate(path: Path, text: str, kind: type[File]) -> File:
    try:
        return kind.model_validate_json(text)
    except ValidationError as error:
        schema = _top_level(path, text).get("schema")
        newest = max(get_args(kind.model_fields["schema_version"].annotation))
        if isinstance(schema, int) and schema > newest:
            raise NewerSchemaError(
                f"{path}: schema {schema} is newer than schema {newest}, "
                "which this version reads; update tierbench"
            ) from error
        first = error.errors()[0]
        place = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in first["loc"])
        raise InputError(f"{path}: damaged at {place[1:] or 'the top'}: {first['msg']}") from error


def _typed(planned: PlannedClaim, resolved: Pair) -> Pair:
    """Where the run does not tell what was typed, the arms are as resolved."""
    typed = Pair(planned.typed_baseline, planned.typed_candidate)
    return resolved if NO_ID in typed else typed


def _join(info: RunFile, verdicts: VerdictsFile, path: Path) -> list[Claim]:
    for index, cell in enumerate(verdicts.cells):
        if not 0 <= cell.claim < len(verdicts.claims):
            raise InputError(f"{path}: damaged at cells[{index}]: there is no claim {cell.claim}")
        for arm in (cell.baseline, cell.candidate):
            if arm not in info.arms:
                raise InputError(f"{path}: damaged at cells[{index}]: run.json has no arm {arm}")
    for index, target in enumerate(verdicts.targets):
        if not all(0 <= rival.cell < len(verdicts.cells) for rival in target.rivals):
            raise InputError(f"{path}: damaged at targets[{index}]: a rival has no cell")
    if len(verdicts.claims) != len(info.plan.claims):
        raise InputError(f"{path}: damaged at claims: run.json plans {len(info.plan.claims)}")
    scenarios = {scenario.name: scenario for scenario in info.scenarios}
    cells = grouped(verdicts.cells, lambda cell: cell.claim)
    claims = []
    for index, claim in enumerate(verdicts.claims):
        damaged = f"{path}: damaged at claims[{index}]: run.json has no"
        if claim.scenario not in scenarios:
            raise InputError(f"{damaged} scenario {claim.scenario}")
        for arm in (claim.baseline, claim.candidate):
            if arm not in info.arms:
                raise InputError(f"{damaged} arm {arm}")
        baseline, candidate = info.arms[claim.baseline], info.arms[claim.candidate]
        typed = _typed(info.plan.claims[index], Pair(baseline.id, candidate.id))
        scenario, own_cells = scenarios[claim.scenario], cells.get(index, [])
        claims.append(Claim(index + 1, claim, scenario, own_cells, baseline, candidate, typed))
    return claims
