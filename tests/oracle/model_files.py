"""Writes GGUF files, and makes small random models to put in them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import gguf
import numpy as np

Type = gguf.GGMLQuantizationType


@dataclass
class Model:
    """A key that starts with a dot gets the architecture as its prefix."""

    architecture: str
    keys: dict[str, object] = field(default_factory=dict)
    tensors: dict[str, np.ndarray] = field(default_factory=dict)

    def matrices(self) -> list[str]:
        """The tensors that a quantizer would take."""
        floats = ("ffn_gate_inp", "ssm_conv1d")
        return [
            name
            for name, values in self.tensors.items()
            if values.ndim > 1 and not any(word in name for word in floats)
        ]

    def write(
        self, path: Path, type_of: Callable[[str], Type] = lambda _: Type.F32, per_part: int = 0
    ) -> Path:
        """Returns the path of the file, or of its first part."""
        writer = gguf.GGUFWriter(path, self.architecture, split_max_tensors=per_part)
        adders = {
            bool: writer.add_bool,
            int: writer.add_uint32,
            float: writer.add_float32,
            str: writer.add_string,
            list: writer.add_array,
        }
        for key, value in self.keys.items():
            adders[type(value)](self.architecture + key if key[0] == "." else key, value)
        matrices = self.matrices()
        for name, values in self.tensors.items():
            kind = type_of(name) if name in matrices else Type.F32
            data = gguf.quantize(np.ascontiguousarray(values, np.float32), kind)
            writer.add_tensor(name, data, raw_dtype=kind)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        return writer.format_shard_names(path)[0]


HIDDEN, WIDTH, SHARED_WIDTH, VOCABULARY, EXPERTS = 64, 96, 32, 75, 6
HEADS, KV_HEADS, HEAD = 6, 2, 48
KEY_HEADS, VALUE_HEADS, STATE, TAPS = 2, 6, 48, 4


class RandomModel(Model):
    """Sizes differ from each other wherever they can, so that a mix-up shows."""

    def __init__(self, architecture: str, tied: bool = False, layers: int = 4) -> None:
        super().__init__(architecture)
        self.random = np.random.default_rng(1)
        self.hybrid = architecture.startswith("qwen35")
        self.routed = architecture.endswith("moe")
        self.add_keys(layers)
        self.matrix("token_embd", VOCABULARY, HIDDEN)
        self.gain("output_norm", HIDDEN)
        if not tied:
            self.matrix("output", VOCABULARY, HIDDEN)
        for layer in range(layers):
            self.gain(f"blk.{layer}.attn_norm", HIDDEN)
            recurs = self.hybrid and layer % 2 == 0
            (self.recurrence if recurs else self.attention)(f"blk.{layer}.")
            self.feed_forward(f"blk.{layer}.")

    def tokens(self, count: int) -> list[int]:
        return self.random.integers(VOCABULARY, size=count).tolist()

    def add_keys(self, layers: int) -> None:
        self.keys |= {
            "tokenizer.ggml.model": "none",
            ".vocab_size": VOCABULARY,
            ".block_count": layers,
            ".context_length": 512,
            ".embedding_length": HIDDEN,
            ".feed_forward_length": WIDTH,
            ".attention.head_count": HEADS,
            ".attention.head_count_kv": KV_HEADS,
            ".attention.key_length": HEAD,
            ".attention.value_length": HEAD,
            ".attention.layer_norm_rms_epsilon": 1e-6,
            ".rope.freq_base": 5000.0,
        }
        if self.routed:
            self.keys |= {
                ".expert_count": EXPERTS,
                ".expert_used_count": 2,
                ".expert_feed_forward_length": WIDTH,
            }
        if self.hybrid:
            self.keys |= {
                ".full_attention_interval": 2,
                ".rope.dimension_count": 16,
                ".rope.dimension_sections": [3, 3, 2, 0],
                ".ssm.conv_kernel": TAPS,
                ".ssm.state_size": STATE,
                ".ssm.group_count": KEY_HEADS,
                ".ssm.time_step_rank": VALUE_HEADS,
                ".ssm.inner_size": VALUE_HEADS * STATE,
            }
        if self.hybrid and self.routed:
            self.keys[".expert_shared_feed_forward_length"] = SHARED_WIDTH

    def matrix(self, stem: str, *shape: int) -> None:
        self.tensors[stem + ".weight"] = self.random.normal(0, shape[-1] ** -0.5, shape)

    def gain(self, stem: str, size: int) -> None:
        self.tensors[stem + ".weight"] = self.random.uniform(0.5, 1.5, size)

    def attention(self, block: str) -> None:
        self.matrix(block + "attn_q", HEADS * HEAD * (2 if self.hybrid else 1), HIDDEN)
        self.matrix(block + "attn_k", KV_HEADS * HEAD, HIDDEN)
        self.matrix(block + "attn_v", KV_HEADS * HEAD, HIDDEN)
        self.matrix(block + "attn_output", HIDDEN, HEADS * HEAD)
        if self.architecture != "llama":
            self.gain(block + "attn_q_norm", HEAD)
            self.gain(block + "attn_k_norm", HEAD)

    def recurrence(self, block: str) -> None:
        channels = (2 * KEY_HEADS + VALUE_HEADS) * STATE
        self.matrix(block + "attn_qkv", channels, HIDDEN)
        self.matrix(block + "attn_gate", VALUE_HEADS * STATE, HIDDEN)
        self.matrix(block + "ssm_alpha", VALUE_HEADS, HIDDEN)
        self.matrix(block + "ssm_beta", VALUE_HEADS, HIDDEN)
        self.matrix(block + "ssm_conv1d", channels, TAPS)
        self.matrix(block + "ssm_out", HIDDEN, VALUE_HEADS * STATE)
        self.gain(block + "ssm_norm", STATE)
        self.tensors[block + "ssm_dt.bias"] = self.random.normal(0, 1, VALUE_HEADS)
        self.tensors[block + "ssm_a"] = -self.random.uniform(0.02, 1, VALUE_HEADS)

    def feed_forward(self, block: str) -> None:
        self.gain(block + ("post_attention_norm" if self.hybrid else "ffn_norm"), HIDDEN)
        if not self.routed:
            self.experts(block, "", WIDTH)
            return
        self.matrix(block + "ffn_gate_inp", EXPERTS, HIDDEN)
        self.experts(block, "_exps", WIDTH, EXPERTS)
        if self.hybrid:
            self.matrix(block + "ffn_gate_inp_shexp", HIDDEN)
            self.experts(block, "_shexp", SHARED_WIDTH)

    def experts(self, block: str, suffix: str, width: int, *count: int) -> None:
        self.matrix(f"{block}ffn_gate{suffix}", *count, width, HIDDEN)
        self.matrix(f"{block}ffn_up{suffix}", *count, width, HIDDEN)
        self.matrix(f"{block}ffn_down{suffix}", *count, HIDDEN, width)
