"""Where a kernel with two NUMA nodes finds the weights. Each node has one CPU."""

import json
import platform
import re

import pytest
from builds import write_model
from guest import run_in_guest, why_no_guest
from running import records_of

pytestmark = [pytest.mark.full, pytest.mark.alone]

CPU = {"x86_64": "Nehalem", "aarch64": "cortex-a57"}[platform.machine()]
MACHINE = f"-cpu {CPU} -smp 2,sockets=2 -m 3G " + " ".join(
    f"-object memory-backend-ram,id=m{n},size=1536M -numa node,nodeid={n},cpus={n},memdev=m{n}"
    for n in (0, 1)
)
SCENARIO = """\
budget = "quick"
time_limit = 3600
levels = "gemm"
phases = "decode"
model.name = "smollm2-135m"
[[claim]]
baseline = "q8_0/dot"
candidate = "q8_0/rows4"
gemm = { threads = [2, 1], memory = ["local", "one-node", "interleave"] }
"""
# One pass shows the placement. Meanwhile each node's own count of anonymous pages is noted.
FIRST_PASS = """\
first_pass() {
  run=$1 visits=$2; shift 2
  "$@" --out $run &
  until [ "$(grep -sc '"visit"' $run/samples.jsonl)" -ge $visits ] 2>/dev/null; do
    kill -0 $!
    grep -h AnonPages /sys/devices/system/node/node*/meminfo >> $run.pages
    sleep 0.5
  done
  kill $!
}
"""
SCRIPT = f"""\
{FIRST_PASS}
cat > numa.toml <<E
{SCENARIO}E
tierbench probe --json > probe.json
first_pass both 3 tierbench run numa.toml
first_pass second 2 taskset 2 tierbench run numa.toml --threads 1
"""
# The file is first read on node 0. Outside a run, nothing but the plug-in places its weights.
BUILDS_SCRIPT = """\
taskset 1 cp {model} /tmp/m.gguf
first_pass builds 1 tierbench ab q8_0/ggml:{build} ggml:{build}:plug --model /tmp/m.gguf \\
  --levels model --phases decode --budget quick
tierbench plug {build} --formats q8_0 -- llama-bench -m /tmp/m.gguf -p 0 -n 999 -t 2 2> said &
until grep -q 'took 100%' said; do kill -0 $!; sleep 1; done
cp /proc/$!/numa_maps .
kill $!
"""


@pytest.fixture(scope="module")
def out(tmp_path_factory, lacking):
    if reason := why_no_guest(platform.machine()):
        lacking(reason)
    return run_in_guest(platform.machine(), MACHINE, SCRIPT, tmp_path_factory.mktemp("numa"))


def placements(run):
    """By threads and policy: the planned nodes, and each arm's shares in numa_maps."""
    cells = json.loads((run / "run.json").read_text())["plan"]["cells"]
    found = {}
    for visit in records_of(run, "visit"):
        cell = cells[visit["cell"]]
        key = cell["workload"]["threads"], cell["workload"].get("memory", "local")
        shares = [[*arm["node_shares"], 0][:2] for arm in visit["arms"] if "node_shares" in arm]
        found.setdefault(key, (cell["nodes"], shares))
    return found


def assert_placed(run, expected):
    found = placements(run)
    assert {key: nodes for key, (nodes, _) in found.items()} == expected
    for nodes, arms in found.values():
        even = [(node in nodes) / len(nodes) for node in (0, 1)]
        assert len(arms) >= 2
        assert all(shares == pytest.approx(even, abs=0.1) for shares in arms)


def test_the_nodes_are_found(out):
    assert json.loads((out / "probe.json").read_text())["memory_nodes"] == [0, 1]


def test_each_cell_of_one_process_has_its_weights_where_the_run_says(out):
    assert_placed(out / "both", {(2, "local"): [0, 1], (1, "local"): [0], (2, "one-node"): [0]})
    (roofs,) = records_of(out / "both", "roofs")[:1]
    teams = {(each["threads"], each.get("memory", "local")) for each in roofs["roofs"]["bandwidth"]}
    assert teams == set(placements(out / "both"))


def test_a_thread_on_the_second_node_has_its_weights_there(out):
    assert_placed(out / "second", {(1, "local"): [1], (1, "interleave"): [0, 1]})
    kib = [int(line.split()[-2]) for line in (out / "second.pages").read_text().splitlines()]
    assert (
        max(second - first for first, second in zip(kib[::2], kib[1::2], strict=True)) > 128 << 10
    )


def test_a_builds_engine_and_the_plug_in_spread_their_weights(lacking, llama_cpp, tmp_path):
    if reason := why_no_guest(platform.machine()):
        lacking(reason)
    (tmp_path / "model").mkdir()
    model = write_model(tmp_path / "model/m.gguf", "llama", width=1 << 17)
    script = FIRST_PASS + BUILDS_SCRIPT.format(model=model, build=llama_cpp)
    out = run_in_guest(platform.machine(), MACHINE, script, tmp_path, (model.parent, llama_cpp))
    assert_placed(out / "builds", {(2, "local"): [0, 1]})
    lines = [line for line in (out / "numa_maps").read_text().splitlines() if "interleave" in line]
    pages = [sum(map(int, re.findall(rf" N{node}=(\d+)", " ".join(lines)))) for node in (0, 1)]
    assert [count * 4096 / model.stat().st_size for count in pages] == pytest.approx(
        [0.5, 0.5], abs=0.1
    )
