"""What the proof and "same code" make of a user's kernels. Nothing is asserted about timings."""

import json
import platform

import pytest

ROWS = """\
#include <string.h>
#include <tierbench/kernel.h>
static float half(const char* at) {
  uint16_t h;
  memcpy(&h, at, 2);
  const int e = h >> 10 & 31;
  return (h >> 15 ? -0x1p-25f : 0x1p-25f) * (e ? 1U << e : 2U) * ((h & 1023) + (e ? 1024 : 0));
}
static size_t bytes(int64_t rows, int64_t k) { return rows * (k / 32) * 34; }
// Each byte of the weights is stored XOR `mask`.
template <int mask>
static void pack(const void* plain, int64_t rows, int64_t k, void* packed) {
  for (size_t i = 0; i < bytes(rows, k); ++i) ((char*)packed)[i] = ((const char*)plain)[i] ^ mask;
}
template <int mask>
static void multiply(const tb_product* p) {
  for (int64_t t = 0; t < p->tokens.count; ++t) {
    for (int64_t r = p->row_begin; r < p->row_end; ++r) {
      const char* w = (const char*)p->weights + bytes(r, p->k);
      const char* a = (const char*)p->tokens.quantized[t];
      float total = 0;
      for (int64_t b = 0; b < p->k / 32; ++b, w += 34, a += 34) {
        int sum = 0;
        for (int i = 2; i < 34; ++i) sum += (int8_t)(w[i] ^ mask) * (int8_t)a[i];
        const char scale[] = {(char)(w[0] ^ mask), (char)(w[1] ^ mask)};
        total += half(scale) * half(a) * sum;
      }
      p->out[t * p->out_stride + r] = total;
    }
  }
}
#define KERNEL(id, granule, ...)                                                             \\
  static const tb_kernel id = {.name = #id, .weight_format = "q8_0",                         \\
      .activation_format = "q8_0", .exactness = TB_REORDERED, __VA_ARGS__,                   \\
      .row_granule = granule, .token_granule = 1, .tile_tokens = 1};                         \\
  TB_REGISTER_KERNEL(id);
#define PACKS(mask) .layout = "mine", .packed_bytes = bytes, .pack = pack<mask>
"""

FAULTS = """\
#ifdef __x86_64__
#define FOREIGN asm volatile(".byte 0x62, 0xf2, 0x6d, 0x28, 0x50, 0xd9")  // vpdpbusd
#else
#define FOREIGN asm volatile(".inst 0x4e9f9441")  // sdot
#endif
// No case of the proof has this length.
static void rare_tail(const tb_product* p) { if (p->k == 32 * 999) FOREIGN; multiply<0>(p); }
static size_t rare_size(int64_t rows, int64_t k) { if (k == 7) FOREIGN; return bytes(rows, k); }
static void rare_pack(const void* plain, int64_t rows, int64_t k, void* packed) {
  if (k == 7) FOREIGN;
  pack<0>(plain, rows, k, packed);
}
static void rare_prepare(tb_tokens, int64_t k, int64_t, int64_t, void*) { if (k == 7) FOREIGN; }
static void racing(const tb_product* p) { static tb_product one; one = *p; multiply<0>(&one); }
KERNEL(clean, 1, .multiply = multiply<0>)
KERNEL(in_multiply, 1, .multiply = rare_tail)
KERNEL(in_scratch_bytes, 1, .scratch_bytes = rare_size, .multiply = multiply<0>)
KERNEL(in_pack, 1, .layout = "l", .packed_bytes = bytes, .pack = rare_pack, .multiply = multiply<0>)
KERNEL(in_prepare, 1, .prepared_bytes = bytes, .prepare = rare_prepare, .multiply = multiply<0>)
KERNEL(race, 1, .multiply = racing)
"""

RELATIVES = """\
template <int times>
static void prepare(tb_tokens, int64_t, int64_t, int64_t, void*) {
  for (int i = 0; i < times; ++i) asm volatile("");
}
template <int rare>
static void with_tail(const tb_product* p) {
  if (p->k == 32 * 999) p->out[0] = rare;
  multiply<0>(p);
}
#define REST(times, rare) \\
  .prepared_bytes = bytes, .prepare = prepare<times>, .multiply = with_tail<rare>
KERNEL(first, 1, PACKS(0), REST(1, 1))
KERNEL(same, 1, PACKS(0), REST(1, 1))
KERNEL(other_prepare, 1, PACKS(0), REST(50, 1))
KERNEL(other_tail, 1, PACKS(0), REST(1, 2))
KERNEL(other_granule, 2, PACKS(0), REST(1, 1))
KERNEL(other_pack, 1, PACKS(85), .prepared_bytes = bytes, .prepare = prepare<1>,
       .multiply = multiply<85>)
"""

BRIEF = """\
budget = "quick"
levels = "kernel"
phases = "decode"
kernel = { k = 256, seconds = 0.01 }
compilers.masked.flags = ["-DMASK=85"]
compilers.unoptimized.flags = ["-O1"]
"""


def proofs_of(tierbench, folder, *arms, status=0):
    result = tierbench("verify", *arms, "--json", cwd=folder, status=status)
    return {proof["id"]: proof for proof in json.loads(result.stdout)["variants"]}


def by_kernel(proofs):
    return {name.split("/")[-1].split("@")[0]: proof for name, proof in proofs.items()}


def test_each_kernel_of_a_file_answers_for_all_of_its_own_code(tierbench, tmp_path):
    (tmp_path / "k.cpp").write_text(ROWS + FAULTS)
    proofs = by_kernel(proofs_of(tierbench, tmp_path, "file:k.cpp@scalar", status=1))
    assert proofs["clean"]["status"] == "pass"
    assert proofs["race"]["failure"] == "race"
    for routine in ("multiply", "scratch_bytes", "pack", "prepare"):
        proof = proofs[f"in_{routine}"]
        assert proof["failure"] == "foreign_instruction"
        assert proof["reason"].startswith(f"{routine} can execute")


def test_fingerprints_tell_which_routine_differs(tierbench, tmp_path):
    (tmp_path / "k.cpp").write_text(ROWS + RELATIVES)
    (tmp_path / "a longer name.cpp").write_text(ROWS + RELATIVES)
    proofs = by_kernel(proofs_of(tierbench, tmp_path, "file:k.cpp@scalar"))
    first = proofs["first"]["code"]
    assert {
        name: {routine for routine in first if proof["code"][routine] != first[routine]}
        for name, proof in proofs.items()
    } == {
        "first": set(),
        "same": set(),
        "other_prepare": {"prepare"},
        "other_tail": {"multiply"},
        "other_granule": {"multiply"},
        "other_pack": {"multiply", "pack"},
    }
    (copy,) = proofs_of(tierbench, tmp_path, "file:a longer name.cpp#first@scalar").values()
    assert copy["code"] == first


def run_claims(tierbench, folder, *pairs):
    """The arms' layouts, and the claims' outcomes. No arm may be wrong."""
    claims = "".join(f'[[claim]]\nbaseline = "{a}"\ncandidate = "{b}"\n' for a, b in pairs)
    (folder / "s.toml").write_text(BRIEF + claims)
    tierbench("run", "s.toml", "--out", "run", cwd=folder)
    arms = json.loads((folder / "run/run.json").read_text())["arms"]
    verdicts = json.loads((folder / "run/verdicts.json").read_text())
    assert [cell["reason"] for cell in verdicts["cells"] if cell["verdict"] == "wrong"] == []
    layouts = {name: arm["layout"] for name, arm in arms.items()}
    return layouts, [claim["outcome"] for claim in verdicts["claims"]]


def test_kernels_of_one_file_share_weights_only_if_their_packers_agree(tierbench, tmp_path):
    (tmp_path / "k.cpp").write_text(ROWS + RELATIVES)
    others = ("other_prepare", "other_tail", "other_pack")
    pairs = [("file:k.cpp#first@scalar", f"file:k.cpp#{other}@scalar") for other in others]
    layouts, outcomes = run_claims(tierbench, tmp_path, *pairs)
    layouts = by_kernel(layouts)
    assert layouts["first"] == layouts["other_prepare"] != layouts["other_pack"]
    assert [outcome == "same_code" for outcome in outcomes] == [True, False, False]


def test_compilers_share_weights_only_if_their_packers_agree(tierbench, tmp_path):
    kernel = "KERNEL(only, 1, PACKS(MASK), .multiply = multiply<MASK>)\n"
    (tmp_path / "k.cpp").write_text(f"{ROWS}#ifndef MASK\n#define MASK 0\n#endif\n{kernel}")
    layouts, outcomes = run_claims(
        tierbench,
        tmp_path,
        ("q8_0/r4", "q8_0/r4+default"),
        ("q8_0/r4", "q8_0/r4+unoptimized"),
        ("file:k.cpp@scalar", "file:k.cpp@scalar+masked"),
    )
    assert layouts["file:k.cpp@scalar"] != layouts["file:k.cpp@scalar+masked"]
    ours = {name.partition("+")[2]: layout for name, layout in layouts.items() if "r4" in name}
    assert ours[""] == ours["default"] != ours["unoptimized"]
    assert outcomes[0] == "same_code"


def test_loading_a_module_leaves_the_rounding_of_the_others_alone(tierbench, tmp_path):
    (tmp_path / "k.cpp").write_text(
        f"#include <fenv.h>\n{ROWS}KERNEL(only, 1, .multiply = multiply<0>)\n"
        "__attribute__((constructor)) static void start() { fesetround(FE_UPWARD); }\n"
    )
    ours = ("q8_0/ref@scalar", "--seed", 1)
    beside = proofs_of(tierbench, tmp_path, "file:k.cpp@scalar", *ours)
    assert beside[ours[0]] == proofs_of(tierbench, tmp_path, *ours)[ours[0]]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the kernel is for x86-64")
def test_flushing_subnormals_is_wrong(tierbench, tmp_path):
    (tmp_path / "k.cpp").write_text(
        f"{ROWS}static void flushing(const tb_product* p) {{\n"
        "  multiply<0>(p);\n  __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8000);\n}\n"
        "KERNEL(only, 1, .multiply = flushing)\n"
    )
    (proof,) = proofs_of(tierbench, tmp_path, "file:k.cpp@scalar", status=1).values()
    assert proof["failure"] == "float_control"
