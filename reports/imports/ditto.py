"""Cells that stand for the cell above them."""

from reports.imports.records import Record

_MARKS = {'"', '""', "''", "〃", "”", "“", "″", "^", "↑", '-"-', "ditto", "same"}
# The tools always fill these, so an empty one was emptied by a person.
_ALWAYS_FILLED = {
    *("model_type", "model_size", "model_n_params", "backends", "n_threads", "cpu_info"),
    *("build_commit", "test", "pp", "tg"),
}
_MEASURED = ("t_pp", "t_tg", "avg_", "stddev_", "speedup", "n_prompt", "n_gen")


def fill_dittos(record: Record, above: dict[str, str]) -> bool:
    """Fills ditto marks and emptied cells, but no figure. Returns whether any cell was empty.

    A column such as `ot` or `notes` may really be empty. Its cell counts as emptied only at the
    start of the row, or next after another that was.
    """
    cells = record.cells
    emptied = sum(not cells[column] for column in _ALWAYS_FILLED & cells.keys())
    # On some systems llama-bench itself leaves cpu_info empty.
    by_hand = not record.has_every_field or emptied > 1
    filled_empty = False
    repeats = True
    for column, value in cells.items():
        if column in record.rates or column.startswith(_MEASURED):
            repeats = False
        elif value:
            repeats = value.lower() in _MARKS
        else:
            repeats = by_hand and (repeats or column in _ALWAYS_FILLED)
        if repeats and above.get(column):
            cells[column] = above[column]
            filled_empty = filled_empty or not value
    return filled_empty


def is_ditto(cell: str) -> bool:
    return cell.lower() in _MARKS
