"""Lays a report out, and writes its files."""

import re
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape
from markupsafe import Markup

from reports import sheets, words
from reports.document import Section
from reports.load import Run
from reports.sections import all_sections
from reports.sections.imported import imported_sections
from reports.stored.imported import ImportedFile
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


def write_pages(out: Path, template: str, sections: Sequence[Section], **values: object) -> Path:
    """Writes the page, its Markdown and its charts, and returns the page's path."""
    out.mkdir(parents=True, exist_ok=True)
    for section in sections:
        for number, chart in enumerate(section.charts, 1):
            path = out / section.chart_file(number)
            path.parent.mkdir(exist_ok=True)
            path.write_text(chart.svg, encoding="utf-8")
    for name, kind in (("index.html", "html"), ("report.md", "md")):
        layout = _templates(kind == "md").get_template(f"{template}.{kind}")
        # A path that is not UTF-8 may be named on the page.
        page = layout.render(values, sections=sections)
        (out / name).write_text(page, encoding="utf-8", errors="replace")
    return out / "index.html"


def _write_run(run: Run | ImportedFile, out: Path, among_several: bool) -> Path:
    values = {"summary": summarize(run), "among_several": among_several}
    if isinstance(run, ImportedFile):
        page = write_pages(out, "imported", imported_sections(run), **values)
        sheets.write_rows(sheets.imported_rows([run]), out / "imported.csv")
    else:
        page = write_pages(out, "run", all_sections(run), run=run, **values)
        sheets.write_csv(sheets.cells_frame(run), out / "cells.csv")
        sheets.write_csv(sheets.claims_frame(run), out / "claims.csv")
    return page


def write_report(runs: Sequence[Run | ImportedFile], out: Path) -> Path:
    """Returns the path of the entry page. Each of several runs gets a folder of its own."""
    if len(runs) == 1:
        return _write_run(runs[0], out, among_several=False)
    entries = {f"run-{number}": run for number, run in enumerate(runs, 1)}
    for folder, run in entries.items():
        _write_run(run, out / folder, among_several=True)
    return write_pages(out, "runs", [], entries={f: summarize(r) for f, r in entries.items()})
