import json

import pytest
from django.urls import reverse

from annotate.models import Membership, SentForm
from annotate.projects.lifecycle import find_project
from judges.models import AcceptanceRecord
from judges.tuning import accepting
from judges.tuning.release import release_of
from kappadesk.errors import ConflictError
from kappadesk.site.data.removal import steps
from kappadesk.site.data.removal.forget import plan_forgetting
from kappadesk.site.data.removal.undo import plan_undo
from tests.benchmarks.tuning import exceeded_share
from tests.factories import add_judge
from tests.judges.tuning.worlds import fill, rows
from tests.site.data.moving import exported, store


def sure_and_unsure(project, later_model="old", **fields):
    """Right and sure on three answers in four, and wrong and unsure on the hedges."""
    verdicts = {
        answer: {
            "value": "incorrect" if answer.text.startswith("Somewhere") else "accurate",
            "confidence": 0.6 if answer.text.startswith("Perhaps") else 0.9,
            "reported_model": "old" if answer.labels.exists() else later_model,
        }
        for answer in project.answers.all()
    }
    return add_judge(project, "j", verdicts, **fields).current


@pytest.fixture
def world(project):
    found = rows(200, labelled=160)
    return fill(project, [{**row, "sampled": bool(row["labels"])} for row in found], random_sample=True)


def test_sure_verdicts_are_accepted_and_the_rest_go_to_one_queue(world):
    found = accepting.assess(sure_and_unsure(world), 0.1)
    assert (found.calibration.chosen.confidence, found.accepted, found.labels) == (0.9, 150, 160)
    accepting.queue_the_rest(found)
    queue = accepting.queue_the_rest(found)
    assert [slot.answer.text[:7] for slot in queue.slots.all()] == ["Perhaps"] * 10
    assert world.queues.filter(kind="targeted", closed=False).get() == queue
    assert not world.sealed_looks.exists()


def test_a_record_goes_with_its_import_and_keeps_no_hash_of_a_forgotten_answer(world):
    accepting.queue_the_rest(accepting.assess(sure_and_unsure(world), 0.1))
    store("Copy", *exported(world))
    copy, sure = find_project("copy"), world.answers.exclude(text__startswith="Perhaps").first()
    SentForm.objects.create(key="k", reply="a page", expires=copy.created)
    steps.carry_out(world, lambda: plan_forgetting(world, [sure.question.key]), discard_work=True)
    records = AcceptanceRecord.objects.order_by("pk")
    assert [(each.accepted, len(each.answer_hashes)) for each in records] == [(150, 149), (150, 150)]
    assert not SentForm.objects.exists()
    steps.carry_out(copy, lambda: plan_undo(copy), discard_work=False)
    assert AcceptanceRecord.including_hidden.get().version.judge.project == world


def test_the_record_of_what_was_accepted_outlives_new_answers_and_an_export(world, owner, client_of):
    version = sure_and_unsure(world)
    sure = sorted(world.answers.exclude(text__startswith="Perhaps").values_list("question__key", flat=True))
    client_of(owner).post(f"/p/trial/judges/{version.judge_id}/auto-accept/?percent=10")
    fill(world, rows(4, prefix="later"))
    store("Copy", *exported(world))
    store("Copy", *exported(world))
    Membership.objects.create(project=find_project("copy"), user=owner, role="manager")

    assert AcceptanceRecord.objects.count() == 2
    for record in AcceptanceRecord.objects.all():
        page = reverse("auto-accept", args=[record.version.judge.project.slug, record.version.judge_id])
        assert "150 / 200" in client_of(owner).get(page).text
        head, *accepted = map(json.loads, client_of(owner).get(page, {"record": record.pk}).streaming_content)
        assert [head[name] for name in ("by", "error_limit", "confidence", "sent")] == ["owner", 0.1, 0.9, 10]
        assert sorted(each["id"] for each in accepted) == sure


def test_when_no_threshold_passes_it_says_so(world):
    found = accepting.assess(sure_and_unsure(world), 0.01)
    assert (found.accepted, len(found.rest)) == (0, 40)
    assert accepting.sentences(found)[0] == "No threshold passes, so no verdict can be accepted."
    assert "at least 460 labelled questions" in accepting.sentences(found)[1]  # 2 × ⌈ln 0.1 / ln 0.99⌉


def test_a_tuned_judge_is_calibrated_on_the_sealed_half_at_the_cost_of_one_look(world):
    version = sure_and_unsure(world, tuned=True)
    found = [accepting.assess(version, limit) for limit in (0.2, 0.3)]
    assert found[0].labels == world.answers.filter(question__sealed=True, labels__isnull=False).count()
    assert world.sealed_looks.count() == 1


def test_a_system_without_labels_is_neither_accepted_nor_corrected(world):
    from judges.reports.build import build_report

    fill(world, [{**row, "answer": f"{row['answer']}!", "labels": []} for row in rows(200, system="v2")])
    found = accepting.assess(sure_and_unsure(world), 0.1)
    assert (found.accepted, found.unlabelled_systems, len(found.rest)) == (150, ["v2"], 210)
    corrected = {system.name: system.corrected.value for system in build_report(world).systems}
    assert corrected["v1"] is not None
    assert corrected["v2"] is None


def test_hand_picked_labels_give_no_guarantee(project):
    with pytest.raises(ConflictError, match="needs a random sample"):
        accepting.assess(sure_and_unsure(fill(project, rows(80, labelled=60))), 0.1)


def test_the_limit_is_exceeded_no_more_often_than_the_risk():
    exceeded, accepted = exceeded_share(runs=100, labels=300, limit=0.1)
    assert exceeded <= 0.1
    assert accepted > 0.1


def test_a_release_keeps_what_is_unchanged_and_says_what_is_left(project):
    fill(project, rows(40))
    version = sure_and_unsure(project)
    changed = [{**row, "answer": "New" if n < 6 else row["answer"]} for n, row in enumerate(rows(40, system="v2"))]
    fill(project, [{**row, "labels": []} for row in changed])
    version.verdicts.create(answer=project.answers.filter(text="New")[0], status="scored", reported_model="newer")

    found = release_of(project.systems.get(name="v2"), version.judge.criterion)
    assert (found.answers, found.unchanged, found.kept_labels, found.unlabelled, found.to_catch_up) == (
        40,
        34,
        34,
        6,
        6,
    )
    work = found.judges[0]
    assert (work.judged, work.left, work.other_models, work.calibrated_models) == (35, 5, ["newer"], ["old"])
    queue = project.queues.get(kind="random")
    assert queue.wanted - queue.done == 6


def test_the_report_warns_when_the_endpoint_reports_another_model(world):
    from judges.reports.build import build_report
    from kappadesk.report.formats import render_report

    version = sure_and_unsure(world, later_model="new")
    assert b"new, old" in render_report(build_report(world), "md")
    version.verdicts.update(reported_model="old")
    assert b"new, old" not in render_report(build_report(world), "md")


def changed_after(world, kept):
    """A release that repeats the first `kept` sampled answers, labels and all, and gives new ones elsewhere."""
    sampled = world.questions.filter(answers__labels__isnull=False).order_by("rank")
    same = set(sampled.values_list("key", flat=True)[:kept])
    found = [row if row["id"] in same else {**row, "answer": "New", "labels": []} for row in rows(200, system="v2")]
    return fill(world, [{**row, "sampled": bool(row["labels"])} for row in found], random_sample=True)


def test_a_few_inherited_labels_do_not_extend_the_guarantee_to_a_release(world):
    found = accepting.assess(sure_and_unsure(changed_after(world, 2)), 0.1)
    assert (found.accepted, found.unlabelled_systems, found.labels) == (150, ["v2"], 160)


def test_systems_weigh_in_the_calibration_as_they_do_among_the_answers(world):
    second = [{**row, "answer": row["answer"] + "."} for row in rows(200, system="v2", labelled=120)]
    found = accepting.assess(sure_and_unsure(fill(world, second, random_sample=True)), 0.1)
    assert found.unlabelled_systems == []
    assert found.labels == pytest.approx(120, abs=15)  # of 200 questions; v1's other 40 labels would outweigh v2


def test_many_inherited_labels_do_not_extend_the_guarantee_to_changed_answers(world):
    found = accepting.assess(sure_and_unsure(changed_after(world, 120)), 0.1)
    assert set(world.answers.filter(text="New").values_list("pk", flat=True)) <= set(found.rest)


def test_the_verdicts_of_a_model_that_was_not_measured_are_not_accepted(world):
    found = accepting.assess(sure_and_unsure(world, later_model="new"), 0.1)
    assert (found.accepted, found.other_models, len(found.rest)) == (120, 40, 40)
