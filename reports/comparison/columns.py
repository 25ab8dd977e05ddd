"""The matrix's columns: a machine, with the tiers that were off and the compiler of the kernels."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from reports import words
from reports.comparison.gather import Source
from reports.load import Claim, Run, grouped
from reports.stored.run import Machine

# The compilers that tierbench knows by name. They add no flags.
DRIVER = re.compile(r"(clang|clang\+\+|gcc|g\+\+|default)[-\d.]*")
PLAIN_TIERS = {"scalar", "autovec"}  # they need have no compute roof

# A run holds no host name, so machines that agree in all of these count as one.
TRAITS: list[Callable[[Machine], str]] = [
    lambda m: m.architecture,
    lambda m: words.counted(m.cores, "core"),
    lambda m: words.counted(m.logical_cpus, "logical CPU"),
    lambda m: f"L1 {words.size(m.caches.l1)}",
    lambda m: f"L2 {words.size(m.caches.l2)}",
    lambda m: f"L3 {words.size(m.caches.l3)}",
    lambda m: m.hypervisor or "bare metal",
    lambda m: "" if m.cpu_quota is None else f"quota of {m.cpu_quota:g} CPUs",
]


@dataclass(frozen=True, order=True)
class Setup:
    """All that two runs must share to count as the same machine at two times."""

    cpu: str
    traits: tuple[str, ...]
    features: tuple[str, ...]
    tiers_off: tuple[str, ...]


@dataclass(eq=False)
class Column:
    setup: Setup
    compiler: str
    sources: list[Source] = field(default_factory=list)
    number: int = 0  # from 1
    qualifiers: list[str] = field(default_factory=list)  # what sets it apart from its namesakes

    @property
    def code(self) -> str:
        return f"C{self.number}"

    @property
    def label(self) -> str:
        return ", ".join([self.setup.cpu, *self.qualifiers])

    @property
    def name(self) -> str:
        return f"{self.code} {self.label}"


def _roofed(run: Run) -> set[str]:
    return {roof.tier for roof in run.verdicts.roofs.compute} - PLAIN_TIERS


def setups(sources: Sequence[Source]) -> dict[Source, Setup]:
    """A tier was off if the run says so, or if it lacks the roof that it has in another run."""

    def machine(source: Source) -> tuple[str, tuple[str, ...], tuple[str, ...]]:
        host = source.run.info.machine
        traits = tuple(trait(host) for trait in TRAITS)
        return words.cpu(host), traits, tuple(sorted(host.features))

    found = {}
    for description, group in grouped(sources, machine).items():
        usable = {tier for source in group for tier in _roofed(source.run)}
        for source in group:
            run = source.run
            unroofed = usable - _roofed(run) if run.verdicts.roofs.bandwidth else set()
            off = unroofed.union(run.info.machine.disabled_tiers)
            found[source] = Setup(*description, tuple(sorted(off)))
    return found


def build_compiler(run: Run) -> str:
    """That of tierbench's own modules, not of the arms that were compiled apart from them."""
    arms = [arm for arm in run.info.arms.values() if arm.compiler]
    own = [arm for arm in arms if not (arm.id.compiler or arm.id.path or arm.own_engine)]
    counts = Counter(arm.compiler for arm in own or arms)
    return counts.most_common(1)[0][0] if counts else ""


def named_compiler(claim: Claim) -> str:
    """The compiler that both arms name, if they do."""
    name = claim.baseline.id.compiler
    if not name or name != claim.candidate.id.compiler:
        return ""
    version = claim.baseline.compiler or claim.candidate.compiler
    # A scenario's own compiler may differ from another in its flags alone.
    return version if version and DRIVER.fullmatch(name) else f"{version} +{name}".strip()


def _tiers_off(column: Column) -> list[str]:
    by_user = {tier for source in column.sources for tier in source.run.info.machine.disabled_tiers}
    disabled = [tier for tier in column.setup.tiers_off if tier in by_user]
    absent = [tier for tier in column.setup.tiers_off if tier not in by_user]
    by_system = column.sources[0].run.info.machine.disabled_features
    return [
        *([f"{' '.join(disabled)} disabled"] if disabled else []),
        *([f"without {' '.join(absent)}"] if absent else []),
        *([f"{words.listed(by_system, 1, ' ')} disabled by the OS"] if by_system else []),
    ]


def _qualifiers(column: Column, namesakes: Sequence[Column], several_compilers: bool) -> list[str]:
    setup = column.setup
    found = [
        trait
        for at, trait in enumerate(setup.traits)
        if trait and any(other.setup.traits[at] != trait for other in namesakes)
    ]
    explained = {*setup.features, *column.sources[0].run.info.machine.disabled_features}
    if lacking := sorted({f for other in namesakes for f in other.setup.features} - explained):
        found.append(f"lacks {words.listed(lacking, 1, ' ')}")
    found += _tiers_off(column)
    return [*found, column.compiler] if several_compilers and column.compiler else found


def label_columns(columns: Sequence[Column]) -> list[Column]:
    """Puts them in order, and gives each its number and the words that tell it from the others."""
    ordered = sorted(columns, key=lambda column: column.setup)
    namesakes = grouped(ordered, lambda column: column.setup.cpu)
    several_compilers = len({column.compiler for column in ordered} - {""}) > 1
    for number, column in enumerate(ordered, 1):
        column.number = number
        column.qualifiers = _qualifiers(column, namesakes[column.setup.cpu], several_compilers)
    return ordered
