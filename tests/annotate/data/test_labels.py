import pytest

from annotate.labels.sample import draw_sample
from annotate.models import Answer, ConsensusLabel, Label, Submission
from kappadesk.errors import InputError
from kappadesk.rubrics.presets import FLUENCY
from kappadesk.rubrics.scale import CITATION_SUPPORT, CITATIONS
from tests.factories import add_label
from tests.site.data.moving import label, row, store

pytestmark = pytest.mark.usefixtures("any_chunks")


def labelled(*values, **fields):
    return [row(labels=[label("a1", value)], **fields) for value in values]


def values():
    return list(Label.objects.order_by("id").values_list("value", flat=True))


def sampled():
    marked = Submission.objects.exclude(sampled_in=None)
    return set(marked.values_list("system__name", "question__key", "sampled_in"))


def test_labels_reach_the_standings_and_the_queue(project):
    store(project, row(labels=[label("a1", " Perfect "), label("a2", "incorrect")]), row("q2"))
    assert values() == ["perfect", "incorrect"]
    assert ConsensusLabel.objects.get().disputed
    assert list(project.queues.values_list("done", "wanted")) == [(1, 2)]


def test_an_unknown_value_is_named_with_the_way_out(project):
    with pytest.raises(InputError) as refusal:
        store(project, *labelled("perfect", "prefect"))
    for part in ("row 2", "“prefect”", "perfect, acceptable, missing, incorrect", "--value", "--rubric"):
        assert part in str(refusal.value)


def test_a_person_cannot_give_a_merged_class(project):
    with pytest.raises(InputError, match="“accurate” is not a value"):
        store(project, *labelled("accurate"))


def test_a_rating_may_be_written_as_a_decimal(project):
    store(project, *labelled("4.0"), rubric=[FLUENCY])
    assert values() == ["4"]


def test_a_repeat_counts_once_and_the_last_word_stands(project):
    rows = labelled("perfect", "perfect", "missing", "perfect")
    summary = store(project, *rows)
    assert values() == ["perfect", "missing", "perfect"]
    assert summary.warnings == [
        "row 3 and 1 more: the annotator had already given another label, which this one replaces."
    ]
    assert not store(project, *rows).changed


def test_a_later_file_supersedes_a_label(project):
    store(project, *labelled("perfect"))
    assert store(project, *labelled("missing")).warnings
    assert ConsensusLabel.objects.get().value == "missing"


def test_importing_a_file_again_does_not_undo_a_change_of_mind(project):
    store(project, *labelled("perfect"))
    add_label(Answer.objects.get(), "a1", "incorrect")
    assert "has since been replaced" in store(project, *labelled("perfect")).warnings[0]
    assert ConsensusLabel.objects.get().value == "incorrect"


@pytest.mark.parametrize(
    "later",
    [
        {"id": "q1"},
        {"id": "q1", "system": "v1"},
        {"id": "q1", "answer": "Paris"},
        {"id": "q1", "question": "Question q1?", "answer": "Paris", "system": "v1"},
        {"id": "q1", "answer": "Paris", "contexts": ["A passage"]},
    ],
)
def test_a_later_file_of_labels_finds_its_answer(project, later):
    store(project, row(system="v1", contexts=["A passage"]))
    summary = store(project, later | {"labels": [label("a1", "perfect")]})
    assert {kind for kind, count in summary.added.items() if count} == {"labels"}
    assert Label.objects.get().answer == Answer.objects.get()
    assert [system.name for system in project.systems.all()] == ["v1"]


def test_an_unnamed_system_with_an_answer_of_its_own_keeps_the_answers_that_it_shares(project):
    store(project, row(), row("q2"), system="v1")
    store(project, *labelled("perfect"), row("q2", "Lyon", labels=[label("a1", "missing")]))
    assert Submission.objects.filter(system__name="default").count() == 2


@pytest.mark.parametrize(
    ("later", "problem"),
    [({"id": "q1"}, "several answers"), ({"id": "q1", "system": "c"}, "“c” has no answer"), ({"id": "q9"}, "missing")],
)
def test_a_label_is_never_put_on_a_guessed_answer(project, later, problem):
    store(project, row(system="a"), row(answer="Lyon", system="b"))
    with pytest.raises(InputError, match=problem):
        store(project, later | {"labels": [label("a1", "perfect")]})


def test_labels_on_parts_fix_the_statements_that_they_count(project):
    cited = {"answer": "Paris is big [1]. It is old.", "contexts": ["Paris is big."]}
    labels = [label("a1", "unsupported", part="2"), label("a1", "full", part="1:1", criterion="citation-support")]
    store(project, row(**cited), rubric=[CITATIONS, CITATION_SUPPORT])
    store(project, row(**cited, labels=labels))
    assert [statement["citations"] for statement in Answer.objects.get().statements] == [[1], []]
    with pytest.raises(InputError, match=r"no part “3” on citations. Its parts are: 1, 2"):
        store(project, row(**cited, labels=[label("a2", "supported", part="3")]))
    with pytest.raises(InputError, match="other statements"):
        store(project, row(**cited, labels=labels[:1], statements=[{"text": "Paris"}, {"text": "The rest"}]))


def test_only_declared_labels_are_a_sample(project):
    rows = [row(f"q{n}", labels=[label("a1", "perfect")] if n < 5 else []) for n in range(20)]
    store(project, *rows)
    assert draw_sample(project.criteria.get()).systems[0].labelled == []
    assert store(project, *rows, random_sample=True).updated == 5
    assert len(draw_sample(project.criteria.get()).systems[0].labelled) == 5


def test_a_system_is_not_sampled_where_it_merely_shares_a_labelled_answer(project):
    perfect = [label("a1", "perfect")]
    drawn = [row("q1", system="a", labels=perfect), row("q2", system="a", labels=perfect)]
    store(project, *drawn, row("q1", system="b"), row("q2", "Lyon", system="b"), random_sample=True)
    assert sampled() == {("a", "q1", 0), ("a", "q2", 0)}


def test_a_shared_answer_that_is_labelled_once_is_in_both_samples(project):
    perfect = [label("a1", "perfect")]
    drawn = [row("q1", system="a", labels=perfect), row("q2", system="a", labels=perfect)]
    others = [row("q1", system="b"), row("q2", "Lyon", system="b", labels=perfect), row("q3", system="b")]
    store(project, *drawn, *others, random_sample=True)
    assert sampled() == {("a", "q1", 0), ("a", "q2", 0), ("b", "q1", 0), ("b", "q2", 0)}


def test_a_later_sample_is_of_all_the_waves_so_far(project):
    store(project, row("q1", system="a"))
    store(project, row("q2", system="a"))
    store(project, {"id": "q1", "labels": [label("a1", "perfect")]}, random_sample=True)
    assert sampled() == {("a", "q1", 1)}


def test_a_sample_that_comes_with_more_answers_is_declared_without_a_warning(project):
    store(project, row("q1"))
    summary = store(project, row("q2", labels=[label("a1", "perfect")], sampled=True))
    assert (sampled(), summary.warnings) == ({("default", "q2", 1)}, [])
