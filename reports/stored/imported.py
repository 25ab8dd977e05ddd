"""The run.json of an imported run: another tool's results, which is all that its folder holds."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat

from reports.stored.common import Phase, Record, Text


class ImportedRow(Record):
    test: Text  # "pp512", "tg128 @ d2048", "pp512+tg128", or a benchmark's name
    phase: Phase | None = None  # none for a test of both phases, and for Google Benchmark
    prompt_tokens: NonNegativeInt = 0
    generated_tokens: NonNegativeInt = 0
    depth: NonNegativeInt = 0
    tokens_per_second: PositiveFloat | None = None  # llama-bench only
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
    counters: dict[Text, float] = Field(default_factory=dict)  # Google Benchmark's
    error: Text = ""  # why it has no figure


class Imported(Record):
    tool: Literal["llama-bench", "google-benchmark"]
    file: Text  # without its folder
    paired: Literal[False]
    cpu: Text = ""  # empty if the rows name none, or several
    date: Text = ""  # of the first measurement, as the file gives it
    notes: list[Text] = Field(default_factory=list)
    rows: list[ImportedRow]


class ImportedFile(Record):
    schema_version: Literal[1] = Field(alias="schema")
    name: Text
    version: Text = ""  # of the tierbench that imported it
    imported: Imported
