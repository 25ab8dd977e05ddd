"""Writes runs of a machine that does not exist. No figure here was measured.

Only the plan and the times are invented. The built program judges them.
`python tests/reports/invented.py FOLDER` writes a small run and a study, to look at.
"""

import copy
import json
import math
import random
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from invented_records import (
    MACHINE,
    NO_QUALITY_CHECK,
    ROOFS,
    Json,
    arm,
    arm_info,
    arm_samples,
    baseline_gmac_s,
    proof,
    quality,
    workload,
)
from judging import judge, write_samples

from reports.stored.arm_id import ArmId

LEVELS = ("kernel", "gemm", "model")
SWEEPS = {
    "regime": ("kernel", ["l1", "l3", "dram"]),
    "tokens": ("gemm", [2, 4, 16, 64, 512]),
    "threads": ("gemm", [1, 2]),
    "depth": ("model", [2048, 8192]),
    "routing": ("gemm", ["zipf"]),
}
# The candidate's speed in each pass, over its usual one. It makes intervals of ±1.5%.
NOISE = [math.exp(0.0076 * step) for step in (-2, -1, 0, 1, 2)]


@dataclass
class Story:
    """A claim, and how much faster its candidate is at each level.

    A candidate without ratios fails its proof, or else this CPU cannot run it.
    """

    baseline: ArmId
    candidate: ArmId
    phase: str
    ratios: tuple[float, ...] = ()
    axes: tuple[str, ...] = ()
    scenario: str = "quick"
    typed: tuple[ArmId, ArmId] | None = None  # the baseline and the candidate, if not as resolved
    others: dict[ArmId, float] = field(default_factory=dict)  # more arms in its cells, with ratios
    gemm_bandwidth: float = 0.3  # the baseline's share of that roof
    checked: bool = False  # whether its outputs were
    # The rest describes the candidate.
    failure: str = ""  # of its proof
    highest_isa: str = "avx2"
    packed_size: float = 1
    path: str = ""  # from `gemm` up


Q1_DOT, Q1_LUT = arm("q1_0", "dot", "avx2"), arm("q1_0", "lut", "avx2")
Q8_DOT, Q8_R4 = arm("q8_0", "dot", "avx2"), arm("q8_0", "r4", "avx2")

SMALL = [
    Story(Q1_DOT, Q1_LUT, "prefill", (4.1, 3.8, 2.9), ("tokens",)),
    Story(Q8_DOT, Q8_R4, "decode", (1.31, 1.01, 1.0), ("regime",), gemm_bandwidth=0.92),
]
VARIED = [
    *SMALL,
    Story(arm("q8_0", "ref", "scalar"), Q8_DOT, "decode", (4.5, 3, 2.4), ("threads", "depth")),
    Story(Q8_R4, arm("q8_0", "r4", "avxvnni"), "prefill", (1.2, 1.028, 1.1), ("routing",)),
    Story(Q8_R4, arm("q8_0", "r4", "avx512vnni"), "prefill"),
    Story(Q1_DOT, Q1_LUT, "decode", (0.6, 0.7, 0.8)),
    Story(Q1_DOT, arm("q1_0", "mask", "avx2"), "decode", failure="parity failed"),
    Story(
        arm("q1_0", "ref", "scalar"),
        arm("q1_0", "dot", "ssse3"),
        "decode",
        (1.5,),
        others={arm("q1_0", "x", "ssse3"): 2},
    ),
    Story(arm("q4_k", "dot", "avx2"), arm("q4_k", "r4", "avx2"), "prefill", (1.0, 1.2, 1.2)),
]


def study() -> list[Story]:
    """150 claims, of which most cannot run."""
    chance = random.Random(1)
    stories = []
    for form in ("q3_k", "q4_k", "q5_k", "q6_k", "q8_0"):
        for kernel in ("dot", "dot2", "dot4-q8ks"):
            for tier in ("avxvnni", "avxvnniint8", "avx512bw", "avx512vnni256", "avx512vnni"):
                for phase in ("decode", "prefill"):
                    arms = arm(form, kernel, "avx2"), arm(form, kernel, tier)
                    story = Story(*arms, phase, scenario="moe-int8", checked=True)
                    if tier == "avxvnni":
                        gain = chance.uniform(-0.1, 0.6)
                        story.ratios = (1 + gain, 1 + gain * chance.random(), 1 + gain / 9)
                        story.axes = ("tokens",) if phase == "prefill" else ()
                    stories.append(story)
    return stories


def _workloads(story: Story) -> Iterator[tuple[Json, str, float | None]]:
    """Each with its axis and its ratio."""
    ratios = dict(zip(LEVELS, story.ratios or [None] * 3, strict=False))
    for level, ratio in ratios.items():
        yield workload(level, story.phase, story.baseline.format), "", ratio
    for axis in story.axes:
        level, values = SWEEPS[axis]
        for step, value in enumerate(values):
            load = workload(level, story.phase, story.baseline.format) | {axis: value}
            yield load, axis, (ratios[level] or 1) ** (step / 4 - 0.2)


def _visits(story: Story, cell: int, load: Json, ratio: float) -> Iterator[Json]:
    speed = baseline_gmac_s(load, story.gemm_bandwidth if load["level"] == "gemm" else 0.3)
    path = "" if load["level"] == "kernel" else story.path
    for index, noise in enumerate(NOISE):
        arms = [
            arm_samples(story.baseline, load, speed, 1, ""),
            arm_samples(story.candidate, load, speed * ratio * noise, story.packed_size, path),
            *(arm_samples(name, load, speed * gain, 1, "") for name, gain in story.others.items()),
        ]
        arms = [each | {"check_ms": int(story.checked)} for each in arms]
        visit = {"kind": "visit", "pass": index, "cell": cell, "seconds": 1, "arms": arms}
        yield visit | {"experts_by_tokens": [], "dram_gb_s": 0}


@dataclass
class _Campaign:
    """The plan's cells and the samples. No two claims share a cell."""

    cells: list[Json] = field(default_factory=list)
    records: list[Json] = field(default_factory=list)

    def comparison(self, story: Story, load: Json, axis: str, ratio: float | None) -> Json:
        """Adds a cell, and times it if there is a ratio."""
        index = len(self.cells)
        cell = {"scenario": story.scenario, "workload": load, "arms": [], "group": -1, "passes": 0}
        cell |= {"seconds_per_arm": 1, "time_limit": 60, "quality": NO_QUALITY_CHECK}
        cell |= {"estimated_seconds": 1, "estimated_quality_seconds": 0, "estimated_bytes": 1}
        self.cells.append(cell)
        found = {"cell": index, "axis": axis}
        if ratio is None:
            return found | {"baseline": -1, "candidate": -1, "skipped": ""}
        names = [story.baseline, story.candidate, *story.others]
        cell["arms"] = [{"id": str(name), "seat": "own"} for name in names]
        self.records += _visits(story, index, load, ratio)
        if story.candidate == story.baseline:
            cell["arms"][1]["seat"] = "control"
        elif load["level"] == "model" and not axis:
            cell["quality"] = NO_QUALITY_CHECK | {"tokens": 64}
            record = {"kind": "quality", "cell": index, "reason": ""}
            self.records.append(record | {"quality": quality(len(names))})
        return found | {"baseline": 0, "candidate": 1, "skipped": ""}

    def claim(self, story: Story) -> Json:
        comparisons = [self.comparison(story, *each) for each in _workloads(story)]
        return _planned(story, comparisons, dict.fromkeys(LEVELS[: len(story.ratios)], "win"))

    def control(self, story: Story, level: str, ratio: float) -> Json:
        twice = Story(story.baseline, story.baseline, story.phase, scenario=story.scenario)
        load = workload(level, story.phase, story.baseline.format)
        return _planned(twice, [self.comparison(twice, load, "", ratio)], {})


def _planned(story: Story, comparisons: list[Json], expected: Json) -> Json:
    typed_baseline, typed_candidate = story.typed or (story.baseline, story.candidate)
    return {
        "scenario": story.scenario,
        "baseline": str(story.baseline),
        "candidate": str(story.candidate),
        "phase": story.phase,
        "expected": expected,
        "comparisons": comparisons,
        "typed_baseline": typed_baseline.model_dump(),
        "typed_candidate": typed_candidate.model_dump(),
    }


def _arms_and_proofs(stories: list[Story]) -> Json:
    as_candidate = {story.candidate: story for story in stories}
    arms, proofs = {}, {}
    for story in stories:
        for name in (story.baseline, story.candidate, *story.others):
            own = as_candidate.get(name) or Story(name, name, story.phase, (1,))
            native = bool(own.ratios or own.failure)
            info = arms[str(name)] = arm_info(name, native)
            for variant in filter(None, (info["variant"], info["matrix_variant"])):
                proofs[variant] = proof(variant, native, own.failure, own.highest_isa)
    return {"arms": arms, "proofs": proofs}


def _run(stories: list[Story], name: str, complete: bool, plan: Json) -> Json:
    scenario = {"description": "Do the tuned kernels beat the classic ones?", "events": []}
    scenario |= {"text": f'# ```\nname = "{name}"\n', "minimum_effect": 0.03}
    scenario |= {"gates": {"max_kl_ratio": 10}}
    return {
        "schema": 2,
        "name": name,
        "started": "2030-01-02T03:04:05Z",
        "command": f"tierbench run {name}",
        "version": "0.1.0",
        "budget": "quick",
        "seed": 7,
        "complete": complete,
        "self_check": False,
        "machine": copy.deepcopy(MACHINE),
        "warnings": [],
        "likwid_group": "",
        "roofs": ROOFS,
        "scenarios": [{"name": n, **scenario} for n in dict.fromkeys(s.scenario for s in stories)],
        **_arms_and_proofs(stories),
        "plan": {"passes": len(NOISE), "dram_bytes": 1 << 28, **plan},
    }


def write_run(
    folder: Path,
    stories: list[Story],
    name: str = "quick",
    troubled: bool = False,
    change: Callable[[Json], object] = lambda info: None,
) -> Path:
    """A troubled run is unfinished, and its model level is noisy.

    `change` is applied to the content of run.json before the run is judged.
    """
    campaign = _Campaign(records=[{"kind": "roofs", "pass": 0, "roofs": ROOFS}])
    claims = [campaign.claim(story) for story in stories]
    controls = [
        campaign.control(story, level, 1.06 if troubled and level == "model" else 1.002)
        for story in stories[:1]
        for level in LEVELS
    ]
    plan = {"cells": campaign.cells, "claims": claims, "controls": controls}
    info = _run(stories, name, not troubled, plan)
    change(info)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "run.json").write_text(json.dumps(info))
    write_samples(folder, campaign.records, complete=not troubled)
    return judge(folder)


if __name__ == "__main__":
    write_run(Path(sys.argv[1], "small"), VARIED, troubled=True)
    write_run(Path(sys.argv[1], "study"), study(), "moe-int8")
