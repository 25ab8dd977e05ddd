"""The section on what a review found to differ between its builds."""

from reports import words
from reports.document import Section, Table, long_fold
from reports.load import Run


def changes(run: Run) -> Section:
    if (review := run.info.review) is None:
        return Section("changes", "", "")
    facts = [
        (role, ", ".join(filter(None, [build.name, build.commit, build.build, build.compiler])))
        for role, build in (("Baseline", review.baseline), ("Patched", review.patched))
    ]
    changed = [
        [
            f"{change.op} {change.format}",
            words.listed(change.functions, 6),
            "the same bits" if change.same_results else "other bits",
            f"no, as {change.not_timed}" if change.not_timed else "yes",
        ]
        for change in review.changed
    ]
    unreached = [[words.listed(code.functions, 6), code.reason] for code in review.unreached]
    return Section(
        "changes",
        "What changed",
        f"Both builds made {words.counted(review.probes, 'small call')}, and the instructions "
        f"that they executed were compared. {'' if changed else 'None differs.'}".strip(),
        tables=[
            Table(["Op", "In", "Results", "Timed"], changed, fold=long_fold(changed, "Ops")),
            Table(["Changed but never reached", "Because"], unreached),
        ],
        facts=facts + [("Gap", sentence) for sentence in review.uncompared],
    )
