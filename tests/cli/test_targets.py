"""Targets against peers that the command line gives."""

import json

import pytest
from running import records

SCENARIO = """
budget = "quick"
levels = "gemm"
gemm = { seconds = 0.005, tokens = 4, threads = 1 }
model.name = "bonsai-1.7b"
[[claim]]
baseline = ["tq2_0/ggml:{one}", "tq2_0/ggml:{one}:no-repack", "ptq1_0/ggml:{one}", "ggml:{other}"]
candidate = "ptq1_0/dot"
target = 1000
target_roof_fraction = 0.5
"""


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "give at least one of --peer ggml=DIR --peer ik=DIR"),
        (["--peer", "ggml"], "expected NAME=DIR"),
        (["--peer", "gml=."], "did you mean 'ggml'?"),
        (["--peer", "ik=a", "--peer", "ik=b"], "given twice"),
        (["--peer", "ggml=nowhere"], "nowhere: no such folder"),
    ],
)
def test_bad_peers(tierbench, options, message):
    assert message in tierbench("run", "peers", *options, status=2).stderr


@pytest.mark.alone
def test_a_target_against_a_peer_in_another_format(tierbench, llama_cpp, validate, tmp_path):
    (tmp_path / "s.toml").write_text(SCENARIO)
    shown = tierbench(
        "run", "s.toml", "--peer", f"one={llama_cpp}", "--out", "run", cwd=tmp_path
    ).stdout
    assert "Targets: 2 missed" in shown
    assert "add --peer other=DIR" in shown
    assert " vs " not in shown
    profiles = [line for line in shown.splitlines() if "; from L2, with" in line]
    assert len(profiles) == 2
    assert all(line.startswith("  ptq1_0/dot@") and ": multiply " in line for line in profiles)

    stored = {}
    for name in ("run", "verdicts"):
        text = (tmp_path / f"run/{name}.json").read_text()
        assert str(llama_cpp) not in text
        stored[name] = json.loads(text)
        validate(name, stored[name])
    for target in stored["verdicts"]["targets"]:
        assert [rival["id"] for rival in target["rivals"]] == [
            "tq2_0/ggml:one",
            "ptq1_0/ggml:other",
        ]
        cell = stored["verdicts"]["cells"][target["rivals"][0]["cell"]]
        # Weights per byte tell that each arm read a layer of its own format.
        assert cell["baseline_result"]["intensity"] == pytest.approx(
            cell["tokens"] * 256 / 66, 1e-3
        )
        assert cell["candidate_result"]["intensity"] > cell["baseline_result"]["intensity"]
        assert (target["roof"], target["packed_size"]) == ("dram", 1)

    assert "| missed |" in tierbench("show", tmp_path / "run", "--markdown").stdout
    tierbench("report", tmp_path / "run", "--out", tmp_path / "report")
    for page in ("index.html", "report.md"):
        assert "✕ missed" in (tmp_path / "report" / page).read_text()
        assert "Where the time goes" in (tmp_path / "report" / page).read_text()


@pytest.mark.alone
def test_a_build_that_misses_its_target_is_profiled_by_op(tierbench, llama_cpp, tmp_path):
    (tmp_path / "s.toml").write_text("""
        budget = "quick"
        levels = "model"
        phases = "decode"
        model = { name = "smollm2-135m", layers = 2, tg = 4, seconds = 0.01 }
        quality.tokens = 8
        [[claim]]
        formats = "q8_0"
        baseline = "ggml:{one}"
        candidate = "ggml:{one}:plug"
        target = 1000
        """)
    shown = tierbench("run", "s.toml", "--peer", f"one={llama_cpp}", "--out", "run", cwd=tmp_path)
    (profile,) = (line for line in shown.stdout.splitlines() if "MUL_MAT" in line)
    assert profile.startswith("  q8_0/ggml:one:plug, ")
    assert " MUL_MAT q8_0 " in profile
    (cell,) = json.loads((tmp_path / "run/verdicts.json").read_bytes())["cells"]
    assert "ops" not in cell["baseline_result"]
    assert "The baseline was not profiled" in shown.stdout
    assert "The builds were not profiled" not in shown.stdout

    # Other load may preempt most of these short calls, so only the quickest ones are compared.
    visits = [each for each in map(json.loads, records(tmp_path / "run")) if "arms" in each]
    profiled = [arm for visit in visits for arm in visit["arms"] if "ops" in arm]
    ops = min((arm["ops"] for arm in profiled), key=lambda ops: sum(op["ns"] for op in ops))
    assert sum(op["ns"] for op in ops) > 0.5 * min(min(arm["ns"]) for arm in profiled)
    largest = max(ops, key=lambda op: op["ns"])
    assert (largest["op"], largest["format"]) == ("MUL_MAT", "q8_0")
