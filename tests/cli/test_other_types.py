"""Kernels and files of a type that only a ggml build knows."""

import json

import gguf
import pytest
from builds import write_model

# In each 32 weights, four bytes index the grid. A word then has seven of each eight signs, the
# last of which makes their count even, and above those the scale.
IQ2_XXS = """\
#include <tierbench/ggml_names.h>
typedef struct { ggml_half d; uint8_t qs[8][8]; } block_iq2_xxs;
static const uint8_t grid[256][8] = {GRID};
static void dot(int n, float* s, size_t bs, const void* vx, size_t bx, const void* vy, size_t by,
                int nrc) {
  const block_iq2_xxs* x = vx;
  const block_q8_K* y = vy;
  *s = 0;
  for (int b = 0; b < n / QK_K; ++b) {
    int total = 0;
    for (int g = 0; g < 8; ++g) {
      uint32_t word;
      memcpy(&word, x[b].qs[g] + 4, 4);
      int sum = 0;
      for (int part = 0; part < 4; ++part) {
        const unsigned seven = word >> 7 * part & 127, signs = seven | LAST_SIGN << 7;
        for (int i = 0; i < 8; ++i)
          sum += (signs >> i & 1 ? -1 : 1) * grid[x[b].qs[g][part]][i] * y[b].qs[32*g + 8*part + i];
      }
      total += sum * (1 + 2 * (int)(word >> 28));
    }
    *s += GGML_FP16_TO_FP32(x[b].d) * y[b].d * total / 8;
  }
}
TB_VEC_DOT(iq2_xxs, dot)
"""
PARITY = "(0x6996 >> ((seven ^ seven >> 4) & 15) & 1)"

TINY = """
budget = "quick"
phases = "decode"
kernel = { seconds = 0.005, k = 1280 }
gemm = { seconds = 0.02, regimes = "l3" }
model = { seconds = 0.02, name = "m.gguf", tg = 4 }
claim = [{ baseline = "ggml:{build}", candidate = "file:k.c" }]
"""


def write_kernel(path, last_sign=PARITY):
    gguf.quants.IQ2_XXS.init_grid()
    grid = ",".join(str(int(level)) for level in gguf.quants.IQ2_XXS.grid.flat)
    path.write_text(IQ2_XXS.replace("GRID", grid).replace("LAST_SIGN", last_sign))


@pytest.fixture
def folder(tmp_path):
    write_kernel(tmp_path / "k.c")
    write_model(tmp_path / "m.gguf", "llama", gguf.GGMLQuantizationType.IQ2_XXS)
    return tmp_path


def test_a_build_is_the_oracle(tierbench, llama_cpp, folder):
    write_kernel(folder / "wrong.c", f"({PARITY} ^ (b == 8 && g == 3 && part == 1))")
    arms = ("file:k.c", "file:wrong.c", f"--oracle=ggml:{llama_cpp}")
    result = tierbench("verify", *arms, "--json", cwd=folder, status=1)
    right, wrong = json.loads(result.stdout)["variants"]
    assert (right["status"], wrong["failure"]) == ("pass", "wrong_value")


@pytest.mark.alone
def test_a_build_is_the_baseline_at_every_level(tierbench, llama_cpp, folder):
    (folder / "s.toml").write_text(TINY)
    result = tierbench("run", "s.toml", f"--peer=build={llama_cpp}", "--json", cwd=folder)
    cells = json.loads(result.stdout)["cells"]
    assert [cell["level"] for cell in cells] == ["kernel", "gemm", "model"]
    for cell in cells:
        assert (cell["format"], cell["checked"]) == ("iq2_xxs", True)
        assert cell["ratio"] > 0, cell["reason"]


def test_it_runs_in_the_build(tierbench, llama_cpp, folder):
    bench = ("llama-bench", "-m", "m.gguf", "-p", "8", "-n", "0", "-r", "1", "-t", "1")
    result = tierbench("plug", llama_cpp, "file:k.c", "--", *bench, cwd=folder)
    assert "took 100% of the weights" in result.stderr


def test_our_engine_runs_the_file_with_the_builds_decoder(tierbench, llama_cpp, folder):
    words = ("logits", "--model=m.gguf", "--tokens=1,2", "--out=out")
    tierbench(*words, f"--oracle=ggml:{llama_cpp}", cwd=folder)
    assert (folder / "out").stat().st_size == 2 * 96 * 4


@pytest.mark.parametrize(
    "words",
    [
        ("verify", "file:k.c"),
        ("ab", "iq2_xxs/dot", "file:k.c"),
        ("ab", "dot", "best", "--model=m.gguf"),
        ("logits", "--model=m.gguf", "--tokens=1", "--out=out"),
    ],
    ids=" ".join,
)
def test_without_a_build_the_message_says_how_to_name_one(tierbench, folder, words):
    message = tierbench(*words, cwd=folder, status=2).stderr
    assert "iq2_xxs" in message
    assert "--oracle ggml:DIR" in message
