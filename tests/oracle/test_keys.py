"""A GGUF key that changes llama.cpp's logits changes ours alike, or is refused by name."""

import json
from collections.abc import Callable
from pathlib import Path
from subprocess import CompletedProcess

import numpy as np
import pytest
from model_files import HEAD, HEADS, KV_HEADS, WIDTH, RandomModel, Type

Keys = dict[str, object]
Logits = Callable[..., np.ndarray]

ARCHITECTURES = ["llama", "qwen3", "qwen3moe", "qwen35", "qwen35moe"]
YARN: Keys = {".rope.scaling.type": "yarn", ".rope.scaling.original_context_length": 128}
ATTENTION_FACTOR: Keys = {".rope.scaling.attn_factor": 1.3}
HONOURED: dict[str, tuple[str, Keys]] = {
    "old factor": ("llama", {".rope.scale_linear": 4.0}),
    "both factors": ("llama", {".rope.scale_linear": 4.0, ".rope.scaling.factor": 2.0}),
    "old factor of yarn": ("qwen3", YARN | {".rope.scale_linear": 4.0}),
    "yarn below one": ("qwen3", YARN | {".rope.scaling.factor": 0.5}),
    "yarn of the whole context": (
        "qwen3",
        YARN | {".rope.scaling.factor": 4.0, ".rope.scaling.original_context_length": 0},
    ),
    "attention factor": ("llama", ATTENTION_FACTOR),
    "attention factor with yarn": (
        "qwen3moe",
        YARN | ATTENTION_FACTOR | {".rope.scaling.factor": 4.0},
    ),
    "attention factor with no scaling": (
        "qwen3",
        ATTENTION_FACTOR | {".rope.scaling.type": "none", ".rope.scale_linear": 4.0},
    ),
    "attention factor on part of a head": ("qwen35", ATTENTION_FACTOR),
}
REFUSED = [
    *((architecture, ".attention.causal", False) for architecture in ARCHITECTURES),
    ("llama", ".rope.scaling.type", "longrope"),
    ("llama", ".expert_count", 8),
    ("llama", ".attention.value_length", 32),
    ("llama", ".attention.head_count_kv", [2, 2, 1, 2]),
    ("llama", ".feed_forward_length", [WIDTH]),
    ("qwen3", ".nextn_predict_layers", 1),
    ("qwen3moe", ".expert_group_count", 2),
    ("qwen3moe", ".expert_used_count", [2, 2, 3, 2]),
    ("qwen35moe", ".expert_group_count", 3),
    ("qwen35", ".ssm.inner_size", 64),
    ("qwen35", ".rope.dimension_sections", [2, 2, 2, 2]),
    ("qwen35", ".rope.dimension_sections", [6, 1, 1, 0]),
    ("qwen35", ".rope.dimension_sections", [0, 0, 0, 0]),
    ("qwen35", ".attention.recurrent_layers", [True, False, False, True]),
]
# These say what the engine does anyway.
NEUTRAL: Keys = {
    ".attention.causal": True,
    ".attention.head_count": [HEADS] * 4,
    ".attention.head_count_kv": [KV_HEADS] * 4,
    ".attention.value_length": HEAD,
    ".feed_forward_length": [WIDTH] * 4,
    ".nextn_predict_layers": 0,
    ".expert_group_count": 0,
    ".rope.scale_linear": 1.0,
    ".rope.scaling.attn_factor": 1.0,
}
# These belong to other architectures, or to embeddings.
IDLE: Keys = {
    ".pooling_type": 1,
    ".logit_scale": 2.0,
    ".embedding_scale": 2.0,
    ".residual_scale": 0.5,
    ".attn_logit_softcapping": 1.0,
    ".final_logit_softcapping": 1.0,
    ".use_parallel_residual": True,
    ".hidden_activation": "gelu",
    ".swiglu_clamp_exp": 0.1,
    ".swiglu_clamp_shexp": 0.1,
    ".expert_weights_scale": 2.5,
    ".expert_weights_norm": False,
    ".expert_gating_func": 2,
    ".attention.scale": 0.5,
    ".attention.sliding_window": 4,
    ".attention.max_alibi_bias": 8.0,
    ".attention.clamp_kqv": 0.1,
    ".attention.temperature_scale": 0.5,
    ".attention.layer_norm_epsilon": 0.5,
    ".rope.dimension_count_swa": 8,
    ".rope.freq_base_swa": 100.0,
    ".rope.scaling.alpha": 10.0,
    ".rope.scaling.finetuned": True,
    ".rope.scaling.yarn_log_multiplier": 0.5,
    ".rope.scaling.yarn_ext_factor": 0.5,
    ".rope.scaling.yarn_attn_factor": 2.0,
    ".rope.scaling.yarn_beta_fast": 8.0,
    ".rope.scaling.yarn_beta_slow": 4.0,
}
TOKENS = list(range(1, 41))


def file_with(folder: Path, architecture: str, keys: Keys) -> Path:
    model = RandomModel(architecture)
    model.keys |= keys
    return model.write(folder / "m.gguf")


@pytest.mark.parametrize("case", HONOURED)
def test_honoured(llama_logits: Logits, our_logits: Logits, tmp_path: Path, case: str) -> None:
    architecture, keys = HONOURED[case]
    plain = our_logits(file_with(tmp_path, architecture, {}), TOKENS)
    path = file_with(tmp_path, architecture, keys)
    theirs = llama_logits(path, TOKENS)
    assert np.abs(theirs - plain).max() > 0.01
    assert np.abs(theirs - our_logits(path, TOKENS)).max() < 1e-4


@pytest.mark.parametrize(("architecture", "key", "value"), REFUSED)
def test_refused(
    tierbench: Callable[..., CompletedProcess[str]],
    tmp_path: Path,
    architecture: str,
    key: str,
    value: object,
) -> None:
    path = file_with(tmp_path, architecture, {key: value})
    result = tierbench("logits", "--model", path, "--tokens", 1, "--out", "out", status=2)
    assert f"key '{architecture}{key}'" in result.stderr


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_accepted(
    llama_logits: Logits, our_logits: Logits, tmp_path: Path, architecture: str
) -> None:
    path = file_with(tmp_path, architecture, NEUTRAL | IDLE | YARN | {".rope.scaling.factor": 4.0})
    assert np.abs(llama_logits(path, TOKENS) - our_logits(path, TOKENS)).max() < 1e-4


@pytest.mark.parametrize("sections", [[1, 1, 1, 0], [4, 4, 3, 5]])
def test_sections_that_turn_every_pair(
    llama_logits: Logits, our_logits: Logits, tmp_path: Path, sections: list[int]
) -> None:
    path = file_with(tmp_path, "qwen35", {".rope.dimension_sections": sections})
    assert np.abs(llama_logits(path, TOKENS) - our_logits(path, TOKENS)).max() < 1e-4


def test_a_list_of_recurrent_layers_overrides_the_interval(
    our_logits: Logits, tmp_path: Path
) -> None:
    plain = our_logits(file_with(tmp_path, "qwen35", {}), TOKENS)
    keys: Keys = {".attention.recurrent_layers": [True, False] * 2, ".full_attention_interval": 4}
    assert np.array_equal(our_logits(file_with(tmp_path, "qwen35", keys), TOKENS), plain)


@pytest.mark.alone
def test_two_builds_run_a_file_that_our_engine_refuses(
    tierbench: Callable[..., CompletedProcess[str]], llama_cpp: Path, tmp_path: Path
) -> None:
    model = RandomModel("llama")
    model.keys[".attention.causal"] = False
    model.write(tmp_path / "m.gguf", lambda _: Type.Q8_0)
    (tmp_path / "s.toml").write_text(
        f"""
        budget = "quick"
        levels = "model"
        model = {{ seconds = 0.02, name = "m.gguf", pp = 8, tg = 4 }}
        [[claim]]
        baseline = "q8_0/ggml:{llama_cpp}"
        candidate = "q8_0/ggml:{llama_cpp}:no-repack"
        """
    )
    cells = json.loads(tierbench("run", "s.toml", "--json", cwd=tmp_path).stdout)["cells"]
    assert {cell["phase"] for cell in cells if cell["ratio"]} == {"decode", "prefill"}
