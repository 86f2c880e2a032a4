import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotate.web.filters import markdown
from annotate.web.highlight import mark_html, mark_text, terms_of


def marked(text, reference):
    return [html.unescape(found) for found in re.findall("<mark>(.*?)</mark>", mark_text(text, terms_of([reference])))]


@pytest.mark.parametrize(
    ("text", "reference", "expected"),
    [
        ("It is in NEW YORK, of course.", "the city of New York", ["NEW YORK"]),
        ("The Bank of England", "It was the Bank of England", ["Bank of England"]),
        ("It is also known, and it is old.", "It is also old, as is known", ["known", "old"]),
        ("However, there would be more.", "There would, however, be more", []),
        ("It ended in 2012.", "12", []),
        ("It costs 3.5 dollars, or 5 euros.", "3.5", ["3.5"]),
        ("See step 1 [1].", "1", ["1"]),
        ("Zoë’s café", "Zoë, at the cafe\u0301", ["Zoë’s café"]),
        ("文件会在回收站保留30天。", "回收站里放 30 天", ["回收站", "30天"]),
        ("他住在南京。", "北京", []),
    ],
)
def test_whole_words_and_chinese_phrases_are_marked(text, reference, expected):
    assert marked(text, reference) == expected


def test_tags_attributes_and_entities_are_left_alone():
    cleaned = markdown('**strong** & [link](https://example.org/amp "a > strong")')
    result = mark_html(cleaned, terms_of(["strong amp href"]))
    assert result.count("<mark>") == 1
    assert result.replace("<mark>strong</mark>", "strong") == cleaned


@given(st.text("<>&\"' ab1北京[]"), st.text("<>& ab1北京"))
def test_marking_never_changes_the_text_or_lets_a_tag_through(text, reference):
    bare = re.sub("</?mark>", "", mark_text(text, terms_of([reference])))
    assert "<" not in bare
    assert html.unescape(bare) == text
