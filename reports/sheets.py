"""Cells and claims as flat tables, and as CSV that a spreadsheet can open safely."""

import csv
from pathlib import Path

import pandas as pd

from reports.load import Run
from reports.stored.common import Workload
from reports.stored.verdicts import ArmResult, Cell, ClaimVerdict

SIDES = ("baseline", "candidate")
NESTED = {"workload", "interval", "flags", "quality", "baseline_result", "candidate_result"}
CELL_FIELDS = [name for name in Cell.model_fields if name not in NESTED | {"error"}]
WORKLOAD_FIELDS = [n for n in Workload.model_fields if n not in {*CELL_FIELDS, "expert_formats"}]
RESULT_FIELDS = [name for name in ArmResult.model_fields if name not in {"counters", "profile"}]


def _cell_row(cell: Cell) -> dict[str, object]:
    row = {name: getattr(cell, name) for name in CELL_FIELDS}
    row["claim"] = cell.claim + 1
    row["low"], row["high"] = cell.interval or (None, None)
    row["flags"] = " ".join(cell.flags)
    row |= {name: getattr(cell.workload, name) for name in WORKLOAD_FIELDS}
    for side, (_, result) in zip(SIDES, cell.results, strict=False):
        row |= {f"{side}_{name}": getattr(result, name) for name in RESULT_FIELDS}
    return row


def cells_frame(run: Run) -> pd.DataFrame:
    columns = [*CELL_FIELDS, "low", "high", "flags", *WORKLOAD_FIELDS]
    columns += [f"{side}_{name}" for side in SIDES for name in RESULT_FIELDS]
    return pd.DataFrame([_cell_row(cell) for cell in run.verdicts.cells], columns=columns)


def claims_frame(run: Run) -> pd.DataFrame:
    rows = [{"claim": claim.number, **dict(claim.verdict)} for claim in run.claims]
    frame = pd.DataFrame(rows, columns=["claim", *ClaimVerdict.model_fields])
    return frame.astype({"wins_from_tokens": "Int64"})


def _inert(text: str) -> str:
    """A spreadsheet takes a cell that starts with an apostrophe as text."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    safe = frame.astype(object).apply(
        lambda column: pd.Series(
            [_inert(value) if isinstance(value, str) else value for value in column], dtype=object
        )
    )
    # Quoted, so that a spreadsheet that splits at semicolons finds no formula inside a name.
    safe.to_csv(path, index=False, quoting=csv.QUOTE_NONNUMERIC)
