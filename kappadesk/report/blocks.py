"""The report laid out for reading. The page, the HTML file, Markdown and the workbook all show these blocks."""

from dataclasses import dataclass, field
from html import escape
from typing import ClassVar

from kappadesk.pacing import give_way
from kappadesk.report.charts import Axis, Curve, Key, Strip
from kappadesk.report.trend_chart import TrendPlot
from kappadesk.stats.estimate import Estimate
from kappadesk.text.language import gettext as _

NAME_MARK = "\x00"  # no stored text holds one


def named(name: str) -> str:
    """Sets a name off in a sentence, where "contains" or "dense" would read as a word."""
    return f"{NAME_MARK}{name}{NAME_MARK}"


@dataclass(frozen=True)
class Link:
    text: str
    url: str


@dataclass(frozen=True)
class Text:
    kind: ClassVar[str] = "text"
    marked: str  # its names have been through `named`
    style: str = ""  # "hint" or "warning"
    link: Link | None = None

    @property
    def runs(self) -> list[tuple[str, bool]]:
        """Each stretch of the text, and whether it is a name."""
        return [(run, place % 2 == 1) for place, run in enumerate(self.marked.split(NAME_MARK)) if run]

    @property
    def text(self) -> str:
        return self.marked.replace(NAME_MARK, "")


@dataclass(frozen=True)
class Cell:
    text: str = ""
    detail: str = ""  # an interval, or why there is no number
    number: float | None = None
    estimate: Estimate | None = None
    numeric: bool = False
    tone: str = ""  # shows the text as a pill
    badge: str = ""
    plot: Strip | Axis | None = None  # left out where there are no pictures
    url: str = ""

    def __post_init__(self) -> None:
        give_way()

    @property
    def html(self) -> str:
        """A report has thousands of cells, and a template takes ten times as long over each."""
        give_way()
        if self.plot:
            return self.plot.svg
        if self.tone:
            html = f'<span class="grade tone-{escape(self.tone)}">{escape(self.text)}</span>'
        elif self.url:
            html = f'<a href="{escape(self.url)}">{escape(self.text)}</a>'
        else:
            html = f'<span class="value">{escape(self.text)}</span>'
        html += f' <span class="detail">{escape(self.detail)}</span>' if self.detail else ""
        return html + (f' <span class="badge tone-poor">{escape(self.badge)}</span>' if self.badge else "")

    def in_tag(self, tag: str, attributes: str = "") -> str:
        style = ' class="plot"' if self.plot else ' class="num"' if self.numeric else ""
        return f"<{tag}{attributes}{style}>{self.html}</{tag}>"


@dataclass(frozen=True)
class Table:
    """The first cell of a row names it."""

    kind: ClassVar[str] = "table"
    title: str
    head: list[Cell]
    rows: list[list[Cell]]
    keys: list[Key] = field(default_factory=list)
    note: str = ""
    prose: bool = False  # its cells are running text

    @property
    def html(self) -> str:
        """What its `table` element holds."""
        head = "".join(cell.in_tag("td") if cell.plot else cell.in_tag("th", ' scope="col"') for cell in self.head)
        body = "".join(
            f'\n<tr><th scope="row">{name.html}</th>{"".join(cell.in_tag("td") for cell in cells)}</tr>'
            for name, *cells in self.rows
        )
        return f"<thead><tr>{head}</tr></thead>\n<tbody>{body}\n</tbody>"

    def without_plots(self) -> "Table":
        kept = [column for column, cell in enumerate(self.head) if cell.plot is None]
        head, *rows = ([row[column] for column in kept] for row in (self.head, *self.rows))
        return Table(self.title, head, rows, note=self.note)


@dataclass(frozen=True)
class Facts:
    kind: ClassVar[str] = "facts"
    facts: list[tuple[str, Cell]]


@dataclass(frozen=True)
class MatrixCell:
    count: Cell
    shade: int  # 0 to 4, by its share of the row
    agrees: bool
    label: str


@dataclass(frozen=True)
class Matrix:
    kind: ClassVar[str] = "matrix"
    title: str
    row_side: str
    column_side: str
    classes: list[Cell]
    rows: list[tuple[Cell, list[MatrixCell]]]
    note: str = ""

    def as_table(self) -> Table:
        corner = Cell(f"{self.row_side} ↓ {self.column_side} →")
        head = [corner, *(Cell(cell.text, numeric=True) for cell in self.classes)]
        return Table(
            self.title, head, [[name, *(cell.count for cell in row)] for name, row in self.rows], note=self.note
        )


@dataclass(frozen=True)
class Chart:
    kind: ClassVar[str] = "chart"
    title: str
    curve: Curve
    note: str
    points: Table  # the same as numbers, for the workbook


@dataclass(frozen=True)
class Trend:
    """Left out where there are no pictures: its numbers are in a table."""

    kind: ClassVar[str] = "trend"
    title: str
    plot: TrendPlot
    keys: list[Key]
    note: str = ""


@dataclass(frozen=True)
class Bar:
    """Progress. The ends are percentages of its length."""

    kind: ClassVar[str] = "bar"
    caption: str
    done: str
    wanted: str


@dataclass(frozen=True)
class Example:
    question: str
    answer: str
    grades: list[tuple[str, Cell]]  # who gave each
    reason: str


@dataclass(frozen=True)
class Examples:
    """Real answers, all graded by the same sides."""

    kind: ClassVar[str] = "examples"
    title: str
    examples: list[Example]

    def as_table(self) -> Table:
        head = [_("Question"), _("Answer"), *(who for who, _grade in self.examples[0].grades)]
        rows = [
            [Cell(each.question), Cell(each.answer), *(grade for _who, grade in each.grades)] for each in self.examples
        ]
        if any(each.reason for each in self.examples):
            head.append(_("Reason"))
            rows = [[*row, Cell(each.reason)] for row, each in zip(rows, self.examples, strict=True)]
        return Table(self.title, [Cell(title) for title in head], rows, prose=True)


@dataclass(frozen=True)
class Group:
    kind: ClassVar[str] = "group"
    title: str
    blocks: list["Block"]
    layout: str = "card"  # or "folded", or "columns"
    badge: Cell | None = None


Block = Text | Table | Facts | Matrix | Chart | Trend | Bar | Examples | Group


@dataclass(frozen=True)
class Section:
    id: str
    title: str
    blocks: list[Block]
    folded: bool = True


@dataclass(frozen=True)
class Headline:
    """One of the three things on the first screen."""

    id: str
    title: str
    sentence: Text
    pictures: list[Block] = field(default_factory=list)
    cautions: list[Text] = field(default_factory=list)  # those that change what the sentence says

    @property
    def answer(self) -> list[Block]:
        return [self.sentence]


@dataclass(frozen=True)
class Topic:
    """One question of the full findings, and its answer."""

    id: str
    title: str
    sentences: list[Text]


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    description_html: str
    description: str
    topics: list[Topic]
    sections: list[Section]
    opening: list[Headline] = field(default_factory=list)

    @property
    def topics_title(self) -> str:
        return _("All findings and cautions")
