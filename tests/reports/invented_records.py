"""The parts of an invented run, as the harness would write them."""

from typing import Any

Json = dict[str, Any]

NO_COUNTERS = "the hypervisor exposes no counters"
MACHINE = {
    "cpu": "Invented Fixture 9000",
    "folder": "invented-fixture",
    "architecture": "x86_64",
    "microarchitecture": "Fiction 2",
    "features": ["avx2", "avx_vnni", "f16c", "fma", "ssse3"],
    "disabled_features": [],
    "hypervisor": "none",
    "core_classes": [],
    "cores": 4,
    "logical_cpus": 8,
    "cpu_quota": None,
    "caches": {"l1": 32 << 10, "l2": 1 << 20, "l3": 32 << 20, "assumed": False},
    "memory_bytes": 16 << 30,
    "available_memory_bytes": 12 << 30,
    "os": "Linux 6.1.0",
    "counters": {
        "cycles": {"available": True, "reason": ""},
        "instructions": {"available": False, "reason": NO_COUNTERS},
    },
}
GB_S = {"l1": 180, "l2": 90, "l3": 45, "dram": 10}
GMAC_S = {"scalar": 4, "ssse3": 50, "avx2": 105, "avxvnni": 200}
BANDWIDTH = [
    {"regime": regime, "threads": threads, "placement": "spread", "gb_s": gb_s * threads**0.5}
    for threads in (1, 2, 4)
    for regime, gb_s in GB_S.items()
]
COMPUTE = [{"tier": tier, "sequence": "madd", "gmac_s": speed} for tier, speed in GMAC_S.items()]
ROOFS = {"bandwidth": BANDWIDTH, "compute": COMPUTE}
TIMED = {
    "ns": [9, 8.5],
    "work": {"macs": 64, "bytes": 68},
    "load_ms": 0,
    "counters": {},
    "profile": {},
}
SAMPLES = [
    {"kind": "roofs", "pass": 0, "roofs": ROOFS},
    {
        "kind": "visit",
        "pass": 0,
        "cell": 0,
        "seconds": 1,
        "arms": [TIMED],
        "experts_by_tokens": [[2, 1.5]],
    },
    {"kind": "quality", "cell": 0, "quality": None, "reason": "too little memory"},
    {"kind": "failure", "cell": 0, "arm": -1, "reason": "timed out"},
]


def _tier(arm: str) -> str:
    return arm.rpartition("@")[2]


def workload(level: str, phase: str, form: str) -> Json:
    kernel, model = level == "kernel", level == "model"
    tokens = 16 if model else 1 if phase == "decode" else 32 if kernel else 256
    load: Json = {"level": level, "phase": phase, "format": form, "tokens": tokens, "depth": 0}
    load |= {"regime": "l2" if kernel else "dram", "threads": 1 if kernel else 4}
    load |= {"placement": "spread", "k": 4096, "rows": 64, "whole_rows": 64, "routing": "uniform"}
    load |= {"experts": 1, "experts_used": 1, "expert_formats": {}, "rest_format": ""}
    load |= {"model": "llama-3.2-1b" * model, "synthetic": True, "all_logits": False}
    return load | {"layers": 2 * model, "whole_layers": 16 * model}


def label(load: Json) -> str:
    if load["level"] == "model":
        return (
            f"{load['model']} (slice: 2 of 16 layers), {load['phase']}, {load['threads']} threads"
        )
    return f"K {load['k']} x {load['rows']} rows, {load['tokens']} tokens, {load['regime']}"


def result(arm: str, load: Json, gain: float) -> Json:
    tokens = 1 if load["phase"] == "decode" else load["tokens"]
    intensity = tokens * (7.1 if load["format"] == "q1_0" else 0.94)
    memory = GB_S[load["regime"]] * load["threads"] ** 0.5 * intensity
    compute = GMAC_S.get(_tier(arm), 100) * load["threads"]
    gmac_s = gain * min(memory * 0.3, 21 * load["threads"])
    found: Json = {"ns": 1e6 / gmac_s, "gmac_s": gmac_s, "gb_s": gmac_s / intensity, "load_ms": 2}
    found |= {"intensity": intensity, "roof_fraction": gmac_s / min(memory, compute)}
    found |= {"roof": load["regime"] if memory < compute else f"{_tier(arm)}/madd"}
    found |= {"counters": {"cycles": 3e6 / gmac_s}, "profile": {}}
    if load["level"] == "model":
        found["tokens_per_second"] = gmac_s * 4
        shares = {"attention": 0.1, "norm": 0.03, "rope": 0.02, "embed": 0.01, "activation": 0.03}
        for stage, share in (("multiply", 0.38), ("quantize", 0.02), ("prepare", 0.005)):
            shares |= {f"{stage}/{load['format']}/{r}": share for r in ("head", "projection")}
        found["profile"] = shares
    return found


def quality() -> Json:
    distance = {
        "mean_kl": 1.3e-4,
        "worst_kl": 0.002,
        "top_agreement": 0.99,
        "largest_difference": 1,
    }
    perplexity = {"value": 17.3, "error": 0.4}
    arm = {"finite": True, "from_reference": distance, "perplexity": perplexity}
    found: Json = {"synthetic": True, "reference": "float activations", "tokens": 64}
    found |= {"greedy_tokens": 16, "reference_perplexity": perplexity, "first_divergence": 4}
    return found | {"baseline": arm, "candidate": arm, "from_baseline": distance}


def arm_info(arm: str) -> Json:
    info: Json = {"variant": arm, "tier": _tier(arm), "features": [], "exactness": "reordered"}
    info |= {"activations": "q8_0", "layout": "rows", "roof": "madd", "tile_tokens": 4}
    info |= {"by_token": False, "compiler": "gcc-12", "flags": "-O3", "source_hash": "0123abcd"}
    return info | {"unavailable": "" if _tier(arm) in GMAC_S else "this CPU lacks avx512f"}


def proof(arm: str, failure: str) -> Json:
    native = _tier(arm) in GMAC_S
    path = {"k": 256, "instructions_per_32_weights": 9.5, "highest_isa": "AVX2"}
    path |= {"vector_bits": 256, "fingerprint": "feed"}
    traced = {"traced": True, "one_token": path, "tile": path}
    return {
        "id": arm,
        "status": "fail" if failure else "pass",
        "how": "native" if native else "emulated",
        "failure": "wrong_value" if failure else "none",
        "reason": failure,
        "parity": {"cases": 90, "results": 4000, "differing": 120, "worst_error": 2e-7},
        "trace": traced if native else {"traced": False, "reason": "emulated"},
    }
