"""An answer as HTML that has every word, digit and operator of its text, since people grade what they see.

Markdown is formatted only where it cannot be something else, such as a product, a path, a year or a minus sign.
"""

import html
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache

from django.utils.html import format_html, linebreaks
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.rules_block.table import escapedSplit
from markdown_it.rules_inline import StateInline, emphasis
from markdown_it.token import Token
from nh3 import ALLOWED_ATTRIBUTES, ALLOWED_TAGS, Cleaner

# These drop a backslash, "&", "~", ">" or "=". An image would be fetched by the browser, and [1] is a citation.
_LOSSY = ["escape", "entity", "strikethrough", "blockquote", "lheading", "image", "reference"]
_MARKUP = re.compile(r"[\s*`#|:~_+\\\[\]()<>.-]")
_STARS = re.compile(r"\*+")
# The characters on either side of a star that is an operator or a wildcard, as in a*b, 2*-3, src/* and *.py.
_AROUND_SYMBOL = re.compile(r"[A-Za-z0-9)\]][A-Za-z0-9(\[]|\d-|[/\\_=].|.[/\\_=]|[\s(][.,)]", re.DOTALL)
_BARE_NUMBER = re.compile(r"\s*\d+[.)][^\n]*\s*")  # "1984." is a year, and no list


def answer_html(text: str) -> SafeString:
    """Formatted, or else as plain text if formatting would drop any of it, as very deep nesting does."""
    if not _BARE_NUMBER.fullmatch(text):
        tokens = _parser(tables=True).parse(text)
        if _has_overfull_row(text, tokens):
            tokens = _parser(tables=False).parse(text)
        automatic_numbers = "".join(_keep_markers(tokens))
        parser = _parser(tables=True)
        formatted = _cleaner().clean(parser.renderer.render(tokens, parser.options, {}))
        shown = html.unescape(re.sub("<[^>]*>", "", formatted)) + automatic_numbers
        if Counter(_MARKUP.sub("", text)) <= Counter(shown):
            return mark_safe(formatted)
    return mark_safe(linebreaks(text, autoescape=True))


@cache
def _parser(*, tables: bool) -> MarkdownIt:
    parser = MarkdownIt("js-default", {"breaks": True}).disable(_LOSSY if tables else [*_LOSSY, "table"])
    parser.inline.ruler.at("emphasis", _emphasis)
    vars(parser).update(validateLink=re.compile("https?://|mailto:").match, normalizeLink=str, normalizeLinkText=str)
    return parser


@cache
def _cleaner() -> Cleaner:
    attributes = ALLOWED_ATTRIBUTES | {"li": {"class"}, "span": {"class"}}
    return Cleaner(tags=ALLOWED_TAGS - {"img"}, attributes=attributes, url_schemes={"http", "https", "mailto"})


def _emphasis(state: StateInline, silent: bool) -> bool:
    """Stars count only at the edge of a word, and underscores never: 2*3*4 and __init__ stay as they are."""
    if silent or not (stars := _STARS.match(state.src, state.pos, state.posMax)):
        return False
    before, after = state.src[state.pos - 1 : state.pos] or " ", state.src[stars.end() : stars.end() + 1] or " "
    if _AROUND_SYMBOL.fullmatch(before + after):
        state.pending += stars[0]
        state.pos = stars.end()
        return True
    return emphasis.tokenize(state, silent)


def _has_overfull_row(text: str, tokens: list[Token]) -> bool:
    """A bar inside a cell makes one cell too many, which a table would drop."""
    lines, columns = re.split("\r\n?|\n", text), 0
    for token in tokens:
        if token.type == "table_open":
            columns = 0
        elif token.type == "tr_open" and token.map:
            cells = len(escapedSplit(lines[token.map[0]].strip().removeprefix("|").removesuffix("|")))
            if cells > (columns := columns or cells):
                return True
    return False


def _keep_markers(tokens: list[Token]) -> Iterator[str]:
    """Writes out what HTML would hide or renumber, and yields the list numbers that it leaves to the browser."""
    counts: list[int] = []
    written: list[Token] = []
    for place, token in enumerate(tokens):
        if token.type == "fence" and token.info.strip():
            written.append(_html('<span class="hint">{}</span>', token.info))
        written.append(token)
        if token.type.endswith("_list_open"):
            token.attrs.clear()
            counts.append(0)
        elif token.type.endswith("_list_close"):
            counts.pop()
        elif token.type == "list_item_open":
            counts[-1] += 1
            content = "".join(each.content for each in tokens[place + 1 : place + 3])
            may_be_sign = token.markup == "+" or not content or re.match(r"[$€£(.]?\d|[a-z]\b(?! \w)", content)
            if token.info != str(counts[-1]) if token.info else may_be_sign:
                token.attrs["class"] = "as-written"
                written.append(_html('<span class="marker">{}</span> ', token.info + token.markup))
            else:
                yield token.info
        elif token.children:
            token.children = list(_with_addresses(token.children))
    tokens[:] = written


def _with_addresses(inline: list[Token]) -> Iterator[Token]:
    address = ""
    for token in inline:
        yield token
        if token.type == "link_open":
            address = "" if token.info == "auto" else " ".join(map(str, token.attrs.values()))
        elif token.type == "link_close" and address:
            yield Token("text", "", 0, content=f" ({address})")


def _html(template: str, text: str) -> Token:
    return Token("html_inline", "", 0, content=format_html(template, text))
