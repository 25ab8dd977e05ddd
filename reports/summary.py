"""The first screen: the tally, the warnings, and the claims of the survival table."""

from collections import Counter
from dataclasses import dataclass, field

from reports import words
from reports.load import Claim, Run, grouped
from reports.stored.common import LEVELS, Level
from reports.stored.imported import ImportedFile
from reports.stored.run import Scenario


@dataclass(frozen=True)
class Summary:
    name: str
    setting: str
    warnings: list[str]
    tally: dict[str, int] = field(default_factory=dict)  # claims by outcome
    control_errors: str = ""
    levels: list[Level] = field(default_factory=list)
    scenarios: list[tuple[Scenario, list[Claim]]] = field(default_factory=list)  # that ran
    not_run: dict[str, int] = field(default_factory=dict)  # the other claims, by reason
    coverage: list[str] = field(default_factory=list)


# The program's own note, which a run that is drawn without the program may lack.
_UNCHECKED = "The outputs of the timed calls were not checked"


def warnings_of(run: Run) -> list[str]:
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
    if any(cell.ratio for cell in verdicts.cells) and not any(c.checked for c in verdicts.cells):
        found.append(f"Unchecked: {_UNCHECKED.lower()}.")
    return found + run.info.warnings


def _control_errors(run: Run) -> str:
    worst: dict[Level, float] = {}
    for control in run.verdicts.controls:
        if control.error is not None:
            worst[control.level] = max(control.error, worst.get(control.level, 0))
    errors = ", ".join(f"{words.percent(worst[at], 1)} at {at}" for at in LEVELS if at in worst)
    return errors and f"An arm against a copy of itself errs by up to {errors}."


def _why_not_run(claim: Claim) -> str:
    return claim.verdict.why or next((cell.reason for cell in claim.cells), "no cell was planned")


def _summarize_imported(run: ImportedFile) -> Summary:
    source = run.imported
    tools = " and ".join(source.tools)
    setting = [f"imported from {tools}", source.file, source.cpu, source.date]
    warning = (
        f"Imported and unpaired: {tools} measured these speeds, one after another. "
        "tierbench has checked none of the kernels, and gives no verdict."
    )
    return Summary(run.name, " · ".join(filter(None, setting)), [warning, *source.notes])


def summarize(run: Run | ImportedFile) -> Summary:
    if isinstance(run, ImportedFile):
        return _summarize_imported(run)
    info = run.info
    outcomes = Counter[str](claim.verdict.outcome for claim in run.claims)
    ran = [claim for claim in run.claims if claim.ran]
    cpu, when = words.cpu(info.machine), words.when(info.started)
    cores = words.counted(info.machine.cores, "core")
    return Summary(
        name=words.run_title(run),
        setting=" · ".join([cpu, cores, when, f"{info.budget} budget"]),
        tally={
            outcome: outcomes[outcome]
            for outcome in ("survives", "negative", "wrong", "open", "same_code", "not_run")
            if outcomes[outcome] or outcome in ("survives", "negative")
        },
        warnings=warnings_of(run),
        control_errors=_control_errors(run),
        levels=[level for level in LEVELS if any(level in claim.headlines for claim in ran)],
        scenarios=[
            (claims[0].scenario, claims)
            for claims in grouped(ran, lambda claim: claim.scenario.name).values()
        ],
        not_run=Counter(_why_not_run(claim) for claim in run.claims if not claim.ran),
        coverage=[note.text for note in run.verdicts.coverage if note.text != _UNCHECKED],
    )
