"""A project with one of everything, so that each route has something to find."""

from django.core.files.uploadedfile import SimpleUploadedFile

from annotate.accounts.links import issue_token
from annotate.labels import gold, labelling
from annotate.labels.criteria import find_criterion
from annotate.queues import planning
from judges.reports.build import build_report
from judges.reports.snapshots import save_snapshot
from judges.runs.control import start_run
from judges.runs.driver import run_version
from judges.versions.editing import save_judge
from judges.versions.endpoints import save_endpoint
from kappadesk.site.data import uploads
from tests.factories import add_answers, add_judge, add_label, add_user, annotator_of
from tests.site.drafts.author import add_draft


def furnish(project, user, base_url):
    """Returns what fills each place in a path. `base_url` is that of the test's own model server."""
    answers = add_answers(project, 8, system="secret-system", meta={"domain": "music"})
    for number, answer in enumerate(answers[:6]):
        add_label(answer, "secret-rater", "perfect" if number % 2 else "incorrect", note="secret-note")
    add_label(answers[0], "rater-2", "missing")
    add_judge(project, "secret-judge", {each: {"value": "accurate", "reason": "secret-reason"} for each in answers})
    endpoint = save_endpoint(None, None, name="local", base_url=base_url, api_key="secret-key")
    run_version(save_judge(project, "contains"))
    version = save_judge(project, "crag", endpoint=endpoint, model="m")
    criterion = find_criterion(project)
    issue_token(user)
    return {
        "slug": project.slug,
        "name": add_user("member", project).username,
        "answer_id": answers[0].pk,
        "criterion_id": criterion.pk,
        "draft_id": (draft := add_draft(project, "secret-draft")).pk,
        "drafting_id": draft.run_id,
        "endpoint_id": endpoint.pk,
        "flag_id": labelling.flag_reference(annotator_of(project, user), answers[1].pk).pk,
        "gold_id": gold.set_gold(answers[1], criterion, "perfect").pk,
        "import_id": uploads.receive(project, user, [SimpleUploadedFile("a.csv", b"question,answer\nWho?,Me\n")]).pk,
        "judge_id": version.judge_id,
        "number": 1,
        "queue_id": planning.create_targeted(project, "Again", [answers[2].pk], criteria=["grade"]).pk,
        "run_id": start_run(version).pk,
        "snapshot_id": save_snapshot(project, build_report(project), "First", user).pk,
        "system_id": project.systems.get().pk,
        "tag_id": project.tags.create(name="stale").pk,
        "token_id": user.tokens.last().pk,
    }
