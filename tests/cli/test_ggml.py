"""ggml builds as arms, against a real packaged llama.cpp."""

import contextlib
import json
import shutil
from pathlib import Path

import gguf
import pytest
from builds import copy_build, dot_patch, patched_build, write_model
from running import descendants, started, until

pytestmark = pytest.mark.alone

TINY = """
budget = "quick"
minimum_effect = 0.3  # so that noise seldom leaves a cell undecided, and in for further passes
kernel = {{ seconds = 0.005, k = 1280 }}
gemm = {{ seconds = 0.02, tokens = 8, regimes = "l3" }}
model = {{ seconds = 0.02, name = "{model}", pp = 8, tg = 4 }}
[[claim]]
baseline = "{baseline}"
candidate = "{candidate}"
"""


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
        assert 0 <= cell["candidate_result"]["huge_pages"] <= 1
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


def test_a_format_without_kernels_of_ours_is_judged_at_every_level(tierbench, llama_cpp, tmp_path):
    write_model(tmp_path / "m.gguf", "llama", gguf.GGMLQuantizationType.IQ3_S)
    build = f"ggml:{llama_cpp}"
    verdicts = campaign(
        tierbench,
        tmp_path,
        "--phases=decode",
        model="m.gguf",
        baseline=build,
        candidate=build + ":no-repack",
    )
    assert [cell["level"] for cell in verdicts["cells"]] == ["kernel", "gemm", "model"]
    for cell in verdicts["cells"]:
        assert (cell["format"], cell["checked"]) == ("iq3_s", True)
        assert cell["ratio"] > 0
        assert "untraced" not in cell["flags"]


@pytest.fixture(scope="module")
def wrong_at_1280(llama_cpp, tmp_path_factory):
    """No shape of the proof has this K."""
    length = "n == 1280 ? 1024 : n"
    patch = dot_patch("q4_0_q8_0", length) + dot_patch("iq4_xs_q8_K", length)
    return patched_build(llama_cpp, tmp_path_factory.mktemp("build") / "patched", patch)


@pytest.mark.parametrize(
    ("level", "kind"), [("kernel", "Q4_0"), ("gemm", "Q4_0"), ("model", "IQ4_XS")]
)
def test_a_patch_that_is_wrong_only_on_the_timed_shape(
    tierbench, llama_cpp, wrong_at_1280, tmp_path, level, kind
):
    write_model(tmp_path / "m.gguf", "llama", gguf.GGMLQuantizationType[kind], width=1280)
    names = {
        "model": "m.gguf",
        "baseline": f"ggml:{llama_cpp}:no-repack",
        "candidate": f"ggml:{wrong_at_1280}:no-repack",
    }
    (cell,) = campaign(tierbench, tmp_path, "--levels", level, "--phases=decode", **names)["cells"]
    assert cell["verdict"] == "wrong"
    assert cell["reason"].startswith(cell["candidate"])
    assert "gives a wrong result" in cell["reason"]
    assert "K = 1280" in cell["reason"]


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
