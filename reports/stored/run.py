"""run.json: the machine, the arms, their proofs and the plan."""

from typing import Literal

from pydantic import Field, NonNegativeFloat

from reports.stored.common import Level, Phase, Record, Roofs, Target, Text, Verdict, Workload


class CoreClass(Record):
    name: Text
    logical_cpus: int


class Caches(Record):
    l1: int
    l2: int
    l3: int
    assumed: bool


class CounterState(Record):
    available: bool
    reason: Text
    event: Text = ""


class Machine(Record):
    cpu: Text
    folder: Text
    architecture: Text
    microarchitecture: Text
    features: list[Text]
    disabled_features: list[Text]
    disabled_tiers: list[Text] = Field(default_factory=list)
    hypervisor: Text
    core_classes: list[CoreClass]
    cores: int
    logical_cpus: int
    cpu_quota: float | None = None
    caches: Caches
    memory_bytes: int
    available_memory_bytes: int
    os: Text
    counters: dict[Text, CounterState]


class QualityGates(Record):
    max_kl_ratio: float
    max_mean_kl: float | None = None
    max_worst_kl: float | None = None
    min_top_agreement: float | None = None
    max_perplexity_rise: float | None = None


class Scenario(Record):
    name: Text
    description: Text
    text: str
    minimum_effect: NonNegativeFloat
    gates: QualityGates
    events: list[Text] = Field(default_factory=list)


class Arm(Record):
    variant: Text
    tier: Text
    features: list[Text]
    exactness: Literal["exact", "reordered", "requantized"]
    activations: Text
    layout: Text
    roof: Text
    tile_tokens: int
    by_token: bool
    compiler: Text
    flags: Text
    source_hash: Text
    unavailable: Text
    build: Text = ""
    matrix_variant: Text = ""


class Parity(Record):
    cases: int
    results: int
    differing: int
    worst_error: float | None


class TracedPath(Record):
    k: int
    instructions_per_32_weights: float
    highest_isa: Text
    vector_bits: int
    fingerprint: Text


class Trace(Record):
    traced: bool
    reason: Text = ""
    one_token: TracedPath | None = None
    tile: TracedPath | None = None


class CodeFingerprints(Record):
    multiply: Text
    prepare: Text
    pack: Text


class Proof(Record):
    id: Text
    status: Literal["pass", "fail", "not_run"]
    how: Literal["native", "emulated"]
    failure: Text
    reason: Text
    parity: Parity
    trace: Trace
    code: CodeFingerprints | None = None


class CellArm(Record):
    id: Text
    seat: Literal["own", "twin", "control"]


class QualitySetting(Record):
    tokens: int
    text: Text
    reference: Text


class PlannedCell(Record):
    scenario: Text
    workload: Workload
    arms: list[CellArm]
    seconds_per_arm: float
    time_limit: float
    quality: QualitySetting
    estimated_seconds: float
    estimated_quality_seconds: float
    estimated_bytes: float
    group: int = -1
    passes: int = 0


class Comparison(Record):
    cell: int
    baseline: int
    candidate: int
    axis: Text
    skipped: Text


class PlannedClaim(Record):
    scenario: Text
    baseline: Text
    candidate: Text
    phase: Phase
    expected: dict[Level, Verdict]
    comparisons: list[Comparison]
    target: Target | None = None


class Plan(Record):
    passes: int
    dram_bytes: int
    cells: list[PlannedCell]
    claims: list[PlannedClaim]
    controls: list[PlannedClaim]


class RunFile(Record):
    schema_version: Literal[1] = Field(alias="schema")
    name: Text
    started: Text
    command: Text
    version: Text
    budget: Text
    seed: int
    complete: bool
    machine: Machine
    warnings: list[Text] = Field(default_factory=list)
    likwid_group: Text = ""
    scenarios: list[Scenario]
    arms: dict[Text, Arm]
    proofs: dict[Text, Proof]
    plan: Plan
    roofs: Roofs
