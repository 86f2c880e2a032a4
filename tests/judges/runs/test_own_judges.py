"""A user's function and prompt as judges, and trials."""

import sys

import pytest
from django.urls import reverse

from annotate.accounts.links import issue_token
from judges.models import Judge, Run, Verdict
from judges.reports.build import build_report
from judges.runs import control, tasks
from judges.runs.forecast import forecast
from judges.runs.stale import mark_stale
from judges.versions.editing import save_judge
from kappadesk.errors import ConflictError
from kappadesk.functions.roles import FunctionJudge
from kappadesk.report.formats import render_report
from tests.api.caller import Caller
from tests.factories import add_answer, add_answers
from tests.judges.runs.builders import ACCURATE, endpoint_of, statuses
from tests.judges.tuning import worlds
from tests.model_server import ModelServer

HEDGES_PASS = "def grade(answer, references):\n    return references[0] in answer.split()\n"
RIGHT = "async def grade(answer):\n    return answer.startswith('Marlowburg')\n"


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))

    def write(code):
        (tmp_path / "mine.py").write_text(code)
        return "--python", f"{tmp_path}/mine.py:grade"

    return write


def test_an_edit_is_a_version_and_one_that_only_fails_is_not_used(kappadesk, project, source):
    add_answers(project, 3, passages=["a", "b"])
    counting = source("def grade(passages):\n    return dict(score=len(passages), reason='Two.')")
    assert "(version 1): 3 scored" in kappadesk("judge", "trial", "ours", *counting, "--scale", "1:5")[1]
    assert "(version 1)" in kappadesk("judge", "trial", "ours", *counting)[1]
    assert set(Verdict.objects.values_list("score", "reason")) == {(0.25, "Two.")}
    status, out, err = kappadesk("judge", "trial", "ours", *source("def grade(answer):\n    raise KeyError('x')"))
    assert (status, "(version 2): 0 scored" in out) == (1, True)
    assert "3 failed: The function raised KeyError: 'x'" in err
    assert Judge.objects.get().current.number == 1
    status, _, err = kappadesk("judge", "trial", "ours")
    assert (status, "kappadesk judge trial ours --python mine.py:grade --scale=1:5" in err) == (2, True)


def test_a_trial_that_gave_only_1s_says_that_the_scale_is_assumed(kappadesk, project, source, owner, client_of):
    add_answers(project, 9)
    trial = "judge", "trial", "ours", *source("def grade(answer):\n    return 1"), "--try"
    _status, out, err = kappadesk(*trial)
    assert (out.count("1.00: "), "is assumed" in err) == (5, True)
    assert "is assumed" in client_of(owner).get(reverse("judge", args=["trial", Judge.objects.get().pk])).text
    _status, out, err = kappadesk(*trial, "--scale", "1:5")
    assert (out.count("0.00: "), "is assumed" in err) == (5, False)


def test_the_report_doubts_a_judge_whose_only_scores_are_1s(kappadesk, project, source):
    """Two 5s among seven 1s are too few to show the scale. With it, the mean is 2 in 9."""
    add_answers(project, 9)
    code = "scores = [5, 5] + [1] * 7\ndef grade(answer):\n    return scores.pop()"
    assert "7 scored" in kappadesk("judge", "trial", "ours", *source(code))[1]
    doubt = "Every score of **ours** counts as the best"
    assert doubt in render_report(build_report(project), "md").decode()
    kappadesk("judge", "trial", "ours", *source(code + "\n"), "--scale", "1:5")
    text = render_report(build_report(project), "md").decode()
    assert (doubt in text, "22.2%" in text) == (False, True)


def test_the_server_leaves_a_functions_rows_alone_and_says_how_to_run_it(project, owner, client_of):
    answers = add_answers(project, 2)
    version = save_judge(project, "python", name="ours", settings=FunctionJudge(lambda references: 1).settings)
    run = control.start_run(version, borrows_key=True)
    Run.objects.update(borrows_key=False)
    tasks.join(run.pk)
    assert not Verdict.objects.exists()
    control.pause(run)
    with pytest.raises(ConflictError, match="--python"):
        control.resume(run)
    Verdict.objects.create(version=version, answer=answers[0], status="scored", score=1)
    assert (mark_stale(answers[0].question), Run.objects.count()) == (1, 1)
    browser = client_of(owner)
    assert "kappadesk judge trial ours --python" in browser.get(reverse("judge", args=["trial", version.judge_id])).text
    assert "--python" in browser.get(reverse("judge-edit", args=["trial", version.judge_id])).text
    Caller(issue_token(owner)).post("judges/", 400, evaluator="python")


def test_a_functions_draft_takes_the_sealed_test(kappadesk, project, source):
    worlds.fill(project, worlds.rows(56))
    kappadesk("judge", "trial", "ours", *source(HEDGES_PASS))
    assert "broke 0" in kappadesk("tune", "trial", "ours", *source(RIGHT))[1]
    status, _, err = kappadesk("tune", "trial", "ours", "--test")
    assert (status, "yet to judge" in err, "--python" in err) == (1, True, True)
    worlds.fill(project, worlds.rows(8, prefix="later"))  # which the first source never judged
    status, out, _ = kappadesk("tune", "trial", "ours", "--test", *source(RIGHT))
    assert (status, "Better: on the sealed half, ours (version 2)" in out, "not in use" in out) == (0, True, True)
    kappadesk("tune", "trial", "ours", "--use")
    assert "(version 2): 64 scored" in kappadesk("judge", "trial", "ours", *source(RIGHT))[1]


def test_a_template_is_all_that_is_sent(kappadesk, project, tmp_path):
    add_answer(project, "a", "It is {question}")
    (path := tmp_path / "prompt.txt").write_text('Rate {answer} as {"n": 1}\n')
    with ModelServer("Score: 2") as server:
        model = "--base-url", server.url, "--model", "m"
        own = "--template", path, "--parse", r"Score: (\d)", "--scale", "1:5"
        assert kappadesk("judge", "trial", "ours", *own, *model)[0] == kappadesk("judge", "trial", "ours")[0] == 0
        message = {"role": "user", "content": 'Rate It is {question} as {"n": 1}\n'}
        assert [each.body for each in server.requests] == [{"model": "m", "messages": [message], "temperature": 0}]
        assert Verdict.objects.get().score == 0.25
        assert "--template" in kappadesk("judge", "trial", "crag", "--prompt", path, *model)[2]


def test_a_template_in_the_browser_is_tried_before_it_is_used(project, owner, client_of):
    add_answers(project, 7)
    browser = client_of(owner)
    with ModelServer("perfect") as server:
        form = {"name": "ours", "endpoint": endpoint_of(server).pk, "model": "m"}
        add = reverse("judge-add", args=["trial"]) + "?evaluator=template"
        assert "no placeholder {reply}" in browser.post(add, form | {"prompt": "{reply}"}).text
        browser.post(add, form | {"prompt": "Grade\r\n{answer}\r\n"})
        judge = Judge.objects.get()
        browser.post(reverse("judge-edit", args=["trial", judge.pk]), form | {"prompt": "{answer}", "scope": "trial"})
        assert Judge.objects.get().current.prompt == "Grade\n{answer}\n"
        browser.post(reverse("judge-run", args=["trial", judge.pk]), {"version": 2, "scope": "all"})
        assert Judge.objects.get().current.prompt == "{answer}"


def test_a_trial_counts_only_what_the_judge_applies_to_and_is_not_put_in_use(kappadesk, project):
    for number in range(30):
        add_answer(project, f"bare{number}", "Anything", references=[])
    add_answers(project, 8)
    with ModelServer(ACCURATE) as server:
        crag = "judge", "trial", "crag", "--base-url", server.url, "--model", "m"
        out = kappadesk(*crag, "--try")[1]
        assert "The other 3 that it applies to would take about 3 calls, 300 tokens in and 60 out" in out
        first = Judge.objects.get().current
        assert statuses(first) == {"scored": 5}
        assert "still use version 1" in kappadesk(*crag, "--try", "--set", "max_words=9")[2]
        assert Judge.objects.get().current == first
        assert "Version 2 was only tried" in kappadesk(*crag)[2]
        assert forecast(first, 0).calls == 0


def test_the_browser_warns_of_a_placeholder_in_an_ordinary_prompt(project, owner, client_of):
    with ModelServer(ACCURATE) as server:
        endpoint = endpoint_of(server)
    for evaluator, warned in (("rubric", True), ("template", False)):
        form = {"name": evaluator, "endpoint": endpoint.pk, "model": "m", "prompt": "Is {answer} right?"}
        page = client_of(owner).post(f"{reverse('judge-add', args=['trial'])}?evaluator={evaluator}", form, follow=True)
        assert (bool(page.redirect_chain), "sends {answer} as it is written" in page.text) == (True, warned)
