"""Recovers what a claim's arms were typed as, which is what stays the same from CPU to CPU.

A run stores its arms resolved: `best` as `q8_0/r4-outer@avx2`. What was typed is in the scenario's
text, or in the command line of `ab`, in the order of the claims.
"""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import takewhile
from typing import Any

from reports import toml
from reports.load import Claim, Run, grouped

ARM = re.compile(
    r"(?:(?P<format>[\w-]+)/)?(?P<kernel>(?:file|ggml):.*?|[^@+:]*)"
    r"(?:@(?P<tier>[\w.-]+))?(?P<compiler>\+[A-Za-z][\w.+-]*(?<!\.cpp)(?<!\.so))?"
    r"(?P<suffixes>(?::(?:by-token|repacked|slower-\d+))*)",
    re.IGNORECASE,
)


def _folded(name: str) -> str:
    """Names ignore case, hyphens and underscores."""
    return re.sub("[-_]", "", name.lower())


@dataclass(frozen=True)
class ArmName:
    """[format/]kernel[@tier][+compiler][:suffix...]"""

    format: str = ""
    kernel: str = ""
    tier: str = ""
    compiler: str = ""  # with its plus sign
    suffixes: str = ""

    def __str__(self) -> str:
        head = f"{self.format}/" if self.format else ""
        tier = f"@{self.tier}" if self.tier else ""
        return f"{head}{self.kernel}{tier}{self.compiler}{self.suffixes}"

    @property
    def outside(self) -> str:
        """`file` or `ggml` for an arm that is not one of tierbench's own kernels."""
        kind, colon, _ = self.kernel.partition(":")
        return kind.lower() if colon else ""

    @property
    def is_best(self) -> bool:
        return _folded(self.kernel) == "best"

    def may_mean(self, resolved: "ArmName") -> bool:
        if self.outside or resolved.outside:
            kernel_fits = self.outside == resolved.outside
        else:
            kernel_fits = self.is_best or _folded(self.kernel) == _folded(resolved.kernel)
        return (
            kernel_fits
            and _folded(self.format) in ("", _folded(resolved.format))
            and (self.is_best or _folded(self.tier) in ("", _folded(resolved.tier)))
            and _folded(self.suffixes) == _folded(resolved.suffixes)
        )

    def spelled_as(self, resolved: "ArmName") -> "ArmName":
        """The resolved arm, less what the machine chose for it."""
        if self.is_best:
            return replace(resolved, kernel="best", tier=self.tier.lower())
        return resolved if self.tier else replace(resolved, tier="")


@cache
def arm_name(text: str) -> ArmName:
    match = ARM.fullmatch(text.strip())
    return ArmName(**match.groupdict("")) if match else ArmName(kernel=text)


@dataclass(frozen=True)
class Pair:
    baseline: ArmName
    candidate: ArmName

    def without_shared_compiler(self) -> "Pair":
        """A compiler that built both arms is the setting of the claim, not its subject."""
        if self.baseline.compiler != self.candidate.compiler:
            return self
        return Pair(replace(self.baseline, compiler=""), replace(self.candidate, compiler=""))


def resolved_pair(claim: Claim) -> Pair:
    return Pair(arm_name(claim.verdict.baseline), arm_name(claim.verdict.candidate))


@dataclass(frozen=True)
class _Typed:
    baselines: tuple[ArmName, ...]
    candidate: ArmName
    formats: tuple[str, ...] = ()  # empty for any
    phases: tuple[str, ...] = ()

    def baseline_of(self, claim: Claim, formats_overridden: bool) -> ArmName | None:
        """None unless the claim may have come from this."""
        resolved, verdict = resolved_pair(claim), claim.verdict
        if not self.candidate.may_mean(resolved.candidate):
            return None
        if self.phases and verdict.phase not in self.phases:
            return None
        any_format = formats_overridden or self.candidate.format or not self.formats
        in_play = any_format or _folded(verdict.format) in self.formats
        fitting = (
            baseline
            for baseline in self.baselines
            if baseline.may_mean(resolved.baseline) and (in_play or baseline.format)
        )
        return min(fitting, key=lambda baseline: baseline.is_best, default=None)


def _texts(value: Any) -> list[str]:
    """A single value serves for a list of one."""
    values = value if isinstance(value, list) else [value]
    return [text for text in values if isinstance(text, str)]


@cache
def _typed_in_scenario(text: str) -> list[_Typed]:
    try:
        scenario = toml.loads(text.removeprefix("\ufeff"))
    except (toml.TOMLDecodeError, RecursionError):
        return []
    claims = scenario.get("claim")
    found = []
    for claim in claims if isinstance(claims, list) else []:
        keys = scenario | claim if isinstance(claim, dict) else {}
        formats, phases = (tuple(map(_folded, _texts(keys.get(k)))) for k in ("formats", "phases"))
        baselines = tuple(map(arm_name, _texts(keys.get("baseline"))))
        found += [
            _Typed(baselines, arm_name(candidate), formats, phases)
            for candidate in _texts(keys.get("candidate"))
        ]
    return found


def _typed_in_command(command: str) -> list[_Typed]:
    try:
        typed = shlex.split(command)
    except ValueError:
        return []
    if typed[:2] != ["tierbench", "ab"]:
        return []
    arms = [arm_name(arm) for arm in takewhile(lambda word: not word.startswith("--"), typed[2:])]
    return [_Typed((arms[0],), candidate) for candidate in arms[1:]]


def _as_typed(claims: list[Claim], typed: list[_Typed], overridden: bool) -> Iterator[Pair]:
    """Each typed candidate gave consecutive claims, no two alike in all of `slot`."""
    at = 0
    used: set[tuple[int, tuple[str, ...]]] = set()
    for claim in claims:
        pair = resolved_pair(claim)
        slot: tuple[str, ...] = (claim.verdict.format, claim.verdict.phase)
        slot += (pair.baseline.compiler, pair.candidate.compiler)
        for index in range(at, len(typed)):
            written = typed[index]
            place = (index, slot + (claim.verdict.baseline,) * (len(written.baselines) > 1))
            baseline = None if place in used else written.baseline_of(claim, overridden)
            if baseline:
                at = index
                used.add(place)
                pair = Pair(
                    baseline.spelled_as(pair.baseline), written.candidate.spelled_as(pair.candidate)
                )
                break
        yield pair


def typed_pairs(run: Run) -> dict[int, Pair]:
    """By claim number. Where the run does not tell what was typed, the arms are as resolved."""
    command = run.info.command
    pairs: dict[int, Pair] = {}
    for claims in grouped(run.claims, lambda claim: claim.scenario.name).values():
        typed = _typed_in_scenario(claims[0].scenario.text) or _typed_in_command(command)
        numbers = (claim.number for claim in claims)
        pairs.update(zip(numbers, _as_typed(claims, typed, "--formats" in command), strict=True))
    return pairs
