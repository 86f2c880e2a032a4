from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.installation import Annotator, write_answers


def test_eight_people_on_two_servers_give_each_answer_exactly_two_labels(installation, tmp_path):
    installation.run("import", "trial", write_answers(tmp_path / "answers.jsonl", 200), "--overlap", 2)
    people = installation.annotators(8)
    servers = [installation.serve(), installation.serve()]

    def work(number):
        while people[number].label_one(servers[number % 2]):
            pass

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))

    stored = installation.labels()
    assert sorted(stored) == sorted(label for person in people for label in person.acknowledged)
    assert Counter(question for question, _, _ in stored) == {f"Question {n}?": 2 for n in range(200)}
    assert len({(question, name) for question, name, _ in stored}) == 400
    assert not any("Traceback" in server.log.read_text() for server in servers)


def test_racing_submits_store_one_label_each_and_refuse_the_rest(installation, tmp_path):
    installation.run("import", "trial", write_answers(tmp_path / "answers.jsonl", 1), "--overlap", 2)
    people = installation.annotators(6)
    server = installation.serve()
    answer = people[0].post(server, "next").json()["id"]

    with ThreadPoolExecutor(12) as pool:
        replies = list(pool.map(lambda one: one.post(server, "labels", answer=answer, value="perfect"), people * 2))

    assert Counter(reply.status_code for reply in replies) == {201: 2, 200: 2, 409: 8}
    assert all("full" in reply.json()["detail"] for reply in replies if reply.status_code == 409)
    assert len(installation.labels()) == 2
    unknown = people[0].post(server, "labels", answer=answer, value="prefect")
    assert (unknown.status_code, "perfect, acceptable" in unknown.json()["detail"]) == (400, True)


def label_at_once(installation, people, servers, most=10_000):
    """Returns, for each question, the set of people who labelled each of its answers."""

    def work(number):
        for _ in range(most):
            if not people[number].label_one(servers[number % len(servers)]):
                return

    with ThreadPoolExecutor(len(people)) as pool:
        list(pool.map(work, range(len(people))))
    assert not any("Traceback" in server.log.read_text() for server in servers)
    raters = defaultdict(list)
    for row in installation.rows():
        if "answer" in row:
            raters[row["question"]].append({label["annotator"] for label in row.get("labels", [])})
    return raters


def import_two_systems(installation, tmp_path, count, *options):
    for system in ("v1", "v2"):
        path = write_answers(tmp_path / f"{system}.jsonl", count, system=system, answer=f"As {system} has it")
        installation.run("import", "trial", path, *options)


@pytest.mark.parametrize("wanted", [1, 2])
def test_people_who_label_at_once_get_whole_questions(installation, tmp_path, wanted):
    import_two_systems(installation, tmp_path, 100, "--overlap", wanted)
    people, servers = installation.annotators(6), [installation.serve(), installation.serve()]

    raters = label_at_once(installation, people, servers, most=20)
    assert sum(len(first) for first, _second in raters.values()) == 60
    assert all(first == second for first, second in raters.values())

    raters = label_at_once(installation, people, servers)
    assert all(len(first) == len(second) == wanted for first, second in raters.values())


def test_people_who_label_a_comparison_at_once_never_share_a_question(installation, tmp_path):
    import_two_systems(installation, tmp_path, 60)
    people, servers = installation.annotators(6), [installation.serve(), installation.serve()]
    token = installation.run("user", "add", "boss", "--project", "trial", "--role", "manager", "--token").stdout
    boss = Annotator("boss", token.strip())
    with ThreadPoolExecutor(2) as pool:
        made = list(pool.map(lambda server: boss.post(server, "queues/compare", a="v1", b="v2").json(), servers))
    assert made[0] == made[1]
    boss.http.patch(f"{servers[0].url}/api/v1/projects/trial/queues/1/", json={"closed": True}).raise_for_status()

    raters = label_at_once(installation, people, servers)
    assert [len(first) == 1 and first == second for first, second in raters.values()] == [True] * 60
    assert boss.http.get(f"{servers[0].url}/api/v1/projects/trial/progress/").json()["done"] == 120
