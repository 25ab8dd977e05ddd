"""What a column holds, told from its heading."""

import re
from dataclasses import dataclass
from functools import lru_cache

from reports.imports.llama_tests import LlamaTest, parse_test
from reports.imports.text import storable

# The headings of llama-bench's Markdown and of compare-llama-bench.py, by the JSON field.
_ALIASES = {
    "model_type": ["model"],
    "model_size": ["size"],
    "model_n_params": ["params"],
    "backends": ["backend", "back_end"],
    "n_threads": ["threads", "th"],
    "n_gpu_layers": ["ngl", "gpu_layers"],
    "n_batch": ["batch_size"],
    "n_ubatch": ["microbatch_size"],
    "flash_attn": ["fa", "flashattention"],
    "cpu_info": ["cpu"],
    "gpu_info": ["gpu"],
    "devices": ["dev"],
    "use_mmap": ["mmap"],
    "build_commit": ["build", "commit"],
    "n_depth": ["depth", "d", "context_depth", "kv_depth"],
}
_FIELDS = {alias: field for field, aliases in _ALIASES.items() for alias in aliases}

_UNIT = re.compile(r"tok(?:ens?)? ?(?:/|per ) ?s(?:ec(?:ond)?)?|t/s|\btps\b", re.IGNORECASE)
_TEST = re.compile(
    r"(?<![a-z\d])(?:pp|tg)[-_ ]?\d+(?: ?\+ ?tg[-_ ]?\d+)?(?: ?@ ?(?:d|pp)?[-_ ]?\d+)?(?![a-z\d])",
    re.IGNORECASE,
)
_PHASE = re.compile(r"(?<![a-z\d])(?:(?:s|speed)[_ ])?(pp|tg)(?![a-z\d])", re.IGNORECASE)
_TIME = re.compile(r"t[_ ](pp|tg)(?:[_ ]\(?s\b\)?)?(?![a-z\d])(.*)", re.IGNORECASE)
# A column of deviations or of gains may have the unit too.
_DERIVED = re.compile(
    r"±|%|Δ|std ?dev|stdev|speed-?up|delta|diff|\b(?:ratio|gain|change|improvement)\b",
    re.IGNORECASE,
)
_OTHER_UNIT = re.compile(
    r"\b(?:[mµun]?s|sec(?:onds)?|time|latency|w|watts?|[kmg]i?b|[gt]flops|ppl)\b", re.IGNORECASE
)
_BUILD_WORD = re.compile(
    r"\b(?:before|after|old|new|base(?:line)?|master|main(?:line)?|upstream|pr|patch(?:ed)?)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Rate:
    """A column of tokens per second. A table that compares has several."""

    label: str = ""  # "main" in "t/s (main)"
    test: LlamaTest | None = None  # as in "pp512 t/s"
    part: str = ""  # "pp" in "S_PP t/s": another column has the number of tokens


def _label(text: str) -> str:
    return " ".join(re.sub(r"[()\[\]]", " ", text).split()).strip(" ,:-_")


def names_a_build(heading: str) -> bool:
    return _BUILD_WORD.search(heading) is not None


def is_other_quantity(heading: str) -> bool:
    """Whether a heading, apart from any "t/s" in it, says that its figures are no rates."""
    return bool(_DERIVED.search(heading) or _OTHER_UNIT.search(heading))


@lru_cache(maxsize=4096)
def rate_column(heading: str) -> Rate | None:
    if heading == "avg_ts":
        return Rate()
    if heading in ("speed_pp", "speed_tg"):
        return Rate(part=heading[-2:])
    rest, units = _UNIT.subn(" ", heading, count=1)
    if test := parse_test(_label(rest)):
        return Rate(test=test)
    if _DERIVED.search(rest):
        return None
    if named := _TEST.search(rest):
        other = rest.replace(named[0], " ", 1).strip()
        labelled = re.fullmatch(r"\(.*\)", other) or (names_a_build(other) and " " not in other)
        if units or (labelled and not is_other_quantity(other)):
            return Rate(_label(other), parse_test(named[0]))
    if not units:
        return None
    if phase := _PHASE.search(rest):
        return Rate(_label(rest.replace(phase[0], " ", 1)), part=phase[1].lower())
    return Rate(_label(rest))


def time_column(rate: Rate) -> str:
    """The name of the column that has the seconds for this part's rate."""
    return f"t_{rate.part} {rate.label}".strip()


@lru_cache(maxsize=4096)
def column_name(heading: str) -> str:
    """Both "ngl" and "N GPU Layers" are "n_gpu_layers". A column of rates keeps its heading."""
    heading = storable(heading)
    if rate_column(heading):
        return heading
    if time := _TIME.fullmatch(heading):
        return time_column(Rate(_label(time[2]), part=time[1].lower()))
    name = re.sub("[ -]", "_", heading.lower())
    return _FIELDS.get(name, name)


def rate_columns(names: list[str]) -> dict[str, Rate]:
    """Those of a table's columns that give rows."""
    rates = {name: rate for name in names if (rate := rate_column(name))}
    counts = {"pp": {"pp", "n_prompt"}, "tg": {"tg", "n_gen"}}
    parts = {
        name: rate
        for name, rate in rates.items()
        if rate.part and not counts[rate.part].isdisjoint(names)
    }
    # Beside the parts' rates, "S t/s" is their total.
    return parts or {name: rate for name, rate in rates.items() if not rate.part}
