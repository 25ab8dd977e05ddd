"""The machine, and what it takes to repeat the run."""

from reports import words
from reports.document import Listing, Section, Table
from reports.load import Run
from reports.stored.run import Machine


def _hardware(host: Machine) -> list[tuple[str, str]]:
    cores = [words.counted(host.cores, "core"), words.counted(host.logical_cpus, "logical CPU")]
    cores += [f"{group.logical_cpus} {group.name}" for group in host.core_classes]
    if host.cpu_quota is not None:
        cores.append(f"a quota of {host.cpu_quota:g} CPUs")
    sizes = {"L1": host.caches.l1, "L2": host.caches.l2, "L3": host.caches.l3}
    caches = ", ".join(f"{name} {words.size(size)}" for name, size in sizes.items() if size)
    available = words.size(host.available_memory_bytes)
    return [
        ("CPU", ", ".join(filter(None, [host.cpu, host.microarchitecture, host.architecture]))),
        ("Cores", ", ".join(cores)),
        ("Caches", caches + (" (assumed)" if host.caches.assumed else "")),
        ("Memory", f"{words.size(host.memory_bytes)}, of which {available} available"),
        ("NUMA nodes", ", ".join(map(str, host.memory_nodes))),
        ("Hypervisor", host.hypervisor),
        ("System", host.os),
        ("Features", " ".join(host.features)),
        ("Disabled by the OS", " ".join(host.disabled_features)),
    ]


def machine(run: Run) -> Section:
    info, roofs = run.info, run.verdicts.roofs
    facts = [
        ("Command", info.command),
        ("Run", f"{info.started}, {info.budget} budget, seed {info.seed}, version {info.version}"),
        *_hardware(info.machine),
        ("Compilers", ", ".join(sorted({arm.compiler for arm in info.arms.values()} - {""}))),
    ]
    bandwidth = [
        [roof.regime, words.team(roof), words.number(roof.gb_s)] for roof in roofs.bandwidth
    ]
    compute = [[roof.tier, roof.sequence, words.number(roof.gmac_s)] for roof in roofs.compute]
    return Section(
        "machine",
        "Machine",
        "",
        tables=[
            Table(["Regime", "Threads", "GB/s"], bandwidth, 2, "Bandwidth roofs"),
            Table(["Tier", "Sequence", "GMAC/s per core"], compute, 2, "Compute roofs"),
        ],
        facts=[(name, value) for name, value in facts if value],
        listings=[Listing(f"Scenario {s.name}", s.text) for s in info.scenarios if s.text],
    )
