"""What keeps two measurements of one claim from being like for like."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from reports import words
from reports.load import Claim
from reports.stored.common import Workload
from reports.stored.verdicts import Cell

Kind = Literal["kernel", "tier", "path", "source", "compiler", "flags", "workload", "threshold"]
Facet = tuple[Kind, str, str]  # the kind, the subject, and its value
Holder = TypeVar("Holder")

# These are the same in every measurement of a claim at a level, or follow from the model.
IMPLIED = ("level", "phase", "format", "whole_rows", "whole_layers")
WORKLOAD_WORDS = {name: words.spaced(name) for name in Workload.model_fields if name not in IMPLIED}
WORKLOAD_WORDS |= {"k": "K", "model": "shape or file", "synthetic": "synthetic weights"}


@dataclass(frozen=True)
class Difference(Generic[Holder]):
    kind: Kind
    subject: str
    values: dict[str, list[Holder]]


def arm_facets(claim: Claim) -> Iterator[Facet]:
    """Sources and flags differ from tier to tier by design, so their subject is the variant."""
    for side, arm in zip(words.SIDES, (claim.baseline, claim.candidate), strict=True):
        variant = arm.id.without_compiler
        yield "kernel", f"{side}'s kernel", str(arm.id.kernel_alone)
        yield "tier", f"{side}'s tier", arm.id.tier
        yield "source", f"source of {variant}", arm.source_hash
        yield "source", f"{side}'s build", arm.build
        yield "compiler", f"{side}'s compiler", arm.compiler
        yield "flags", f"flags of {variant}", arm.flags
    yield "threshold", "minimum effect", words.percent(claim.scenario.minimum_effect, 1)


def cell_facets(cell: Cell) -> Iterator[Facet]:
    for name, subject in WORKLOAD_WORDS.items():
        if (cell.level, name) == ("model", "experts"):  # there it follows from the model too
            continue
        value = getattr(cell.workload, name)
        if isinstance(value, bool):
            value = "yes" if value else "no"
        elif isinstance(value, dict):
            value = words.settings(value)
        yield "workload", f"{subject} at {cell.level}", str(value)
    for side, (_, result) in zip(words.SIDES, cell.results, strict=False):
        yield "path", f"{side}'s path at {cell.level}", result.path


def _only_unshared_flags(values: dict[str, list[Holder]]) -> dict[str, list[Holder]]:
    shared = set.intersection(*(set(flags.split()) for flags in values))
    found: dict[str, list[Holder]] = {}
    for flags, holders in values.items():
        own = " ".join(flag for flag in flags.split() if flag not in shared)
        found.setdefault(own, []).extend(holders)
    return found if len(found) > 1 else values


def differences(
    holders: Iterable[tuple[Holder, Iterable[Facet]]],
) -> list[Difference[Holder]]:
    """The subjects that have more than one value, with who holds which."""
    subjects: dict[tuple[Kind, str], dict[str, list[Holder]]] = {}
    for holder, facets in holders:
        for kind, subject, value in dict.fromkeys(facets):
            subjects.setdefault((kind, subject), {}).setdefault(value, []).append(holder)
    return [
        Difference("compiler", name, _only_unshared_flags(values))
        if kind == "flags"
        else Difference(kind, name, values)
        for (kind, name), values in subjects.items()
        if len(values) > 1
    ]


def kinds(found: Sequence[Difference[Holder]]) -> str:
    """As in "tier, workload"."""
    return ", ".join(dict.fromkeys(difference.kind for difference in found))


def changes(then: Iterable[Facet], now: Iterable[Facet]) -> list[str]:
    """As in "gemm threads: 2 → 4"."""
    return [
        f"{difference.subject}: {' → '.join(value or 'none' for value in difference.values)}"
        for difference in differences(enumerate([then, now]))
    ]
