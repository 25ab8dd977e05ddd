"""The first screen: the tally, the warnings, and the claims of the survival table."""

from collections import Counter
from dataclasses import dataclass

from reports import words
from reports.load import Claim, Run, grouped
from reports.stored.common import LEVELS, Level
from reports.stored.run import Scenario


@dataclass(frozen=True)
class Summary:
    setting: str
    tally: dict[str, int]  # claims by outcome
    warnings: list[str]
    control_errors: str
    levels: list[Level]
    scenarios: list[tuple[Scenario, list[Claim]]]  # without the claims of which nothing ran
    not_run: dict[str, int]  # those claims, by reason


def _warnings(run: Run) -> list[str]:
    verdicts = run.verdicts
    found = []
    if not verdicts.complete:
        found.append(
            "Unfinished run: the verdicts rest on the passes made so far. "
            "Continue it with tierbench run --resume."
        )
    several = len(run.info.scenarios) > 1
    noisy = dict.fromkeys(
        f"{cell.level} in {cell.scenario}" if several else cell.level
        for cell in verdicts.controls
        if "noisy" in cell.flags
    )
    if noisy:
        found.append(
            f"Noisy level: {', '.join(noisy)}. There an arm differed from a copy of itself, "
            "so ties and effects within that error are inconclusive."
        )
    wrong = dict.fromkeys(f"#{c.claim + 1}" for c in verdicts.cells if c.verdict == "wrong")
    if wrong:
        found.append(f"Wrong: an arm failed a check or crashed in {', '.join(wrong)}.")
    return found


def _control_errors(run: Run) -> str:
    worst: dict[Level, float] = {}
    for control in run.verdicts.controls:
        if control.error is not None:
            worst[control.level] = max(control.error, worst.get(control.level, 0))
    errors = ", ".join(f"{words.percent(worst[at], 1)} at {at}" for at in LEVELS if at in worst)
    return errors and f"An arm against a copy of itself errs by up to {errors}."


def _why_not_run(claim: Claim) -> str:
    return claim.verdict.why or next((cell.reason for cell in claim.cells), "no cell was planned")


def summarize(run: Run) -> Summary:
    info = run.info
    outcomes = Counter[str](claim.verdict.outcome for claim in run.claims)
    ran = [claim for claim in run.claims if claim.ran]
    when = info.started.replace("T", " ").replace("Z", " UTC")
    cpu = ", ".join(filter(None, [info.machine.cpu, info.machine.microarchitecture]))
    cores = words.counted(info.machine.cores, "core")
    return Summary(
        setting=" · ".join([cpu, cores, when, f"{info.budget} budget"]),
        tally={
            outcome: outcomes[outcome]
            for outcome in ("survives", "negative", "open", "same_code", "not_run")
            if outcomes[outcome] or outcome in ("survives", "negative")
        },
        warnings=_warnings(run),
        control_errors=_control_errors(run),
        levels=[level for level in LEVELS if any(level in claim.headlines for claim in ran)],
        scenarios=[
            (claims[0].scenario, claims)
            for claims in grouped(ran, lambda claim: claim.scenario.name).values()
        ],
        not_run=Counter(_why_not_run(claim) for claim in run.claims if not claim.ran),
    )
