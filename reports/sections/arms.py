"""What each arm is: how it was built, from what, and which proofs stand behind it."""

from reports import words
from reports.document import Section, Table
from reports.load import Run, grouped
from reports.stored.run import Arm

COLUMNS = ["Arm", "Tier", "Layout; activations", "Built with", "Source"]


def _row(name: str, arm: Arm) -> list[str]:
    tier = f"{arm.tier} (the highest traced)" if arm.build and arm.tier else arm.tier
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


def _paths(run: Run, name: str) -> str:
    taken = [
        (result.path, f"{cell.level} {cell.phase}")
        for cell in run.verdicts.cells
        for arm, result in cell.results
        if arm == name and result.path
    ]
    paths = grouped(dict.fromkeys(taken), lambda pair: pair[0])
    lines = (f"{path}: {', '.join(where for _, where in group)}" for path, group in paths.items())
    return "\n".join(lines) or words.ABSENT


def arms(run: Run) -> Section:
    everyone = run.info.arms
    builds = [
        [*_row(name, arm), _proofs(run, arm), _paths(run, name)]
        for name, arm in everyone.items()
        if arm.build
    ]
    kernels = [_row(name, arm) for name, arm in everyone.items() if not arm.build]
    return Section(
        "arms",
        "Arms",
        "",
        tables=[
            Table([*COLUMNS, "Proofs", "Paths taken"], builds, title="ggml builds"),
            Table(COLUMNS, kernels, fold=words.counted(len(kernels), "variant")),
        ],
    )
