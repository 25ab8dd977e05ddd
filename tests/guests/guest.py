"""Runs a shell script under a real Linux kernel, on a machine that qemu emulates."""

import platform
import shlex
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# In the order of their dependencies. A kernel has some of them built in.
MODULES = "virtio_ring virtio virtio_pci_legacy_dev virtio_pci_modern_dev virtio_pci 9pnet"
MODULES += " 9pnet_virtio netfs fscache 9p"
BOARDS = {"x86_64": ("q35", "ttyS0"), "aarch64": ("virt", "ttyAMA0")}

# The script sees the system's libraries and the `shown` folders, all read-only. It starts in an
# empty folder, whose content is copied out afterwards.
INIT = """\
#!/busybox sh
/busybox mkdir -p /tools /proc /sys /dev /tmp /host /out
/busybox --install -s /tools
export PATH=/tools HOME=/tmp
mount -t proc proc /proc; mount -t sysfs sys /sys; mount -t devtmpfs dev /dev
for module in /modules/*; do insmod $module; done
options=trans=virtio,version=9p2000.L,msize=512000
mount -t 9p -o $options,ro,cache=loose host /host; mount -t 9p -o $options out /out
for top in usr lib lib64 bin etc; do ln -s /host{system}/$top /$top; done
for folder in {shown}; do mkdir -p "$folder"; mount --bind "/host$folder" "$folder"; done
mkdir /tmp/guest; cd /tmp/guest
PATH={programs}:/usr/bin:/tools sh -ex /script
echo $? > status
cp -r . /out
poweroff -f
"""


def why_no_guest(architecture: str) -> str:
    if not shutil.which(f"qemu-system-{architecture}"):
        return f"qemu-system-{architecture} is not installed"
    present = (ROOT / "build/guests" / architecture).is_dir()
    return "" if present else "scripts/test --full has not unpacked a kernel"


def run_in_guest(
    architecture: str, machine: str, script: str, folder: Path, shown: tuple[Path, ...] = ()
) -> Path:
    """`machine` holds qemu's options. Returns a folder with the files that the script wrote."""
    debian = ROOT / "build/guests" / architecture
    native = architecture == platform.machine()
    image, out = folder / "image", folder / "out"
    (image / "modules").mkdir(parents=True)
    out.mkdir()
    shutil.copy(next(debian.glob("**/bin/busybox")), image)
    for number, name in enumerate(MODULES.split()):
        for module in debian.glob(f"lib/modules/*/kernel/**/{name}.ko"):
            shutil.copy(module, image / f"modules/{number:02}.ko")
    init = INIT.format(
        system="" if native else shlex.quote(str(debian)),
        shown=shlex.join(map(str, (ROOT, *shown))),
        programs=shlex.quote(str(ROOT / ("build/bin" if native else "build/cross/bin"))),
    )
    (image / "init").write_text(init)
    (image / "init").chmod(0o755)
    (image / "script").write_text(script)
    subprocess.run(
        "find . | cpio -o -H newc --quiet > ../initrd", shell=True, cwd=image, check=True
    )

    board, console = BOARDS[architecture]
    command = [f"qemu-system-{architecture}", "-machine", board, "-accel", "tcg", *machine.split()]
    command += ["-nodefaults", "-display", "none", "-serial", "file:console", "-no-reboot"]
    command += ["-kernel", str(next(debian.glob("boot/vmlinuz-*"))), "-initrd", "initrd"]
    command += ["-append", f"console={console} quiet panic=-1"]
    command += [
        "-virtfs",
        "local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap",
    ]
    command += ["-virtfs", "local,path=out,mount_tag=out,security_model=none"]
    subprocess.run(command, cwd=folder, check=True, timeout=3600)
    status = (out / "status").read_text() if (out / "status").exists() else ""
    assert status == "0\n", (folder / "console").read_text(errors="replace")
    return out
