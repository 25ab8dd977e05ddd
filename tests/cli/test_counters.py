"""Counters and likwid groups in a tiny campaign."""

import json
import os
import shutil
import sys

import pytest
from running import records_of

SCENARIO = """\
description = "Counters"
budget = "quick"
events = ["task-clock", "NO_SUCH_EVENT"]
kernel = { k = [256], seconds = 0.002 }

[[claim]]
baseline = "q8_0/ref@scalar"
candidate = "q8_0/best"
"""

# As likwid-perfctr does, it splits its program's arguments at spaces, and prints its tables after
# the program's output. The file `die` makes it end the campaign, its parent, at the second arm.
STAND_IN = """\
import os, pathlib, signal, subprocess, sys
home = pathlib.Path(sys.argv[0]).parent
assert [sys.argv[1], *sys.argv[3:6]] == ["-c", "-g", "BRANCH", "-O"], sys.argv
with (home / "calls").open("a") as log:
    print(*sys.argv[-2:], file=log)
if (home / "die").exists() and sys.argv[-1] == "1":
    (home / "die").unlink()
    os.kill(os.getppid(), signal.SIGKILL)
    sys.exit(1)
subprocess.run(" ".join(word for word in sys.argv[6:] if word != "-m").split(), check=True)
print(f'''STRUCT,Info,3,
CPU name:,Some CPU,,
TABLE,Group 1 Raw,BRANCH,1
Event,Counter,HWThread {sys.argv[2]},
INSTR_RETIRED_ANY,FIXC0,123456,
TABLE,Group 1 Metric,BRANCH,1
Metric,HWThread {sys.argv[2]},,
Branch rate,0.0625,,''')
"""


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    scenario = tmp_path_factory.mktemp("scenario") / "counters.toml"
    scenario.write_text(SCENARIO)
    return ("run", scenario, "--levels", "kernel", "--phases", "decode", "--likwid", "BRANCH")


@pytest.fixture(scope="module")
def resumed(tierbench, command, tmp_path_factory):
    """A run under the stand-in, killed between its two arms and then resumed."""
    home = tmp_path_factory.mktemp("likwid")
    (home / "likwid-perfctr").write_text(f"#!{sys.executable}\n{STAND_IN}")
    (home / "likwid-perfctr").chmod(0o755)
    (home / "die").touch()
    env = {"PATH": f"{home}:{os.environ['PATH']}"}
    tierbench(*command, "--out", home / "a run", env=env, status=-9)
    tierbench("run", "--resume", home / "a run", env=env)
    return home / "a run"


def test_likwid_counts_each_arm_once_across_an_interruption(resumed):
    assert (resumed.parent / "calls").read_text().splitlines() == ["0 0", "0 1", "0 1"]
    counted = records_of(resumed, "likwid")
    assert [record["arm"] for record in counted] == [0, 1]
    for record in counted:
        assert record["calls"] > 0
        assert record["events"] == {"INSTR_RETIRED_ANY": 123456}
        assert record["metrics"] == [{"name": "Branch rate", "sum": 0.0625, "mean": 0.0625}]


def test_a_scenarios_events_are_counted_or_explained_once(resumed):
    (reasons,) = [line["uncounted"] for line in records_of(resumed, "roofs") if "uncounted" in line]
    assert "check the name" in reasons["NO_SUCH_EVENT"]
    if "task-clock" in reasons:
        pytest.skip(reasons["task-clock"])
    for arm in (arm for visit in records_of(resumed, "visit") for arm in visit["arms"]):
        enabled, running = arm["counter_times"]["task-clock"]
        assert 0 < running <= enabled
        assert arm["counters"]["task-clock"] > 0


def test_the_new_records_follow_the_schemas(resumed, validate):
    for name in ("run", "verdicts"):
        validate(name, json.loads((resumed / f"{name}.json").read_text()))
    for kind in ("roofs", "visit", "likwid"):
        validate("sample", records_of(resumed, kind)[0])


def test_the_verdicts_and_the_report_show_it_all(tierbench, resumed, tmp_path):
    verdicts = json.loads((resumed / "verdicts.json").read_text())
    for cell in verdicts["cells"] + verdicts["controls"]:
        for result in (cell["baseline_result"], cell["candidate_result"]):
            assert result["roof"]
            assert min(result["intensity"], result["roof_fraction"]) > 0
            assert result["derived"]["cycles_per_32_weights"] > 0
    tierbench("report", resumed, "--out", tmp_path)
    page = "".join(path.read_text() for path in tmp_path.rglob("*.html"))
    for phrase in ("Cycles per 32", "Latency in cycles", "NO_SUCH_EVENT", "Branch rate", "123,456"):
        assert phrase in page


def test_the_real_likwid_counts_or_the_run_says_why_not(tierbench, command, tmp_path):
    result = tierbench(*command, "--out", tmp_path / "run")
    first = records_of(tmp_path / "run", "likwid")[0]
    assert bool(first["events"]) != bool(first["reason"])
    assert first["reason"] in result.stderr
    assert ("not installed" in first["reason"]) == (shutil.which("likwid-perfctr") is None)
