import pytest

from annotate.accounts.links import issue_token
from judges.models import Endpoint, PairJudge, PairVerdict, Run
from judges.runs.driver import drive
from tests.model_server import ModelServer, error
from tests.pairs.builders import answer_rows, choose_on, figures, opened
from tests.site.data.moving import assert_same_report_elsewhere, store


def fair(request):
    first = request.material.index("Better") < request.material.index("Worse")
    return {"reason": "It is better.", "verdict": "first" if first else "second"}


def test_the_command_tries_stops_at_its_cap_resumes_and_retries(project, teammate, kappadesk, tmp_path):
    opened(project, 9, identical=[8])
    choose_on(project, teammate)
    broken = {project.questions.exclude(key="q8").order_by("rank")[2].text}

    def reply(request):
        return error(400, "Too long") if any(text in request.material for text in broken) else fair(request)

    with ModelServer(reply) as server:

        def judge(*flags):
            return kappadesk("judge", "trial", "pairwise", "--systems", "new", "old", "--base-url", server.url, *flags)

        assert judge("--model", "tiny", "--try")[0] == 0
        status, out, _err = judge("--model", "big", "--try", "--prices", 8000, 10000)  # a call costs 1
        assert status == 0 and out.count("new, with old shown first") == 5 and "That costs about 6" in out
        status, _out, err = judge("--cap", 2)
        assert status == 1 and "spending cap" in err and PairVerdict.objects.filter(status="scored").count() == 12
        status, _out, err = judge("--cap", 100)
        assert status == 1 and "2 failed" in err and figures(project).judges[0].failed == 1
        broken.clear()
        asked = len(server.requests)
        assert judge()[0] == 0 and len(server.requests) == asked + 2
        assert "Use a new judge name" in judge("--model", "other")[2]
        assert not any(name in request.prompt for request in server.requests for name in ('"new"', '"old"'))
    (found,) = figures(project).judges
    assert (found.scored, found.agreement.value, found.swap_consistency.value) == (8, 1, 1)
    assert assert_same_report_elsewhere(project, tmp_path).pair_judges.get().model == "big"
    assert "--systems A B" in kappadesk("judge", "trial", "pairwise")[2]


@pytest.mark.parametrize("way", ["page", "api"])
def test_a_judge_that_always_picks_the_first_shown_gives_ties_and_is_called_out(project, owner, client_of, way):
    store(project, *answer_rows(range(8)))
    client, page = client_of(owner), "/p/trial/report/side-by-side/"
    with ModelServer({"reason": "So.", "verdict": "first"}) as server:
        endpoint, sent = (
            Endpoint.objects.create(name="local", base_url=server.url),
            {"a": "new", "b": "old", "model": "m"},
        )
        for _twice in range(2):
            if way == "page":
                client.post(page, sent | {"name": "pairwise", "endpoint": endpoint.pk, "action": "all"})
            else:
                headers = {"Authorization": f"Token {issue_token(owner)}"}
                url = "/api/v1/projects/trial/pairs/judge/"
                client.post(url, sent | {"endpoint": "local"}, content_type="application/json", headers=headers)
        assert b"Pause" in client.get(page).content
        run = drive(Run.objects.get())
    assert (run.state, run.done, len(server.requests)) == ("finished", 16, 16)
    found = figures(project)
    assert (found.judges[0].swap_consistency.value, found.judges[0].prefers_first.value) == (0, 1)
    assert found.systems[0].uncorrected == {"pairwise": 0.5}
    assert b"favours the answer shown first" in client.get(page).content
    client.post(page, {"action": "delete", "judge": "pairwise"})
    assert not PairJudge.objects.exists()
