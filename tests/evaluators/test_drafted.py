import pytest

from kappadesk.evaluators.base import Case, Setup
from kappadesk.evaluators.registry import evaluate
from kappadesk.rubrics.scale import GRADE

QUOTE = "The **Lowmere** ferry began\nrunning in 1910"
OTHER = "The museum shows 300 model boats."


def judged(name, kind="single", answer="1910", references=("1910",), contexts=(OTHER,), quotes=(QUOTE,), **settings):
    """With no model, so that asking one is an error."""
    drafted = {"kind": kind, "evidence": [{"document": "a.md", "text": text} for text in quotes]}
    case = Case("When?", answer, references, contexts, drafted=drafted)
    return evaluate(name, case, Setup(GRADE, settings=settings), None)


@pytest.mark.parametrize(
    ("contexts", "rank"),
    [
        ([OTHER, "History. The Lowmere ferry began running in 1910, in May."], 2),
        (["History. The Lowmere ferry began runn"], 1),  # cut by the service's own chunking
        (["History. The Lowmere", OTHER, "running in 1910, in May."], 3),  # neither piece is half of it
        (["The Lowmere ferry began running in 1962."], None),
        (["History. The Lowmere", OTHER], None),
        (["Source: a.md\n\nferry began running in 1910, in May."], 1),  # with lines of the service's own
        (["History. The Lowmere ferry began runn\n[a.md, page 3]"], 1),
        ([OTHER, 'search({})\n{"result": ["The Lowmere ferry began\\nrunning in 1910."]}'], 2),
        (["History of the lake. The Lowmere ferry began\nrunning in 1962."], None),
        ([f"The Lowmere ferry began\n{OTHER}"], None),  # a title
        (['{"title": "The Lowmere ferry began", "text": "It is blue."}'], None),
    ],
)
def test_the_source_is_found_by_its_evidence_however_it_was_chunked(contexts, rank):
    judgement = judged("source-retrieved", contexts=contexts)
    assert (judgement.score, judgement.detail["metrics"].get("rank")) == (float(rank is not None), rank)


def test_each_piece_of_evidence_counts():
    both = {"contexts": ["别的内容。", "馆内展出 300 艘船模。"], "quotes": ["馆内展出300艘船模", QUOTE]}
    assert judged("source-retrieved", **both).score == 0.5
    assert judged("source-retrieved", **both).reason == "Evidence 1 is at rank 2. Evidence 2 was not retrieved."
    assert judged("source-retrieved", **both, by_rank=True).score == 0.25
    assert judged("source-retrieved", **both, top=1).score == 0


@pytest.mark.parametrize(
    ("contexts", "score"), [([OTHER, QUOTE], 1), ([QUOTE + OTHER], 1), ([OTHER, "Other.", QUOTE], (1 + 1 / 2) / 2)]
)
def test_one_piece_of_evidence_does_not_lower_the_rank_of_another(contexts, score):
    assert judged("source-retrieved", contexts=contexts, quotes=[QUOTE, OTHER], by_rank=True).score == score


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("source-retrieved", {"quotes": ()}),
        ("source-retrieved", {"kind": "summary"}),
        ("source-retrieved", {"kind": "unanswerable", "references": ["The documents do not say."]}),
        ("source-retrieved", {"kind": "unanswerable", "references": ["Corrected"]}),
        ("context-recall", {"kind": "unanswerable", "references": ["The documents do not say."]}),
        ("exact-match", {"kind": "continue"}),
        ("contains", {"kind": "false-premise"}),
    ],
)
def test_a_judge_that_has_nothing_to_measure_says_so(name, given):
    assert judged(name, **given).status == "not_applicable"


@pytest.mark.parametrize("answer", ["I don't know.", "The passages do not say. [1]", "文档中没有提及。"])
def test_declining_is_right_while_the_reference_says_that_there_is_no_answer(answer):
    unanswerable = {"kind": "unanswerable", "references": ["The documents do not say."]}
    assert judged("crag", answer=answer, **unanswerable).value == "accurate"
    assert judged("token-f1", answer=answer, **unanswerable).score == 1
    assert judged("contains", answer="I don't know, but probably 1910.", **unanswerable).value == "incorrect"
    assert judged("contains", "unanswerable", answer, ["In 1910"]).value == "incorrect"  # corrected by a reviewer
