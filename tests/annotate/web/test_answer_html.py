import random
import re
from html.parser import HTMLParser

import pytest

from annotate.web.answer_html import answer_html


class Reader(HTMLParser):
    """The text that a browser shows, with the numbers that it gives to a list's items."""

    def __init__(self, html):
        super().__init__()
        self.text, self.lists = "", []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        if tag in ("ol", "ul"):
            self.lists.append([tag, int(dict(attrs).get("start", 1)) - 1])
        elif tag == "li":
            self.lists[-1][1] += 1
            if self.lists[-1][0] == "ol" and ("class", "as-written") not in attrs:
                self.text += f" {self.lists[-1][1]}. "

    def handle_endtag(self, tag):
        if tag in ("ol", "ul"):
            self.lists.pop()

    def handle_data(self, data):
        self.text += data


def shown(text):
    return " ".join(Reader(answer_html(text)).text.split())


@pytest.mark.parametrize(
    "text",
    [
        "The volume is 2*3*4 litres. Edit __init__.py to change it.",
        "2**3**4 and (a+b)*(c+d)*(e+f) and a*b*c",
        "Call f(*args, **kwargs) on *.py, src/* and */tests.",
        "1914. The war began.\n1918. It ended.",
        "1. One\n1. One again\n7. Seven",
        "- 5 degrees\n+ 3 more",
        "> 5 is too many\n>>> print(1)",
        "x\n=\ny",
        r"\\server\share\*.txt, \(x\) and &lt; are ~~not~~ markup",
        "handlers[0](event)",
        "| Operator | Means |\n|---|---|\n| a | b | or |",
        "| Operator | Means |\n|---|---|\n| times | is | * |",
    ],
)
def test_what_only_looks_like_markdown_is_shown_as_written(text):
    assert shown(text) == " ".join(text.split())


def test_deep_nesting_loses_nothing():
    text = "\n".join(f"{'  ' * depth}- level{depth}" for depth in range(80))
    assert re.findall(r"level\d+", shown(text)) == [f"level{depth}" for depth in range(80)]


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("It is **Oslo**, in *Norway*.", "<p>It is <strong>Oslo</strong>, in <em>Norway</em>.</p>"),
        ("**Note:** it costs **$5**.", "<strong>Note:</strong> it costs <strong>$5</strong>."),
        ("首都是**北京**市", "首都是<strong>北京</strong>市"),
        ("1. One\n2. Two", "<ol>\n<li>One</li>\n<li>Two</li>\n</ol>"),
        ("- One\n- `a*b`", "<ul>\n<li>One</li>\n<li><code>a*b</code></li>\n</ul>"),
        ("| A | B |\n|---|---|\n| x \\| y | z |", "<td>x | y</td>"),
        ("## Title\n```python\nx = 1\n```", "<pre><code>x = 1\n</code></pre>"),
        ("[Docs](https://example.org/é)", "Docs</a> (https://example.org/é)"),
    ],
)
def test_ordinary_markdown_is_formatted(text, html):
    assert html in answer_html(text)


WHOLE = ["2*3*4", "__init__", "x**2", "a_b_c", "1984", "3.5", "-7", "i<n", "a!=b", "C:\\*", "&amp;", "北京", "f[0](x)"]
MARKS = ["**", "*", "`", "|", "[", "](https://example.org/w)", '](https://example.org "title")', "_", "~~", "<b>"]
STARTS = ["", "", "- ", "  - ", "1. ", "2. ", "1914. ", "# ", "> ", "    ", "```", "| ", "|---|---|\n", "\n"]


def test_no_word_digit_or_operator_is_lost_or_moved():
    draw, formatted = random.Random(0), 0
    for _ in range(2000):
        lines = [
            draw.choice(STARTS) + " ".join(draw.choices(WHOLE + MARKS + ["**word**"] * 3, k=draw.randint(0, 5)))
            for _ in range(draw.randint(1, 6))
        ]
        text = "\n".join(lines)
        seen = shown(text)
        formatted += "<strong>" in answer_html(text)
        assert re.sub(r"[\W_]", "", seen) == re.sub(r"[\W_]", "", text), text
        assert all(seen.count(piece) >= text.count(piece) for piece in WHOLE), text
    assert formatted > 500  # plain text would pass the rest
