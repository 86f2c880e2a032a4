"""The report as GitHub's Markdown, for a pull request."""

import html
import re
from collections.abc import Iterator, Sequence

from kappadesk.report.blocks import Bar, Block, Cell, Chart, Document, Examples, Facts, Group, Matrix, Table, Text
from kappadesk.text.language import gettext as _

_MARKUP = re.compile(r"[\\`*_\[\]<>|#~&$]")


def as_markdown(document: Document) -> str:
    return _joined([f"# {escaped(document.title)}", escaped(document.subtitle), *_body(document)])


def all_as_markdown(overview: Table, documents: Sequence[Document]) -> str:
    parts = [f"# {escaped(documents[0].title)}", *_table(overview)]
    for document in documents:
        parts += [f"# {escaped(document.subtitle)}", *_body(document)]
    return _joined(parts)


def _joined(parts: list[str]) -> str:
    return "\n\n".join(filter(None, parts)) + "\n"


def _body(document: Document) -> Iterator[str]:
    for headline in document.opening:
        yield from (f"**{escaped(headline.title)}**", *_blocks([headline.sentence, *headline.cautions]))
        yield from _blocks(headline.pictures)
    for section in (each for each in document.sections if not each.folded):
        yield from (f"## {escaped(section.title)}", *_blocks(section.blocks))
    if document.sections:
        yield f"<details><summary>{html.escape(_('The full report'))}</summary>"
        for topic in document.topics:
            yield from (f"**{escaped(topic.title)}**", "\n".join(f"- {_sentence(each)}" for each in topic.sentences))
        for section in (each for each in document.sections if each.folded):
            yield from (f"## {escaped(section.title)}", *_blocks(section.blocks))
        yield "</details>"
    yield escaped(document.description)


def _blocks(blocks: list[Block]) -> Iterator[str]:
    for block in blocks:
        match block:
            case Text():
                yield ("> " if block.style == "warning" else "") + _sentence(block)
            case Table():
                yield from _table(block.without_plots())
            case Bar():
                yield escaped(block.caption)
            case Matrix() | Examples():
                yield from _table(block.as_table())
            case Facts():
                yield "\n".join(f"- {escaped(name)}: {_cell(cell)}" for name, cell in block.facts)
            case Chart() if block.curve.dots:
                yield from (*_table(block.points), escaped(block.note))
            case Group():
                yield from _group(block)


def _group(group: Group) -> Iterator[str]:
    title = " ".join((f"{group.title}: {group.badge.text}" if group.badge else group.title).split())
    if group.layout == "folded":
        yield from (f"<details><summary>{html.escape(title)}</summary>", *_blocks(group.blocks), "</details>")
    else:
        yield from (f"### {escaped(title)}" if title else "", *_blocks(group.blocks))


def _table(table: Table) -> Iterator[str]:
    head, *rows = ([_cell(cell) for cell in row] for row in (table.head, *table.rows))
    lines = [head, ["--:" if cell.numeric else "---" for cell in table.head], *rows]
    yield f"**{escaped(table.title)}**" if table.title else ""
    yield "\n".join(f"| {' | '.join(line)} |" for line in lines)
    yield escaped(table.note)


def _sentence(text: Text) -> str:
    return "".join(f"**{escaped(run).strip()}**" if is_name else escaped(run) for run, is_name in text.runs)


def _cell(cell: Cell) -> str:
    notes = ", ".join(filter(None, (cell.detail, cell.badge)))
    return escaped(f"{cell.text} ({notes})" if notes else cell.text)


def escaped(text: str) -> str:
    """Names come from imported files. None may add markup, a picture or a row, or mention somebody."""
    return _MARKUP.sub(r"\\\g<0>", re.sub(r"\s+", " ", text)).replace("@", "@\u2060")
