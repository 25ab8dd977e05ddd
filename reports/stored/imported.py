"""The run.json of an imported run: another tool's results, which is all that its folder holds."""

from typing import Final, Literal

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from reports.stored.common import Phase, Record, Text

SCHEMA_VERSION: Final = 1  # of imported runs; measured runs have their own

Tool = Literal[
    "llama-bench",
    "llama-sweep-bench",
    "llama-batched-bench",
    "test-backend-ops",
    "google-benchmark",
]


class ImportedRow(Record):
    test: Text  # "pp512", "tg128 @ d2048", "pp512+tg128", an op, or a benchmark's name
    phase: Phase | None = None  # none for a test of both phases, an op or a benchmark
    prompt_tokens: NonNegativeInt = 0
    generated_tokens: NonNegativeInt = 0
    depth: NonNegativeInt = 0
    tokens_per_second: PositiveFloat | None = None  # of all its sequences together
    reported_tokens_per_second: PositiveFloat | None = None  # its own mean of rates
    ns: NonNegativeFloat | None = None  # the mean time of one repetition, or of one iteration
    spread: NonNegativeFloat | None = None  # the standard deviation over the mean
    repetitions: NonNegativeInt = 0  # 0 if the file does not say
    model: Text = ""
    format: Text = ""  # the type in the model's name, in lower case: "q4_k", "iq4_xs"
    threads: NonNegativeInt = 0  # 0 if the file does not say
    build: Text = ""
    heading: Text = ""  # above its table, in Markdown
    backend: Text = ""
    cpu: Text = ""
    gpu: Text = ""
    on_gpu: bool = False  # it is not the speed of a CPU
    settings: dict[Text, Text] = Field(default_factory=dict)  # other columns that tell rows apart
    counters: dict[Text, float] = Field(default_factory=dict)  # of a benchmark, an op or memory
    error: Text = ""  # why it has no figure
    sequences: PositiveInt = 1  # that ran together
    tool: Tool | None = None  # if absent, that of the file

    @property
    def device_unknown(self) -> bool:
        """llama.cpp's other tools do not name their backend in each row, as llama-bench does."""
        told = self.backend or self.on_gpu or self.settings.get("n_gpu_layers") == "0"
        return self.tool not in ("llama-bench", "google-benchmark") and not told


class Imported(Record):
    tool: Tool  # of the first row
    file: Text  # without its folder
    paired: Literal[False]
    cpu: Text = ""  # empty if the rows name none, or several
    date: Text = ""  # of the first measurement, as the file gives it
    notes: list[Text] = Field(default_factory=list)
    rows: list[ImportedRow]

    @model_validator(mode="after")
    def _give_each_row_a_tool(self) -> "Imported":
        for row in self.rows:
            row.tool = row.tool or self.tool
        return self

    @property
    def tools(self) -> list[Tool]:
        """A pasted thread may hold the tables of several."""
        return list(dict.fromkeys(row.tool or self.tool for row in self.rows)) or [self.tool]


class ImportedFile(Record):
    schema_version: Literal[1] = Field(alias="schema")
    name: Text
    version: Text = ""  # of the tierbench that imported it
    imported: Imported
