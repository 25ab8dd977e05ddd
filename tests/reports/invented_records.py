"""The parts of an invented run's run.json and samples, as the harness would write them."""

from typing import Any

from reports.stored.arm_id import NO_ID, ArmId

Json = dict[str, Any]

NO_COUNTERS = "the hypervisor exposes no counters"
MACHINE = {
    "cpu": "Invented Fixture 9000",
    "folder": "invented-fixture",
    "architecture": "x86_64",
    "microarchitecture": "Fiction 2",
    "features": ["avx2", "avx_vnni", "f16c", "fma", "ssse3"],
    "disabled_features": [],
    "disabled_tiers": [],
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
NO_QUALITY_CHECK = {"tokens": 0, "text": "", "reference": ""}


def arm(form: str, kernel: str, tier: str, **fields: object) -> ArmId:
    return NO_ID.replace(format=form, kernel=kernel, tier=tier, **fields)


def workload(level: str, phase: str, form: str) -> Json:
    load: Json = {"level": level, "phase": phase, "format": form, "placement": "spread"}
    load |= {"regime": "dram", "threads": 4}
    if level == "kernel":
        load |= {"regime": "l2", "threads": 1, "tokens": 1 if phase == "decode" else 32}
        return load | {"k": 4096, "rows": 64}
    load |= {"model": "llama-3.2-1b", "synthetic": True, "experts": 1}
    if level == "gemm":
        load |= {"tokens": 1 if phase == "decode" else 256, "k": 4096, "rows": 64, "whole_rows": 64}
        return load | {"experts_used": 1, "routing": "uniform", "layers": 0}
    load |= {"tokens": 16, "layers": 2, "whole_layers": 16, "depth": 0, "all_logits": False}
    return load | {"expert_formats": {}, "rest_format": ""}


def tokens_per_call(load: Json) -> int:
    return 1 if load["phase"] == "decode" else load["tokens"]


def intensity(load: Json) -> float:
    """Multiply-accumulates per byte."""
    return tokens_per_call(load) * (7.1 if load["format"] == "q1_0" else 0.94)


def baseline_gmac_s(load: Json, share_of_bandwidth: float) -> float:
    roof = GB_S[load["regime"]] * load["threads"] ** 0.5 * intensity(load)
    return min(roof * share_of_bandwidth, 21 * load["threads"])


def arm_samples(name: ArmId, load: Json, gmac_s: float, packed_size: float, path: str) -> Json:
    """One round of one pass. An arm with its own engine has no profile."""
    macs = 2.5e8 * tokens_per_call(load) if load["level"] == "model" else 1e6
    size = macs / intensity(load)
    found: Json = {"ns": [macs / gmac_s], "load_ms": 2, "path": path}
    found["work"] = {"macs": macs, "bytes": size, "plain_bytes": size / packed_size}
    found["counters"] = {"cycles": 3 * macs / gmac_s}
    if load["level"] == "model" and not has_own_engine(name):
        times = {"attention": 100, "norm": 30, "rope": 20, "embed": 10, "activation": 30}
        for step, ns in (("multiply", 380), ("quantize", 20), ("prepare", 5)):
            times |= {f"{step}/{load['format']}/{r}": ns for r in ("feed_forward", "projection")}
        found["profile"] = times
    return found


def quality(arms: int) -> Json:
    """Of a cell whose first two arms are a baseline and its candidate."""
    distance = {
        "mean_kl": 1.3e-4,
        "worst_kl": 0.002,
        "top_agreement": 0.99,
        "largest_difference": 1,
    }
    perplexity = {"value": 17.3, "error": 0.4}
    each = {"finite": True, "from_reference": distance, "perplexity": perplexity}
    pair = {"baseline": 0, "candidate": 1, "from_baseline": distance, "first_divergence": 4}
    found = {"tokens": 64, "greedy_tokens": 16, "reference_perplexity": perplexity, "floor_kl": 0}
    return found | {"arms": [each] * arms, "pairs": [pair]}


def has_own_engine(name: ArmId) -> bool:
    return name.kind == "ggml"


def arm_info(name: ArmId, native: bool) -> Json:
    info: Json = {"id": name.model_dump(), "variant": str(name), "tier": name.tier, "features": []}
    info |= {"exactness": "reordered", "activations": "q8_0", "layout": "rows", "roof": "madd"}
    info |= {"tile_tokens": 4, "by_token": False, "compiler": "gcc-12", "flags": "-O3"}
    info |= {"source_hash": "0123abcd", "build": "", "matrix_variant": "", "own_engine": False}
    if has_own_engine(name):
        info |= {"build": "ggml 0.12, libggml-cpu-haswell", "tier": "avx2", "roof": ""}
        info |= {"own_engine": True, "matrix_variant": f"{name} MUL_MAT", "source_hash": name.path}
    return info | {"unavailable": "" if native else "this CPU lacks avx512f"}


def proof(variant: str, native: bool, failure: str, highest_isa: str) -> Json:
    path = {"k": 256, "instructions_per_32_weights": 9.5, "highest_isa": highest_isa}
    path |= {"vector_bits": 256, "fingerprint": variant}
    traced = {"traced": True, "one_token": path, "tile": path}
    return {
        "id": variant,
        "status": "fail" if failure else "pass",
        "how": "native" if native else "emulated",
        "failure": "wrong_value" if failure else "none",
        "reason": failure,
        "requantizes": False,
        "parity": {"cases": 90, "results": 4000, "differing": 120, "worst_error": 2e-7},
        "trace": traced if native else {"traced": False, "reason": "emulated"},
    }
