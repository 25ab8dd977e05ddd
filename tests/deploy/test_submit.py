"""`submit`, against a real Slurm that the tests start."""

import json
import os
import shlex
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest
from cluster import DAEMONS, PATH, running_cluster, wait_until

TINY = ("it's tiny.toml", "--levels", "kernel", "--phases", "decode")
LATER = "--sbatch=--begin=now+1hour"


@pytest.fixture(scope="module")
def slurm(lacking, tmp_path_factory):
    for name in ("sbatch", *DAEMONS):
        if not shutil.which(name, path=PATH):
            lacking(f"{name} is not installed (Debian's slurm-wlm)")
    if os.geteuid() != 0 or subprocess.run(["unshare", "--uts", "true"], check=False).returncode:
        lacking("Slurm's daemons need root, and a UTS namespace")
    with running_cluster(tmp_path_factory.mktemp("slurm")) as cluster:
        yield cluster


@pytest.fixture
def submit(tierbench, slurm, awkward_folder):
    def run(*arguments, status=0, env=None):
        env = {**slurm.environment, **(env or {})}
        return tierbench("submit", *arguments, status=status, env=env, cwd=awkward_folder)

    return run


@pytest.fixture
def long_scenario(awkward_folder):
    """Makes the campaign last until a test ends it."""
    path = awkward_folder / TINY[0]
    path.write_text(path.read_text().replace("0.005", "5"))


def jobs_in(text):
    return {job["node"] or job["constraint"]: job for job in json.loads(text)["jobs"]}


def fates_in(text):
    return {name: job["fate"] for name, job in jobs_in(text).items()}


def test_the_cluster_listens_on_loopback_only(slurm):
    tables = [Path("/proc/net/tcp"), Path("/proc/net/tcp6")]
    rows = [line.split() for t in tables if t.exists() for line in t.read_text().splitlines()[1:]]
    listening = [row[1].split(":") for row in rows if row[3] == "0A"]
    addresses = [address for address, port in listening if int(port, 16) in slurm.ports]
    assert addresses == ["0100007F"] * 3


def test_a_drained_or_unknown_node_loses_only_its_own_run(submit, slurm, awkward_folder):
    nodes = ("--nodes", "nowhere,a,drained,b", "--partition", "other", "--time", "10")
    result = submit(
        *TINY,
        *nodes,
        *("--seed", "7", "--patience", "1", "--out", "my runs"),
        status=1,
        env={"SQUEUE_PARTITION": "all"},
    )
    folder = awkward_folder / "my runs"
    jobs = jobs_in((folder / "submission.json").read_text())
    assert [job["fate"] for job in jobs.values()] == [
        "not_submitted",
        "complete",
        "unavailable",
        "complete",
    ]
    assert "Invalid node name" in result.stdout
    assert "unavailable: drained is drained" in result.stdout
    assert slurm.state_of(jobs["drained"]["id"]) == "CANCELLED"
    assert shlex.split(result.stdout.splitlines()[-1]) == [
        *("tierbench", "compare", "my runs/runs/a", "my runs/runs/b"),
        *("--out", "my runs/comparison"),
    ]
    granted = slurm.ask("scontrol", "show", "job", jobs["a"]["id"]).split()
    assert {"Partition=other", "TimeLimit=00:10:00", "OverSubscribe=NO"} <= set(granted)
    assert "Run: " in (folder / "jobs/a.log").read_text()

    files = sorted(path.name for path in (folder / "runs/a").iterdir())
    assert files == ["run.json", "samples.jsonl.gz", "verdicts.json"]
    text = (folder / "runs/a/run.json").read_text()
    assert f'"{socket.gethostname()}"' not in text
    assert "my runs" not in text
    run = json.loads(text)
    assert (run["complete"], run["seed"]) == (True, 7)
    assert shlex.split(run["command"]) == ["tierbench", "run", *TINY]
    assert run["machine"]["logical_cpus"] == len(os.sched_getaffinity(0))


def test_a_failed_job_is_explained_even_after_slurm_forgot_it(submit, slurm, awkward_folder):
    submit(*TINY, "--nodes", "a", "--threads", "100000", "--no-wait", "--out", "out", status=None)
    record = awkward_folder / "out/submission.json"
    submission = json.loads(record.read_text())
    remembered = submit("--gather", "out", status=1).stdout
    assert "failed: exit status 2: tierbench: --threads 100000" in remembered

    submission["name"] = "forgotten"
    submission["jobs"][0]["fate"] = "running"
    record.write_text(json.dumps(submission))
    assert submit("--gather", "out", status=1).stdout == remembered


def test_ctrl_c_leaves_the_jobs_and_patience_spares_those_that_only_wait(
    program, submit, slurm, awkward_folder
):
    with subprocess.Popen(
        [program, "submit", *TINY, "--constraints", "x,x&rare", LATER, "--patience", "0"],
        cwd=awkward_folder,
        env={**os.environ, **slurm.environment},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        assert "x&rare: unavailable\n" in process.stderr
        os.killpg(process.pid, signal.SIGINT)
        advice = shlex.split(process.communicate(timeout=60)[0].splitlines()[-1])
    assert (process.returncode, advice[:3]) == (1, ["tierbench", "submit", "--gather"])
    jobs = jobs_in(submit(*advice[2:], "--no-wait", "--json", status=1).stdout)
    assert (jobs["x"]["fate"], slurm.state_of(jobs["x"]["id"])) == ("pending", "PENDING")
    slurm.end_jobs()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--nodes", "a,b", "--partition", "none"], "invalid partition"),
        (["--nodes", "a,b", "--sbatch=--no-such-option"], "unrecognized option"),
        (["--nodes", "n[3-1]"], "--nodes n[3-1]"),
        (["--nodes", "n[1-2],n2"], "'n2' is named twice"),
    ],
)
def test_what_only_slurm_can_fault_submits_nothing(
    submit, slurm, awkward_folder, arguments, message
):
    before = slurm.all_jobs()
    assert message in submit(*TINY, *arguments, "--out", "out", status=2).stderr
    assert slurm.all_jobs() <= before
    assert not (awkward_folder / "out").exists()


@pytest.mark.usefixtures("long_scenario")
def test_jobs_that_are_cancelled_or_time_out_keep_what_they_measured(
    submit, slurm, tierbench, awkward_folder
):
    out = r"back\slash %j"
    started = submit(*TINY, "--constraints", "x&old,new|rare", "--no-wait", "--json", "--out", out)
    cancelled, late = jobs_in(started.stdout).values()
    runs = [awkward_folder / out / "runs" / job["name"] for job in (cancelled, late)]
    wait_until(lambda: all((run / "run.json").exists() for run in runs), "both have begun")
    slurm.ask("scancel", cancelled["id"])
    # Slurm looks at time limits only twice a minute. Until then the job need not keep a core busy.
    slurm.ask("scancel", "--full", "--signal=STOP", late["id"])
    slurm.ask("scontrol", "update", f"JobId={late['id']}", "EndTime=now+1")

    gathered = submit("--gather", out, "--json", status=1).stdout
    assert fates_in(gathered) == {"x&old": "cancelled", "new|rare": "timed_out"}
    assert "TIME LIMIT" in (awkward_folder / out / "jobs/new_rare.log").read_text()
    for job in jobs_in(gathered).values():
        assert "q8_0/ref@scalar" in tierbench("show", job["run"], cwd=awkward_folder).stdout


@pytest.mark.usefixtures("long_scenario")
def test_a_node_that_goes_down_fails_its_job(submit, slurm, awkward_folder):
    submit(*TINY, "--nodes", "b", "--no-wait", "--out", "out")
    wait_until((awkward_folder / "out/jobs/b.status").exists, "the job has begun")
    slurm.ask("scontrol", "update", "NodeName=b", "State=DOWN", "Reason=test")
    assert "failed: Slurm says NODE_FAIL" in submit("--gather", "out", status=1).stdout
    slurm.ask("scontrol", "update", "NodeName=b", "State=RESUME")
