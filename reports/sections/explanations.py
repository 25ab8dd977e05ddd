"""The section on where the time goes in claims that gain nothing and targets that are not met."""

from reports import words
from reports.document import Listing, Section, Table
from reports.load import Run
from reports.stored.run import ExplainedArm, ExplainedCall, HotLoop


def _title(call: ExplainedCall) -> str:
    names = " vs ".join(arm.id for arm in reversed(call.arms))
    return f"{names}, {words.counted(call.tokens, 'token')}"


def _figures(arm: ExplainedArm) -> dict[str, str]:
    counts = {name.replace("_", " "): count for name, count in arm.classes.items()} | {
        "spills": arm.spills_per_32_weights,
        "reloads": arm.reloads_per_32_weights,
        "loads that split lines": arm.split_loads_per_32_weights,
    }
    return {
        "GMAC/s": f"{arm.gmac_s:.1f}",
        **{
            f"Of the {'compute' if '/' in each.roof else each.roof} roof": f"{each.share:.0%}"
            for each in arm.roofs
        },
        "Instructions": f"{arm.instructions_per_32_weights:.2f}",
        **{f"Instructions: {name}": f"{count:.2f}" for name, count in counts.items()},
        "Cycles": f"{arm.cycles_per_32_weights:.2f}",
        **{f"Least cycles by {name}": f"{cycles:.2f}" for name, cycles in arm.bounds.items()},
        "Nearest limit": arm.limit or "-",
    }


def _table(call: ExplainedCall) -> Table:
    columns = [_figures(arm) for arm in call.arms]
    labels = dict.fromkeys(label for column in columns for label in column)
    rows = [[label, *(column.get(label, "-") for column in columns)] for label in labels]
    return Table(["", *(arm.id for arm in call.arms)], rows, figures_from=1, fold=_title(call))


def _listing(call: ExplainedCall, arm: ExplainedArm, loop: HotLoop) -> Listing:
    lines = [
        f"{each.time_share:6.1%}  {each.count:6.3f}  {each.text:48} {each.source}"
        + (f"  <- {each.note}" if each.note else "")
        for each in loop.instructions
    ]
    tokens = words.counted(call.tokens, "token")
    return Listing(
        f"{arm.id}, {tokens}: {loop.time_share:.0%} of the time in {loop.function}",
        "\n".join(["  time   count", *lines]),
    )


def explanations(run: Run) -> Section:
    calls = run.info.explanations
    return Section(
        "explanations",
        "Where the time goes",
        "For claims that lose or tie at the kernel level: what differs, the largest first. "
        "For targets that are not met: the candidate alone, with its weights in L2. "
        "Instructions and cycles are per 32 weights and token.",
        facts=[(_title(call), " ".join(call.differences)) for call in calls if call.differences],
        tables=[_table(call) for call in calls],
        listings=[
            _listing(call, arm, loop) for call in calls for arm in call.arms for loop in arm.loops
        ],
    )
