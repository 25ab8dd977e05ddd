"""A real Slurm on loopback, with its files in one folder and several node names on this host."""

import os
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

DAEMONS = ("munged", "slurmctld", "slurmd")
PATH = f"{os.environ['PATH']}:/usr/sbin"
# With their features. No daemon serves the last, which is drained.
NODES = {"a": "old,x", "b": "new,x", "drained": "rare,x"}

SETTINGS = """\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd-%n.pid
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/pgid
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
KillWait=2
# So that a job gets one CPU unless it asks for more.
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
TaskPlugin=task/affinity
TaskProlog={folder}/prolog
"""

# The nodes share this machine's CPUs, but must not wait for each other's campaigns.
PROLOG = """\
#!/bin/sh
mkdir -p "$0-$SLURMD_NODENAME"
echo "export TIERBENCH_LOCK_DIR=$0-$SLURMD_NODENAME"
"""


def wait_until(condition: Callable[[], object], what: str, seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.1)


@dataclass
class Cluster:
    environment: dict[str, str]
    ports: list[int]

    def ask(self, *command: str, check: bool = True) -> str:
        return subprocess.run(
            command,
            env={**os.environ, **self.environment},
            capture_output=True,
            text=True,
            check=check,
        ).stdout.strip()

    def state_of(self, job: str) -> str:
        return self.ask("squeue", "--noheader", "--states=all", f"--jobs={job}", "--format=%T")

    def all_jobs(self) -> set[str]:
        return set(self.ask("squeue", "--noheader", "--states=all", "--format=%i").split())

    def end_jobs(self) -> None:
        self.ask("scancel", "--me")
        wait_until(lambda: not self.ask("squeue", "--noheader"), "no job is left")


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in held]


def configuration(folder: Path, ports: list[int]) -> str:
    found = subprocess.check_output(["slurmd", "-C"], env={"PATH": PATH}, text=True)
    hardware = " ".join(found.splitlines()[0].split()[1:])
    text = SETTINGS.format(folder=folder, port=ports[0])
    for (name, features), port in zip(NODES.items(), ports[1:], strict=True):
        text += f"NodeName={name} NodeHostname=localhost NodeAddr=127.0.0.1 Port={port} "
        text += f"Features={features} {hardware}"
        text += " State=DRAIN Reason=test\n" if name == "drained" else "\n"
    return text + "PartitionName=all Nodes=ALL Default=YES\nPartitionName=other Nodes=ALL\n"


@contextmanager
def daemon(log: Path, environment: dict[str, str], *command: str) -> Iterator[None]:
    # Slurm listens on the address of the host's name, so each daemon gets a name of its own.
    named = ["unshare", "--uts", "sh", "-c", 'hostname localhost && exec "$@"', "sh", *command]
    with log.open("w") as output:
        process = subprocess.Popen(
            named, env={"PATH": PATH, **environment}, stdout=output, stderr=output, cwd=log.parent
        )
    try:
        yield
    finally:
        process.terminate()
        try:
            process.wait(20)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


@contextmanager
def running_cluster(folder: Path) -> Iterator[Cluster]:
    environment = {"SLURM_CONF": str(folder / "slurm.conf")}
    cluster = Cluster(environment, free_ports(1 + len(NODES)))
    (folder / "slurm.conf").write_text(configuration(folder, cluster.ports))
    (folder / "prolog").write_text(PROLOG)
    (folder / "prolog").chmod(0o755)
    (folder / "munge.key").touch(0o600)
    (folder / "munge.key").write_bytes(os.urandom(128))
    files = {"key-file": "key", "socket": "socket", "pid-file": "pid", "seed-file": "seed"}
    munge_options = [f"--{option}={folder}/munge.{name}" for option, name in files.items()]

    with ExitStack() as stack:

        def start(name: str, *command: str) -> None:
            stack.enter_context(daemon(folder / f"{name}.log", environment, *command))

        # Without --force, munged wants a folder that every user can enter.
        start("munged", "munged", "--foreground", "--force", *munge_options)
        wait_until((folder / "munge.socket").exists, f"munged listens; see {folder}")
        start("slurmctld", "slurmctld", "-D")
        for node in "ab":
            start(node, "slurmd", "-D", "-N", node)
        wait_until(
            lambda: cluster.ask("sinfo", "-h", "-n", "a,b", "-o", "%T", check=False) == "idle",
            f"the nodes are up; see {folder}",
        )
        stack.callback(cluster.end_jobs)
        yield cluster
