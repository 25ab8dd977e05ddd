"""One claim's ratio and interval from level to level."""

from reports import words
from reports.charts import canvas
from reports.document import Chart
from reports.load import Claim


def survival_chart(claim: Claim) -> Chart:
    cells = list(claim.headlines.values())
    figure = canvas.new_figure(178)
    axes = canvas.add_axes(figure, left=46, top=8, right=4, height=118)
    canvas.plot_ratios(axes, cells, claim.scenario.minimum_effect)
    axes.set_xticks(range(len(cells)), [cell.level for cell in cells], color=canvas.INK)
    for x, cell in enumerate(cells):
        if cell.ratio:
            top = (x, max(canvas.bounds(cell)))
            axes.annotate(
                words.ratio(cell.ratio), top, (0, 7), textcoords="offset points", ha="center"
            )
        lines = [(words.signed(cell.verdict), canvas.MARKS[cell.verdict][0])]
        if cell.expected and cell.confirmed is False:
            lines.append((f"expected {words.spaced(cell.expected)}", canvas.MUTED))
        for row, (line, colour) in enumerate(lines):
            axes.annotate(
                canvas.shortened(line, 284 / len(cells)),
                (x, 0),
                (0, -30 - 15 * row),
                xycoords=("data", "axes fraction"),
                textcoords="offset points",
                ha="center",
                color=colour,
            )
    told = "; ".join(f"{cell.level}: {words.measured(cell)}" for cell in cells)
    svg = canvas.to_svg(figure, told)
    return Chart(words.title(claim), words.outcome(claim), svg, note=words.caveats(cells))
