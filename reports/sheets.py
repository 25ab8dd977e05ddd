"""Cells and claims as flat tables, and as CSV that a spreadsheet can open safely."""

import csv
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

import pandas as pd

from reports import words
from reports.load import Claim, Run
from reports.stored.common import Workload
from reports.stored.imported import ImportedFile
from reports.stored.verdicts import ArmResult, Cell, ClaimVerdict
from reports.words import SIDES

NESTED = {"workload", "interval", "flags", "quality", "baseline_result", "candidate_result"}
NESTED_IN_RESULT = {"counters", "profile", "derived", "disturbed"}
CELL_FIELDS = [name for name in Cell.model_fields if name not in NESTED | {"error"}]
WORKLOAD_FIELDS = [n for n in Workload.model_fields if n not in {*CELL_FIELDS, "expert_formats"}]
RESULT_FIELDS = [name for name in ArmResult.model_fields if name not in NESTED_IN_RESULT]
CELL_COLUMNS = [*CELL_FIELDS, "low", "high", "flags", *WORKLOAD_FIELDS]
CELL_COLUMNS += [f"{side}_{name}" for side in SIDES for name in RESULT_FIELDS]


def cell_row(cell: Cell) -> dict[str, object]:
    fields, workload = vars(cell), vars(cell.workload)
    row = {name: fields[name] for name in CELL_FIELDS}
    row["claim"] = cell.claim + 1
    row["low"], row["high"] = cell.interval or (None, None)
    row["flags"] = " ".join(cell.flags)
    row |= {name: workload[name] for name in WORKLOAD_FIELDS}
    for side, (_, result) in zip(SIDES, cell.results, strict=False):
        row |= {f"{side}_{name}": getattr(result, name) for name in RESULT_FIELDS}
    return row


def claim_row(claim: Claim) -> dict[str, object]:
    return {"claim": claim.number, **vars(claim.verdict), "notes": "; ".join(claim.verdict.notes)}


def cells_frame(run: Run) -> pd.DataFrame:
    return pd.DataFrame(map(cell_row, run.verdicts.cells), columns=CELL_COLUMNS)


def claims_frame(run: Run) -> pd.DataFrame:
    frame = pd.DataFrame(map(claim_row, run.claims), columns=["claim", *ClaimVerdict.model_fields])
    return frame.astype({"wins_from_tokens": "Int64"})


def imported_rows(runs: Iterable[ImportedFile]) -> list[dict[str, object]]:
    return [
        {"run": run.name, "tool": run.imported.tool, "paired": False, **dict(row)}
        | {"settings": words.settings(row.settings), "counters": words.settings(row.counters)}
        for run in runs
        for row in run.imported.rows
    ]


def _inert(value: object) -> object:
    """A spreadsheet takes a cell that starts with an apostrophe as text."""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value


def _write(columns: Sequence[str], rows: Iterable[Iterable[object]], path: Path) -> None:
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        # Quoted, so that a spreadsheet that splits at semicolons finds no formula inside a name.
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows(map(_inert, row) for row in rows)


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    values = frame.astype(object).where(frame.notna(), None)
    _write(list(frame.columns), values.itertuples(index=False), path)


def write_rows(rows: Iterable[dict[str, object]], path: Path) -> None:
    """One by one, since hundreds of runs make a large table. Without rows there is no file."""
    rest = iter(rows)
    if first := next(rest, None):
        _write(list(first), (row.values() for row in chain([first], rest)), path)
    else:
        path.unlink(missing_ok=True)
