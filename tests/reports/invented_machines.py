"""Invented runs that differ in their machines, builds and arms. No figure here was measured."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

from invented import Q8_R4, Story, write_run
from invented_records import Json, arm
from pages import AWKWARD_NAMES

HOSTILE_CPU = "".join(AWKWARD_NAMES[1::-1])


def stories(tier: str, best: str, gemm: float) -> list[Story]:
    """One scenario, on a CPU whose best tier and kernel these are."""
    dot, vnni = arm("q1_0", "dot", tier), arm("q8_0", "r4", "avxvnni")

    def against_dot(typed: str, kernel: str, *ratios: float) -> Story:
        pair = arm("q1_0", "dot", ""), arm("q1_0", typed, "")
        return Story(dot, arm("q1_0", kernel, tier), "decode", ratios, typed=pair)

    return [
        against_dot("best", best, 3, 2, 1.8),
        against_dot("bitfactor", "bitfactor", 2, gemm),
        Story(Q8_R4, vnni, "prefill", (1.2,) if tier == "avxvnni" else ()),
    ]


def write_on(
    folder: Path,
    cpu: str,
    told: list[Story],
    arms: Json | None = None,
    change: Callable[[Json], object] = lambda info: None,
    **fields: object,
) -> Path:
    """`arms` is laid over every arm, and `fields` over the top of run.json."""

    def describe(info: Json) -> None:
        info.update(fields)
        info["machine"].update(cpu=cpu, microarchitecture="")
        for each in info["arms"].values():
            each.update(arms or {})
        change(info)

    return write_run(folder, told, change=describe)


def with_workload(cell: int, **fields: object) -> Callable[[Json], object]:
    return lambda info: info["plan"]["cells"][cell]["workload"].update(fields)


def write_imported(folder: Path, tool: str, rows: Sequence[Json]) -> Path:
    source = {"tool": tool, "file": "pasted.md", "paired": False, "cpu": "Theirs", "rows": rows}
    folder.mkdir(parents=True)
    (folder / "run.json").write_text(json.dumps({"schema": 1, "name": tool, "imported": source}))
    return folder


BENCH_ROWS: list[Json] = [
    {"test": "tg16", "tokens_per_second": 12.5, "spread": 0.02, "model": HOSTILE_CPU, "threads": 8},
    {"test": "tg16", "tokens_per_second": 99.0, "on_gpu": True, "gpu": "Pretend 4090"},
    {"test": "pp512", "tokens_per_second": 71.0, "model": "tiny Q8_0"},
]


def write_machines(archive: Path) -> Path:
    write_on(archive / "old/then", "Narrow", stories("avx2", "lut", 1.5))
    later = {"started": "2031-01-01T00:00:00Z", "arms": {"source_hash": "feedf00d"}}
    write_on(archive / "old/now", "Narrow", stories("avx2", "lut", 0.8), **later)
    clang = {"started": "2029-01-01T00:00:00Z", "arms": {"compiler": "clang-19"}}
    write_on(archive / "old/clang", "Narrow", stories("avx2", "lut", 1.4), **clang)
    wide = stories("avxvnni", "mask", 1.3)
    write_on(archive / "new/run", HOSTILE_CPU, wide, change=with_workload(1, threads=2))
    write_imported(archive / "bench", "llama-bench", BENCH_ROWS)
    names = [f"q1_0/lut@avx2/decode/{regime}" for regime in ("l2", "l3")]
    write_imported(archive / "micro", "google-benchmark", [{"test": n, "ns": 777.0} for n in names])
    return archive


STOCK = arm("q8_0", "", "haswell", kind="ggml", path="stock")
PATCHED = STOCK.replace(path="patched-with-a-long-branch-name")
FILE = arm("", "", "avx2", kind="file", path="my kernel.cpp", compiler="clang-19")


def write_outside_run(folder: Path) -> Path:
    patch = {"highest_isa": "base", "path": "repacked"}
    told = [
        Story(STOCK, PATCHED, "prefill", (1, 1.6, 1.4), ("tokens",), **patch),
        Story(STOCK, Q8_R4, "prefill", (1.2, 1.1, 1.1)),
        Story(arm("q1_0", "dot", "ssse3"), FILE, "decode", (2,)),
    ]
    warnings = ["the governor is powersave"]
    return write_run(folder, told, change=lambda info: info.update(warnings=warnings))
