"""verdicts.json: all that the harness computed from the samples."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat

from reports.stored.common import (
    ArmQuality,
    ChangedOp,
    Divergence,
    Level,
    LikwidFigures,
    Perplexity,
    Phase,
    Record,
    Regime,
    Roofs,
    SchemaVersion,
    Target,
    Text,
    Verdict,
    Workload,
)

Outcome = Literal["survives", "negative", "open", "not_run", "same_code", "wrong"]
Cause = Literal[
    "bandwidth",
    "amdahl",
    "preparation",
    "tokens_per_expert",
    "threading",
    "unexplained",
    "no_gain",
    "undecided",
    "plain_code",
]
Interval = Annotated[list[PositiveFloat], Field(min_length=2, max_length=2)]


class Derived(Record):
    ipc: float | None
    cycles_per_32_weights: float | None
    instructions_per_32_weights: float | None
    bytes_per_cycle: float | None
    clock_ghz: float | None
    joules_per_token: float | None = None
    cycles_from: Literal["pmu", "clock"] | None = None
    instructions_from: Literal["pmu", "trace"] | None = None


class OpShare(Record):
    op: Text
    format: Text
    weights: bool
    share: NonNegativeFloat


class ArmResult(Record):
    ns: NonNegativeFloat
    gmac_s: NonNegativeFloat
    gb_s: NonNegativeFloat
    intensity: NonNegativeFloat
    roof: Text
    roof_fraction: float | None = None
    load_ms: float
    tokens_per_second: float | None = None
    counters: dict[Text, float] = Field(default_factory=dict)
    profile: dict[Text, float] = Field(default_factory=dict)
    path: Text = ""
    derived: Derived | None = None
    disturbed: dict[Text, float] = Field(default_factory=dict)
    packed_size: float | None = None
    ops: list[OpShare] = Field(default_factory=list)
    huge_pages: float | None = None
    node_shares: list[float] = Field(default_factory=list)


class QualityResult(Record):
    synthetic: bool
    reference: Text
    tokens: int
    greedy_tokens: int
    reference_perplexity: Perplexity
    baseline: ArmQuality
    candidate: ArmQuality
    from_baseline: Divergence
    first_divergence: int | None = None


class Cell(Record):
    scenario: Text
    claim: int
    level: Level
    phase: Phase
    format: Text
    regime: Regime
    threads: int
    tokens: int
    label: Text
    workload: Workload
    baseline: Text
    candidate: Text
    axis: Text
    verdict: Verdict
    reason: Text = ""
    ratio: PositiveFloat | None
    interval: Interval | None
    passes: int
    expected: Verdict | None = None
    confirmed: bool | None = None
    flags: list[Text]
    roof_fraction: float | None
    baseline_result: ArmResult | None = None
    candidate_result: ArmResult | None = None
    tokens_per_expert: float | None = None
    replaced_share: float | None = None
    plain_share: float | None = None
    other_share: float | None = None
    predicted_ratio: PositiveFloat | None = None
    quality: QualityResult | None = None
    error: float | None = None
    op: Text | None = None
    checked: bool = False

    @property
    def results(self) -> list[tuple[str, ArmResult]]:
        """The baseline's name and result, then the candidate's; empty unless both were timed."""
        if self.baseline_result and self.candidate_result:
            return [(self.baseline, self.baseline_result), (self.candidate, self.candidate_result)]
        return []


class ClaimVerdict(Record):
    scenario: Text
    baseline: Text
    candidate: Text
    format: Text
    phase: Phase
    outcome: Outcome
    negative: bool
    survives_to: Literal["none", "kernel", "gemm", "model"]
    surprise: bool
    cause: Cause | None = None
    why: Text | None
    wins_from_tokens: int | None = None
    dominated_by: Text = ""
    notes: list[Text] = Field(default_factory=list)
    op: Text | None = None


class Rival(Record):
    id: Text
    cell: int
    requantized: bool
    retired: bool


class TargetVerdict(Record):
    scenario: Text
    level: Level
    phase: Phase
    format: Text
    label: Text
    candidate: Text
    ratio: PositiveFloat | None
    interval: Interval | None
    target: Target
    status: Literal["met", "open", "missed", "not_counted", "not_run"]
    reason: Text
    roof: Text
    roof_fraction: float | None = None
    roof_interval: Interval | None = None
    packed_size: float | None = None
    rivals: list[Rival] = Field(min_length=1)


class Uncounted(Record):
    events: list[Text]
    reason: Text


class LikwidResult(LikwidFigures):
    id: Text = ""
    level: Level | None = None
    label: Text = ""


class CoverageNote(Record):
    kind: Literal[
        "changed_share", "plain_code", "requantized", "packed_size", "cut", "memory", "unchecked"
    ]
    text: Text


class VerdictsFile(Record):
    schema_version: SchemaVersion = Field(alias="schema")
    complete: bool
    roofs: Roofs
    cells: list[Cell]
    controls: list[Cell]
    claims: list[ClaimVerdict]
    uncounted: list[Uncounted] = Field(default_factory=list)
    likwid: list[LikwidResult] = Field(default_factory=list)
    targets: list[TargetVerdict] = Field(default_factory=list)
    coverage: list[CoverageNote] = Field(default_factory=list)
    changed: list[ChangedOp] | None = None
