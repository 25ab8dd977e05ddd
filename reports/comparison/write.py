"""Writes a comparison's page, Markdown, charts and CSV files."""

from collections.abc import Iterator
from pathlib import Path

from reports import sheets
from reports.comparison import overview
from reports.comparison.differences import kinds
from reports.comparison.gather import RETIRED, Gathered
from reports.comparison.matrix import Entry, Matrix, Row, line_up
from reports.comparison.regression import Regression, regressions
from reports.comparison.sections import all_sections
from reports.words import SIDES
from reports.write import write_pages

Line = dict[str, object]


def _origin(row: Row, entry: Entry) -> Line:
    return {
        "row": row.number,
        "column": entry.column.code,
        "machine": entry.column.label,
        "run": entry.source.folder,
        "started": entry.source.run.info.started,
        "shown": row.shown[entry.column] is entry,
    }


def _claims(matrix: Matrix) -> Iterator[Line]:
    for row in matrix.rows:
        compared: Line = {"flips_at": " ".join(row.flips), "differs_in": kinds(row.differences)}
        for entry in row.entries:
            line = _origin(row, entry) | compared | sheets.claim_row(entry.claim)
            if entry.outcome == RETIRED:
                line |= {"outcome": RETIRED, "why": "the baseline retired as clearly slower"}
            for side, arm in zip(SIDES, (entry.claim.baseline, entry.claim.candidate), strict=True):
                line[f"{side}_compiler"] = arm.compiler
                line[f"{side}_source"] = arm.source_hash
            yield line


def _cells(matrix: Matrix) -> Iterator[Line]:
    blank = dict.fromkeys(sheets.CELL_COLUMNS)
    for row in matrix.rows:
        for entry in row.entries:
            origin = _origin(row, entry) | blank
            yield from (origin | sheets.cell_row(cell) for cell in entry.claim.cells)


def _steps(over_time: list[Regression]) -> Iterator[Line]:
    for regression in over_time:
        for step in regression.steps:
            line: Line = {"row": step.row.number, "machine": regression.machine}
            line |= {name: getattr(step.now, name) for name in (*SIDES, "phase", "level", "label")}
            moments = (("then", regression.then, step.then), ("now", regression.now, step.now))
            for moment, source, cell in moments:
                low, high = cell.interval or (None, None)
                speed = cell.candidate_result.gmac_s if cell.candidate_result else None
                figures = {"run": source.folder, "verdict": cell.verdict, "ratio": cell.ratio}
                figures |= {"low": low, "high": high, "unpaired_gmac_s": speed}
                line |= {f"{moment}_{name}": value for name, value in figures.items()}
            found = {"changed": step.changed, "apart": step.apart}
            yield line | found | {"differs": "; ".join(step.differs)}


def write_comparison(found: Gathered, out: Path, unfolded: bool = False) -> Path:
    """Returns the path of the page."""
    matrix = line_up(found.runs)
    over_time = regressions(matrix)
    page = write_pages(
        out,
        "comparison",
        all_sections(found, matrix, over_time),
        overview=overview.overview(found, matrix),
        regressions=over_time,
        cells=overview,
        kinds=kinds,
        unfolded=unfolded,
    )
    sheets.write_rows(_claims(matrix), out / "claims.csv")
    sheets.write_rows(_cells(matrix), out / "cells.csv")
    sheets.write_rows(_steps(over_time), out / "regression.csv")
    sheets.write_rows(sheets.imported_rows(found.imported), out / "imported.csv")
    return page
