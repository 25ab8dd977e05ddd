"""Other tools' results: alone, and beside tierbench's own speeds in the same test."""

from collections.abc import Sequence
from itertools import starmap

from reports import words
from reports.charts.bars import bars_svg
from reports.charts.canvas import WIDTH, chart_style, text_width
from reports.document import Chart, Section, Table, long_fold
from reports.load import Claim, grouped
from reports.stored.imported import ImportedFile, ImportedRow
from reports.stored.verdicts import Cell

MOST_BARS = 12
MOST_CHARTS = 24
MOST_OURS = 24  # lines beside one test; cells.csv has all

Timed = tuple[str, Cell, int]  # a machine's name, a cell, and 0 or 1 for its baseline or candidate


def _speed(row: ImportedRow) -> str:
    spread = f" ± {words.percent(row.spread, 1)}" if row.spread is not None else ""
    if row.tokens_per_second:
        return f"{words.number(row.tokens_per_second)} tok/s{spread}"
    if row.ns is not None and not row.error:
        return f"{words.number(row.ns)} ns{spread}"
    return f"○ {row.error or 'no figure'}"


def _threads(count: int) -> str:
    return words.counted(count, "thread") if count else ""


def _device(run: ImportedFile, row: ImportedRow) -> str:
    if row.on_gpu:
        return f"GPU, not a CPU: {row.gpu or row.backend}"
    cpu = row.cpu or run.imported.cpu
    if row.device_unknown:
        return f"{cpu or 'A CPU'} or a GPU: the file does not say"
    return cpu or "CPU not named"


def _sequences(row: ImportedRow) -> str:
    return f"{row.sequences} sequences together" if row.sequences > 1 else ""


def _traits(row: ImportedRow) -> list[str]:
    gpu = "on a GPU" if row.on_gpu else ""
    settings = [f"{name}={value}" for name, value in row.settings.items()]
    return [
        gpu,
        _sequences(row),
        row.heading,
        row.build,
        row.model,
        _threads(row.threads),
        *settings,
    ]


def _described(row: ImportedRow) -> str:
    counters = [f"{name} {words.number(value)}" for name, value in row.counters.items()]
    return ", ".join(filter(None, [*_traits(row)[1:], *counters])) or words.ABSENT


def _chart(test: str, rows: list[ImportedRow]) -> Chart:
    """A bar is named by what sets its row apart; what all share goes above them."""
    shown = rows[:MOST_BARS]
    traits = [_traits(row) for row in shown]
    shared = [trait for trait in traits[0] if trait and all(trait in own for own in traits)]
    names = [", ".join(t for t in own if t and t not in shared) for own in traits]
    key = [(str(at), name) for at, name in enumerate(names, 1)]
    bars = [
        (f"{at}  {name}", _speed(row), row.tokens_per_second or 0)
        for (at, name), row in zip(key, shown, strict=True)
    ]
    cut = any(text_width(name + speed) > WIDTH - 14 for name, speed, _ in bars)
    note = f"The first {len(shown)} of {len(rows)} rows." if len(shown) < len(rows) else ""
    return Chart(
        f"{test}, imported and unpaired",
        ", ".join(shared),
        bars_svg(bars),
        key if cut else [],
        note,
    )


def imported_sections(run: ImportedFile) -> list[Section]:
    """The whole report of an imported run."""
    source = run.imported
    rows = [
        [
            row.test,
            _speed(row),
            str(row.repetitions or words.ABSENT),
            _described(row),
            _device(run, row),
        ]
        for row in source.rows
    ]
    tests = grouped((row for row in source.rows if row.tokens_per_second), lambda row: row.test)
    several = [(test, group) for test, group in tests.items() if len(group) > 1]
    with chart_style():
        charts = [_chart(test, group) for test, group in several[:MOST_CHARTS]]
    lead = "The spread is the standard deviation over the repetitions, not a confidence interval."
    table = Table(["Test", "Speed, unpaired", "Repetitions", "Of", "On"], rows)
    sections = [
        Section("rows", "Imported rows", lead, tables=[table]),
        Section("tests", "By test", "Tokens per second, in the order of the file.", charts),
    ]
    return [section for section in sections if not section.empty]


def _test(cell: Cell, arm: str) -> str:
    """The name that llama-bench gives a model cell, or `tierbench micro` a kernel cell."""
    load = cell.workload
    if cell.level == "kernel":
        return f"{arm}/{cell.phase}/{cell.regime}"
    if cell.level == "gemm" or load.all_logits:
        return ""
    depth = f" @ d{load.depth}" if load.depth else ""
    return f"{'tg' if cell.phase == 'decode' else 'pp'}{load.tokens}{depth}"


def _our_line(machine: str, cell: Cell, side: int) -> list[str]:
    arm, result = cell.results[side]
    speed = f"{words.number(result.ns)} ns, {words.number(result.gmac_s)} GMAC/s"
    if result.tokens_per_second:
        speed = f"{words.number(result.tokens_per_second)} tok/s"
        if cell.workload.layers < cell.workload.whole_layers:
            speed += " on a slice, so not the whole model's"
    return ["tierbench", speed, f"{arm}, {words.workload(cell)}", machine]


def _by_test(claims: Sequence[tuple[str, Claim]]) -> dict[str, list[Timed]]:
    timed = (
        (machine, cell, side)
        for machine, claim in claims
        for cell in claim.cells
        for side in range(len(cell.results))
    )
    return grouped(timed, lambda each: _test(each[1], each[1].results[each[2]][0]))


def _our_lines(timed: list[Timed], formats: set[str]) -> list[list[str]]:
    """First those in one of the formats. An arm in one workload on one machine comes once."""
    ordered = sorted(timed, key=lambda each: each[1].format not in formats)
    return list({tuple(line[2:]): line for line in starmap(_our_line, ordered)}.values())


def _matched_test(row: ImportedRow) -> str:
    """The total rate of several sequences is no match for the rate of one."""
    return ", ".join(filter(None, [row.test, _sequences(row)]))


def beside_ours(runs: Sequence[ImportedFile], claims: Sequence[tuple[str, Claim]]) -> Section:
    """Each claim comes with its machine's name."""
    ours = _by_test(claims if runs else [])
    imported = [(run, row) for run in runs for row in run.imported.rows]
    columns = ["Measured by", "Speed, unpaired", "Of", "On"]
    tables, unmatched = [], []
    for test, group in grouped(imported, lambda pair: _matched_test(pair[1])).items():
        theirs = [
            [
                f"{row.tool}, imported: {run.name}",
                _speed(row),
                _described(row),
                _device(run, row),
            ]
            for run, row in group
        ]
        own = _our_lines(ours.get(test, []) if test else [], {row.format for _, row in group})
        if own or len({id(run) for run, _ in group}) > 1:
            rows = theirs + own[:MOST_OURS]
            title = test + (
                f", with {MOST_OURS} of our {len(own)} speeds" if own[MOST_OURS:] else ""
            )
            tables.append(Table(columns, rows, fold=long_fold(rows, title), title=title))
        else:
            unmatched += [[test, *line] for line in theirs]
    alone = "Tests that no other run has"
    tables.append(
        Table(["Test", *columns], unmatched, fold=long_fold(unmatched, alone), title=alone)
    )
    return Section(
        "imported",
        "Imported, unpaired",
        "Other tools' speeds, beside ours where the test has the same name. The model, format, "
        "threads and machine may all differ, as each line says, and no verdict follows.",
        tables=tables,
    )
