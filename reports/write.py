"""Lays a report out, and writes its files."""

import re
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape
from markupsafe import Markup

from reports import sheets, words
from reports.load import Run
from reports.sections import all_sections
from reports.summary import summarize

# What Markdown would act on: anywhere; an underscore outside a word; at the start of a block.
MARKDOWN_SYNTAX = re.compile(
    r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=\d)[.)](?= )|:(?=//)"
)


def _markdown_text(value: object) -> str:
    if isinstance(value, Markup):
        return str(value)
    return MARKDOWN_SYNTAX.sub(r"\\\g<0>", " ".join(str(value).split()))


def _code_block(text: str) -> Markup:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return Markup(f"{fence}toml\n{text.rstrip()}\n{fence}")


def _templates(markdown: bool) -> Environment:
    """Both escape every value that a template prints."""
    environment = Environment(
        loader=PackageLoader("reports"),
        autoescape=select_autoescape(["html"]),
        finalize=_markdown_text if markdown else None,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals["words"] = words
    environment.filters["code_block"] = _code_block
    return environment


def _write_pages(out: Path, template: str, **values: object) -> None:
    for name, kind in (("index.html", "html"), ("report.md", "md")):
        page = _templates(kind == "md").get_template(f"{template}.{kind}").render(values)
        (out / name).write_text(page, encoding="utf-8")


def _write_run(run: Run, out: Path, among_several: bool) -> None:
    (out / "charts").mkdir(parents=True, exist_ok=True)
    sections = all_sections(run)
    for section in sections:
        for number, chart in enumerate(section.charts, 1):
            (out / section.chart_file(number)).write_text(chart.svg, encoding="utf-8")
    sheets.write_csv(sheets.cells_frame(run), out / "cells.csv")
    sheets.write_csv(sheets.claims_frame(run), out / "claims.csv")
    _write_pages(
        out, "run", run=run, summary=summarize(run), sections=sections, among_several=among_several
    )


def write_report(runs: Sequence[Run], out: Path) -> Path:
    """Returns the path of the entry page. Each of several runs gets a folder of its own."""
    if len(runs) == 1:
        _write_run(runs[0], out, among_several=False)
    else:
        entries = [(f"run-{n}", run, summarize(run)) for n, run in enumerate(runs, 1)]
        for folder, run, _ in entries:
            _write_run(run, out / folder, among_several=True)
        _write_pages(out, "runs", entries=entries)
    return out / "index.html"
