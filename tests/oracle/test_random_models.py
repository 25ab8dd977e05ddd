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
    # llama.cpp rounds the activations of every type, and tierbench only those with kernels.
    assert 0 < mean_kl(floats, our_logits(path, tokens)) < floor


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
    ],
)
def test_bad_requests(tierbench, tmp_path, options, message):
    path = RandomModel("llama").write(tmp_path / "m.gguf", lambda _: Type.Q8_0)
    result = tierbench("logits", "--model", path, "--out", tmp_path / "out", *options, status=2)
    assert message in result.stderr
    assert not (tmp_path / "out").exists()
