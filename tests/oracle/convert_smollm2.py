"""Downloads SmolLM2-135M-Instruct and writes it as a Q8_0 GGUF file: convert_smollm2.py OUT"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import snapshot_download
from model_files import Model, Type

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"


def download() -> Path:
    files = ["config.json", "tokenizer.json", "model.safetensors"]
    return Path(snapshot_download(REPOSITORY, allow_patterns=files))


def read_bf16_safetensors(path: Path) -> dict[str, np.ndarray]:
    raw = np.memmap(path, np.uint8, "r")
    start = 8 + int(raw[:8].view("<u8")[0])
    header = json.loads(raw[8:start].tobytes())
    header.pop("__metadata__", None)
    tensors = {}
    for name, entry in header.items():
        if entry["dtype"] != "BF16":
            raise ValueError(f"{path}: {name} is {entry['dtype']}, not BF16")
        first, last = entry["data_offsets"]
        bits = np.array(raw[start + first : start + last].view("<u2"), np.uint32) << 16
        tensors[name] = bits.view(np.float32).reshape(entry["shape"])
    return tensors


def pair_neighbours(rows: np.ndarray, head_size: int) -> np.ndarray:
    """The checkpoint's RoPE pairs a head's two halves; GGUF's `llama` pairs neighbours."""
    return rows.reshape(-1, 2, head_size // 2, rows.shape[1]).swapaxes(1, 2).reshape(rows.shape)


def tokenizer_keys(folder: Path, config: dict[str, int]) -> dict[str, object]:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    ids = tokenizer["model"]["vocab"]
    control = {token["id"] for token in tokenizer["added_tokens"]}
    kinds = [
        gguf.TokenType.CONTROL if i in control else gguf.TokenType.NORMAL for i in range(len(ids))
    ]
    return {
        "tokenizer.ggml.model": "gpt2",
        "tokenizer.ggml.pre": "smollm",
        "tokenizer.ggml.tokens": sorted(ids, key=ids.get),
        "tokenizer.ggml.token_type": [int(kind) for kind in kinds],
        "tokenizer.ggml.merges": tokenizer["model"]["merges"],
        "tokenizer.ggml.bos_token_id": config["bos_token_id"],
        "tokenizer.ggml.eos_token_id": config["eos_token_id"],
    }


def convert(folder: Path) -> Model:
    config = json.loads((folder / "config.json").read_bytes())
    model = Model("llama")
    model.keys = {
        ".block_count": config["num_hidden_layers"],
        ".context_length": config["max_position_embeddings"],
        ".embedding_length": config["hidden_size"],
        ".feed_forward_length": config["intermediate_size"],
        ".attention.head_count": config["num_attention_heads"],
        ".attention.head_count_kv": config["num_key_value_heads"],
        ".attention.layer_norm_rms_epsilon": config["rms_norm_eps"],
        ".rope.freq_base": float(config["rope_theta"]),
    } | tokenizer_keys(folder, config)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for name, values in read_bf16_safetensors(folder / "model.safetensors").items():
        turns = name.endswith(("q_proj.weight", "k_proj.weight"))
        stored = pair_neighbours(values, head_size) if turns else values
        model.tensors[names.get_name(name, try_suffixes=[".weight"])] = stored
    return model


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print(convert(download()).write(Path(sys.argv[1]), lambda _: Type.Q8_0))
