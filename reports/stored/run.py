"""run.json: the machine, the arms, their proofs and the plan."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveInt

from reports.stored.arm_id import NO_ID, ArmId
from reports.stored.common import (
    Always,
    ChangedOp,
    Level,
    MemoryPolicy,
    Operand,
    Phase,
    Placement,
    Record,
    Regime,
    Roofs,
    Routing,
    SchemaVersion,
    Target,
    Text,
    Verdict,
)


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
    disabled_tiers: Always[list[Text]] = Field(default_factory=list)
    hypervisor: Text
    core_classes: list[CoreClass]
    cores: int
    logical_cpus: int
    cpu_quota: float | None = None
    caches: Caches
    memory_bytes: int
    available_memory_bytes: int
    memory_nodes: list[int] = Field(default_factory=list)
    emulated: bool = False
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
    events: Always[list[Text]] = Field(default_factory=list)


class Arm(Record):
    id: Always[ArmId] = NO_ID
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
    build: Always[Text] = ""
    matrix_variant: Always[Text] = ""
    own_engine: Always[bool] = False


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
    requantizes: Always[bool] = False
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
    chunk: int | None = None


class PlannedWorkload(Record):
    phase: Phase
    format: Text
    regime: Regime
    threads: PositiveInt
    placement: Placement
    memory: MemoryPolicy = "local"
    tokens: int


class KernelWorkload(PlannedWorkload):
    level: Literal["kernel"]
    k: int
    rows: int


class GemmWorkload(PlannedWorkload):
    level: Literal["gemm"]
    k: int
    rows: int
    whole_rows: int
    experts: int
    experts_used: int
    routing: Routing
    model: Text
    synthetic: bool
    layers: int


class ModelWorkload(PlannedWorkload):
    level: Literal["model"]
    model: Text
    synthetic: bool
    experts: int
    layers: int
    whole_layers: int
    depth: int
    all_logits: bool
    expert_formats: dict[Text, float]
    rest_format: Text
    engine: Text = ""
    engine_options: dict[Text, Text] = Field(default_factory=dict)


class OpWorkload(PlannedWorkload):
    level: Literal["kernel", "gemm"]
    op: Text
    function: Text
    parameters: list[int]
    result: Operand
    sources: list[Operand]
    depth: int


LevelWorkload = Annotated[
    KernelWorkload | GemmWorkload | ModelWorkload, Field(discriminator="level")
]


class PlannedCell(Record):
    scenario: Text
    workload: LevelWorkload | OpWorkload
    arms: list[CellArm]
    seconds_per_arm: float
    time_limit: float
    quality: QualitySetting
    estimated_seconds: float
    estimated_quality_seconds: float
    estimated_bytes: float
    group: Always[int] = -1
    passes: Always[int] = 0
    most_passes: int = 0
    nodes: list[int] = Field(default_factory=list)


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
    typed_baseline: Always[ArmId] = NO_ID
    typed_candidate: Always[ArmId] = NO_ID
    target: Target | None = None


class Plan(Record):
    passes: int
    dram_bytes: int
    cells: list[PlannedCell]
    claims: list[PlannedClaim]
    controls: list[PlannedClaim]


class ReviewedBuild(Record):
    name: Text
    commit: Text
    build: Text
    compiler: Text
    features: Text


class UnreachedCode(Record):
    reason: Text
    functions: list[Text]


class Review(Record):
    baseline: ReviewedBuild
    patched: ReviewedBuild
    model: Text
    probes: int
    changed: list[ChangedOp]
    unreached: list[UnreachedCode]
    uncompared: list[Text]


class LoopInstruction(Record):
    address: int
    text: Text
    source: Text
    note: Text
    count: float
    time_share: float


class HotLoop(Record):
    function: Text
    count: float
    time_share: float
    instructions: list[LoopInstruction]


class RoofShare(Record):
    roof: Text
    share: float


class ExplainedArm(Record):
    id: Text
    gmac_s: float
    cycles_per_32_weights: float
    instructions_per_32_weights: float
    spills_per_32_weights: float
    reloads_per_32_weights: float
    split_loads_per_32_weights: float
    classes: dict[Text, float]
    bounds: dict[Text, float]
    limit: Text
    roofs: list[RoofShare]
    loops: list[HotLoop]


class ExplainedCall(Record):
    tokens: int
    k: int
    rows: int
    arms: list[ExplainedArm]
    differences: list[Text]


class BestChoice(Record):
    kernel: Text
    tier: Text
    run: Text
    sources: Text


class RunFile(Record):
    schema_version: SchemaVersion = Field(alias="schema")
    name: Text
    started: Text
    command: Text
    version: Text
    budget: Text
    seed: int
    complete: bool
    self_check: Always[bool] = False
    machine: Machine
    warnings: Always[list[Text]] = Field(default_factory=list)
    likwid_group: Always[Text] = ""
    scenarios: list[Scenario]
    arms: dict[Text, Arm]
    proofs: dict[Text, Proof]
    best_choices: dict[Text, BestChoice] = Field(default_factory=dict)
    review: Review | None = None
    explanations: list[ExplainedCall] = Field(default_factory=list)
    plan: Plan
    roofs: Roofs

    def model_post_init(self, _context: object, /) -> None:
        """An arm that is stored without the fields of its id has its whole text as its name."""
        for text, arm in self.arms.items():
            if arm.id == NO_ID:
                arm.id = NO_ID.replace(kernel=text)
