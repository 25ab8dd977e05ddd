"""The tables of the section on counters."""

from reports import words
from reports.document import Table, long_fold
from reports.load import Run, grouped
from reports.stored.verdicts import ArmResult, Derived, LikwidResult

_PLACE = ["Arm", "Level", "Workload"]
_SOURCES = {"pmu": "counted", "clock": "calibrated clock", "trace": "trace", None: words.ABSENT}


def _results(run: Run) -> dict[tuple[str, str, str], ArmResult]:
    """Of the headline cells, by arm, level and workload."""
    return {
        (name, cell.level, cell.label): result
        for cell in run.headlines
        for name, result in cell.results
    }


def _derived_row(derived: Derived) -> list[str]:
    figures = [
        derived.cycles_per_32_weights,
        derived.instructions_per_32_weights,
        derived.ipc,
        derived.bytes_per_cycle,
        derived.clock_ghz,
        derived.joules_per_token,
    ]
    return [words.number(figure) for figure in figures]


def _sources(derived: Derived) -> str:
    return f"{_SOURCES[derived.cycles_from]}; {_SOURCES[derived.instructions_from]}"


def _derived(run: Run) -> Table:
    found = {key: result.derived for key, result in _results(run).items() if result.derived}
    rows = [[*key, _sources(each), *_derived_row(each)] for key, each in found.items()]
    columns = [*_PLACE, "Cycles; instructions from", "Cycles per 32 weights"]
    columns += ["Instructions per 32 weights", "IPC", "Bytes per cycle", "GHz", "Joules per token"]
    return Table(columns, rows, 4, long_fold(rows, "Derived figures"))


def _events(run: Run) -> Table:
    counted = {key: r.counters for key, r in _results(run).items() if r.counters}
    names = {event for counts in counted.values() for event in counts}
    events = sorted(names, key=lambda event: (event not in ("cycles", "instructions"), event))
    rows = [
        [*key, *(words.number(counts.get(event)) for event in events)]
        for key, counts in counted.items()
    ]
    columns = [*_PLACE, *(f"{event} per call" for event in events)]
    return Table(columns, rows, 3, long_fold(rows, "Events"))


def _disturbed(run: Run) -> Table:
    hit = {key: r.disturbed for key, r in _results(run).items() if r.disturbed}
    causes = sorted({cause for shares in hit.values() for cause in shares})
    rows = [
        [*key, *(words.percent(shares.get(cause, 0), 1) for cause in causes)]
        for key, shares in hit.items()
    ]
    columns = [*_PLACE, *(words.spaced(cause).capitalize() for cause in causes)]
    return Table(columns, rows, 3, "The share of each arm's samples that was disturbed")


def _latencies(run: Run) -> Table:
    rows = [
        [
            roof.tier,
            roof.sequence,
            *map(words.number, [roof.gmac_s, roof.chain_gmac_s]),
            *map(words.number, [roof.step_cycles, roof.latency_cycles]),
            str(roof.chains),
        ]
        for roof in run.verdicts.roofs.compute
        if roof.chains
    ]
    columns = ["Tier", "Sequence", "GMAC/s", "GMAC/s in one chain", "Cycles per step"]
    columns += ["Latency in cycles", "Chains that saturate it"]
    return Table(columns, rows, 2, "Throughput and latency of the compute roofs")


def _likwid_rows(result: LikwidResult) -> list[list[str]]:
    scope = "by markers" if result.markers else "the whole process"
    scope += f"; {words.counted(result.calls, 'call')} in {words.number(result.seconds)} s"
    place = [result.id, result.level or "", result.label, scope]
    metrics = [[m.name, words.number(m.sum), words.number(m.mean)] for m in result.metrics]
    events = [[event, words.number(total), words.ABSENT] for event, total in result.events.items()]
    return [[*place, *figures] for figures in metrics + events]


def _likwid(run: Run) -> Table:
    rows = [row for result in run.verdicts.likwid for row in _likwid_rows(result)]
    columns = [*_PLACE, "likwid counted", run.info.likwid_group, "Sum over CPUs", "Mean"]
    return Table(columns, rows, 5, long_fold(rows, f"likwid's group {run.info.likwid_group}"))


TABLES = (_derived, _events, _disturbed, _latencies, _likwid)


def missing(run: Run) -> list[tuple[str, str]]:
    """What could not be counted, each with its reason."""
    states = run.info.machine.counters
    reasons = {event: state.reason for event, state in states.items() if not state.available}
    reasons |= {event: each.reason for each in run.verdicts.uncounted for event in each.events}
    facts = [
        (f"No {', '.join(events)}", reason)
        for reason, events in grouped(reasons, reasons.__getitem__).items()
    ]
    for result in run.verdicts.likwid:
        if result.reason:
            whose = f" for {result.id}, {result.label}" if result.id else ""
            facts.append((f"No likwid figures{whose}", result.reason))
    return facts
