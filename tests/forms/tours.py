"""Together these send every form. A new form needs a `send` in one of them, or a tour of its own in `TOURS`.

Each tour gets a new project, its manager, and `visitor(user)` for anyone else.
"""

from types import SimpleNamespace

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import override_settings

from annotate.accounts import sso
from annotate.models import Batch, Flag, Link, User
from judges.models import Endpoint, Run
from judges.runs.driver import drive, run_version
from judges.tuning import jobs
from judges.tuning.judge_files import export_judge
from judges.versions.editing import save_judge
from kappadesk.site.data import tasks
from tests.factories import add_answers, add_judge, add_label
from tests.forms.visitor import secret_on
from tests.judges.runs.builders import crag_at, endpoint_of
from tests.judges.runs.graph_service import graph, serving
from tests.judges.tuning.worlds import RULE, fill, rows, teachable
from tests.model_server import ModelServer
from tests.pairs.builders import by, pair
from tests.site.data.moving import store
from tests.site.drafts.author import ENGLISH
from tests.tags.worlds import STALE, by_year

PASSWORD = "tangerine-harbour-7"


def accounts(project, manager, visitor):
    team, guest = f"/p/{project.slug}/team/", visitor()
    invitation = secret_on(manager.client.get(manager.send(team, "Make an invitation link")))
    assert Link.objects.count() == 1
    account = {"username": "guest", "password1": PASSWORD, "password2": PASSWORD}
    guest.send(invitation, "Continue", account | {"password2": "another"}, redirects=False)
    guest.send(invitation, "Continue", account)
    assert secret_on(guest.client.get(guest.send("/account/", "Make a token", {"name": "ci"}))).startswith("kd_")
    guest.send("/account/", "Revoke")
    new = {"new_password1": PASSWORD * 2, "new_password2": PASSWORD * 2}
    guest.send("/account/", "Save the password", new | {"old_password": PASSWORD})
    guest.send("/account/", "Sign out")
    guest.send("/sign-in/", "Sign in", {"username": "guest", "password": PASSWORD * 2})
    for person, page in ((manager, team), (visitor(User.objects.create_superuser("root")), "/people/")):
        link = secret_on(person.client.get(person.send(page, "Password link")))
        guest.send(link, "Continue", new)
    assert guest.client.get("/account/").status_code == 200
    guest.send("/account/", "简体中文")


def single_sign_on(project, manager, visitor):
    session = manager.client.session
    sso.keep_proof(SimpleNamespace(session=session), sso.Proof("issuer subject", "them"), "/account/")
    session.save()
    manager.client.cookies["kappadesk_session"] = session.session_key
    with override_settings(OIDC={"NAME": "Company"}):
        manager.send("/account/", "Connect")


def settings(project, manager, visitor):
    for answer in add_answers(project, 2):
        add_label(answer, "rater-1", "perfect")
        add_label(answer, "rater-2", "perfect")
    page = f"/p/{project.slug}/settings/"
    manager.send(page, "Save the settings", {"description": "New"})
    manager.send(page + "gold/", "Pick")
    manager.send(page + "gold/", "Save", {"explanation": "Plainly so."})
    manager.send(page + "rubric/", "+ ")
    manager.send(page + "rubric/", "Retire")
    manager.send(page + "rubric/new/", "Save the criterion", {"name": "tone", "value": ["kind", "rude"]})
    rubric = SimpleUploadedFile("rubric.json", manager.client.get(page + "rubric/download/").getvalue())
    manager.send(page + "rubric/", "Upload", {"file": rubric})
    manager.send(f"/p/{project.slug}/team/exclude/?annotator=rater-1", "Exclude the labels")
    manager.send(page, "Delete the project", {"name": "wrong"}, redirects=False)
    manager.send("/new/", "Create", {"name": "Second"})
    manager.send(page, "Delete the project", {"name": project.name})


def data(project, manager, visitor):
    page = f"/p/{project.slug}/data/"
    file = SimpleUploadedFile("v1.csv", b"id,question,answer\nq1,Why?,So.\nq2,How?,Thus.\n")
    manager.send(page, "Upload and preview", redirects=False)
    preview = manager.send(page, "Upload and preview", {"files": file})
    manager.send(preview, "Import")
    manager.send(preview, "Cancel the import")
    manager.send(preview, "Back to the preview")
    manager.send(preview, "Import")
    tasks.import_upload(Batch.objects.get(project=project).pk)
    system = f"{page}systems/{project.systems.get().pk}/"
    manager.send(system, "Save", {"name": "first"})
    manager.send(system, "Retire the system")
    manager.send(page + "forget/", "See what would go", {"ids": "q1"}, redirects=False)
    manager.send(preview + "undo/", "Undo the import")


def drafts(project, manager, visitor):
    page, checking = f"/p/{project.slug}/data/documents/", f"/p/{project.slug}/data/drafts/"
    files = [SimpleUploadedFile(name, text.encode()) for name, text in ENGLISH.items()]
    manager.send(page, "Upload the documents", {"files": files})
    manager.send(page, "Draft them all", {"kinds": "continue", "count": 2})
    drive(project.runs.get())
    manager.send(checking, "Accept")
    manager.send(checking, "Add the accepted")
    manager.send(checking, "Add all, unchecked")
    manager.send(page, "Delete the documents")
    assert project.questions.count() == 2


def review(project, manager, visitor):
    answers, base = add_answers(project, 3, sealed=False), f"/p/{project.slug}/"
    for answer in answers:
        label = add_label(answer, "rater-1", "perfect")
        Flag.objects.create(answer=answer, rater=label.rater)
    add_label(answers[0], "rater-2", "incorrect")
    judge, one = add_judge(project, "big", dict.fromkeys(answers, "incorrect")), f"{base}answers/{answers[1].pk}/"
    manager.send(base + "review/", "perfect", {"note": "Clear."})
    manager.send(f"{base}review/judges/{judge.pk}/", "judge")
    manager.send(base + "review/references/", "The reference is right")
    manager.send(one, "The reference is right")
    manager.send(one, "Make it gold", {"value": "none such"}, redirects=False)
    manager.send(one, "Make it gold", {"value": "perfect"})
    manager.send(one + "reference/", "Save the correction", {"reference": "Better."})
    manager.send(base + "answers/queue/", "Open the queue")
    assert project.queues.filter(kind="targeted").count() == 1
    manager.send(base + "settings/queues/", "Close the queue")


def tags(project, manager, visitor):
    for answer in add_answers(project, 2, sealed=False):
        add_label(answer, "rater-1", "incorrect", note="An old page.")
    page = f"/p/{project.slug}/review/tags/"
    old = manager.send(page, "Add it", {"name": "old"})
    manager.send(page, "Tag it", {"tags": "old"})
    manager.send(page + "again/", "Save and go on")
    with ModelServer(by_year) as server:
        endpoint_of(server, name=f"for-{project.slug}")
        asked = {"endpoint": Endpoint.objects.last().pk, "model": "m"}
        manager.send(page + "propose/", "Ask the model", asked, redirects=False)
        token = {"X-CSRFToken": manager.client.cookies["kappadesk_csrf"].value}
        proposed = manager.client.post(page + "propose/", asked, headers=token)
        manager.send_from(proposed, "Add the ticked tags", {"accept": "0"})
    stale = project.tags.get(name=STALE)
    merged = manager.send(old, "Merge", {"into": stale.pk})
    manager.send(merged, "Separate")
    manager.send(merged, "Save", {"name": "outdated"})
    manager.send(merged + "judge/", "Only save", asked)
    assert (project.tags.count(), project.judges.get().versions.count()) == (2, 1)


def reports(project, manager, visitor):
    for answer in add_answers(project, 4, system="v1"):
        add_label(answer, "rater-1", "perfect")
    add_answers(project, 4, system="v2", text="Another {}")
    base = f"/p/{project.slug}/"
    manager.send(manager.send(base + "report/", "Save a snapshot", {"name": "first"}), "Delete")
    manager.send(base + "report/", "Save a snapshot", {"name": "x" * 1000}, redirects=False)
    manager.send(base + "judges/release/", "Label these first")
    manager.send(base + "report/label-first/?system=v2&size=2", "Put them first")
    manager.send(manager.send(base, "Is v2 worse than v1?"), "Close the queue")
    manager.send(base + "settings/queues/compare/", "Open the queue")


def endpoints(project, manager, visitor):
    administrator, collect = visitor(User.objects.create_superuser("keeper")), f"/p/{project.slug}/data/collect/"
    add_answers(project, 2)
    with ModelServer() as server:
        endpoint = administrator.send("/endpoints/new/", "Save", {"name": "local", "base_url": server.url})
        administrator.send(endpoint, "Test connection", {"model": "m"}, redirects=False)
        service = f'url = "{server.url}"\nbody = {{ query = "{{question}}" }}\nanswer = "text"'
        administrator.send("/endpoints/services/new/", "Save", {"name": "rag", "service": service})
        manager.send(collect, "Ask", {"system": "served"})
        manager.send(collect, "Cancel")
        manager.send(collect, "Ask the questions that are left")
        manager.send(collect, "Cancel")
        service = Endpoint.every_kind.get(name="rag").pk
        administrator.send(f"/endpoints/services/{service}/", "Delete this service")
        manager.send(collect, "Ask 2", {"system": "modelled", "model": "m"})
        manager.send(collect, "Cancel")
        administrator.send(endpoint, "Delete this endpoint")
        with serving(graph(server.url)) as description:
            tools = administrator.send("/endpoints/tools/new/", "Save", {"name": "graph", "url": description})
            administrator.send(tools, "Save", {"operations": "open_get_entity"})
            administrator.send(tools, "Delete these tools")


def judges(project, manager, visitor):
    base = f"/p/{project.slug}/judges/"
    add_answers(project, 3)
    page = manager.send(base + "add/?evaluator=contains", "Only save")
    manager.send(base, "Run")
    manager.send(page, "Cancel")
    manager.send(page, "Run on all answers")
    manager.send(page, "Cancel")
    first = project.judges.get().current
    run_version(first)
    first.verdicts.update(status="failed")
    manager.send(page, "Retry only the failures")
    manager.send(page, "Cancel")
    other = save_judge(project, "exact-match")
    panel = save_judge(project, "panel", settings={"members": ["contains", other.judge.name]})
    first.judge.versions.create(number=2, evaluator="contains")
    manager.send(page, "Use this version")
    manager.send(f"{base}{panel.judge_id}/", "Follow the change")
    manager.send(page, "Remove this judge")


def tuning(project, manager, visitor):
    with ModelServer(teachable) as server:
        version = crag_at(fill(project, rows(40)), server)
        page = f"/p/{project.slug}/judges/{version.judge_id}/"
        manager.send(page + "workbench/", "Run on the open half")
        run_version(version)
        Run.objects.filter(project=project).update(state="finished")
        manager.send(page + "align/", "Align and test")
        manager.send(page + "align/", "Cancel")
        manager.send(page + "workbench/?version=1", "Make this an example")
        manager.send(f"/p/{project.slug}/review/judges/{version.judge_id}/", "Make this an example")
        manager.send(page + "workbench/", "Only save", {"prompt": RULE})
        manager.send(page + "sealed-test/", "Take the sealed test")
        jobs.work(jobs.jobs_of(version.judge).first())
        manager.send(page + "sealed-test/", "Use this version")
        manager.send(page + "workbench/", "Export", redirects=False)
        file = SimpleUploadedFile("judge.json", export_judge(version, None))
        manager.send(
            f"/p/{project.slug}/judges/import/",
            "Import",
            {"file": file, "name": "copy", "endpoint": version.endpoint_id},
        )


def accepting(project, manager, visitor):
    fill(project, [{**row, "sampled": bool(row["labels"])} for row in rows(8, labelled=4)], random_sample=True)
    judge = add_judge(
        project, "sure", {each: {"value": "accurate", "confidence": 0.9} for each in project.answers.all()}
    )
    manager.send(f"/p/{project.slug}/judges/{judge.pk}/auto-accept/?percent=10", "to people")


def side_by_side(project, manager, visitor):
    store(project, pair(0, by("a1", "first"), by("a2", "second")))
    page = f"/p/{project.slug}/report/side-by-side/"
    manager.send(page, "Open a queue")
    manager.send(page, "Close the queue")
    manager.send(f"/p/{project.slug}/review/side-by-side/", "Tie")
    with ModelServer() as server:
        Endpoint.objects.create(name="local", base_url=server.url)
        manager.send(page, "Run on all pairs", {"model": "m"})
        manager.send(page, "Delete")


TOURS = [
    side_by_side,
    accounts,
    single_sign_on,
    settings,
    data,
    drafts,
    review,
    tags,
    reports,
    endpoints,
    judges,
    tuning,
    accepting,
]
