"""What `submit` does without a Slurm: dry runs, and refusing bad input."""

import shlex

import pytest

TINY = ("it's tiny.toml", "--levels", "kernel", "--phases", "decode")
NO_SLURM = {"PATH": "/no/such/folder"}


@pytest.fixture
def submit(tierbench, awkward_folder):
    """Also checks that nothing is written."""

    def run(*arguments, status):
        before = set(awkward_folder.rglob("*"))
        result = tierbench("submit", *arguments, status=status, env=NO_SLURM, cwd=awkward_folder)
        assert set(awkward_folder.rglob("*")) == before
        return result

    return run


def test_a_dry_run_prints_each_job(submit, program, awkward_folder):
    options = ("--threads", "512,all", "--report")
    where = ("--nodes", "a,b", "--sbatch", "--comment=two words", "--out", "out")
    lines = submit(*TINY, *options, *where, "--dry-run", status=0).stdout.splitlines()
    first, second = (shlex.split(line) for line in lines if line.startswith("sbatch"))
    assert {"--nodelist=a", "--exclusive", "--mem=0", "--comment=two words"} <= set(first)
    assert "--nodelist=b" in second
    assert shlex.split(next(line for line in lines if line.startswith("    cd "))) == [
        *("cd", str(awkward_folder), "&&", str(program.resolve()), "run", *TINY),
        *("--threads", "512", "--threads", "all", "--report"),
        *("--out", str(awkward_folder / "out/runs/a")),
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "with --nodes or --constraints"),
        (["--nodes", "a", "--constraints", "x"], "excludes"),
        (["--nodes", "a,b,a"], "'a' is named twice"),
        (["--nodes", "n[1-"], "a bracket is not closed"),
        (["--nodes", "../a"], "is no node's name"),
        (["--constraints", "two words"], "is not features"),
        (["--nodes", "a", "--time", "2h"], "--time 2h: write minutes"),
        (["--nodes", "a", "--patience", "-1"], "--patience"),
        (["--nodes", "a", "--sbatch=-N2"], "one long option"),
        (["--nodes", "a", "--sbatch=--oversub"], "decides --oversubscribe itself"),
        (["--nodes", "a", "--out", "."], "is in use"),
        (["--nodes", "a", "--resume", "."], "not expected"),
        (["--nodes", "a", "quik"], "did you mean 'quick'"),
        (["--nodes", "a", "--budget", "slow"], "unknown budget"),
        (["--nodes", "a", "--threads", "0"], "neither a number of threads"),
        (["--nodes", "a", "--model", "gone.gguf"], "gone.gguf"),
        (["--gather", "."], "not a submission"),
        (["--gather", ".", "--nodes", "a"], "excludes"),
    ],
)
def test_bad_input_is_refused(submit, arguments, message):
    assert message in submit(*arguments, status=2).stderr


@pytest.mark.parametrize(
    ("text", "message"), [('{"schema": 1', "damaged"), ('{"schema": 2}', "newer tierbench")]
)
def test_an_unreadable_submission_is_named(submit, awkward_folder, text, message):
    (awkward_folder / "submission.json").write_text(text)
    error = submit("--gather", ".", status=2).stderr
    assert "submission.json" in error
    assert message in error


def test_a_machine_without_slurm_is_told_so(submit):
    assert "is Slurm installed" in submit(*TINY, "--nodes", "a", status=1).stderr
