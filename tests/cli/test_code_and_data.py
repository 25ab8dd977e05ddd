"""A kernel file is code. A run, a model and an imported file are data, and nothing in them runs."""

import json
import shutil
from pathlib import Path

import pytest
from running import KERNEL_ONLY, await_records, started
from test_kernel_files import DOT, LINE

# What a shell, Python or a template would act on.
BAIT = "$(touch ran) `touch ran`;touch ran;{{ 6007 * 7 }} é"
MARK_WHEN_LOADED = """\
__attribute__((constructor)) static void mark(void) {
  if (getenv("MARK")) fclose(fopen(getenv("MARK"), "w"));
}
"""


@pytest.fixture(scope="module")
def begun(program, tmp_path_factory):
    """Where a campaign was killed. Its kernel file and its run have commands in their paths."""
    cwd = tmp_path_factory.mktemp("begun")
    (cwd / BAIT).mkdir()
    (cwd / BAIT / "offset.h").write_text("#define OFFSET 0\n")
    (cwd / BAIT / "noyau é.c").write_text(DOT + MARK_WHEN_LOADED + LINE)
    arguments = ["ab", "q8_0/ref", f"file:{BAIT}/noyau é.c", *KERNEL_ONLY, "--out", f"{BAIT}/run"]
    with started(program, *arguments, cwd=cwd) as process:
        await_records(process, cwd / BAIT / "run", 2)
    return cwd


@pytest.fixture
def run(begun, tmp_path, monkeypatch):
    """A copy of that run with its own copy of the module, which makes `ran` when it is loaded."""
    copy = shutil.copytree(begun / BAIT / "run", tmp_path / "run")
    ((name, module),) = json.loads((copy / "paths.json").read_text()).items()
    shutil.copy(module, copy / "kernel.so")
    shutil.copy(Path(module).with_suffix(".manifest"), copy / "kernel.manifest")
    (copy / "paths.json").write_text(json.dumps({name: str(copy / "kernel.so")}))
    monkeypatch.setenv("MARK", str(tmp_path / "ran"))
    return copy


def test_compilers_and_workers_get_their_paths_without_a_shell(begun):
    assert not list(begun.rglob("ran"))


def test_reading_a_run_runs_nothing_of_it_and_resuming_does(tierbench, program, run, tmp_path):
    stored = json.loads((run / "run.json").read_text())
    stored["command"] = stored["machine"]["cpu"] = stored["scenarios"][0]["description"] = BAIT
    copy = shutil.copytree(run, tmp_path / "copy")
    (copy / "run.json").write_text(json.dumps(stored))
    for module in ("json", "runpy", "pandas", "sitecustomize", "reports"):
        (copy / f"{module}.py").write_text("open('ran', 'w')")
    for command in (["show"], ["findings"], ["recommend"], ["report"], ["compare", run]):
        tierbench(*command, ".", cwd=copy)
    page = (copy / "report/index.html").read_text()
    assert "{{ 6007 * 7 }}" in page
    assert not list(tmp_path.rglob("ran"))

    with started(program, "run", "--resume", run) as process:
        assert "pass" in process.stderr.readline()
    assert (tmp_path / "ran").exists()


def test_a_changed_module_is_refused_before_it_is_loaded(tierbench, run, tmp_path):
    module = run / "kernel.so"
    module.write_bytes(module.read_bytes().replace(b"q8_0\0", b"q4_0\0"))
    message = tierbench("run", "--resume", run, status=2).stderr
    assert "kernel.so: has changed since the run began" in message
    assert not (tmp_path / "ran").exists()


def test_a_module_given_as_a_model_or_an_import_is_not_loaded(tierbench, run, tmp_path):
    for command in (["import"], ["run", "--dry-run", "--model"]):
        assert "kernel.so" in tierbench(*command, run / "kernel.so", status=2).stderr
    (tmp_path / "bench.csv").write_text(f"model_type,n_prompt,n_gen,avg_ts\n{BAIT},512,0,10\n")
    tierbench("import", "bench.csv", "--out", "imported", cwd=tmp_path)
    assert "$(touch ran)" in tierbench("show", "imported", cwd=tmp_path).stdout
    assert not list(tmp_path.rglob("ran"))
