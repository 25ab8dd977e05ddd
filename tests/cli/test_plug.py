"""`plug` and `--engine`, with a real packaged llama.cpp."""

import json
import os
import shlex
import socket
import subprocess
import sys
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import gguf
import numpy as np
import pytest
from builds import copy_build, patched_build, write_model
from running import started, until

# Other tests run beside these, so threads must not spin.
PASSIVE = {"OMP_WAIT_POLICY": "passive"}
BENCH = ("llama-bench", "-p", "40", "-n", "2", "-r", "1", "-t", "2", "-o", "json")
OURS = "took 100% of the weights that the CPU multiplies: q8_0/"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return write_model(tmp_path_factory.mktemp("model") / "a model.gguf", "qwen2", letters=True)


@pytest.fixture(scope="module")
def plug(tierbench, llama_cpp):
    def run(*command, arms=(), build=llama_cpp, **options):
        words = ("plug", build, *arms, "--formats=q8_0,q4_k", "--", *command)
        return tierbench(*words, env=PASSIVE, **options)

    return run


@pytest.fixture(scope="module")
def environment(tierbench, llama_cpp):
    lines = shlex.split(tierbench("plug", llama_cpp, "--formats=q8_0", "--env").stdout)
    return os.environ | PASSIVE | dict(line.split("=", 1) for line in lines)


def compiled(source, llama_cpp, folder):
    libraries = [llama_cpp / f"lib/libggml-{name}.so" for name in ("cpu", "base")]
    program = folder / source.stem
    compiler = ["c++", "-std=c++20", "-pthread", f"-I{llama_cpp}/include", "-o", program]
    link = f"-Wl,-rpath,{llama_cpp}/lib,--allow-shlib-undefined"
    subprocess.run([*compiler, source, *libraries, link], check=True)
    return program


def test_every_form_of_attention_gives_the_builds_own_results(plug, llama_cpp, root, tmp_path):
    program = compiled(root / "tests/plug/attention.cpp", llama_cpp, tmp_path)
    own, plugged = plug(program), plug(program, arms=["--attention"])
    assert "attention" not in own.stderr
    assert "computes attention with attention@" in plugged.stderr
    assert "leaves attention to the build, since its cache is not" in plugged.stderr
    pairs = list(zip(own.stdout.splitlines(), plugged.stdout.splitlines(), strict=True))
    assert len(pairs) == 18
    for lines in pairs:
        name = lines[0].split()[0]
        expected, values = (np.array(line.split()[1:], float) for line in lines)
        # The build rounds its queries, and may add up in F16.
        error = np.sqrt(np.mean((values - expected) ** 2) / np.mean(expected**2))
        assert error == 0 if name.startswith(("left", "weighted")) else 0 < error < 0.015, name


def test_every_use_of_weights_gives_the_builds_own_results(plug, llama_cpp, root, tmp_path):
    result = plug(compiled(root / "tests/plug/graphs.cpp", llama_cpp, tmp_path))
    buffer_type, *lines = result.stdout.splitlines()
    assert buffer_type == "TIERBENCH"
    assert len(lines) == 2 * 21
    for name, difference in map(str.split, lines):
        # The build computes these itself. In the rest an activation may be rounded the other way.
        exact = name.startswith(("view", "lookup", "cast"))
        assert float(difference) == 0 if exact else float(difference) < 0.01, name
    assert any(float(line.split()[1]) > 0 for line in lines)
    assert "leaves some products" in result.stderr


def saved_perplexity(file):
    """From llama-perplexity's --save-all-logits, since its log may lose its last lines at exit."""
    content = file.read_bytes()
    context, vocabulary, chunks = np.frombuffer(content, "i4", 3, len("_logits_"))
    tokens = np.frombuffer(content, "i4", chunks * context, 20).reshape(chunks, context)
    row = [("scale", "f4"), ("least", "f4"), ("codes", "u2", vocabulary + vocabulary % 2)]
    rows = np.frombuffer(content, row, offset=20 + tokens.nbytes)
    predicted = tokens[:, context // 2 + 1 :].ravel()
    codes = rows["codes"][np.arange(len(rows)), predicted]
    return np.exp(-np.mean(rows["least"] + rows["scale"] * codes))


@pytest.mark.parametrize("options", [(), ("--no-mmap",)], ids=["mapped", "unmapped"])
def test_perplexity_stays(plug, llama_cpp, model, tmp_path, options):
    text, own, ours = (tmp_path / name for name in ("text", "own", "ours"))
    text.write_text("Any text will do for random weights. " * 8)
    words = ("-m", model, "-f", text, "-c", "64", "-t", "2", *options, "--save-all-logits")
    command = [llama_cpp / "bin/llama-perplexity", *words, own]
    subprocess.run(command, env=os.environ | PASSIVE, capture_output=True, check=True)
    plugged = plug("llama-perplexity", *words, ours, arms=["--attention"])
    assert OURS in plugged.stderr
    assert "computes attention" in plugged.stderr
    assert saved_perplexity(ours) == pytest.approx(saved_perplexity(own), rel=0.005)


def test_a_server_answers_four_clients_as_it_does_one(program, llama_cpp, model):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def answer(prompt):
        request = {"prompt": prompt, "n_predict": 8, "temperature": 0, "cache_prompt": False}
        body = json.dumps(request | {"ignore_eos": True}).encode()
        with opener.open(f"http://127.0.0.1:{port}/completion", body, timeout=100) as response:
            return json.load(response)["content"]

    def is_ready():
        assert server.poll() is None
        try:
            return answer("a")
        except OSError:
            return False

    words = ("llama-server", "-m", model, "--host", "127.0.0.1", "-np", "4", "-lv", "1")
    command = (program, "plug", llama_cpp, "--formats=q8_0", "--", *words, "--port", port)
    with started(*command, env=PASSIVE) as server:
        until(is_ready)
        prompts = ["one", "The second", "and a third prompt", "4"]
        alone = [answer(prompt) for prompt in prompts]
        with ThreadPoolExecutor(4) as clients:
            assert list(clients.map(answer, prompts)) == alone
        server.terminate()
        assert OURS in server.communicate()[1]
    assert len(set(alone)) > 1


def test_it_says_when_it_takes_nothing(plug, model, tmp_path):
    other = write_model(tmp_path / "m.gguf", "llama", gguf.GGMLQuantizationType.Q5_0)
    result = plug(*BENCH, "-m", other)
    assert len(json.loads(result.stdout)) == 2
    assert (
        "took 0% of the weights that the CPU multiplies; left to the build: q5_0" in result.stderr
    )
    unoffered = plug("llama-completion", "-m", model, "-p", "a", "-n", "1", "--no-repack")
    assert "took none of the weights" in unoffered.stderr


def test_a_file_runs_only_if_it_is_proven(tierbench, plug, model, tmp_path):
    source = tierbench("new", "q8_0").stdout
    (tmp_path / "k.cpp").write_text(source)
    arms = [f"file:{tmp_path}/k.cpp", "best"]
    first, second = (plug(*BENCH, "-m", model, arms=arms).stderr for _ in range(2))
    assert "multiplies: file:k.cpp@" in first
    assert "Proving file:k.cpp" in first
    assert "Proving" not in second
    (tmp_path / "k.cpp").write_text(source.replace("*s = ", "*s = 1.01f * "))
    refused = plug("touch", tmp_path / "ran", arms=arms, status=1)
    assert "failed its proof" in refused.stderr
    assert not (tmp_path / "ran").exists()


def test_the_status_and_the_words_are_the_commands_own(plug):
    result = plug("sh", "-c", 'printf "%s|" "$@"; exit 7', "sh", "--json", "--", "a b", status=7)
    assert result.stdout == "--json|--|a b|"


LOAD_IN_PYTHON = """
import ctypes, sys
llama = ctypes.CDLL(sys.argv[1])
llama.llama_backend_init()
llama.llama_print_system_info()
print("ggml-plugin" in open("/proc/self/maps").read())
"""


def test_the_environment_serves_a_library_that_python_loads(environment, llama_cpp):
    command = [sys.executable, "-c", LOAD_IN_PYTHON, llama_cpp / "lib/libllama.so"]
    assert subprocess.check_output(command, env=environment, text=True) == "True\n"


def test_the_environment_ends_a_program_with_another_ggml(environment, llama_cpp, tmp_path):
    other = copy_build(llama_cpp, tmp_path / "other")
    with (other / "lib/libggml-base.so").resolve().open("ab") as library:
        library.write(b"rebuilt")
    command = [sys.executable, "-c", LOAD_IN_PYTHON, other / "lib/libllama.so"]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 2
    assert "set up for another build" in result.stderr


def test_a_program_that_holds_ggml_itself_is_refused(plug, tmp_path):
    message = "not enough space in the context's memory pool"
    source = f'int puts(const char*); int main() {{ puts("{message}"); }}'
    subprocess.run(["cc", "-xc", "-", "-o", tmp_path / "static"], input=source.encode(), check=True)
    for command in ([], ["env"]):
        assert "statically" in plug(*command, tmp_path / "static", status=2).stderr


def test_a_build_that_does_not_fit_is_refused(plug, llama_cpp, tmp_path):
    copy_build(llama_cpp, tmp_path / "alone", ("libggml",))
    assert "no libllama.so" in plug("true", build=tmp_path / "alone", status=2).stderr
    # As if its tensors were written through a function with other parameters.
    swapped = """
    #if __has_include("ggml/plugin/protocol.h")
    #define ggml_backend_tensor_set(t, d, o, n) ggml_backend_tensor_memset(t, 0, o, n)
    #endif
    """
    other = patched_build(llama_cpp, tmp_path / "other", "")
    with (other / "include/ggml-backend.h").open("a") as header:
        header.write(swapped.replace("\n    ", "\n"))
    refused = plug("true", build=other, status=2)
    assert "does not fit this build: its buffers work otherwise" in refused.stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ((), "either a command after --"),
        (("--", "llama-none"), "no such program"),
        (("ggml:.", "--env"), "is a build"),
        (("dot:by-token", "--env"), "only in a campaign"),
        (("q4_0/dot", "--formats=q8_0", "--env"), "not among the formats"),
    ],
)
def test_bad_input(tierbench, llama_cpp, words, cause):
    assert cause in tierbench("plug", llama_cpp, *words, status=2).stderr


# Each passes its proof.
FAULTS_AT_K_2880 = {
    "large_scales_in_half_precision": "wrong result in blk.0.ffn_down.weight",
    "large_scratch_overrun": "crashed with SIGSEGV",
    "large_pack_overrun": "crashed with SIGABRT",
    "large_ends_the_process": "exited with status 3",
}
SCENARIO = """
budget = "quick"
levels = "model"
phases = "prefill"
model = {{ seconds = 0.02, name = "m.gguf", pp = 40 }}
claim = [{{ baseline = "ggml:{build}", candidate = {candidates} }}]
"""


@pytest.mark.alone
def test_an_engine_judges_kernels_on_an_architecture_that_only_it_knows(
    tierbench, llama_cpp, root, tmp_path, validate
):
    write_model(tmp_path / "m.gguf", "qwen2", width=2880)
    mutants = [f"file:{root}/tests/mutants/mutants.cpp#{name}" for name in FAULTS_AT_K_2880]
    candidates = json.dumps(["q8_0/best", *mutants])
    (tmp_path / "s.toml").write_text(SCENARIO.format(build=llama_cpp, candidates=candidates))
    assert "--engine ggml:DIR" in tierbench("run", "s.toml", cwd=tmp_path, status=2).stderr
    result = tierbench("run", "s.toml", f"--engine=ggml:{llama_cpp}", "--out=run", cwd=tmp_path)
    assert f"in ggml:{llama_cpp.name}" in result.stdout

    run, verdicts = (
        json.loads((tmp_path / f"run/{n}.json").read_text()) for n in ("run", "verdicts")
    )
    validate("run", run)
    validate("verdicts", verdicts)
    assert str(llama_cpp) not in run["command"]
    right, *wrong = verdicts["cells"]
    assert right["checked"]
    assert right["candidate_result"]["path"].startswith("plug-in")
    assert right["baseline_result"]["huge_pages"] == right["candidate_result"]["huge_pages"] == 0
    assert 0 < right["replaced_share"] < 1
    assert right["quality"]["from_baseline"]["mean_kl"] < 0.01
    for cell, cause in zip(wrong, FAULTS_AT_K_2880.values(), strict=True):
        assert run["proofs"][cell["candidate"]]["status"] == "pass"
        assert cell["verdict"] == "wrong"
        assert cause in cell["reason"]


@pytest.mark.alone
def test_a_plugged_build_is_an_arm(tierbench, llama_cpp, model, tmp_path, validate):
    arms = (f"q8_0/ggml:{llama_cpp}", f"ggml:{llama_cpp}:plug:small-pages")
    scenario = SCENARIO.format(build=llama_cpp, candidates=json.dumps(arms[1]))
    (tmp_path / "s.toml").write_text(scenario.replace("m.gguf", str(model)))
    tierbench("run", "s.toml", "--depth=300", "--out=run", cwd=tmp_path)
    run, verdicts = (
        json.loads((tmp_path / f"run/{n}.json").read_text()) for n in ("run", "verdicts")
    )
    validate("run", run)
    (cell,) = verdicts["cells"]
    assert cell["checked"]
    assert "same_code" not in cell["flags"]
    assert cell["verdict"] not in ("wrong", "not_run")
    assert cell["candidate_result"]["path"].startswith("plug-in")
    assert cell["candidate_result"]["huge_pages"] == 0
    assert cell["quality"]["from_baseline"]["mean_kl"] < 0.01
    refusal = tierbench("ab", arms[0], f"ggml:{llama_cpp}:no-repack:plug", status=2)
    assert "offers a plug-in no weights" in refusal.stderr


@pytest.mark.parametrize(
    ("arms", "engine", "cause"),
    [
        (("q8_0/ref", "q8_0/dot"), "best", "has no engine"),
        (("q8_0/ref", "q8_0/dot"), "ggml:{build}:no-repack", "one whole build"),
        (("q8_0/ggml:{build}", "ggml:{build}"), "ggml:{build}", "every arm is a build"),
    ],
)
def test_an_engine_that_will_not_do(tierbench, llama_cpp, arms, engine, cause):
    words = [word.format(build=llama_cpp) for word in (*arms, f"--engine={engine}")]
    assert cause in tierbench("ab", *words, status=2).stderr
