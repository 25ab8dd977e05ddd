"""The lines of samples.jsonl. The report does not read them; they are here for their schema."""

from typing import Annotated, Literal

from pydantic import Field

from reports.stored.common import ArmQuality, Divergence, LikwidFigures, Perplexity, Record, Roofs


class Work(Record):
    macs: float
    bytes: float
    plain_bytes: float


class OpTime(Record):
    op: str
    format: str
    weights: bool
    ns: float


class ArmSamples(Record):
    ns: list[float]
    work: Work
    load_ms: float
    counters: dict[str, float] = Field(default_factory=dict)
    profile: dict[str, float] = Field(default_factory=dict)
    counter_times: dict[str, tuple[float, float]] = Field(default_factory=dict)
    disturbed: dict[str, list[int]] = Field(default_factory=dict)
    path: str = ""
    check_ms: float
    unchecked: list[str] = Field(default_factory=list)
    ops: list[OpTime] = Field(default_factory=list)
    huge_pages: float | None = None
    node_shares: list[float] = Field(default_factory=list)


class VisitLine(Record):
    kind: Literal["visit"]
    pass_index: int = Field(alias="pass")
    cell: int
    seconds: float
    arms: list[ArmSamples]
    experts_by_tokens: list[tuple[int, float]]
    dram_gb_s: float


class RoofsLine(Record):
    kind: Literal["roofs"]
    pass_index: int = Field(alias="pass")
    roofs: Roofs
    uncounted: dict[str, str] = Field(default_factory=dict)


class PairQuality(Record):
    baseline: int
    candidate: int
    from_baseline: Divergence
    first_divergence: int | None


class Quality(Record):
    tokens: int
    greedy_tokens: int
    reference_perplexity: Perplexity
    arms: list[ArmQuality | None]
    pairs: list[PairQuality]
    floor_kl: float


class QualityLine(Record):
    kind: Literal["quality"]
    cell: int
    quality: Quality | None
    reason: str


class FailureLine(Record):
    kind: Literal["failure"]
    cell: int
    arm: int
    reason: str


class LikwidLine(LikwidFigures):
    kind: Literal["likwid"]
    cell: int
    arm: int


SampleLine = Annotated[
    VisitLine | RoofsLine | QualityLine | FailureLine | LikwidLine, Field(title="SampleLine")
]
