"""What each arm is: how it was built, from what, and which proofs stand behind it."""

from reports import words
from reports.document import Section, Table
from reports.load import Run, grouped
from reports.stored.run import Arm

COLUMNS = ["Arm", "Tier", "Layout; activations", "Built with", "Source"]


def _row(name: str, arm: Arm) -> list[str]:
    tier = f"{arm.tier} (the highest traced)" if arm.own_engine and arm.tier else arm.tier
    built = "; ".join(filter(None, [arm.build, f"{arm.compiler} {arm.flags}".strip()]))
    texts = [name, tier, f"{arm.layout}; {arm.activations}", built, arm.source_hash]
    return [text or words.ABSENT for text in texts]


def _proofs(run: Run, arm: Arm) -> str:
    found = []
    for routine, variant in (("vec_dot", arm.variant), ("MUL_MAT", arm.matrix_variant)):
        if proof := run.info.proofs.get(variant):
            status = ": ".join(filter(None, [words.spaced(proof.status), proof.reason]))
            found.append(f"{routine}: {status} ({variant})")
    return "\n".join(found) or words.ABSENT


def _paths(run: Run) -> dict[str, str]:
    """By arm."""
    taken = dict.fromkeys(
        (arm, result.path, f"{cell.level} {cell.phase}")
        for cell in run.verdicts.cells
        for arm, result in cell.results
        if result.path
    )
    lines: dict[str, list[str]] = {}
    for (arm, path), group in grouped(taken, lambda each: each[:2]).items():
        lines.setdefault(arm, []).append(f"{path}: {', '.join(each[2] for each in group)}")
    return {arm: "\n".join(own) for arm, own in lines.items()}


def arms(run: Run) -> Section:
    everyone, paths = run.info.arms, _paths(run)
    engines = [
        [*_row(name, arm), _proofs(run, arm), paths.get(name, words.ABSENT)]
        for name, arm in everyone.items()
        if arm.own_engine
    ]
    kernels = [_row(name, arm) for name, arm in everyone.items() if not arm.own_engine]
    return Section(
        "arms",
        "Arms",
        "",
        tables=[
            Table([*COLUMNS, "Proofs", "Paths taken"], engines, title="With their own engine"),
            Table(COLUMNS, kernels, fold=words.counted(len(kernels), "variant")),
        ],
    )
