"""Invented runs that differ in their machines, builds and arms. No figure here was measured."""

import json
from collections.abc import Sequence
from pathlib import Path

from invented import Story, edit, write_run
from invented_records import Json, proof
from pages import AWKWARD_NAMES

SCENARIO = """
[[claim]]
baseline = "q1_0/dot"
candidate = ["BEST", "bitfactor"]

[[claim]]
baseline = "q8_0/r4@avx2"
candidate = "r4@avxvnni"
"""
HOSTILE_CPU = "".join(AWKWARD_NAMES[1::-1])


def stories(tier: str, best: str, gemm: float) -> list[Story]:
    """What SCENARIO becomes on a CPU whose best tier and kernel these are."""
    return [
        Story(f"q1_0/dot@{tier}", f"q1_0/{best}@{tier}", "decode", (3, 2, 1.8)),
        Story(f"q1_0/dot@{tier}", f"q1_0/bitfactor@{tier}", "decode", (2, gemm)),
        Story("q8_0/r4@avx2", "q8_0/r4@avxvnni", "prefill", (1.2,) if tier == "avxvnni" else ()),
    ]


def write_on(
    folder: Path,
    cpu: str,
    told: list[Story],
    scenario: str = SCENARIO,
    arms: Json | None = None,
    **fields: object,
) -> Path:
    """`arms` is laid over every arm, and `fields` over the top of run.json."""

    def change(info: Json) -> None:
        info.update(fields)
        info["machine"].update(cpu=cpu, microarchitecture="")
        info["scenarios"][0]["text"] = scenario
        for arm in info["arms"].values():
            arm.update(arms or {})

    edit(write_run(folder, told) / "run.json", change)
    return folder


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
    wide = write_on(archive / "new/run", HOSTILE_CPU, stories("avxvnni", "mask", 1.3))
    edit(wide / "verdicts.json", lambda v: v["cells"][1]["workload"].update(threads=2))
    write_imported(archive / "bench", "llama-bench", BENCH_ROWS)
    names = [f"q1_0/lut@avx2/decode/{regime}" for regime in ("l2", "l3")]
    write_imported(archive / "micro", "google-benchmark", [{"test": n, "ns": 777.0} for n in names])
    return archive


STOCK, PATCHED = "q8_0/ggml:stock@haswell", "q8_0/ggml:patched-with-a-long-branch-name@haswell"
FILE = "q1_0/file:my kernel.cpp@avx2+clang-19"


def write_outside_run(folder: Path) -> Path:
    note = {"notes": ["the candidate runs nothing above SSE2"]}
    told = [
        Story(STOCK, PATCHED, "prefill", (1, 1.6, 1.4), axes=("tokens",), claim=note),
        Story(STOCK, "q8_0/r4@avx2", "prefill", (1.2, 1.1, 1.1)),
        Story("q1_0/dot@ssse3", FILE, "decode", (2,)),
    ]

    def describe(info: Json) -> None:
        info["warnings"] = ["the governor is powersave"]
        for name, arm in info["arms"].items():
            arm["unavailable"] = ""
            if name in (STOCK, PATCHED):
                arm.update(build="ggml 0.12, libggml-cpu-haswell", tier="avx2", roof="")
                arm["matrix_variant"] = f"{name}:mul_mat"
                info["proofs"][f"{name}:mul_mat"] = proof(f"{name}:mul_mat", "")

    def route(verdicts: Json) -> None:
        for cell in verdicts["cells"]:
            if cell["baseline"] == STOCK:
                cell["baseline_result"]["profile"] = {}
            if cell["candidate"] == PATCHED and cell["level"] != "kernel":
                cell["candidate_result"].update(path="repacked", profile={})

    edit(write_run(folder, told) / "run.json", describe)
    edit(folder / "verdicts.json", route)
    return folder
