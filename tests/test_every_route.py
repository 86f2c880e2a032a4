"""Walks every route, by every method, as every kind of person. A new route fails here until it is given a role."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.test import Client
from django.urls import get_resolver, reverse

from annotate.accounts.links import issue_link, issue_token
from annotate.labels.criteria import find_criterion
from annotate.labels.gold import set_gold
from annotate.models import Flag, Link, Rater
from annotate.projects.lifecycle import change_project
from annotate.queues.planning import create_targeted
from judges.models import Endpoint, Run, Snapshot, ToolService
from judges.reports.build import build_report
from judges.reports.snapshots import save_snapshot
from kappadesk.site.data import uploads
from tests.factories import add_answers, add_judge, add_label
from tests.model_server import ModelServer
from tests.site.drafts.author import add_draft

PEOPLE = ["anonymous", "outsider", "annotator", "reviewer", "manager", "administrator"]
BODY = '{"name": "Another"}'
CHANGES = ["POST", "PUT", "PATCH", "DELETE"]

# The least that it takes to read a route, and to change something through it.
ROUTES = {
    ("anonymous", "anonymous"): "sign-in sso sso-return sign-out link set-language health api-schema api-docs",
    ("outsider", "outsider"): """
        account sso-connect token-add token-revoke api-me api-tokens api-token api-evaluators projects""",
    ("outsider", "manager"): "api-projects",
    ("annotator", "annotator"): """
        project label label-progress label-earlier label-save label-renew label-leave
        label-pairs label-pairs-save label-pairs-leave api-pair-next
        tag-names api-next api-skips api-progress api-reservations""",
    ("annotator", "manager"): "api-project api-criteria api-criterion",
    ("reviewer", "annotator"): "api-preferences api-labels api-flags",
    ("annotator", "reviewer"): "api-tags",
    ("reviewer", "reviewer"): """
        review review-list review-judges review-judge review-cause review-references review-flag
        drafts api-drafts api-draft api-drafting-result
        tags tag recheck answer-tags answer-recheck api-tag api-tags-unchecked api-answer-tags
        answers answer answer-settle answer-reference judges judge run-progress release
        report report-cell report-download report-criteria criteria-download snapshot-save snapshot snapshot-download
        review-pairs api-pair-disputes
        api-flag api-systems api-release api-answers api-answer api-references api-disputes api-settlements
        api-verdicts api-disagreements api-causes api-report api-snapshots api-gate""",
    ("reviewer", "manager"): """
        api-judges api-judge api-versions api-version api-runs api-run api-snapshot api-system
        side-by-side api-pair-queues
        comparison label-first api-comparison""",
    ("manager", "manager"): """
        project-new project-audit team team-invite team-change project-settings project-delete
        rubric rubric-download criterion-new criterion-edit queues gold answer-gold answers-queue review-judge-queue
        compare data upload export import import-checked import-choose import-cancel import-retry collect
        drafting documents-upload documents-delete drafts-add api-documents api-drafting api-drafts-add
        tags-propose tag-judge api-tags-propose api-tag-judge
        judge-add judge-edit judge-run judge-change run-change snapshot-delete
        workbench workbench-run workbench-example align sealed-test tuning-progress tuning-cancel auto-accept
        judge-export judge-import systems system system-retire
        import-undo forget system-delete api-import-undo api-forget api-system-delete
        api-label-first exclude guidelines api-exclusions api-guidelines
        api-settings api-members api-member api-member-reset api-invitations api-team api-audit
        api-golds api-gold-pick api-gold api-queues api-queue api-compare api-export api-collect
        api-imports api-import api-import-preview api-import-dry-run api-import-start api-import-cancel api-import-retry
        api-judgement api-judge-import api-judge-export api-examples api-align api-sealed-test api-auto-accept
        api-pair-judge
        api-run-pause api-run-resume api-run-cancel api-run-work api-function-judge api-function-answer""",
    ("administrator", "administrator"): """
        people person-change audit endpoints endpoint-add endpoint endpoint-test endpoint-delete service-add service
        tools-add tools
        api-users api-user api-user-reset api-site-audit api-endpoints api-endpoint api-endpoint-test""",
}
NEEDS = {name: needs for needs, names in ROUTES.items() for name in names.split()}

# Everything that an annotator must not learn is spelled with "secret-". Nobody may see the endpoint's key.
SECRET, KEY = "secret-", "sk-never-shown"


def all_routes(patterns=None):
    for each in patterns or get_resolver().url_patterns:
        if hasattr(each, "url_patterns"):
            yield from all_routes(each.url_patterns)
        else:
            yield each.name, list(each.pattern.converters)


@pytest.fixture
def arguments(project, owner, teammate):
    """A real value for each parameter, so that a 404 means a refusal."""
    change_project(project, labels_wanted=3)
    answers = add_answers(project, 4, system="secret-system", meta={"model": "secret-model"})
    for answer in answers:
        add_label(answer, "secret-rater", "perfect", note="secret-note")
        add_label(answer, "secret-other", "incorrect")
    add_label(answers[3], "teammate", "missing")
    said = dict.fromkeys(answers, {"value": "accurate", "reason": "secret-reason"})  # noqa: RUF024
    criterion = find_criterion(project)
    with ModelServer() as server:
        endpoint = Endpoint.objects.create(name="local", base_url=server.url, api_key=KEY)
        judge = add_judge(project, "secret-judge", said, evaluator="crag", endpoint=endpoint, model="m")
        run = {"project": project, "version": judge.current, "endpoint": endpoint, "state": "finished"}
        upload = SimpleUploadedFile("more.csv", b"question,answer\nWhy?,So.\n")
        found = {
            "slug": project.slug,
            "secret": issue_link(Link.Purpose.SIGN_IN, user=owner).split("/")[2],
            "user_id": teammate.pk,
            "name": teammate.username,
            "answer_id": answers[0].pk,
            "criterion_id": criterion.pk,
            "flag_id": Flag.objects.create(answer=answers[0], rater=Rater.objects.first(), note="secret-flag").pk,
            "gold_id": set_gold(answers[1], criterion, "perfect", explanation="secret-gold").pk,
            "queue_id": create_targeted(project, "secret-queue", [answers[2].pk], criteria=["grade"]).pk,
            "system_id": project.systems.get().pk,
            "import_id": uploads.receive(project, owner, [upload]).pk,
            "endpoint_id": endpoint.pk,
            "tools_id": ToolService.objects.create(name="graph", url="no address").pk,
            "service_id": Endpoint.every_kind.create(name="rag", is_service=True, service="url = ''").pk,
            "judge_id": judge.pk,
            "number": 1,
            "tag_id": project.tags.create(name="stale").pk,
            "run_id": Run.objects.create(**run).pk,
            "tuning_id": Run.objects.create(kind="tune", options={"judge": judge.pk}, **run).pk,
            "snapshot_id": save_snapshot(project, build_report(project), "first", owner).pk,
            "draft_id": (draft := add_draft(project, "secret-draft")).pk,
            "drafting_id": draft.run_id,
            "format": "json",
        }
        yield found
    assert Snapshot.objects.exists(), "a request was not rolled back"


def address(name, parameters, arguments):
    owner_of_pk = {"criterion": "criterion_id", "import": "import_id", "snapshot": "snapshot_id"}
    meant = {"pk": owner_of_pk.get(name.split("-")[0]), "run_id": "tuning_id" if "tuning" in name else "run_id"}
    meant |= {"run_id": "drafting_id"} if "drafting" in name else {}
    return reverse(name, kwargs={each: arguments[meant.get(each, each)] for each in parameters})


def ask(client, method, path):
    """Returns the status and all that was sent back, and undoes whatever the request did."""
    cookies = client.cookies.copy()
    with transaction.atomic():
        reply = client.generic(method, path, BODY if "/api/" in path and method != "GET" else "", "application/json")
        body = b"".join(reply.streaming_content) if reply.streaming else reply.content
        transaction.set_rollback(True)
    client.cookies.update(cookies)
    status = 401 if reply.get("Location", "").startswith("/sign-in/?next=") else reply.status_code
    return status, f"{reply.headers}{body.decode(errors='replace')}"


def test_every_route_has_a_role():
    assert sorted(name for name, _ in all_routes()) == sorted(NEEDS)


@pytest.mark.parametrize("who", PEOPLE)
def test_each_person_reaches_just_what_their_role_allows(who, arguments, client_of, request):
    fixture = {"annotator": "teammate", "manager": "owner"}.get(who, who)
    user = None if who == "anonymous" else request.getfixturevalue(fixture)
    client = client_of(user) if user else Client()
    if user:
        client.defaults["HTTP_AUTHORIZATION"] = f"Token {issue_token(user)}"
    arguments["token_id"] = user.tokens.get().pk if user else 1
    faults = []
    for name, parameters in all_routes():
        for method in ["GET", *(CHANGES if name.startswith("api-") else ["POST"])]:
            status, body = ask(client, method, address(name, parameters, arguments))
            allowed = PEOPLE.index(who) >= PEOPLE.index(NEEDS[name][method != "GET"])
            # An empty form names nothing, so one who is allowed may still be told "not found".
            refused = status in (401, 403) or (status == 404 and (method == "GET" or not allowed))
            is_blind = PEOPLE.index(who) <= PEOPLE.index("annotator")
            if status >= 500 or (status != 405 and allowed == refused):
                faults.append((name, method, status))
            if KEY in body or (is_blind and SECRET in body):
                faults.append((name, method, "shows a secret"))
    assert not faults, faults
