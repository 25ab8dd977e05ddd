"""A user's own kernels, other compilers and the gate. Nothing is asserted about close timings."""

import json
import os
import re
import shlex
import shutil
import subprocess

import pytest
from running import KERNEL_ONLY, await_records, started

# Self-contained C, as a user would bring it: its own blocks, and no include of ours.
DOT = """\
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include "offset.h"
typedef struct { uint16_t d; int8_t qs[32]; } block_q8_0;
static float from_half(uint16_t h) {
  const int e = h >> 10 & 31;
  return (h >> 15 ? -0x1p-25f : 0x1p-25f) * (e ? 1U << e : 2U) * ((h & 1023) + (e ? 1024 : 0));
}
static void dot(int n, float* s, size_t bs, const void* vx, size_t bx, const void* vy, size_t by,
                int nrc) {
  const block_q8_0 *x = (const block_q8_0*)vx, *y = (const block_q8_0*)vy;
  *s = OFFSET;
  for (int b = 0; b < n / 32; ++b) {
    int sum = 0;
    for (int i = 0; i < 32; ++i) sum += x[b].qs[i] * y[b].qs[i];
    *s += from_half(x[b].d) * from_half(y[b].d) * sum;
  }
}
"""
LINE = "TB_VEC_DOT(q8_0, dot)\n"
SECOND_KERNEL = "static __typeof__(dot)* const again = dot;\nTB_VEC_DOT(q8_0, again)\n"
CRASH_AT_LOAD = "__attribute__((constructor)) static void start(void) { abort(); }\n"
CRASH_IN_REHEARSAL = """\
TB_LIFT_VEC_DOT(rows, dot, 32, 34)
static void multiply(const tb_product* p) {
  if (p->k == 2048 && p->rows == 64 && p->tokens.count == 16) abort();
  rows(p);
}
static const tb_kernel kernel = {.name = "late", .weight_format = "q8_0", .multiply = multiply,
    .activation_format = "q8_0", .exactness = TB_REORDERED, .row_granule = 1, .token_granule = 1,
    .tile_tokens = 1};
TB_REGISTER_KERNEL(kernel);
"""
HANG_WHEN_TIMED = """\
static void late(int n, float* s, size_t bs, const void* w, size_t bw, const void* a, size_t ba,
                 int nrc) {
  static volatile int timed = -1;
  if (timed < 0) {
    char command[4096] = "";
    FILE* file = fopen("/proc/self/cmdline", "r");
    const size_t length = fread(command, 1, sizeof command - 1, file);
    const size_t first = __builtin_strlen(command) + 1;
    timed = first < length && __builtin_strcmp(command + first, "worker") == 0;
    if (timed) puts("not a record"), fflush(stdout);
  }
  while (timed) {}
  dot(n, s, bs, w, bw, a, ba, nrc);
}
TB_VEC_DOT(q8_0, late)
"""


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return {"TIERBENCH_CACHE": str(tmp_path_factory.mktemp("the cache"))}


@pytest.fixture
def here(tierbench, cache, tmp_path):
    """Runs the program in the test's folder."""
    return lambda *arguments, status=0: tierbench(
        *arguments, status=status, env=cache, cwd=tmp_path
    )


def write(path, ending=LINE, offset="0"):
    path.parent.mkdir(exist_ok=True)
    path.write_text(DOT + ending)
    (path.parent / "offset.h").write_text(f"#define OFFSET {offset}\n")
    return path


def proofs(result):
    return {proof["id"]: proof for proof in json.loads(result.stdout)["variants"]}


def test_new_prints_a_correct_kernel_for_every_format(here, tmp_path):
    """This also holds the sizes in vec_dot.h and ggml_names.h to the catalogue."""
    variants = json.loads(here("list", "--json").stdout)["variants"]
    formats = {variant["id"].split("/")[0] for variant in variants}
    assert len(formats) >= 22
    for name in formats:
        (tmp_path / f"{name}.c").write_text(here("new", name).stdout)
    (tmp_path / "packed.cpp").write_text(here("new", "q4_k", "--descriptor").stdout)
    arms = [f"file:{path.name}" for path in tmp_path.iterdir()]
    found = proofs(here("verify", *arms, "--json"))
    assert [proof["status"] for proof in found.values()] == ["pass"] * (len(formats) + 1)


def test_the_guide_works_as_typed(root, program, cache, tmp_path):
    guide = (root / "docs/judge-your-kernel.md").read_text()
    blocks = re.findall(r"```sh\n(.*?)```", guide, re.DOTALL)
    # test_other_types.py has the commands that need a build and a kernel for one of its types.
    script = "".join(block for block in blocks if "../llama.cpp" not in block)
    result = subprocess.run(
        ["sh", "-ec", script.replace("--budget quick", shlex.join(KERNEL_ONLY))],
        cwd=tmp_path,
        env={**os.environ, **cache, "PATH": f"{program.parent}:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stderr
    assert "-falign-loops=64" in result.stdout
    assert re.search(r"pass +file:kernel.so@scalar", result.stdout)


def test_a_kernel_that_hangs_only_when_timed_is_wrong_and_the_rest_go_on(here, tmp_path):
    write(tmp_path / "late.c", HANG_WHEN_TIMED)
    result = here("ab", "dot", "file:late.c", "r4", *KERNEL_ONLY, "--json", "--out", "run")
    late, other = json.loads(result.stdout)["cells"]
    assert late["verdict"] == "wrong"
    assert late["reason"].endswith(" hung")
    assert other["passes"] == 5


def test_an_edited_header_is_compiled_again_and_nothing_else_is(here, tmp_path):
    arm = f"file:{write(tmp_path / 'déjà @ v+1 #2/k.c++')}"
    assert "Compiling" in here("ab", "dot", arm, *KERNEL_ONLY, "--dry-run").stderr
    assert "Compiling" not in here("ab", "dot", arm, *KERNEL_ONLY, "--dry-run").stderr
    write(tmp_path / "déjà @ v+1 #2/k.c++", offset='(puts("hello"), 1)')
    (proof,) = proofs(here("verify", arm, "--json", status=1)).values()
    assert re.search(r"rows = \d+, K = \d+", proof["reason"])


def test_faulty_kernels_are_wrong_and_the_others_carry_on(here, tmp_path):
    good = write(tmp_path / "it's good/k.c")
    write(tmp_path / "off/k.c", offset="1")
    write(tmp_path / "load.c", LINE + CRASH_AT_LOAD)
    write(tmp_path / "late.c", CRASH_IN_REHEARSAL)
    arms = [
        f"file:{good}@scalar",
        *(f"file:{name}@scalar" for name in ("off/k.c", "load.c", "late.c")),
    ]
    result = here("ab", *arms, "dot+default", *KERNEL_ONLY, "--out", "run", "--json")
    off, load, late, fine = json.loads(result.stdout)["cells"]
    assert [cell["verdict"] for cell in (off, load, late)] == ["wrong"] * 3
    assert "SIGABRT while its module was loaded" in load["reason"]
    assert "K 2048 x 64 rows, 16 tokens" in late["reason"]
    assert (fine["baseline"], fine["passes"]) == ("file:it's good/k.c@scalar", 5)
    assert fine["candidate"].endswith("+default")

    stored = (tmp_path / "run/run.json").read_text()
    assert str(tmp_path.parent) not in stored
    assert shlex.split(json.loads(stored)["command"])[2] == fine["baseline"]

    gate = here("ab", "--resume", "run", "--require", "no-loss", status=1)
    assert "file:off/k.c@scalar vs" in gate.stderr


def test_a_resumed_run_keeps_the_module_that_it_began_with(here, program, cache, tmp_path):
    source = write(tmp_path / "k.c")
    command = [program, "ab", "file:k.c", "file:k.c:by-token", *KERNEL_ONLY, "--out", "run"]
    with started(*command, cwd=tmp_path, env=cache) as process:
        await_records(process, tmp_path / "run", 1)
    source.write_text("no longer C")
    verdicts = json.loads(here("ab", "--resume", "run", "--json").stdout)
    (cell,), (control,) = verdicts["cells"], verdicts["controls"]
    # An undecided cell gets twice the planned passes, and then four times.
    assert (cell["passes"], control["passes"]) in {(5, 5), (10, 10), (20, 20)}


def test_several_kernels_are_all_candidates_but_a_baseline_is_one(here, tmp_path):
    write(tmp_path / "k.c", LINE + SECOND_KERNEL)
    plan = json.loads(
        here("ab", "file:k.c#dot", "file:k.c", *KERNEL_ONLY, "--dry-run", "--json").stdout
    )
    assert [claim["candidate"].split("@")[0] for claim in plan["claims"]] == [
        "file:k.c#q8_0/again",
        "file:k.c#q8_0/dot",
    ]
    assert "choose from file:k.c#q8_0/again" in here("ab", "file:k.c", "dot", status=2).stderr


@pytest.mark.parametrize(
    ("ending", "arm", "message"),
    [
        ("int broken = ;\n", "file:k.c", "k.c:20:14: error"),
        ("", "file:k.c", "registers no kernel"),
        (LINE, "file:k.c#dott", "did you mean 'dot'?"),
        (LINE, "file:k.c@avx3", "unknown tier"),
        (LINE, "file:gone.c", "gone.c: no such file"),
        (LINE, "file:offset.h", "must end in"),
        (LINE, "dot+clang-0", "'clang-0' is not installed; "),
        (LINE, "dot+clang@avx2", "the tier goes before"),
    ],
)
def test_bad_input_is_refused_with_its_cause(here, tmp_path, ending, arm, message):
    write(tmp_path / "k.c", ending)
    assert message in here("ab", "q8_0/dot", arm, status=2).stderr


def test_a_module_for_another_interface_is_refused(here, root, tmp_path):
    (tmp_path / "m.c").write_text(
        "#include <tierbench/kernel.h>\n"
        "const tb_module* tierbench_module(void) { static tb_module m = {99}; return &m; }\n"
    )
    command = ["c++", "-shared", "-fPIC", f"-I{root}/kernels/include", "-xc", "m.c", "-o", "m.so"]
    subprocess.run(command, cwd=tmp_path, check=True)
    message = here("verify", "file:m.so", status=2).stderr
    assert "tierbench: m.so: built for interface version 99" in message


def test_a_scenario_has_its_own_compilers_and_excuses_missing_ones(here, tmp_path, lacking):
    if not shutil.which("clang++-19"):
        lacking("clang-19 is not installed")
    write(tmp_path / "study/k.c")
    (tmp_path / "study/s.toml").write_text(
        f"""
        kernel.seconds = 0.005
        compilers.small = {{ program = "clang-19", flags = ["-Os", "-I{tmp_path}/include"] }}
        compilers.unfit.flags = "-mno-such-thing"
        [[claim]]
        baseline = "q8_0/ref@scalar"
        candidate = ["file:k.c+small", "dot+unfit", "dot+clang-0"]
        """
    )
    result = here("run", "study/s.toml", *KERNEL_ONLY, "--out", "run", "--json")
    small, unfit, missing = json.loads(result.stdout)["cells"]
    assert [cell["verdict"] for cell in (unfit, missing)] == ["not_run"] * 2
    assert "-mno-such-thing" in unfit["reason"]
    assert "not installed" in missing["reason"]
    stored = (tmp_path / "run/run.json").read_text()
    arm = json.loads(stored)["arms"][small["candidate"]]
    assert arm["compiler"].startswith("clang 19")
    assert arm["flags"].endswith("-Os -I.../include")
    assert str(tmp_path) not in stored
