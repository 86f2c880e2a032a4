import pytest

from annotate.labels.adjudication import settle
from annotate.labels.criteria import find_criterion
from annotate.labels.labelling import flag_reference
from annotate.models import Answer
from annotate.projects.lifecycle import create_project
from annotate.queues import planning
from annotate.web import keyset
from judges.review.browsing import Search
from judges.review.slices import slice_choices
from tests.factories import add_answer, add_answers, add_judge, add_label, annotator_of
from tests.judges.review.builders import cited_answer, dispute, labelled


@pytest.fixture
def found(project, reviewer):
    """found(label="perfect") gives the one-letter ids of the questions."""
    grade = find_criterion(project)
    a = labelled(project, "a", "perfect", meta={"domain": "law", "2024": 1, "hard": True}, question="100% Sure?")
    b = labelled(project, "b", "acceptable", meta={"domain": "法律", "2024": "1", "a:b": "c"}, sealed=True)
    c = dispute(add_answer(project, "c", "退款需要三天", system="system-b", sealed=False))
    d = dispute(add_answer(project, "d", "Rome", sealed=False))
    add_answer(project, "e", "Oslo", system="system-b", meta={"tags": ["x", 2, None]}, sealed=False)
    settle(reviewer, grade, d.pk, "missing", blind=False)
    flag_reference(annotator_of(project, reviewer), c.pk)
    add_judge(project, "model", {a: "perfect", b: "incorrect", c: None, d: 0.2})
    other = create_project("Other")
    flag_reference(annotator_of(other, reviewer), labelled(other, "z", "perfect").pk)
    planning.recount(project)

    def search(**filters):
        chosen = Search(find_criterion(project), **filters)
        ids = chosen.page().ids
        assert chosen.tally().count == len(ids)
        return "".join(sorted(Answer.objects.filter(pk__in=ids).values_list("question__key", flat=True)))

    return search


def test_search_reads_questions_and_answers(found):
    assert [found(text=text) for text in ("", "rOME", "退款", "%", "sure", "nowhere")] == [
        "abcde",
        "d",
        "c",
        "a",
        "a",
        "",
    ]


def test_labels_are_found_by_value_class_and_state(found):
    expected = {"perfect": "a", "accurate": "ab", "missing": "d", ":tied": "c", ":any": "abcd", ":none": "e"}
    assert {label: found(label=label) for label in expected} == expected


def test_verdicts_are_found_by_class_score_and_state(project, found):
    expected = {"accurate": "a", "incorrect": "b", ":failed": "c", ":low": "d", ":high": "", ":none": "e"}
    assert {said: found(judge=project.judges.get(), verdict=said) for said in expected} == expected


def test_slices_are_found_whatever_the_type_of_their_value(project, found):
    expected = {"domain:law": "a", "domain:法律": "b", "2024:1": "ab", "hard:true": "a", "a:b:c": "b", "%s'": ""}
    expected |= {"tags:x": "e", "tags:2": "e", "tags:y": "", "domain:la": ""}
    assert {name: found(slice=name) for name in expected} == expected
    offered = {"2024": ["1"], "a:b": ["c"], "domain": ["law", "法律"], "hard": ["true"], "tags": ["2", "x"]}
    assert slice_choices(project) == offered


def test_filters_combine(project, found):
    second = project.systems.get(name="system-b")
    assert [found(system=second), found(system=second, label=":any"), found(label="accurate", half="open")] == [
        "ce",
        "c",
        "a",
    ]
    assert [found(dispute="open"), found(dispute="settled"), found(dispute="open", text="Rome")] == ["c", "d", ""]
    assert [found(flag="open"), found(flag="open", dispute="settled"), found(flag="resolved")] == ["c", "", ""]


def test_an_answer_with_several_matching_parts_is_listed_once(project):
    answer = cited_answer(project)
    for part in "12":
        add_label(answer, "a1", "supported", criterion="citations", part=part)
    search = Search(find_criterion(project, "citations"), label="supported")
    assert (search.page().ids, search.tally().count) == ([answer.pk], 1)


def test_paging_visits_every_answer_once_in_both_directions(project):
    ids = sorted(answer.pk for answer in add_answers(project, 53))
    Answer.objects.update(position=7)
    search = Search(find_criterion(project))
    pages = [search.page()]
    while pages[-1].later:
        pages.append(search.page(after=pages[-1].later))
    assert [page.ids for page in pages] == [ids[:25], ids[25:50], ids[50:]]
    assert [search.page(before=page.earlier) for page in pages[1:]] == pages[:2]


def test_a_count_stops_at_its_limit(project, monkeypatch):
    add_answers(project, 4)
    monkeypatch.setattr(keyset, "COUNT_LIMIT", 3)
    assert str(Search(find_criterion(project), text="Answer").tally()) == "3+"
