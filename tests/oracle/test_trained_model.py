"""A real trained model gives llama.cpp's logits. `pytest -s` prints the figures."""

import numpy as np
import pytest
from agreement import log_probabilities, mean_kl, summary, top_agreement
from convert_smollm2 import REPOSITORY, convert, download
from model_files import Type

pytestmark = pytest.mark.alone

TEXT = (
    "A processor can multiply numbers much faster than it can fetch them from memory. When a "
    "language model writes one word at a time, it has to read all of its weights for every word, "
    "and so the speed of the memory sets the pace. When it reads a long question, on the other "
    "hand, it uses each weight many times, and the speed of the arithmetic matters more. That is "
    "why a faster routine may help in one case and make no difference at all in the other."
)


@pytest.fixture(scope="module")
def trained():
    try:
        folder = download()
    except OSError as error:
        pytest.skip(f"cannot download {REPOSITORY}: {error}")
    return convert(folder)


@pytest.fixture(scope="module")
def tokens(trained) -> list[int]:
    """The longest match at each point, which is close enough to the model's own tokenizer."""
    ids = {token: i for i, token in enumerate(trained.keys["tokenizer.ggml.tokens"])}
    text, result = TEXT.replace(" ", "Ġ"), []
    while text:
        piece = next(text[:n] for n in range(20, 0, -1) if text[:n] in ids)
        result.append(ids[piece])
        text = text[len(piece) :]
    return result


def test_float_weights(llama_logits, our_logits, trained, tokens, tmp_path):
    path = trained.write(tmp_path / "f32.gguf")
    theirs, ours = llama_logits(path, tokens), our_logits(path, tokens)
    path.unlink()
    print("\nF32:", summary(theirs, ours))
    assert np.abs(theirs - ours).max() < 1e-3
    # Both engines would agree on a wrongly converted model too, but it could not read English.
    losses = -log_probabilities(ours)[np.arange(len(tokens) - 1), tokens[1:]]
    assert np.exp(losses.mean()) < 50


def test_q8_0_weights(llama_logits, our_logits, trained, tokens, tmp_path):
    path = trained.write(tmp_path / "q8_0.gguf", lambda _: Type.Q8_0)
    theirs, floats = llama_logits(path, tokens), our_logits(path, tokens, "--arm", "float")
    print("\nQ8_0, llama.cpp against float activations:", summary(floats, theirs))
    # Two right engines round some activations differently, which puts them up to twice this apart.
    floor = mean_kl(floats, theirs)
    assert floor < 0.01
    for batch in (512, 1):
        ours = our_logits(path, tokens, "--batch", batch)
        print(f"Q8_0, batches of {batch}:", summary(theirs, ours))
        assert mean_kl(theirs, ours) < 2 * floor
        assert top_agreement(theirs, ours) > 0.9
