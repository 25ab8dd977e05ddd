"""Sections on why the verdicts can be trusted."""

from reports import words
from reports.document import Section, Table, long_fold
from reports.load import Run
from reports.sections import counter_tables
from reports.stored.common import ArmQuality, Perplexity
from reports.stored.run import Proof, TracedPath
from reports.stored.verdicts import Cell, QualityResult


def counters(run: Run) -> Section:
    tables = [build(run) for build in counter_tables.TABLES]
    lead = (
        "Cycles and instructions are summed over the threads, in user mode. Where the hardware "
        "counts none, cycles are the time at a calibrated clock, and instructions come from the "
        "trace of one small call."
    )
    return Section(
        "counters",
        "Counters",
        lead if tables[0].rows else "",
        tables=tables,
        facts=counter_tables.missing(run),
    )


def _perplexity(perplexity: Perplexity) -> str:
    if perplexity.value is None:
        return words.ABSENT
    if perplexity.value >= 1000:
        return f"{words.number(perplexity.value)} ± {words.number(perplexity.error)}"
    return f"{perplexity.value:.3f} ± {words.number(perplexity.error)}"


def _arm_quality(arm: ArmQuality) -> list[str]:
    if not arm.finite:
        return ["not finite"] * 4
    distance = arm.from_reference
    return [
        words.number(distance.mean_kl),
        words.number(distance.worst_kl),
        words.percent(distance.top_agreement, 1),
        _perplexity(arm.perplexity),
    ]


def _greedy(result: QualityResult) -> str:
    if not (result.baseline.finite and result.candidate.finite and result.greedy_tokens):
        return words.ABSENT
    if result.first_divergence is None:
        return f"same for {words.counted(result.greedy_tokens, 'token')}"
    return f"differs at token {result.first_divergence + 1}"


def quality(run: Run) -> Section:
    rows = []
    for cell in run.verdicts.cells:
        if (result := cell.quality) is None:
            continue
        weights = "synthetic weights" if result.synthetic else "trained weights"
        setting = f"{cell.workload.model}, {weights}, {result.tokens} tokens; {result.reference}"
        pairs = zip(_arm_quality(result.baseline), _arm_quality(result.candidate), strict=True)
        figures = [f"{before} → {after}" for before, after in pairs]
        rows.append([words.title(run.claims[cell.claim]), setting, *figures, _greedy(result)])
    columns = ["Claim", "Model; reference", "Mean KL", "Worst KL", "Same top token", "Perplexity"]
    return Section(
        "quality",
        "Quality",
        "Each arm's logits against the reference, as baseline → candidate; KL divergence is in "
        "nats. With synthetic weights the figures only inform, and no gate applies.",
        tables=[Table([*columns, "Greedy output"], rows, fold=long_fold(rows, "Quality"))],
    )


def _control_verdict(cell: Cell) -> str:
    """A win is bad news here, so it does not get a win's sign."""
    if cell.verdict in ("win", "loss"):
        return f"✕ noisy: {cell.verdict} {words.ratio(cell.ratio)} {words.interval(cell)}"
    return words.qualified(cell)


def controls(run: Run) -> Section:
    rows = [
        [
            f"{cell.level} {cell.phase}",
            _control_verdict(cell),
            words.percent(cell.error, 1),
            cell.baseline,
            words.workload(cell),
        ]
        for cell in run.verdicts.controls
    ]
    columns = ["Level and phase", "Verdict", "Error", "Arm", "Workload"]
    return Section(
        "controls",
        "A/A controls",
        "A baseline against a second copy of itself. The error is the interval's farthest bound "
        "from 1. A win or a loss here marks the level as noisy.",
        tables=[Table(columns, rows, fold=long_fold(rows, "Controls"))],
    )


def _path(path: TracedPath | None) -> str:
    return words.number(path.instructions_per_32_weights) if path else words.ABSENT


def _proof_row(proof: Proof, exactness: str) -> list[str]:
    sign = {"pass": "✓", "fail": "✕", "not_run": "○"}[proof.status]
    status = f"{sign} {words.spaced(proof.status)}"
    if proof.how == "emulated":
        status += " under emulation"
    trace, parity = proof.trace, proof.parity
    paths = [path for path in (trace.one_token, trace.tile) if path]
    isa = ", ".join(dict.fromkeys(f"{p.highest_isa} ({p.vector_bits} bits)" for p in paths))
    return [
        proof.id,
        ": ".join(filter(None, [status, proof.reason])),
        exactness,
        isa or ": ".join(filter(None, ["untraced", trace.reason])),
        f"{parity.differing:,} of {parity.results:,}" if parity.results else words.ABSENT,
        words.number(parity.worst_error) if parity.results else words.ABSENT,
        _path(trace.one_token),
        _path(trace.tile),
    ]


def proofs(run: Run) -> Section:
    exactness = {arm.variant: arm.exactness for arm in run.info.arms.values()}
    rows: dict[str, list[list[str]]] = {"fail": [], "pass": [], "not_run": []}
    for variant, proof in run.info.proofs.items():
        rows[proof.status].append(_proof_row(proof, exactness.get(variant, words.ABSENT)))
    columns = ["Variant", "Proof", "Exactness", "Highest ISA", "Not bit-identical"]
    columns += ["Worst error", "One token", "Tile"]
    return Section(
        "proofs",
        "Proofs",
        "Parity with the reference, and a trace of what really executes, before any timing. "
        "The last two columns count instructions per 32 weights.",
        tables=[
            Table(columns, rows["fail"], 4),
            Table(columns, rows["pass"], 4, long_fold(rows["pass"], "Proofs that passed")),
            Table(columns, rows["not_run"], 4, f"Not proved here ({len(rows['not_run'])})"),
        ],
    )


def cells(run: Run) -> Section:
    rows = [
        [
            words.title(run.claims[cell.claim]),
            f"{cell.level}: {words.workload(cell)}",
            words.qualified(cell),
            words.speeds(cell),
            str(cell.passes),
        ]
        for cell in run.verdicts.cells
        if cell.verdict != "not_run"
    ]
    columns = ["Claim", "Workload", "Verdict", "Baseline → candidate", "Passes"]
    fold = f"{words.counted(len(rows), 'cell')} with a verdict"
    return Section("cells", "All cells", "", tables=[Table(columns, rows, 3, fold)])
