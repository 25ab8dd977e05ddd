"""Writes runs of a machine that does not exist. No figure here was measured.

`python tests/reports/invented.py FOLDER` writes a small run and a study, to look at.
"""

import gzip
import json
import random
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from invented_records import (
    MACHINE,
    ROOFS,
    SAMPLES,
    Json,
    arm_info,
    label,
    proof,
    quality,
    result,
    workload,
)

LEVELS = ("kernel", "gemm", "model")
SWEEPS = {
    "regime": ("kernel", ["l1", "l3", "dram"]),
    "tokens": ("gemm", [2, 4, 16, 64, 512]),
    "threads": ("gemm", [1, 2]),
    "depth": ("model", [2048, 8192]),
    "routing": ("gemm", ["zipf"]),
}


@dataclass
class Story:
    """A claim with its ratio at each level, or with none and the verdict that took their place."""

    baseline: str
    candidate: str
    phase: str
    ratios: tuple[float, ...] = ()
    verdict: str = "not_run"
    reason: str = "this CPU lacks avx512f; correct under emulation"
    axes: tuple[str, ...] = ()
    claim: Json = field(default_factory=dict)
    scenario: str = "quick"


SMALL = [
    Story("q1_0/dot@avx2", "q1_0/lut@avx2", "prefill", (4.1, 3.8, 2.9), axes=("tokens",)),
    Story("q8_0/dot@avx2", "q8_0/r4@avx2", "decode", (1.31, 1.01, 1.0), axes=("regime",)),
]
VARIED = [
    *SMALL,
    Story("q8_0/ref@scalar", "q8_0/dot@avx2", "decode", (9, 4, 3), axes=("threads", "depth")),
    Story("q8_0/r4@avx2", "q8_0/r4@avxvnni", "prefill", (1.2, 1.028, 1.1), axes=("routing",)),
    Story("q8_0/r4@avx2", "q8_0/r4@avx512vnni", "prefill"),
    Story("q1_0/dot@avx2", "q1_0/lut@avx2", "decode", (0.6, 0.7, 0.8)),
    Story("q1_0/dot@avx2", "q1_0/mask@avx2", "decode", verdict="wrong", reason="parity failed"),
    Story("q1_0/ref@scalar", "q1_0/dot@ssse3", "decode", (3,), claim={"dominated_by": "q1_0/x"}),
]


def study() -> list[Story]:
    """150 claims, of which most cannot run."""
    chance = random.Random(1)
    stories = []
    for form in ("q3_k", "q4_k", "q5_k", "q6_k", "q8_0"):
        for kernel in ("dot", "dot2", "dot4-q8ks"):
            for tier in ("avxvnni", "avxvnniint8", "avx512bw", "avx512vnni256", "avx512vnni"):
                for phase in ("decode", "prefill"):
                    arms = f"{form}/{kernel}@avx2", f"{form}/{kernel}@{tier}"
                    story = Story(*arms, phase, scenario="moe-int8")
                    if tier == "avxvnni":
                        gain = chance.uniform(-0.1, 0.6)
                        story.ratios = (1 + gain, 1 + gain * chance.random(), 1 + gain / 9)
                        story.axes = ("tokens",) if phase == "prefill" else ()
                    stories.append(story)
    return stories


def _verdict(ratio: float) -> str:
    if 1.02 < ratio < 1.03:
        return "inconclusive"
    return "win" if ratio >= 1.03 else "loss" if ratio < 0.97 else "tie"


def _cell(story: Story, index: int, load: Json, axis: str, ratio: float | None) -> Json:
    cell = {key: load[key] for key in ("level", "phase", "format", "regime", "threads", "tokens")}
    cell |= {"scenario": story.scenario, "claim": index, "workload": load, "label": label(load)}
    cell |= {"baseline": story.baseline, "candidate": story.candidate, "axis": axis, "flags": []}
    if ratio is None:
        cell |= {"verdict": story.verdict, "reason": story.reason, "passes": 0}
        return cell | {"ratio": None, "interval": None, "roof_fraction": None}
    candidate = result(story.candidate, load, ratio)
    cell |= {"verdict": _verdict(ratio), "reason": "", "passes": 5, "ratio": ratio}
    cell |= {
        "interval": [ratio / 1.015, ratio * 1.015],
        "roof_fraction": candidate["roof_fraction"],
    }
    cell |= {"baseline_result": result(story.baseline, load, 1), "candidate_result": candidate}
    if not axis and index >= 0:
        cell |= {"expected": "win", "confirmed": cell["verdict"] == "win"}
        if load["level"] == "model":
            cell |= {"replaced_share": 0.81, "plain_share": 0.0, "other_share": 0.19}
            cell |= {"predicted_ratio": ratio**1.1, "quality": quality()}
    return cell


def _cells(story: Story, index: int) -> list[Json]:
    form = story.baseline.split("/")[0]
    ratios = dict(zip(LEVELS, story.ratios or [None] * 3, strict=False))
    cells = [_cell(story, index, workload(at, story.phase, form), "", ratios[at]) for at in ratios]
    for axis in story.axes:
        level, values = SWEEPS[axis]
        for step, value in enumerate(values):
            load = workload(level, story.phase, form) | {axis: value}
            cells.append(_cell(story, index, load, axis, (ratios[level] or 1) ** (step / 4 - 0.2)))
    return cells


def _claim(story: Story, cells: list[Json]) -> Json:
    verdicts = [cell["verdict"] for cell in cells if not cell["axis"]]
    wins = next((at for at, verdict in enumerate(verdicts) if verdict != "win"), len(verdicts))
    stop = "win" if verdicts[-1] == "win" else verdicts[wins]
    outcome = {"win": "survives", "not_run": "not_run", "inconclusive": "open"}.get(
        stop, "negative"
    )
    if stop == "win" and wins < len(verdicts):
        outcome = "open"
    faded = "both arms stream at 93% of the DRAM roof (18.9 GB/s)" if story.ratios else story.reason
    claim = {key: cells[0][key] for key in ("scenario", "baseline", "candidate", "format", "phase")}
    claim |= {"outcome": outcome, "negative": outcome == "negative", "dominated_by": ""}
    claim |= {"survives_to": ("none", *LEVELS)[wins], "why": None if stop == "win" else faded}
    return claim | {"surprise": stop == "win" and wins < len(verdicts)} | story.claim


def _controls(story: Story, noisy: bool) -> list[Json]:
    twin = Story(story.baseline, story.baseline, story.phase, scenario=story.scenario)
    cells = []
    for level in LEVELS:
        ratio = 1.06 if noisy and level == "model" else 1.002
        cell = _cell(twin, -1, workload(level, story.phase, "q8_0"), "", ratio)
        cells.append(cell | {"error": ratio * 1.015 - 1, "flags": ["noisy"] * (ratio > 1.03)})
    return cells


def _run(stories: list[Story], name: str, complete: bool) -> Json:
    arms = {arm: arm_info(arm) for s in stories for arm in (s.baseline, s.candidate)}
    wrong = {s.candidate: s.reason for s in stories if s.verdict == "wrong"}
    scenario = {
        "description": "Do the tuned kernels beat the classic ones?",
        "minimum_effect": 0.03,
    }
    scenario |= {"text": f'# ```\nname = "{name}"\n', "gates": {"max_kl_ratio": 10}}
    return {
        "schema": 1,
        "name": name,
        "started": "2030-01-02T03:04:05Z",
        "command": f"tierbench run {name}",
        "version": "0.1.0",
        "budget": "quick",
        "seed": 7,
        "complete": complete,
        "machine": MACHINE,
        "roofs": ROOFS,
        "scenarios": [{"name": n, **scenario} for n in dict.fromkeys(s.scenario for s in stories)],
        "arms": arms,
        "proofs": {arm: proof(arm, wrong.get(arm, "")) for arm in arms},
        "plan": {"passes": 5, "dram_bytes": 1 << 28, "cells": [], "claims": [], "controls": []},
    }


def write_run(
    folder: Path, stories: list[Story], name: str = "quick", troubled: bool = False
) -> Path:
    """A troubled run is unfinished, and its model level is noisy."""
    cells = [_cells(story, index) for index, story in enumerate(stories)]
    verdicts = {
        "schema": 1,
        "complete": not troubled,
        "roofs": ROOFS,
        "cells": [cell for group in cells for cell in group],
        "controls": _controls(stories[0], troubled) if stories else [],
        "claims": list(map(_claim, stories, cells)),
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "run.json").write_text(json.dumps(_run(stories, name, not troubled)))
    (folder / "verdicts.json").write_text(json.dumps(verdicts))
    lines = "".join(json.dumps(sample) + "\n" for sample in SAMPLES).encode()
    if troubled:
        (folder / "samples.jsonl").write_bytes(lines)
    else:
        (folder / "samples.jsonl.gz").write_bytes(gzip.compress(lines))
    return folder


def edit(path: Path, change: Callable[[Json], object]) -> None:
    """Applies `change` to the file's parsed content."""
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


if __name__ == "__main__":
    write_run(Path(sys.argv[1], "small"), VARIED, troubled=True)
    write_run(Path(sys.argv[1], "study"), study(), "moe-int8")
