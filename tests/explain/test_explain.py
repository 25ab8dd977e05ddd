"""`explain` on planted slowdowns, on our own kernels, on a build, and in a campaign."""

import json
import os
import pty
import re
import subprocess
from pathlib import Path

import pytest

PLANTED = Path(__file__).parent / "kernels/planted.cpp"
needs_avx2 = pytest.mark.skipif(
    "avx2" not in Path("/proc/cpuinfo").read_text().split(), reason="the kernel is for AVX2"
)
pytestmark = pytest.mark.alone


def plant(folder, macro):
    (folder / f"{macro}.cpp").write_text(f'#define {macro}\n#include "{PLANTED}"\n')
    return f"file:{macro}.cpp@avx2"


def explained(tierbench, folder, *arms):
    return json.loads(tierbench("explain", *arms, "--json", cwd=folder).stdout)


@needs_avx2
@pytest.mark.parametrize(
    ("macro", "cause", "note"),
    [
        ("SPILLS", "spills registers", "spill"),
        ("HORIZONTAL_SUM", "has a horizontal sum", "horizontal sum"),
        ("ONE_CHAIN", "waits for a dependency chain through vfmadd", "chain"),
        ("SCALAR_HALVES", "has scalar F16 conversion", "scalar F16"),
        ("SPLIT_LOADS", "has loads that split cache lines", "splits lines"),
    ],
)
def test_the_first_sentence_names_a_planted_cause(tierbench, tmp_path, macro, cause, note):
    slow = plant(tmp_path, macro)
    result = explained(tierbench, tmp_path, plant(tmp_path, "CLEAN"), slow)
    assert result["differences"][0].startswith(f"{slow} {cause}")
    lines = [line for loop in result["arms"][1]["loops"] for line in loop["instructions"]]
    assert any(note in line["note"] for line in lines)


@needs_avx2
def test_a_load_of_two_stores_is_named(tierbench, tmp_path):
    slow = plant(tmp_path, "STALLED_LOADS")
    result = explained(tierbench, tmp_path, plant(tmp_path, "CLEAN"), slow)
    assert result["differences"][0].startswith(f"{slow} loads what it has just stored in pieces")


@needs_avx2
def test_two_copies_do_not_differ_and_their_counts_are_right(tierbench, tmp_path):
    result = explained(tierbench, tmp_path, plant(tmp_path, "CLEAN"), plant(tmp_path, "COPY"))
    assert [text.split(":")[0] for text in result["differences"]] == ["Nothing differs"]
    assert result["tile"] is None
    arm = result["arms"][0]
    # In each block vpmaddubsw, vpmaddwd and an FMA; in each group of eight a vmulps.
    assert arm["classes"]["multiply"] == pytest.approx(3.125)
    assert sum(arm["classes"].values()) == pytest.approx(arm["instructions_per_32_weights"])
    assert arm["spills_per_32_weights"] < 0.02
    assert arm["split_loads_per_32_weights"] == 0
    assert arm["bounds"][arm["limit"]] == max(arm["bounds"].values())
    loop = arm["loops"][0]
    assert loop["time_share"] > 0.5
    products = [line for line in loop["instructions"] if line["text"].startswith("vpmaddubsw")]
    assert [line["count"] for line in products] == [0.125] * 8
    assert all(re.fullmatch(r"planted\.cpp:\d+", line["source"]) for line in products)


def test_a_tuned_kernel_has_a_tile_and_agrees_with_its_trace(tierbench, tmp_path):
    result = explained(tierbench, tmp_path, "q4_0/dot", "best")
    assert result["tile"]["tokens"] > 1
    assert all(len(arm["loops"]) > 0 for arm in result["tile"]["arms"])
    arm = result["arms"][0]
    (proof,) = json.loads(tierbench("verify", arm["id"], "--json").stdout)["variants"]
    traced = proof["trace"]["one_token"]["instructions_per_32_weights"]
    assert arm["instructions_per_32_weights"] == pytest.approx(traced, rel=0.1)
    assert {"l2", "dram"} <= {roof["roof"] for roof in arm["roofs"]}


def test_a_build_is_explained_in_colour_on_a_terminal(program, llama_cpp):
    reader, terminal = pty.openpty()
    command = [program, "explain", f"q4_0/ggml:{llama_cpp}"]
    with subprocess.Popen(command, stdout=terminal, env=os.environ | {"NO_COLOR": ""}) as process:
        os.close(terminal)
        text = b""
        try:
            while piece := os.read(reader, 65536):
                text += piece
        except OSError:  # the terminal's other end is closed
            os.close(reader)
    assert process.returncode == 0
    assert b"\x1b[1m" in text
    assert b"of the time in ggml_vec_dot_q4_0_q8_0" in text


@pytest.mark.parametrize(
    ("change", "message"), [("*s = 2 * sum;", "gives a wrong result"), ("abort();", "SIGABRT")]
)
def test_a_wrong_kernel_is_named_and_not_explained(tierbench, tmp_path, change, message):
    (tmp_path / "k.c").write_text(tierbench("new", "q4_0").stdout.replace("*s = sum;", change))
    result = tierbench("explain", "dot", "file:k.c", cwd=tmp_path, status=1)
    assert re.search(f"file:k.c@\\w+ .*{message}", result.stderr)
    assert result.stdout == ""


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["best"], "one format is needed"),
        (["q4_0/dot", "q8_0/dot"], "different formats"),
        (["q4_k/dot", "--k=100"], "no whole number"),
    ],
)
def test_bad_requests(tierbench, words, message):
    assert message in tierbench("explain", *words, status=2).stderr


@needs_avx2
def test_a_claim_that_loses_says_why_in_the_summary_and_the_report(tierbench, validate, tmp_path):
    arms = (plant(tmp_path, "CLEAN"), plant(tmp_path, "SCALAR_HALVES"))
    options = ("--levels=kernel", "--phases=decode", "--budget=quick", "--out=run", "--json")
    (claim,) = json.loads(tierbench("ab", *arms, *options, cwd=tmp_path).stdout)["claims"]
    assert claim["why"].startswith(f"no gain at kernel: {arms[1]} has scalar F16 conversion")
    assert claim["why"].endswith(f"`tierbench explain {' '.join(arms)}` has more")
    stored = (tmp_path / "run/run.json").read_text()
    validate("run", json.loads(stored))
    assert str(PLANTED.parent) not in stored
    tierbench("report", "run", "--out=report", cwd=tmp_path)
    page = (tmp_path / "report/index.html").read_text()
    assert "Where the time goes" in page
    assert "&lt;- scalar F16" in page


@needs_avx2
def test_micro_takes_a_file(tierbench, tmp_path):
    flags = ("--benchmark_filter=decode/l2", "--benchmark_min_time=0.01", "--benchmark_format=json")
    result = tierbench("micro", plant(tmp_path, "CLEAN"), *flags, cwd=tmp_path)
    names = [each["name"] for each in json.loads(result.stdout)["benchmarks"]]
    assert names == ["file:CLEAN.cpp@avx2/decode/l2"]


@needs_avx2
def test_the_manuals_kernels_are_right(tierbench, root, tmp_path):
    page = (root / "docs/explain.md").read_text()
    vec_dot, descriptor = re.findall(r"```c\n(.*?)```", page, re.DOTALL)
    for name, options, code in (("a", [], vec_dot), ("b", ["--descriptor"], descriptor)):
        text = tierbench("new", "q4_0", *options).stdout
        last_function = re.findall(r"^static void \w+\(", code, re.MULTILINE)[-1]
        end = text.index("\n}\n", text.index(last_function)) + 3
        (tmp_path / f"{name}.c").write_text(
            text[: text.index(code[: code.index("(" if name == "a" else "=")])] + code + text[end:]
        )
    tierbench("verify", "file:a.c@avx2", "file:b.c@avx2", cwd=tmp_path)
