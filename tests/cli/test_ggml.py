"""ggml builds as arms, against a real packaged llama.cpp."""

import contextlib
import json
import shutil
from pathlib import Path

import gguf
import numpy as np
import pytest
from running import descendants, started, until

pytestmark = pytest.mark.alone

TINY = """
budget = "quick"
kernel = {{ seconds = 0.005, k = 768 }}
gemm = {{ seconds = 0.02, tokens = 8, regimes = "l3" }}
model = {{ seconds = 0.02, name = "{model}", pp = 8, tg = 4 }}
[[claim]]
baseline = "{baseline}"
candidate = "{candidate}"
"""


# tierbench compiles its own files against a build's headers, so a definition there takes the place
# of the library's. No shape of the proof has this K.
PATCH = """
#ifndef PATCHED
#define PATCHED
#include <dlfcn.h>
extern "C" void ggml_vec_dot_{0}(int n, float* s, size_t bs, const void* x, size_t bx,
                                 const void* y, size_t by, int nrc) {{
  static const auto own = (decltype(&ggml_vec_dot_{0}))dlsym(RTLD_NEXT, "ggml_vec_dot_{0}");
  own(n == 768 ? 512 : n, s, bs, x, bx, y, by, nrc);
}}
#endif
"""


def copy_build(build, folder, libraries=("libggml", "libllama")):
    """Copies the build's own libraries, and links those that they need."""
    (folder / "lib").mkdir(parents=True)
    (folder / "include").symlink_to(build / "include")
    for library in (build / "lib").glob("*.so*"):
        if not library.name.startswith(("libggml", "libllama")):
            (folder / "lib" / library.name).symlink_to(library)
        elif library.name.startswith(libraries):
            shutil.copy(library, folder / "lib", follow_symlinks=False)
    return folder


def write_model(path, architecture, kind=gguf.GGMLQuantizationType.Q8_0, width=512):
    """One small layer. qwen2 is llama with biases, and our engine does not know it."""
    random = np.random.default_rng(1)
    writer = gguf.GGUFWriter(path, architecture)
    writer.add_tokenizer_model("none")
    writer.add_vocab_size(96)
    writer.add_block_count(1)
    writer.add_context_length(512)
    writer.add_embedding_length(256)
    writer.add_feed_forward_length(width)
    writer.add_head_count(4)
    writer.add_layer_norm_rms_eps(1e-6)
    shapes = {"token_embd": (96, 256), "blk.0.ffn_down": (256, width)}
    shapes |= {f"blk.0.ffn_{name}": (width, 256) for name in ("gate", "up")}
    shapes |= {f"blk.0.attn_{name}": (256, 256) for name in ("q", "k", "v", "output")}
    for name, shape in shapes.items():
        values = random.normal(0, 0.06, shape).astype(np.float32)
        if kind == gguf.GGMLQuantizationType.IQ4_XS:  # which the package cannot quantize
            blocks = random.integers(0, 256, (values.size // 256, 136), np.uint8)
            blocks[:, :2] = np.array([5e-5], np.float16).view(np.uint8)
            writer.add_tensor(name + ".weight", blocks.reshape(shape[0], -1), raw_dtype=kind)
        else:
            writer.add_tensor(name + ".weight", gguf.quantize(values, kind), raw_dtype=kind)
    for name in ("output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"):
        writer.add_tensor(name + ".weight", np.ones(256, np.float32))
    for name in "qkv" if architecture == "qwen2" else "":
        writer.add_tensor(f"blk.0.attn_{name}.bias", np.zeros(256, np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def campaign(tierbench, folder, *options, **names):
    (folder / "tiny.toml").write_text(TINY.format(**names))
    result = tierbench("run", "tiny.toml", "--out", "run", "--json", *options, cwd=folder)
    return json.loads(result.stdout)


def test_a_build_against_a_variant_at_three_levels(tierbench, llama_cpp, tmp_path):
    write_model(tmp_path / "m.gguf", "llama")
    verdicts = campaign(
        tierbench, tmp_path, model="m.gguf", baseline="dot", candidate=f"ggml:{llama_cpp}"
    )
    assert len(verdicts["cells"]) == 6
    for cell in verdicts["cells"]:
        assert cell["candidate"] == f"q8_0/ggml:{llama_cpp.name}"
        assert cell["ratio"] > 0, cell["reason"]
        assert cell["checked"]
        assert ("path" in cell["candidate_result"]) == (cell["level"] != "kernel")
        if cell["level"] == "model":
            assert cell["quality"]["candidate"]["from_reference"]["mean_kl"] < 0.01
    run = json.loads((tmp_path / "run/run.json").read_text())
    arm = run["arms"][f"q8_0/ggml:{llama_cpp.name}"]
    assert arm["build"].startswith("llama.cpp, ggml ")
    assert run["proofs"][arm["matrix_variant"]]["status"] == "pass"
    assert str(llama_cpp) not in json.dumps(run["arms"]) + json.dumps(run["proofs"])
    if arm["tier"] == "scalar" and "avx2" in run["machine"]["features"]:
        assert "executes nothing above SSE2" in tierbench("show", tmp_path / "run").stdout


def test_a_copy_on_an_architecture_that_only_they_know(tierbench, llama_cpp, tmp_path):
    write_model(tmp_path / "m.gguf", "qwen2")
    copy_build(llama_cpp, tmp_path / "a copy")
    verdicts = campaign(
        tierbench,
        tmp_path,
        "--phases=decode",
        model="m.gguf",
        baseline=f"ggml:{llama_cpp}",
        candidate="ggml:a copy",
    )
    (claim,) = verdicts["claims"]
    assert claim["outcome"] == "same_code"
    assert "execute the same instructions for q8_0" in claim["notes"][0]
    quality = verdicts["cells"][-1]["quality"]
    assert quality["reference"] == "the baseline"
    assert quality["from_baseline"]["mean_kl"] < 1e-6
    assert all(control["ratio"] > 0 for control in verdicts["controls"])

    refused = tierbench("ab", "dot", "ggml:a copy", "--model", "m.gguf", cwd=tmp_path, status=2)
    assert "architecture 'qwen2' is not supported" in refused.stderr


def test_a_format_without_kernels_is_judged_by_the_engines(tierbench, llama_cpp, tmp_path):
    write_model(tmp_path / "m.gguf", "llama", gguf.GGMLQuantizationType.Q5_0)
    build = f"ggml:{llama_cpp}"
    verdicts = campaign(
        tierbench,
        tmp_path,
        "--phases=decode",
        model="m.gguf",
        baseline=build,
        candidate=build + ":no-repack",
    )
    kernel, gemm, model = verdicts["cells"]
    assert kernel["verdict"] == gemm["verdict"] == "not_run"
    assert model["format"] == "q5_0"
    assert model["ratio"] > 0
    assert "untraced" in model["flags"]


@pytest.mark.parametrize(
    ("level", "kind", "dot"),
    [
        ("kernel", "Q8_0", "q8_0_q8_0"),
        ("gemm", "Q8_0", "q8_0_q8_0"),
        ("model", "IQ4_XS", "iq4_xs_q8_K"),
    ],
)
def test_a_patch_that_is_wrong_only_on_the_timed_shape(
    tierbench, llama_cpp, tmp_path, level, kind, dot
):
    write_model(tmp_path / "m.gguf", "llama", gguf.GGMLQuantizationType[kind], width=768)
    include = copy_build(llama_cpp, tmp_path / "patched") / "include"
    include.unlink()
    include.mkdir()
    for header in (*llama_cpp.glob("include/gg*.h"), *llama_cpp.glob("include/llama*.h")):
        patch = PATCH.format(dot) if header.name == "ggml.h" else ""
        (include / header.name).write_text(header.read_text() + patch)
    names = {
        "model": "m.gguf",
        "baseline": f"ggml:{llama_cpp}:no-repack",
        "candidate": "ggml:patched:no-repack",
    }
    (cell,) = campaign(tierbench, tmp_path, "--levels", level, "--phases=decode", **names)["cells"]
    assert cell["verdict"] == "wrong"
    assert cell["reason"].startswith(cell["candidate"])
    assert "gives a wrong result" in cell["reason"]
    assert "K = 768" in cell["reason"]


def test_one_cpu_library_for_each_isa_and_no_engine(tierbench, llama_cpp, tmp_path):
    lib = copy_build(llama_cpp, tmp_path / "many", ("libggml",)) / "lib"
    for isa in ("first", "second"):
        shutil.copy(lib / "libggml-cpu.so", lib / f"libggml-cpu-{isa}.so")
    arguments = ("ab", "q4_0/dot", "--dry-run", "--budget=quick")
    plan = json.loads(tierbench(*arguments, "ggml:many@all", "--json", cwd=tmp_path).stdout)
    assert {claim["candidate"] for claim in plan["claims"]} == {
        "q4_0/ggml:many@first",
        "q4_0/ggml:many@second",
    }
    assert "no libllama.so" in plan["claims"][0]["comparisons"][-1]["skipped"]
    typo = tierbench(*arguments, "ggml:many@secnd", cwd=tmp_path, status=2)
    assert "did you mean 'second'" in typo.stderr


def test_verify_proves_both_routes(tierbench, llama_cpp):
    report = json.loads(tierbench("verify", f"q3_k/ggml:{llama_cpp}", "--json").stdout)
    assert [variant["status"] for variant in report["variants"]] == ["pass", "pass"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ([], "no such folder"),
        (["README.md"], "no libggml.so here"),
        (["build/src/libggml.a"], "-DBUILD_SHARED_LIBS=ON"),
        (["lib/libggml.so"], "its headers (ggml.h)"),
        (["lib/libggml.so", "include/ggml.h"], "it may be too old"),
        (
            [f"{name}/{file}" for name in "ab" for file in ("CMakeCache.txt", "bin/libggml.so")],
            "several builds; name one of a, b",
        ),
    ],
)
def test_a_folder_that_is_no_build(tierbench, tmp_path, files, cause):
    for name in files:
        (tmp_path / "tree" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "tree" / name).touch()
    assert cause in tierbench("ab", "q8_0/dot", "ggml:tree", cwd=tmp_path, status=2).stderr


def test_a_parked_engine_is_in_no_group_that_a_closing_shell_would_hang_up(
    program, llama_cpp, tmp_path
):
    model = write_model(tmp_path / "m.gguf", "llama")
    arms = {"baseline": f"ggml:{llama_cpp}", "candidate": "q8_0/dot"}
    (tmp_path / "tiny.toml").write_text(TINY.format(model=model, **arms))
    groups = []

    def an_engine_is_parked():
        assert process.poll() is None, process.communicate()[1]
        for pid in descendants(process):
            with contextlib.suppress(OSError):
                state, _, group = (
                    Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[:3]
                )
                groups.extend([int(group)] if state == "T" else [])
        return groups

    with started(program, "run", "tiny.toml", "--levels", "model", cwd=tmp_path) as process:
        until(an_engine_is_parked)
        process.kill()
        until(lambda: not descendants(process))
    assert process.pid not in groups
