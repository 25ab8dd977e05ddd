"""A float model stored in the `prism.hadamard` basis gives its logits back."""

import numpy as np
import pytest
from model_files import KEY_HEADS, STATE, RandomModel

BLOCK = 32
HADAMARD = np.array(
    [[(-1) ** (row & column).bit_count() for column in range(BLOCK)] for row in range(BLOCK)]
) / np.sqrt(BLOCK)


def rotate(model: RandomModel, explicit: bool = True) -> None:
    """The rotation is orthogonal, so turning rows as the input will be turned keeps each dot."""
    table = "token_embd.weight"
    # Like published files, this leaves some matrices that share an input with rotated ones.
    names = [name for name in model.matrices() if "ssm_alpha" not in name and "up_exps" not in name]
    widths = sorted({model.tensors[name].shape[-1] for name in names})
    signs = {width: model.random.choice([-1, 1] if explicit else [1], width) for width in widths}
    for name in names:
        rows = model.tensors[name]
        if "ssm_out" in name:
            by_turn = rows.reshape(len(rows), -1, KEY_HEADS, STATE)
            rows = by_turn.swapaxes(1, 2).reshape(rows.shape)
        blocks = (rows * signs[rows.shape[-1]]).reshape(-1, BLOCK)
        model.tensors[name] = (blocks @ HADAMARD).reshape(rows.shape)

    tied = "output.weight" not in model.tensors
    keys = {
        "version": 2 if tied else 1,
        "tied_output": tied,
        "block_size": BLOCK,
        "transform": "normalized-sylvester-walsh-hadamard",
        "axis": "input-last-dimension",
        "sign_mode": "explicit" if explicit else "identity",
        "weight_names": [name for name in names if name != table],
        "inverse_weight_names": [table],
        "gdn_v_grouped": model.hybrid,
    }
    if explicit:
        keys |= {"sign_widths": widths, "sign_values": np.concatenate([*signs.values()]).tolist()}
    model.keys |= {f"prism.hadamard.{key}": value for key, value in keys.items()}


@pytest.mark.parametrize(
    ("architecture", "tied", "explicit"),
    [("qwen3", True, False), ("qwen35", False, True), ("qwen35moe", True, True)],
)
def test_logits_come_back(our_logits, tmp_path, architecture, tied, explicit):
    model = RandomModel(architecture, tied)
    tokens = model.tokens(20)
    expected = our_logits(model.write(tmp_path / "plain.gguf"), tokens)
    rotate(model, explicit)
    path = model.write(tmp_path / "rotated.gguf")
    for batch in (1, 20):
        assert np.abs(our_logits(path, tokens, "--batch", batch) - expected).max() < 1e-4

    model.keys = {key: value for key, value in model.keys.items() if "hadamard" not in key}
    assert np.abs(our_logits(model.write(path), tokens) - expected).max() > 1


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("version", 3, "must be 1, or 2 with tied_output"),
        ("block_size", 24, "is not a power of two"),
        ("block_size", 64, "does not divide the width 288"),
        ("transform", "fourier", "is not 'normalized-sylvester-walsh-hadamard'"),
        ("sign_values", [1, 0], "holds a value other than 1 and -1"),
        ("sign_widths", [64, 1 << 30], "does not fit sign_values"),
        ("weight_names", ["output_norm.weight"], "names 'output_norm.weight', which is not a"),
    ],
)
def test_bad_keys_are_named(tierbench, tmp_path, key, value, cause):
    model = RandomModel("qwen3", layers=1)
    rotate(model)
    model.keys[f"prism.hadamard.{key}"] = value
    path = model.write(tmp_path / "m.gguf")
    result = tierbench("logits", "--model", path, "--tokens", 1, "--out", "out", status=2)
    assert f"m.gguf: key 'prism.hadamard.{key}' {cause}" in result.stderr
