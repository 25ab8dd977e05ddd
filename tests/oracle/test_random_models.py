"""Small random models of every architecture give llama.cpp's logits."""

import zlib

import numpy as np
import pytest
from agreement import mean_kl, summary
from model_files import HEAD, RandomModel, Type

YARN = {
    ".rope.scaling.type": "yarn",
    ".rope.scaling.factor": 4.0,
    ".rope.scaling.original_context_length": 128,
}
LINEAR = {".rope.scaling.type": "linear", ".rope.scaling.factor": 2.0}


@pytest.fixture
def expect_agreement(llama_logits, our_logits):
    def check(path, tokens):
        theirs = llama_logits(path, tokens)
        for batch in (1, 7, 512):
            ours = our_logits(path, tokens, "--batch", batch)
            print(f"\nbatches of {batch}:", summary(theirs, ours))
            assert np.abs(theirs - ours).max() < 1e-4

    return check


@pytest.mark.parametrize("architecture", ["llama", "qwen3", "qwen3moe", "qwen35", "qwen35moe"])
def test_architecture(expect_agreement, tmp_path, architecture):
    model = RandomModel(architecture)
    expect_agreement(model.write(tmp_path / "m.gguf"), model.tokens(150))


@pytest.mark.parametrize("scaling", [YARN, LINEAR], ids=["yarn", "linear"])
def test_rope_scaling(expect_agreement, tmp_path, scaling):
    model = RandomModel("qwen3")
    model.keys |= scaling
    expect_agreement(model.write(tmp_path / "m.gguf"), model.tokens(150))


def test_split_file_with_tied_embeddings_and_rope_divisors(expect_agreement, tmp_path):
    model = RandomModel("llama", tied=True)
    model.tensors["rope_freqs.weight"] = np.linspace(1, 8, HEAD // 2)
    expect_agreement(model.write(tmp_path / "m.gguf", per_part=15), model.tokens(40))


@pytest.mark.parametrize("architecture", ["qwen3", "qwen35"])
def test_mixed_types(llama_logits, our_logits, tmp_path, architecture):
    types = [Type.Q8_0, Type.Q4_0, Type.F16, Type.BF16, Type.Q5_0, Type.Q4_1, Type.MXFP4]
    model = RandomModel(architecture)
    path = model.write(tmp_path / "m.gguf", lambda name: types[zlib.crc32(name.encode()) % 7])
    tokens = model.tokens(60)
    floats = our_logits(path, tokens, "--arm", "float")
    floor = mean_kl(floats, llama_logits(path, tokens))
    print(f"\nllama.cpp against float activations: mean KL {floor:.2g}")
    assert floor < 0.01
    # Both round the activations of every type, if not always alike.
    assert floor / 2 < mean_kl(floats, our_logits(path, tokens)) < 2 * floor


def test_the_cache_is_f16_unless_told_otherwise(our_logits, tmp_path):
    model = RandomModel("qwen3")
    path, tokens = model.write(tmp_path / "m.gguf"), model.tokens(70)
    exact = our_logits(path, tokens)
    results = [
        our_logits(path, tokens, *options, half_cache=True)
        for options in ([], ["--engine-option=type_k=f32"], ["--engine-option=ctv=f32"])
    ]
    assert all(1e-5 < np.abs(exact - logits).max() < 1e-2 for logits in results)
    assert len({logits.tobytes() for logits in results}) == 3
    both = ("--engine-option=type_k=f16", "--engine-option=type_v=f16")
    assert np.array_equal(our_logits(path, tokens, *both, half_cache=True), results[0])


def test_a_q8_0_cache_needs_whole_blocks(tierbench, tmp_path):
    path = RandomModel("qwen3").write(tmp_path / "m.gguf")
    words = ("--model", path, "--tokens=1", "--out", tmp_path / "x", "--engine-option=ctv=q8_0")
    assert (
        "blocks of 32, and this model has heads of 48"
        in tierbench("logits", *words, status=2).stderr
    )


@pytest.mark.parametrize("kind", [Type.F32, Type.MXFP4])
def test_merged_gate_and_up(our_logits, tmp_path, kind):
    model = RandomModel("qwen35moe")
    tokens = model.tokens(40)
    expected = our_logits(model.write(tmp_path / "apart.gguf", lambda _: kind), tokens)
    for layer in range(4):
        parts = [model.tensors.pop(f"blk.{layer}.ffn_{p}_exps.weight") for p in ("gate", "up")]
        model.tensors[f"blk.{layer}.ffn_gate_up_exps.weight"] = np.concatenate(parts, axis=1)
    merged = our_logits(model.write(tmp_path / "merged.gguf", lambda _: kind), tokens)
    assert np.abs(merged - expected).max() < 1e-4


def test_layers_for_multi_token_prediction_are_left_out(our_logits, tmp_path):
    model = RandomModel("qwen35")
    tokens = model.tokens(5)
    expected = our_logits(model.write(tmp_path / "plain.gguf"), tokens)
    model.keys |= {".block_count": 5, ".nextn_predict_layers": 1}
    model.attention("blk.4.")
    assert np.array_equal(our_logits(model.write(tmp_path / "mtp.gguf"), tokens), expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--tokens", "1,75"], "token 75 is outside the vocabulary of 75"),
        (["--tokens", "1", "--arm", "q1_0/dot"], "'q1_0/dot' would replace no matrix"),
        (["--tokens", "1", "--arm", "dott"], "did you mean"),
        (["--tokens", "1", "--engine-option", "type_k=q4_0"], "as f16, f32 or q8_0"),
        (["--tokens", "1", "--oracle", "dot"], "name a build"),
    ],
)
def test_bad_requests(tierbench, tmp_path, options, message):
    path = RandomModel("llama").write(tmp_path / "m.gguf", lambda _: Type.Q8_0)
    result = tierbench("logits", "--model", path, "--out", tmp_path / "out", *options, status=2)
    assert message in result.stderr
    assert not (tmp_path / "out").exists()
