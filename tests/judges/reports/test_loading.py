"""What is loaded in one query for several judges or systems stays with the one that it belongs to."""

from annotate.labels.sample import draw_sample
from annotate.models import Answer, Batch
from judges.models import SealedAccess, Verdict
from judges.reports.loading import load_current, load_evidence
from tests.factories import add_answers, add_judge
from tests.judges.reports.cases import load


def test_each_judge_keeps_its_own_repeats_accesses_and_earlier_verdicts(project):
    one, other = answers = add_answers(project, 2)
    plain, repeated, seen = judges = [add_judge(project, name, dict.fromkeys(answers, "accurate")) for name in "abc"]
    Verdict.objects.create(version=repeated.current, answer=one, repeat=1, status="scored", value="missing")
    for judge, answer in ((seen, one), (seen, other), (seen, None), (repeated, None), (repeated, None)):
        SealedAccess.objects.create(project=project, judge=judge, answer=answer)
    earlier = {"status": "scored", "value": "incorrect", "score": None, "confidence": None}
    plain.current.verdicts.filter(answer=other).update(before_review=earlier)

    found = [each.version for each in load_current(load_evidence(project.criteria.get()), judges)]
    assert [sorted(each.repeats) for each in found] == [
        [],
        [(one.pk, 0, "accurate", None), (one.pk, 1, "missing", None)],
        [],
    ]
    assert [(each.sealed_tests, each.sealed_answers_seen) for each in found] == [(0, 0), (2, 0), (1, 2)]
    assert [each.before_review for each in found] == [{other.pk: earlier}, {}, {}]


def test_only_a_system_with_visible_requests_has_traffic(project):
    def answer(system, text, *days):
        row = {"question": "Why?", "answer": text, "system": system}
        return [row | {"asked_at": f"2026-03-0{day}T09:00:00Z"} for day in days] or [row]

    load(project, answer("live", "One", 2, 3, 4) + answer("offline", "Two"))
    load(project, answer("offline", "Three", 2))
    Batch.objects.filter(pk=Batch.objects.latest("pk").pk).update(state=Batch.State.RUNNING)
    systems = [each.system for each in draw_sample(project.criteria.get()).systems]
    found = {each.name: (each.traffic, [row.times for row in each.submissions]) for each in systems}
    assert found == {"live": (True, [3]), "offline": (False, [1])}

    changed = Answer.objects.get_queryset()  # every query of visible rows starts as a copy of one
    changed.query.set_empty()
    assert sorted(Answer.objects.values_list("text", flat=True)) == ["One", "Two"]
