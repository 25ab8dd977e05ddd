"""A file that does not compile for a usual reason gets a message that says what to do."""

import platform

import pytest

NAMES = "#include <tierbench/ggml_names.h>\n"
# In the manner of ggml's C.
PASTED = """\
static void dot(int n, float* restrict s, size_t bs, const void* restrict vx, size_t bx,
                const void* restrict vy, size_t by, int nrc) {
  const block_q5_0* x = vx;
  const block_q8_0* y = vy;
  *s = GGML_CPU_FP16_TO_FP32(x->d) * y->qs[0];
}
"""
LINE = "TB_VEC_DOT(q5_0, dot)\n"
RENAME = "it is C, as ggml's kernels are, so rename it to k.c"
INCLUDE = "begin it with #include <tierbench/ggml_names.h>"


def last_words(tierbench, path, text, tier=""):
    path.write_text(text)
    return tierbench("verify", f"file:{path}{tier}", status=2).stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("k.cpp", NAMES + PASTED + LINE, [RENAME]),
        ("k.cpp", PASTED + LINE, [RENAME, INCLUDE]),
        ("k.c", PASTED + LINE, [INCLUDE]),
        ("k.cpp", "template <int> int broken = ;\n", []),
    ],
)
def test_pasted_code(tierbench, tmp_path, name, text, expected):
    message = last_words(tierbench, tmp_path / name, text)
    assert "does not compile" in message
    assert [advice for advice in (RENAME, INCLUDE) if advice in message] == expected


@pytest.mark.parametrize(
    ("typed", "advice"), [("Q5_0", "did you mean 'q5_0'?"), ("iq2_kl", "TB_FORMAT(iq2_kl, ")]
)
def test_an_unknown_format(tierbench, tmp_path, typed, advice):
    message = last_words(tierbench, tmp_path / "k.c", NAMES + PASTED + LINE.replace("q5_0", typed))
    assert f"TB_VEC_DOT knows no format '{typed}'" in message
    assert advice in message


def test_a_forks_type_needs_its_build(tierbench, tmp_path):
    text = NAMES + PASTED + "TB_FORMAT(iq2_kl, 256, 86, q8_k)\nTB_VEC_DOT(iq2_kl, dot)\n"
    assert "Name a ggml build that knows the type" in last_words(tierbench, tmp_path / "k.c", text)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the instruction is of x86-64")
def test_an_instruction_beyond_the_tier(tierbench, tmp_path):
    text = NAMES + "void f(__m512* s, __m512bh* a) { *s = _mm512_dpbf16_ps(*s, *a, *a); }\n"
    assert "file:k.c@avx512bf16" in last_words(tierbench, tmp_path / "k.c", text, "@avx2")
