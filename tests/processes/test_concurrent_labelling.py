from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from tests.installation import write_answers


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
