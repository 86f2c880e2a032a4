import math
import random
from statistics import fmean
from types import SimpleNamespace

import pytest
import sacrebleu
from rouge_score.rouge_scorer import RougeScorer

from kappadesk.evaluators.base import Case, Setup
from kappadesk.evaluators.lexical import lexical_metrics
from kappadesk.evaluators.registry import evaluate
from kappadesk.llm.model import RecordingModel
from kappadesk.rubrics.scale import GRADE
from kappadesk.site.demos import nq301
from tests.evaluators.replies import YES_NO

CHINESE = ("国家卫健委今天发布了新的儿童近视防控指南。", "国家卫健委周一发布了儿童近视防控的新指南。")
SENTENCES = (
    "The bin keeps deleted files for 30 days, and then it's emptied.",
    "A plan costs $4.50 a month (or 1,200 credits), tax included!",
    'Choose "Settings > Sharing", and switch read-only links off.',
    "Why did the sync stop at 3:45 p.m.? The disk was 99% full.",
    "Send report_final.pdf to help@example.org; don't zip it & wait.",
    "**Note:** versions 2.0-2.4 can't open files from the U.S. region.\n- Update first.",
)


def measure(name, answer, *references, scale=GRADE, contexts=(), **settings):
    return evaluate(name, Case("Q", answer, references, contexts), Setup(scale, settings=settings), RecordingModel())


@pytest.fixture(scope="module")
def english():
    """60 answers, each a reference with some of its words dropped, repeated, changed or moved."""
    draw, pairs = random.Random(0), []
    for _ in range(60):
        reference = " ".join(draw.sample(SENTENCES, draw.randint(1, 4)))
        answer, others = [], " ".join(SENTENCES).split()
        for word in reference.split():
            answer += draw.choices([[word], [], [word, word], [word.upper()], [draw.choice(others)]], [16, 2, 1, 1, 2])[
                0
            ]
        cut = draw.randrange(len(answer))
        pairs.append((" ".join(answer[cut:] + answer[:cut]), reference))
    return pairs


@pytest.fixture(scope="module")
def nq301_rows(shared):
    return nq301.rows(shared / "data/nq301")


@pytest.mark.parametrize(
    ("system", "match", "f1"),
    [
        ("InstructGPT zero-shot", 12.6, 27.5),
        ("InstructGPT few-shot", 33.9, 50.5),
        ("DPR", 45.8, 52.3),  # the paper prints 45.9 for 138/301
        ("FiD", 47.8, 55.4),
        ("ANCE+ FiD", 48.2, 55.9),
    ],
)
def test_the_nq301_paper_s_columns_are_reproduced(nq301_rows, system, match, f1):
    texts = [(row["answer"], *row["references"]) for row in nq301_rows if row["system"] == system]
    assert round(100 * fmean(measure("exact-match", *each).value == "accurate" for each in texts), 1) == match
    assert round(100 * fmean(measure("token-f1", *each).score for each in texts), 1) == f1


def test_rules_give_the_top_or_bottom_class_of_any_criterion():
    assert measure("contains", "It is Paris.", "Lyon", "Paris").value == "accurate"
    assert measure("contains", "", "Paris").value == "incorrect"
    assert measure("contains", "It is Paris.", "Paris", scale=YES_NO).value == "Yes"
    assert measure("exact-match", "It is Paris.", "Paris", scale=YES_NO).value == "No"


@pytest.mark.parametrize("name", ["contains", "exact-match", "token-f1", "bleu", "rouge-l"])
def test_only_the_final_answer_is_measured(name):
    thought = "<think>\nIt might be Bergen. No, it is not.\n</think>\n\nStavanger"
    wrong, right = measure(name, thought, "Bergen"), measure(name, thought, "Stavanger")
    assert (wrong.value or wrong.score, right.value or right.score) in [("incorrect", "accurate"), (0, 1)]


def test_citation_markers_are_ignored_only_where_they_are_citations():
    assert measure("exact-match", "Paris [1].", "Paris", contexts=["A passage."]).value == "accurate"
    assert measure("exact-match", "Paris [1].", "Paris").value == "incorrect"
    assert measure("exact-match", "x = [1, 2]", "x = [1, 2]", contexts=["A passage."]).value == "accurate"


def test_lexical_metrics_take_each_one_s_best_reference():
    case = Case("Q", "in Paris France", ["Paris", "Paris in Texas"])
    assert lexical_metrics(case) == pytest.approx({"exact-match": 0, "contains": 1, "token-f1": 2 / 3})
    assert lexical_metrics(Case("Q", "Paris")) == {}


@pytest.mark.parametrize("name", ["bleu", "rouge-l", "token-f1"])
@pytest.mark.parametrize("text", [CHINESE[0], "北京", "Yes", "+"])
def test_identical_texts_score_one_and_an_empty_answer_zero(name, text):
    assert (measure(name, text, text).score, measure(name, "", text).score) == (1, 0)


def test_bleu_of_a_worked_example():
    judgement = measure("bleu", "a b c d x", "a b c d e f")
    penalty = math.exp(1 - 6 / 5)
    assert judgement.score == pytest.approx(penalty * (4 / 5 * 3 / 4 * 2 / 3 * 1 / 2) ** 0.25)
    expected = {"bleu-1": 4 / 5, "bleu-2": 3 / 4, "bleu-3": 2 / 3, "bleu-4": 1 / 2, "brevity-penalty": penalty}
    assert judgement.detail["metrics"] == pytest.approx(expected)


def test_a_short_prefix_scores_one_only_without_the_brevity_penalty():
    texts = "a b c d", "a b c d e f g h i j k l m n o p"
    assert measure("bleu", *texts).score == pytest.approx(math.exp(-3))
    assert measure("bleu", *texts, brevity_penalty=False).score == 1


def test_bleu_matches_sacrebleu(english):
    assert len(english) == 60
    for answer, reference in english:
        for smoothing, method in ((True, "exp"), (False, "none")):
            expected = sacrebleu.sentence_bleu(answer, [reference], smooth_method=method).score / 100
            assert measure("bleu", answer, reference, smoothing=smoothing).score == pytest.approx(expected)
    expected = sacrebleu.sentence_bleu(CHINESE[0], [CHINESE[1]], tokenize="zh").score / 100
    assert measure("bleu", *CHINESE, chinese_tokens="characters").score == pytest.approx(expected)


def test_chinese_is_compared_by_words_or_by_characters():
    texts = "北京是中国的首都", "上海是中国的城市"
    assert measure("bleu", *texts).detail["metrics"]["bleu-1"] == 3 / 5
    assert measure("rouge-l", *texts).score == pytest.approx(3 / 5)
    assert measure("rouge-l", *texts, chinese_tokens="characters").score == pytest.approx(4 / 8)
    assert measure("rouge-l", "2023 天气", "2023 股票").score == 0.5


def test_rouge_l_matches_rouge_score(english):
    draw = random.Random(0)
    repetitive = [[" ".join(draw.choices("xyz", k=draw.randint(1, 70))) for _ in range(2)] for _ in range(50)]
    for answer, reference in english + repetitive:
        expected, ours = (
            RougeScorer(["rougeL"]).score(reference, answer)["rougeL"],
            measure("rouge-l", answer, reference),
        )
        assert (*ours.detail["metrics"].values(), ours.score) == pytest.approx(tuple(expected))
    by_character = RougeScorer(["rougeL"], tokenizer=SimpleNamespace(tokenize=lambda text: list(text.rstrip("。"))))
    expected = by_character.score(CHINESE[1], CHINESE[0])["rougeL"].fmeasure
    assert measure("rouge-l", *CHINESE, chinese_tokens="characters").score == pytest.approx(expected)
