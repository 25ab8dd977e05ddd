"""The records that more than one of a run's files hold."""

import re
from typing import Annotated, Any, Literal, TypeVar, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    PositiveInt,
    WithJsonSchema,
)

# Of a measured run. The schemas describe the version that the harness writes.
SchemaVersion = Annotated[Literal[1, 2], WithJsonSchema({"const": 2, "type": "integer"})]

Level = Literal["kernel", "gemm", "model"]
Phase = Literal["decode", "prefill"]
Regime = Literal["l1", "l2", "l3", "dram"]
Placement = Literal["spread", "all-cores", "siblings", "fast-cores", "slow-cores"]
MemoryPolicy = Literal["local", "one-node", "interleave"]
Routing = Literal["uniform", "zipf", "replay"]
Verdict = Literal["wrong", "not_run", "win", "loss", "tie", "inconclusive"]

LEVELS: tuple[Level, ...] = get_args(Level)
REGIMES: tuple[Regime, ...] = get_args(Regime)


def _one_line(text: str) -> str:
    """XML cannot hold control characters, and a line break would end a Markdown table's row."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]", " ", text)


Text = Annotated[str, AfterValidator(_one_line)]

# A field that the harness always writes, so the schemas require it. The reader has a default for
# it, because without the program it also opens files that were stored before the field existed.
_ALWAYS = object()
Value = TypeVar("Value")
Always = Annotated[Value, _ALWAYS]


def _tighten(schema: dict[str, Any], record: type[BaseModel]) -> None:
    """The reader skips fields that it does not know.

    The schemas refuse them, so that the tests notice a field that is written and not documented.
    """
    schema["additionalProperties"] = False
    for name, field in record.model_fields.items():
        if _ALWAYS in field.metadata:
            schema["required"].append(name)
            schema["properties"][name].pop("default", None)


class Record(BaseModel):
    model_config = ConfigDict(
        strict=True, allow_inf_nan=False, defer_build=True, json_schema_extra=_tighten
    )


class Target(Record):
    number: int
    ratio: float | None
    no_loss: bool
    roof_fraction: float | None


class OperandValues(Record):
    low: float
    high: float
    mean: float
    deviation: float
    visible: int


class Operand(Record):
    format: Text
    sizes: list[int]
    strides: list[int]
    values: OperandValues


class ChangedOp(Record):
    op: Text
    format: Text
    functions: list[Text]
    same_results: bool
    not_timed: Text
    unjudged: bool


class Workload(Record):
    level: Level
    phase: Phase
    format: Text
    regime: Regime
    threads: PositiveInt
    tokens: int
    placement: Placement = "spread"
    memory: MemoryPolicy = "local"
    k: int = 0
    rows: int = 0
    whole_rows: int = 0
    experts: int = 1
    experts_used: int = 1
    routing: Routing = "uniform"
    model: Text = ""
    synthetic: bool = True
    layers: int = 0
    whole_layers: int = 0
    depth: int = 0
    all_logits: bool = False
    expert_formats: dict[Text, float] = Field(default_factory=dict)
    rest_format: Text = ""
    engine: Text = ""
    engine_options: dict[Text, Text] = Field(default_factory=dict)
    op: Text = ""
    function: Text = ""
    parameters: list[int] = Field(default_factory=list)
    result: Operand | None = None
    sources: list[Operand] = Field(default_factory=list)


class BandwidthRoof(Record):
    regime: Regime
    threads: PositiveInt
    placement: Placement
    memory: MemoryPolicy = "local"
    gb_s: NonNegativeFloat


class ComputeRoof(Record):
    tier: Text
    sequence: Text
    gmac_s: NonNegativeFloat
    chain_gmac_s: NonNegativeFloat | None = None
    step_cycles: NonNegativeFloat | None = None
    latency_cycles: NonNegativeFloat | None = None
    chains: int | None = None


class ClockRate(Record):
    threads: PositiveInt
    placement: Placement
    ghz: NonNegativeFloat


class Roofs(Record):
    bandwidth: list[BandwidthRoof]
    compute: list[ComputeRoof]
    clocks: list[ClockRate] = Field(default_factory=list)


class LikwidMetric(Record):
    name: Text
    sum: float
    mean: float


class LikwidFigures(Record):
    markers: bool = False
    calls: int = 0
    seconds: float = 0
    events: dict[Text, float] = Field(default_factory=dict)
    metrics: list[LikwidMetric] = Field(default_factory=list)
    reason: Text


# JSON has no infinity and no NaN: the harness writes null for either.
class Divergence(Record):
    mean_kl: float | None
    worst_kl: float | None
    top_agreement: float | None
    largest_difference: float | None


class Perplexity(Record):
    value: float | None
    error: float | None


class ArmQuality(Record):
    finite: bool
    from_reference: Divergence
    perplexity: Perplexity
