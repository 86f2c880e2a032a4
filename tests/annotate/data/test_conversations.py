import json

from annotate.models import Answer, Question
from kappadesk.formats.reading import read_files
from kappadesk.site.data.imports import import_rows
from tests.site.data.moving import exported, row, store


def turns(conversations=20, **fields):
    return [row(f"c{c}-{turn}", "No idea", conversation=c, **fields) for turn in range(4) for c in range(conversations)]


def test_a_conversation_has_one_place_one_half_and_one_overlap_draw(project, any_chunks):
    store(project, *turns(), system="v1")
    store(project, *({**each, "answer": "Other", "conversation": None} for each in turns()), system="v2")
    places = set(Answer.objects.values_list("question__conversation", "question__rank", "question__sealed"))
    draws = set(Answer.objects.values_list("question__conversation", "overlap_draw"))
    assert len(places) == len({rank for _name, rank, _sealed in places}) == len(draws) == 20
    served = list(Answer.objects.order_by("position").values_list("question__conversation", flat=True))
    assert all(len(set(served[start : start + 8])) == 1 for start in range(0, 160, 8))


def test_turns_with_the_same_answer_have_positions_of_their_own(project):
    project.seed = "fixed"
    project.save()
    store(project, *turns())
    assert len(set(Answer.objects.values_list("position"))) == 80


def test_a_number_names_one_conversation_however_it_is_written_and_a_gap_names_none(project):
    store(project, *(row(f"q{n}", conversation=name) for n, name in enumerate((7, 7.0, "7.0", " 7", "NaN"))))
    assert list(Question.objects.order_by("key").values_list("conversation", flat=True)) == ["7"] * 4 + [""]


def test_a_question_that_gains_a_conversation_keeps_its_place(project):
    store(project, row(system="v1"))
    before = Question.objects.values_list("rank", "sealed").get()
    summary = store(project, row(answer="Lyon", system="v2", conversation="c1"))
    assert "drawn before it had a conversation" in summary.warnings[0]
    assert Question.objects.values_list("rank", "sealed", "conversation").get() == (*before, "c1")
    assert len(set(Answer.objects.values_list("overlap_draw"))) == 1
    assert "another conversation" in store(project, row(system="v1", conversation="c2")).warnings[0]


def test_an_export_keeps_the_places_and_a_split_keeps_conversations_whole(project):
    store(project, *turns(7))
    store("copy", *exported(project))
    places = Answer.objects.order_by("question__key").values_list("position", "overlap_draw")
    assert list(places.filter(project__slug="copy")) == list(places.filter(project=project))
    splits = [exported(project, split=name) for name in ("validation", "public", "private")]
    assert [len(rows) for rows in splits] == [8, 8, 12]
    assert [len({each["conversation"] for each in rows}) for rows in splits] == [2, 2, 3]


def test_a_session_that_covers_the_whole_file_is_no_conversation(project, tmp_path):
    path = tmp_path / "run.jsonl"
    for turns_each, ignored in ((150, ["session_id"]), (3, [])):
        path.write_text("".join(json.dumps(row(f"q{n}", session_id=n // turns_each)) + "\n" for n in range(150)))
        assert import_rows(project, read_files([path])).ignored_columns == ignored
