import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kappadesk.documents.index import Index
from kappadesk.documents.passages import PASSAGE_TOKENS, Passage, split
from kappadesk.documents.reading import Document
from kappadesk.text.tokens import estimate_tokens


def passages(text):
    return [each.text for each in split(Document("a.md", "A", text))]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["# Title\n", "\n\n", "- item\n", "```\n", "A sentence. " * 40, "一句话。" * 50, "😀"]))
)
def test_splitting_loses_no_text(pieces):
    text = "".join(pieces)
    assert "".join("".join(passages(text)).split()) == "".join(text.split())


@pytest.mark.parametrize("sentence", ["The ferry leaves at nine. ", "渡轮九点出发。"])
def test_a_text_without_headings_is_cut_between_sentences(sentence):
    found = passages(sentence * 400)
    assert len(found) > 5
    assert all(each.endswith(sentence.strip()) and estimate_tokens(each) <= PASSAGE_TOKENS for each in found)


def test_a_line_is_one_passage_and_a_heading_stays_with_its_section():
    assert passages("Open at nine.") == ["Open at nine."]
    assert passages("# Ferries\n\n" + "The ferry leaves at nine. " * 200)[0].startswith("# Ferries\n\nThe ferry")


def test_the_rarer_word_counts_for_more_in_english_and_chinese():
    texts = {
        "refunds": "The shop gives refunds within a month.",
        "hours": "The shop opens at nine, and the shop closes at five.",
        "post": "The shop posts parcels.",
        "门票": "博物馆的门票是四十五元。",
        "行李": "博物馆可以存放行李。",
        "marks": "---",
    }
    index = Index([Passage(name, 0, "", text) for name, text in texts.items()])

    def best(query, count=1, **options):
        return [each.document for each in index.search(query, count, **options)]

    assert best("Does the shop give a refund?") == ["refunds"]
    assert best("博物馆门票多少钱？", 5) == ["门票", "行李"]
    assert best("博物馆门票多少钱？", 5, without="门票") == ["行李"]
    assert best("zebra", 5) == best("?", 5) == Index([]).search("shop", 5) == []
