import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotate.labels.labelling import flag_reference
from judges.review.index.updating import catch_up
from tests.factories import add_answers, add_judge, annotator_of
from tests.judges.review.builders import dispute

QUERIES = {
    "review/": 16,
    "review/list/": 12,
    "review/judges/": 7,
    "review/judges/{judge}/": 25,
    "review/references/": 10,
    "answers/": 15,
    "answers/?label=:any&system=system-a&q=Answer&judge={judge}&verdict=missing": 50,
    "answers/{answer}/?verdicts=1": 25,
    "answers/{answer}/reference/": 8,
}
PARAMETERS = "at after before criterion show half human verdict version judge label slice system q next skipped noted"


def fill(project, user, count):
    answers = [dispute(each) for each in add_answers(project, count, sealed=True)]
    for answer in answers:
        flag_reference(annotator_of(project, user), answer.pk)
    judge = add_judge(project, "model", dict.fromkeys(answers, "missing"))
    catch_up(project.pk)
    return {address: "/p/trial/" + address.format(judge=judge.pk, answer=answers[0].pk) for address in QUERIES}


@pytest.mark.parametrize("count", [27, 40])
def test_the_number_of_queries_does_not_grow(client_of, project, owner, count):
    client, counted = client_of(owner), {}
    for name, address in fill(project, owner, count).items():
        with CaptureQueriesContext(connection) as queries:
            assert client.get(address).status_code == 200
        counted[name] = len(queries)
    assert counted == QUERIES


def test_annotators_and_outsiders_see_none_of_it(client_of, project, teammate, outsider):
    annotator, stranger = client_of(teammate), client_of(outsider)
    for address in fill(project, teammate, 1).values():
        assert (annotator.get(address).status_code, stranger.get(address).status_code) == (403, 404)


def test_queues_and_gold_are_for_managers(client_of, project, reviewer):
    fill(project, reviewer, 1)
    answer, judge = project.answers.get(), project.judges.get()
    for address in ("answers/queue/", f"review/judges/{judge.pk}/queue/", f"answers/{answer.pk}/gold/"):
        assert client_of(reviewer).post("/p/trial/" + address).status_code == 403


@pytest.mark.parametrize("value", ["9" * 19 + "-" + "9" * 30, "9" * 19, "²'%"])
def test_a_bad_parameter_is_never_a_server_error(client_of, project, owner, value):
    client = client_of(owner)
    pages = fill(project, owner, 1)
    for page in ("review/", "review/list/", "review/judges/{judge}/", "review/references/", "answers/"):
        for name in PARAMETERS.split():
            assert client.get(pages[page], {name: value}).status_code in (200, 400, 404)
    assert client.get(f"/p/trial/answers/{'9' * 30}/").status_code == 404


def test_an_empty_project_says_what_to_do(client_of, owner):
    for page in ("review/", "review/list/", "review/judges/", "review/references/", "answers/"):
        assert 'class="empty"' in client_of(owner).get("/p/trial/" + page).text
