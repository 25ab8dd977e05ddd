"""Ways to run the module runner, and so a tier's machine code, on a CPU that lacks the tier."""

import io
import json
import os
import platform
import re
import subprocess
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(__file__).resolve().parents[2] / "build"
TIERS = json.loads((BUILD.parent / "kernels/tiers/tiers.json").read_text())
TIMEOUT_SECONDS = 1200

LOADER = "ld-linux-x86-64.so.2"
LIBRARIES = [LOADER, "libc.so.6", "libm.so.6", "libstdc++.so.6", "libgcc_s.so.1"]
DISK_BYTES = 96 * 16 * 63 * 512
BOCHS_SETTINGS = """
megs: 1024
cpu: model=tigerlake, reset_on_triple_fault=0, ips=100000000
romimage: file=rom
vgaromimage: file=/usr/share/vgabios/vgabios.bin
ata0-master: type=disk, path=disk, cylinders=96, heads=16, spt=63
pci: enabled=0
port_e9_hack: enabled=1
display_library: term
speaker: enabled=0
sound: driver=dummy
panic: action=fatal
log: log
"""


@dataclass(frozen=True)
class Check:
    """One line of the runner's output."""

    address: int
    declared: list[str]
    cases: int
    emulated: int
    outcome: str


@dataclass(frozen=True)
class Run:
    output: str
    ending: str  # "exit 0", "exit 1" or "crashed: " and what is known of it

    @property
    def checks(self) -> dict[str, Check]:
        lines = (line.split("\t") for line in self.output.splitlines() if line.count("\t") == 5)
        return {
            name: Check(int(address, 16), declared.split(), int(cases), int(emulated), outcome)
            for name, address, declared, cases, emulated, outcome in lines
        }


def build_of(architecture: str) -> Path:
    return BUILD if architecture == platform.machine() else BUILD / "cross"


def module_of(architecture: str, tier: str) -> Path:
    return build_of(architecture) / f"lib/tierbench/{tier}.so"


def tool_for(architecture: str, name: str) -> str:
    return name if architecture == platform.machine() else f"{architecture}-linux-gnu-{name}"


def qemu(architecture: str, cpu: str) -> list[str]:
    """What goes before a command to run it on that model of CPU."""
    root = "/" if architecture == platform.machine() else f"/usr/{architecture}-linux-gnu"
    return [f"qemu-{architecture}", "-L", root, "-cpu", cpu]


def run_as_process(architecture: str, cpu: str | None, tier: str, *prefix: str) -> Run:
    """Under qemu as that model of CPU, or with None on this one."""
    launcher = qemu(architecture, cpu) if cpu else []
    runner = build_of(architecture) / "bin/module_runner"
    with tempfile.TemporaryDirectory() as folder:  # for a core file
        result = subprocess.run(
            [*launcher, runner, module_of(architecture, tier), "sample", *prefix],
            cwd=folder,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
    if result.returncode in (0, 1):
        return Run(result.stdout, f"exit {result.returncode}")
    return Run(result.stdout, f"crashed: status {result.returncode} {result.stderr}")


def write_archive(path: Path, module: Path, prefix: tuple[str, ...]) -> None:
    """A disk from which Bochs replays the sample, whose data is made here, where that is quick."""
    runner = build_of("x86_64") / "bin/module_runner"
    launcher = [] if platform.machine() == "x86_64" else qemu("x86_64", "max")
    record = [*launcher, runner, module, "record", *prefix]
    subprocess.run(record, cwd=path.parent, stdout=subprocess.DEVNULL, check=True)
    files = {"runner": runner, "module.so": module, "cases": path.parent / "cases"}
    for name in LIBRARIES:
        question = [tool_for("x86_64", "g++"), f"-print-file-name={name}"]
        files[name] = Path(subprocess.check_output(question, text=True).strip())
    contents = {name: file.read_bytes() for name, file in files.items()}
    command = [LOADER, "/runner", "/module.so", "replay", *prefix]
    contents["arguments"] = "\0".join([*command, "\0"]).encode()
    with tarfile.open(path, "w", format=tarfile.USTAR_FORMAT) as archive:
        for name, content in contents.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    assert path.stat().st_size <= DISK_BYTES, "the cases no longer fit the disk"
    os.truncate(path, DISK_BYTES)


def run_in_bochs(tier: str, *prefix: str) -> Run:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_archive(folder / "disk", module_of("x86_64", tier), prefix)
        (folder / "rom").symlink_to(build_of("x86_64") / "bin/bochs_rom")
        (folder / "settings").write_text(BOCHS_SETTINGS)
        # Debian's Bochs starts in its debugger, and returns there after a fault.
        (folder / "commands").write_text("continue\nquit\n")
        result = subprocess.run(
            ["bochs", "-q", "-f", "settings", "-rc", "commands"],
            cwd=folder,
            env={**os.environ, "TERM": "dumb"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
        log = (folder / "log").read_text() if (folder / "log").exists() else ""
    # The exit status says nothing: it is 1 even after a clean shutdown.
    if ending := re.search(r"^exit \d$", result.stdout, re.MULTILINE):
        return Run(result.stdout, ending[0])
    return Run(result.stdout, f"crashed: {log[-3000:]}{result.stderr[-500:]}")
