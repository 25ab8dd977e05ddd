"""What the sections make, and both the HTML and the Markdown template lay out."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: list[list[str]]
    figures_from: int | None = None  # this column and all after it hold figures
    fold: str = ""  # if set, the page hides the table behind this line
    anchor: str = ""  # for links to it
    title: str = ""  # above a table that is not folded


@dataclass(frozen=True)
class Chart:
    title: str
    subtitle: str
    svg: str
    key: list[tuple[str, str]] = field(default_factory=list)  # what each mark stands for
    note: str = ""


@dataclass(frozen=True)
class Listing:
    fold: str
    text: str


@dataclass(frozen=True)
class Section:
    """With no charts, tables or facts it is left out."""

    slug: str
    title: str
    lead: str
    charts: list[Chart] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    facts: list[tuple[str, str]] = field(default_factory=list)
    listings: list[Listing] = field(default_factory=list)
    fold: str = ""  # if set, the page hides all the tables behind this line

    @property
    def empty(self) -> bool:
        return not (self.charts or self.facts or any(table.rows for table in self.tables))

    def chart_file(self, number: int) -> str:
        return f"charts/{self.slug}-{number:03}.svg"


def long_fold(rows: list[list[str]], summary: str) -> str:
    """The fold for a table that is worth showing at once only while it is short."""
    return f"{summary} ({len(rows)} rows)" if len(rows) > 16 else ""
