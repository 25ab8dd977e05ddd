"""The sections in the order of the page. All but the targets lie below the survival table."""

from reports.charts.canvas import chart_style
from reports.document import Section
from reports.load import Run
from reports.sections import (
    arms,
    claims,
    evidence,
    explanations,
    machine,
    published,
    review,
    speed,
    targets,
)


def all_sections(run: Run) -> list[Section]:
    with chart_style():
        sections = [
            targets.targets(run),
            review.changes(run),
            claims.negative_results(run),
            explanations.explanations(run),
            claims.not_run(run),
            claims.survival(run),
            claims.expectations(run),
            claims.predictions(run),
            published.published([("", claim) for claim in run.claims]),
            speed.rooflines(run),
            speed.ladders(run),
            speed.curves(run),
            speed.profiles(run),
            evidence.counters(run),
            evidence.quality(run),
            evidence.controls(run),
            evidence.proofs(run),
            arms.arms(run),
            evidence.cells(run),
            machine.machine(run),
        ]
    return [section for section in sections if not section.empty]
