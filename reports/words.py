"""How figures, verdicts and workloads are written, the same in every output."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence

from reports.load import Claim, Run, grouped
from reports.stored.common import BandwidthRoof, Workload
from reports.stored.run import Machine
from reports.stored.verdicts import ArmResult, Cell

ABSENT = "–"
SIDES = ("baseline", "candidate")

# A verdict or an outcome always has its sign or its name beside its colour.
SIGNS = {
    "win": "▲",
    "loss": "▼",
    "tie": "=",
    "inconclusive": "?",
    "wrong": "✕",
    "not_run": "○",
    "survives": "▲",
    "negative": "▼",
    "open": "?",
    "same_code": "=",
}

LEGEND = (
    "A ratio is the baseline's time over the candidate's, from paired samples, with its 95% "
    "interval. Speeds go from the baseline's median to the ratio's multiple of it. A claim is "
    "negative where it is measurably short of a win. A slice runs some of a model's layers, and "
    "synthetic weights are random ones in a real model's shape."
)


def tone(text: str) -> str:
    """The verdict whose colour suits a text that starts with a sign."""
    tones = {"✓": "win", **{sign: name for name, sign in SIGNS.items()}}
    return tones.get(text.partition(" ")[0], "")


def spaced(name: str) -> str:
    return name.replace("_", " ")


def signed(verdict: str) -> str:
    return f"{SIGNS[verdict]} {spaced(verdict)}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str], most: int = 3, joint: str = ", ") -> str:
    """As in "a, b, c and 9 more"."""
    if len(names) <= most + 1:
        return joint.join(names)
    return f"{joint.join(names[:most])} and {len(names) - most} more"


def settings(values: Mapping[str, object]) -> str:
    return ", ".join(f"{name}={value}" for name, value in values.items())


def cpu(machine: Machine) -> str:
    design = machine.microarchitecture
    return machine.cpu if design in machine.cpu else f"{machine.cpu}, {design}"


def when(started: str) -> str:
    return started.replace("T", " ").replace("Z", " UTC")


def number(value: float | None) -> str:
    """Three significant digits, or all those before the point."""
    if value is None:
        return ABSENT
    if value == 0:
        return "0"
    if not 1e-3 <= abs(value) < 1e12:
        return f"{value:.1e}"
    rounded = float(f"{value:.3g}")
    return f"{value:,.{max(0, 2 - math.floor(math.log10(abs(rounded))))}f}"


def percent(share: float | None, digits: int = 0) -> str:
    if share is None:
        return ABSENT
    return f"{share:.{1 if digits == 0 and 0 < share < 0.01 else digits}%}"


def size(count: int) -> str:
    power = min(3, max(0, (count.bit_length() - 1) // 10))
    return f"{round(count / 1024**power, 2):g} {('B', 'KiB', 'MiB', 'GiB')[power]}"


def _factor(value: float) -> str:
    return f"{value:.2f}" if 0.1 <= value < 9.995 else number(value)


def ratio(value: float | None) -> str:
    return ABSENT if value is None else f"{_factor(value)}×"


def interval(cell: Cell) -> str:
    return f"[{', '.join(map(_factor, cell.interval))}]" if cell.interval else ""


def measured(cell: Cell) -> str:
    """As in "▲ win 1.31× [1.29, 1.33]"."""
    figures = f" {ratio(cell.ratio)} {interval(cell)}" if cell.ratio else ""
    return (signed(cell.verdict) + figures).strip()


def qualified(cell: Cell) -> str:
    """The same, with its flags and its reason."""
    return "; ".join(filter(None, [measured(cell), *map(spaced, cell.flags), cell.reason]))


def speed(result: ArmResult) -> float:
    """An op other than a product of weights counts no multiply-accumulates."""
    return result.tokens_per_second or result.gmac_s or (result.ns and 1e9 / result.ns)


def speed_unit(result: ArmResult) -> str:
    return "tok/s" if result.tokens_per_second else "GMAC/s" if result.gmac_s else "calls/s"


def common_speed(cells: Sequence[Cell]) -> tuple[Callable[[ArmResult], float], str]:
    """A measure that the cells share, and its unit.

    Fewer layers make more tokens a second, so unlike models or slices are set in GMAC/s.
    """
    timed = [cell for cell in cells if cell.results]
    alike = len({(cell.workload.model, cell.workload.layers) for cell in timed}) == 1
    if alike and all(result.tokens_per_second for cell in timed for _, result in cell.results):
        return speed, "tok/s"
    if any(cell.workload.op for cell in timed):
        return speed, "calls/s"
    return lambda result: result.gmac_s, "GMAC/s"


def speeds(cell: Cell) -> str:
    """As in "12.1 → 15.9 GMAC/s": the baseline's speed, and the ratio's multiple of it."""
    if not (cell.baseline_result and cell.ratio):
        return ""
    before = speed(cell.baseline_result)
    return f"{number(before)} → {number(before * cell.ratio)} {speed_unit(cell.baseline_result)}"


def roof_share(fraction: float | None, roof: str) -> str:
    """As in "93% of dram". A share of over 100% would only show that the roof is too low."""
    return f"above {roof}" if fraction and fraction > 1 else f"{percent(fraction)} of {roof}"


def roof_shares(cell: Cell) -> str:
    """As in "71% → 93% of dram"."""
    if not cell.results:
        return ""
    (_, baseline), (_, candidate) = cell.results
    if baseline.roof_fraction is None or candidate.roof_fraction is None:
        return ""
    before = roof_share(baseline.roof_fraction, baseline.roof)
    if baseline.roof == candidate.roof and baseline.roof_fraction <= 1:
        before = percent(baseline.roof_fraction)
    return f"{before} → {roof_share(candidate.roof_fraction, candidate.roof)}"


def paths(cell: Cell) -> str:
    """The routes that the arms took, as in "baseline repacked"."""
    sides = zip(SIDES, cell.results, strict=False)
    return ", ".join(f"{side} {result.path}" for side, (_, result) in sides if result.path)


def tags(cell: Cell) -> list[str]:
    """What a reader must know before quoting the cell's ratio."""
    workload = cell.workload
    found = []
    if cell.level == "model" and cell.ratio:
        if workload.layers < workload.whole_layers:
            found.append(f"slice {workload.layers}/{workload.whole_layers}")
        if workload.synthetic:
            found.append("synthetic")
    if cell.level == "gemm" and cell.ratio and workload.rows < workload.whole_rows:
        found.append("width cut")
    if paths(cell):
        found.append(paths(cell))
    return found + [spaced(flag) for flag in cell.flags]


def caveats(cells: Iterable[Cell]) -> str:
    """As in "model: slice 2/16, synthetic"."""
    levels = grouped(filter(tags, cells), lambda cell: cell.level)
    return "; ".join(
        f"{level}: {', '.join(dict.fromkeys(tag for cell in group for tag in tags(cell)))}"
        for level, group in levels.items()
    )


def workload(cell: Cell) -> str:
    """The harness's label, with what it leaves unsaid."""
    load = cell.workload
    if cell.level == "gemm" and load.model:
        return f"{load.model}, {cell.label}"
    return cell.label + (", synthetic weights" if cell.level == "model" and load.synthetic else "")


def along(cell: Cell, axis: str) -> object:
    """The cell's value on an axis."""
    return vars(cell.workload).get("tokens" if axis == "batch" else axis, cell.label)


def place(cell: Cell) -> str:
    """What a cell is to its claim, whatever the planner made of the rest: "gemm, tokens 8"."""
    return (
        f"{cell.level}, {spaced(cell.axis)} {along(cell, cell.axis)}" if cell.axis else cell.level
    )


def title(claim: Claim) -> str:
    verdict = claim.verdict
    parts = [f"#{claim.number} {verdict.candidate} vs {verdict.baseline}", claim.op, verdict.phase]
    return ", ".join(filter(None, parts))


def arms_of_one_format(claim: Claim) -> str:
    """As in "r4@avx2 vs dot@avx2", where the claim's format is told elsewhere."""
    baseline, candidate = (
        arm.without_format if arm.format == claim.verdict.format else arm for arm in claim.resolved
    )
    return f"{candidate} vs {baseline}"


def outcome(claim: Claim) -> str:
    verdict = claim.verdict
    if verdict.survives_to == "none":
        return signed(verdict.outcome)
    joint = "" if verdict.outcome == "survives" else ": survives"
    return f"{signed(verdict.outcome)}{joint} to {verdict.survives_to}"


def remarks(claim: Claim) -> list[str]:
    """The harness's explanation, and all else that qualifies the outcome."""
    verdict = claim.verdict
    found = [verdict.why] if verdict.why else []
    for reason, cells in grouped(claim.headlines.values(), lambda cell: cell.reason).items():
        if reason not in (verdict.why or ""):
            found.append(f"At {' and '.join(cell.level for cell in cells)}: {reason}")
    if verdict.surprise:
        found.append("Surprise: it wins at its deepest level, but not at its shallowest")
    if verdict.wins_from_tokens is not None:
        found.append(f"Wins at gemm from {counted(verdict.wins_from_tokens, 'token')}")
    if verdict.dominated_by:
        found.append(f"Dominated by {verdict.dominated_by}")
    return found + [note for note in verdict.notes if note not in (verdict.why or "")]


def team(where: Workload | BandwidthRoof) -> str:
    """As in "8 threads on fast-cores, memory one-node"."""
    placed = "" if where.placement == "spread" else f" on {where.placement}"
    bound = "" if where.memory == "local" else f", memory {where.memory}"
    return counted(where.threads, "thread") + placed + bound


def run_title(run: Run) -> str:
    """Its name; for an `ab`, its arms."""
    if run.info.name != "ab" or not run.claims:
        return run.info.name

    def few(arms: list[str]) -> str:
        names = list(dict.fromkeys(arms))
        return " and ".join(names) if len(names) <= 2 else f"{names[0]} and {len(names) - 1} more"

    claims = [claim.verdict for claim in run.claims]
    return f"{few([c.candidate for c in claims])} vs {few([c.baseline for c in claims])}"
