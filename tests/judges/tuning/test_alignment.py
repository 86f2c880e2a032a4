import json

import pytest

from annotate.models import Label, Rater
from annotate.projects.lifecycle import create_project
from judges.models import Cause, Run
from judges.runs.driver import run_version
from judges.tuning import jobs, sealed, tasks
from judges.versions import open_half
from judges.versions.editing import save_judge
from judges.versions.endpoints import save_endpoint
from kappadesk.errors import ConflictError, InputError
from tests.benchmarks.tuning import shuffled_outcomes
from tests.judges.runs.builders import PRICES, crag_at
from tests.judges.tuning.worlds import RULE, align, fickle, fill, is_sealed, rows, teachable
from tests.model_server import ModelServer, error


@pytest.fixture
def server():
    with ModelServer(teachable) as serving:
        yield serving


@pytest.fixture
def crag(project, server):
    return crag_at(fill(project, rows(64)), server)


def open_questions(project):
    return sorted(project.questions.filter(sealed=False).values_list("digest", flat=True))


@pytest.mark.parametrize("method", ["examples", "prompt"])
def test_a_real_gain_is_found_proved_and_put_in_use(project, crag, server, method):
    job = align(crag, [method], 200)

    made = jobs.made_by(job)
    assert (made.prompt, bool(made.examples)) == ((RULE, False) if method == "prompt" else ("", True))
    assert (made.parent, made.tuned, made.tuned_on) == (crag, True, open_questions(project))
    test = sealed.tests_of(made)[0]
    assert (test.outcome, test.version.value) == ("better", 1)
    assert test.difference.n == project.questions.filter(sealed=True).count()
    assert project.judges.get().current == made
    assert project.sealed_looks.count() == 1
    assert len(server.requests) <= job.done <= 200


@pytest.mark.parametrize("helps", [True, False])
def test_both_views_of_the_references_are_tried_before_anything_dearer(project, crag, server, helps):
    def script(request):
        knows = "Use what you know" in request.prompt
        if "instructions" in request.schema["properties"] or knows != helps:
            return teachable(request)
        return {"reason": "", "verdict": "accurate" if "<answer>\nMarlowburg" in request.material else "incorrect"}

    server.script = script
    made = jobs.made_by(align(crag, budget=300))

    told = ["Use what you know" in request.prompt for request in server.requests]
    assert not any("<example>" in request.prompt for request in server.requests[: told.index(True) + 1])
    if helps:
        assert (made.settings["incomplete_references"], made.prompt, made.examples) == (True, "", [])
        assert (made.tuned, made.tuned_on) == (True, open_questions(project))
        assert (sealed.tests_of(made)[0].outcome, project.judges.get().current) == ("better", made)
    else:
        assert (made, project.judges.get().current) == (None, crag)


def test_no_sealed_label_or_note_reaches_a_prompt_or_a_fit(db):
    """Two projects differ in every sealed label and note, and in nothing else. Tuning cannot tell them apart."""

    def everything_tuning_does(name, sealed_value):
        project, found = create_project(name, seed="same"), rows(64)
        for row in found:
            secret = is_sealed(project, row)
            row["labels"][0] |= {"value": sealed_value, "note": f"SECRET {name}"} if secret else {"note": "Open note"}
        fill(project, found)
        with ModelServer(fickle) as server:
            crag = crag_at(project, server, name=name)
            for answer in project.answers.filter(question__sealed=True):
                rater = Rater.objects.get(project=project)
                Cause.objects.create(judge=crag.judge, answer=answer, rater=rater, kind="judge-wrong", note="SECRET")
            run_version(crag)
            made = [jobs.made_by(align(crag, [method], 110)) for method in ("examples", "prompt")]
        made.append(save_judge(project, "learned", settings={"members": ["crag"]}))
        made.append(jobs.made_by(align(save_judge(project, "token-f1"))))
        recipes = [each and (each.prompt, each.examples, each.fitted, each.tuned_on) for each in made]
        return sorted(request.prompt for request in server.requests), recipes

    prompts, recipes = everything_tuning_does("one", "perfect")
    assert (prompts, recipes) == everything_tuning_does("other", "incorrect")
    assert "SECRET" not in json.dumps([prompts, recipes])
    assert any("Open note" in each and "<example>" in each for each in prompts)
    assert any("Open note" in each and "<item>" in each for each in prompts)


def test_shuffled_labels_show_no_gain(db):
    """A few seeds here; the benchmark has many."""
    with ModelServer(fickle) as server:
        outcomes = [outcome for seed in range(2) for outcome in shuffled_outcomes(seed, server, 56).values()]
    assert outcomes.count("not-shown") >= 4
    assert "better" not in outcomes


def test_retries_count_against_the_budget_and_an_unaffordable_test_waits(project, monkeypatch):
    monkeypatch.setattr("judges.runs.calls.BACKOFF", (0.001,) * 3)
    with ModelServer(lambda request: error(500) if len(server.requests) % 2 else teachable(request)) as server:
        crag = crag_at(fill(project, rows(120)), server, concurrency=1)
        job = align(crag, budget=60)
    assert len(server.requests) == job.done <= 60
    assert job.options["calls_to_test"] > 60
    assert (project.judges.get().current, project.sealed_looks.count()) == (crag, 0)


def test_when_nothing_helps_no_version_is_made(project):
    with ModelServer() as server:  # always "accurate"
        job = align(crag_at(fill(project, rows(64)), server), budget=80)
    assert (job.state, jobs.made_by(job), project.judges.get().versions.count()) == ("finished", None, 1)


def test_a_wrong_key_ends_the_job_with_its_cause(project):
    with ModelServer(error(401, "Incorrect API key")) as server:
        job = align(crag_at(fill(project, rows(64)), server))
    assert job.state == "cancelled"
    assert "key" in job.cause


def test_the_endpoints_spending_cap_stops_it(crag, server):
    save_endpoint(crag.endpoint, None, spending_cap=1.0, **PRICES)
    job = align(crag)
    crag.endpoint.refresh_from_db()
    assert "spending cap" in job.cause
    assert crag.endpoint.spent == pytest.approx(0.2 * len(server.requests))
    assert len(server.requests) < 5 + 4


def test_cancelling_stops_the_calls(crag, server):
    job = jobs.start_alignment(crag, here=True)
    jobs.cancel(job)
    jobs.work(job)
    assert (job.state, job.cause) == ("cancelled", "")
    assert len(server.requests) <= 4


def test_one_job_at_a_time_and_a_dead_one_gives_way(crag):
    job = jobs.start_alignment(crag, here=True)
    with pytest.raises(ConflictError, match="being aligned"):
        jobs.start_alignment(crag)
    Run.objects.update(heartbeat=job.heartbeat - 2 * jobs.SILENT_FOR)
    tasks.sweep_jobs()
    job.refresh_from_db()
    assert job.cause == jobs.INTERRUPTED
    waiting = jobs.start_alignment(crag)
    assert [jobs.take_up(waiting.pk), jobs.take_up(waiting.pk)] == [waiting, None]


def test_a_label_changed_in_review_is_what_it_learns(project, crag):
    answer = project.answers.filter(question__sealed=False, text__startswith="Perhaps").first()
    first = answer.labels.get()
    Label.objects.create(
        answer=answer,
        criterion=first.criterion,
        rater=first.rater,
        value="acceptable",
        source="adjudication",
        blind=False,
    )
    assert [each.merged for each in open_half.training_examples(first.criterion) if each.answer_id == answer.pk] == [
        "accurate"
    ]


def test_what_cannot_be_aligned_says_why(project, crag, monkeypatch):
    with pytest.raises(InputError, match="no prompt to change and no scores"):
        jobs.start_alignment(save_judge(project, "contains"))
    with pytest.raises(InputError, match="can be aligned by: examples, prompt"):
        jobs.start_alignment(crag, ["thresholds"])
    with pytest.raises(InputError, match="budget is from 60"):
        jobs.start_alignment(crag, budget=5)
    monkeypatch.setattr("judges.tuning.rewriting.is_installed", lambda: False)
    with pytest.raises(InputError, match="needs GEPA"):
        jobs.start_alignment(crag, ["prompt"])
    assert jobs.start_alignment(crag).options["methods"] == ["examples", "settings"]
