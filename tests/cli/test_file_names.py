"""Files and folders whose names are not UTF-8."""

import json
import os
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest
from running import KERNEL_ONLY, SMALL, await_records, started
from test_ggml import TINY, write_model
from test_kernel_files import DOT, LINE

Tierbench = Callable[..., bytes]

ACUTE, GRAVE = os.fsdecode(b"caf\xe9"), os.fsdecode(b"caf\xe8")
MEASURED = {"win", "tie", "loss", "inconclusive"}


@pytest.fixture
def folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """The working folder. It and the cache have Latin-1 names too."""
    path = tmp_path / ACUTE
    path.mkdir()
    monkeypatch.setenv("TIERBENCH_CACHE", str(tmp_path / GRAVE))
    monkeypatch.setenv("PYTHONIOENCODING", "utf-8")  # which is strict, as in most locales
    return path


@pytest.fixture
def run(program: Path, folder: Path) -> Tierbench:
    def output(*arguments: str, status: int = 0) -> bytes:
        result = subprocess.run([program, *arguments], cwd=folder, capture_output=True, check=False)
        assert result.returncode == status, result.stderr + result.stdout
        return result.stdout

    return output


def write_kernel(folder: Path, stem: str, offset: int = 0) -> str:
    """Returns its arm."""
    (folder / f"{stem}.h").write_text(f"#define OFFSET {offset}\n")
    (folder / f"{stem}.c").write_bytes(os.fsencode(DOT.replace("offset.h", f"{stem}.h") + LINE))
    return f"file:{stem}.c"


def verdicts_of(output: bytes, candidate: str) -> set[str]:
    return {c["verdict"] for c in json.loads(output)["cells"] if candidate in c["candidate"]}


def test_kernels_that_differ_in_one_byte_of_their_names(run: Tierbench, folder: Path) -> None:
    right, wrong = write_kernel(folder, ACUTE), write_kernel(folder, GRAVE, offset=1)
    proofs = json.loads(run("verify", right, wrong, "--json", status=1))["variants"]
    assert {proof["id"].partition("@")[0]: proof["status"] for proof in proofs} == {
        r"file:caf\xE9.c": "pass",
        r"file:caf\xE8.c": "fail",
    }

    verdicts = run("ab", "q8_0/dot", right, wrong, *KERNEL_ONLY, "--out", GRAVE, "--json")
    assert verdicts_of(verdicts, r"caf\xE9.c") & MEASURED
    assert verdicts_of(verdicts, r"caf\xE8.c") == {"wrong"}
    assert run("show", GRAVE, "--json") == verdicts
    assert r"file:caf\xE9.c" in run("show", GRAVE).decode()
    command = json.loads((folder / GRAVE / "run.json").read_bytes())["command"]
    assert r"'file:caf\xE9.c' 'file:caf\xE8.c'" in command
    assert run("report", GRAVE) == os.fsencode(f"{GRAVE}/report/index.html\n")
    assert r"file:caf\xE9.c" in (folder / GRAVE / "report/index.html").read_text(encoding="utf-8")


def test_a_module_that_does_not_load(run: Tierbench, folder: Path) -> None:
    arm = write_kernel(folder, ACUTE)
    with (folder / f"{ACUTE}.c").open("a") as source:
        source.write("__attribute__((constructor)) static void start(void) { abort(); }\n")
    (proof,) = json.loads(run("verify", arm, "--json", status=1))["variants"]
    assert "SIGABRT" in proof["reason"]


@pytest.mark.alone
def test_two_scenarios_and_a_model_are_resumed(run: Tierbench, program: Path, folder: Path) -> None:
    write_model(folder / f"{ACUTE}.gguf", "llama")
    arm = write_kernel(folder, "kernel")
    (folder / f"{ACUTE}.toml").write_text(SMALL)
    (folder / f"{GRAVE}.toml").write_text(
        TINY.format(model="m", baseline="q8_0/dot", candidate=arm).replace('name = "m", ', "")
    )
    options = ("--model", f"{ACUTE}.gguf", "--phases", "decode", "--out", ACUTE)
    with started(program, "run", f"{ACUTE}.toml", f"{GRAVE}.toml", *options, cwd=folder) as process:
        await_records(process, folder / ACUTE, 1)
    assert (folder / ACUTE / "paths.json").exists()

    verdicts = json.loads(run("run", "--resume", ACUTE, "--json"))
    assert {claim["scenario"] for claim in verdicts["claims"]} == {r"caf\xE9", r"caf\xE8"}
    (cell,) = (cell for cell in verdicts["cells"] if cell["level"] == "model")
    assert cell["verdict"] in MEASURED
    assert r"caf\xE9.gguf" in run("show", ACUTE, "--cells").decode()


@pytest.mark.alone
def test_two_builds(run: Tierbench, llama_cpp: Path, folder: Path) -> None:
    for name in (ACUTE, GRAVE):
        (folder / name).symlink_to(llama_cpp)
    model = write_model(folder / "m.gguf", "llama")
    (folder / "s.toml").write_text(
        TINY.format(model=model.name, baseline="q8_0/ggml:{a}", candidate="q8_0/ggml:{b}")
    )
    peers = ("--peer", f"a={ACUTE}", "--peer", f"b={GRAVE}")
    output = run("run", "s.toml", *peers, "--levels", "model", "--phases", "decode", "--json")
    assert verdicts_of(output, "ggml:b") & MEASURED

    output = run("ab", f"q8_0/ggml:{ACUTE}", f"q8_0/ggml:{GRAVE}", *KERNEL_ONLY, "--json")
    assert verdicts_of(output, r"ggml:caf\xE8") & MEASURED
    assert r"ggml:caf\xE9" in json.loads(output)["cells"][0]["baseline"]
