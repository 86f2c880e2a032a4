"""A judge that is taken home, or asked through the API, does what it did on the site."""

import asyncio
import gzip
import json
import threading
import zlib

import numpy as np
import pandas as pd
import pytest

from annotate.accounts.links import issue_token
from judges.models import Endpoint, SealedAccess, Verdict, VerdictExposure
from judges.runs import control, leases, single, steps
from judges.runs.driver import run_version
from judges.runs.judging import Judging
from judges.tuning import workbench
from judges.tuning.alignment import fit_thresholds
from judges.tuning.judge_files import export_judge
from judges.versions.editing import save_judge
from kappadesk import ConflictError, InputError, load_judge
from kappadesk.evaluators.registry import EVALUATORS
from kappadesk.llm import local, retries
from kappadesk.rubrics.presets import PASS_FAIL, PRESETS
from tests.api.caller import Caller
from tests.installation import CHECKOUT
from tests.judges.reports.cases import load
from tests.model_server import ModelServer, error, fill

ROWS = [
    {
        "question": "When did it open?",
        "history": [{"role": "user", "content": "Tell me of the bridge."}, {"role": "assistant", "content": "Ask."}],
        "answer": "<think>A guess. Or not.</think> It opened in spring [1]. It is {long} [2].\r\n",
        "references": ["In 1910. Some text.", "", "In 1910. Some text."],
        "contexts": [{"text": "The bridge opened in 1910."}, "桥长两公里。"],
        "meta": {"query_time": "2026-03-02"},
        "drafted": {"evidence": [{"text": "opened in 1910"}]},
    },
    {"question": "Who built it?", "answer": "Nobody knows who did."},
]
TEMPLATE = {"prompt": " Is {answer} right for {question}? {history}\n", "settings": {"parse": r"Verdict: (\w+)"}}


def varied(request):
    """Any change to a request is likely to change its reply."""
    number = zlib.crc32(request.prompt.encode())
    if request.schema:
        return fill(request.schema, lambda options: options[number % len(options)])
    return f"Verdict: {['accurate', 'incorrect'][number % 2]}"


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setattr(retries, "BACKOFF", (0,))
    with ModelServer(varied) as server:
        yield server


@pytest.fixture
def asking(db, server):
    fields = {"extra_body": {"options": {"think": False}}, "capabilities": {"m": {"logprobs": False}}}
    return {"endpoint": Endpoint.objects.create(name="here", base_url=server.url, **fields), "model": "m"}


@pytest.fixture
def taken_home(server, tmp_path):
    judges = []

    def take(version, **options):
        (tmp_path / "judge.json").write_bytes(export_judge(version))
        judges.append(load_judge(tmp_path / "judge.json", base_url=server.url, **options))
        return judges[-1]

    yield take
    for judge in judges:
        judge.close()


def sent(server):
    requests, server.requests = server.requests, []
    return sorted(json.dumps([each.path, each.body]) for each in requests)


def said(verdicts):
    return [(each.status, each.value, each.score, each.confidence, each.reason) for each in verdicts]


def stored(version):
    return said(version.verdicts.order_by("answer_id"))


def test_every_evaluator_sends_the_sites_requests_and_gives_its_verdicts(
    project, asking, server, taken_home, monkeypatch
):
    def letter_vectors(_encoder, _layer, text):  # in place of BERTScore's encoder, which is a large download
        return np.eye(32)[[ord(letter) % 32 for letter in text]], np.ones(len(text), bool)

    monkeypatch.setattr(local, "is_installed", lambda: True)
    monkeypatch.setattr("kappadesk.llm.model.token_vectors", letter_vectors)
    load(project, ROWS, rubric=[*PRESETS["grade"], *PRESETS["citations"]])
    project.guidelines = "A wrong date is incorrect."
    project.save()
    configs = {name: {} for name in EVALUATORS} | {"template": TEMPLATE}
    configs |= {name: {"settings": {"embedding_model": "e"}} for name, kind in EVALUATORS.items() if kind.embeds}
    versions = [save_judge(project, name, **asking, **config) for name, config in configs.items()]
    versions.append(save_judge(project, "rubric", name="citation-support", **asking))
    example = {"question": "Q?", "answer": "A.", "references": ["B."], "value": "incorrect", "reason": "Not B."}
    versions += [workbench.save(each, prompt="Be strict.", examples=[example]) for each in versions[:2]]
    for version in versions:
        run_version(version)
        on_the_site, kind = sent(server), EVALUATORS[version.evaluator]
        assert stored(version)[0][0] == "scored", kind.name
        assert bool(on_the_site) == bool(kind.chat_calls or kind.embeds), kind.name
        assert said(taken_home(version).batch(ROWS)) == stored(version), kind.name
        assert sent(server) == on_the_site, kind.name


@pytest.fixture
def labelled(project):
    """Of the 60 answers that contain the reference, people pass 45. Of the 40 others they pass 4."""
    rows = [
        {
            "question": f"Question {n}?",
            "references": ["So"],
            "answer": f"{'So' if n < 60 else 'Not'} {'it is ' * (n % 3)}",
        }
        | {"labels": {"a1": "pass" if n < 45 or n >= 96 else "fail"}}
        for n in range(100)
    ]
    load(project, rows, random_sample=True, rubric=[PASS_FAIL])
    return rows


def test_thresholds_panels_and_learned_judges_travel(project, labelled, taken_home, owner):
    api, versions = Caller(issue_token(owner)), [save_judge(project, name) for name in ("contains", "token-f1")]
    for version in versions:
        run_version(version)
    versions.append(save_judge(project, "panel", settings={"members": "contains, token-f1"}))
    run_version(versions[-1])
    versions += [fit_thresholds(versions[1]), save_judge(project, "learned", settings={"members": "panel, contains"})]
    for version in versions[2:]:
        run_version(version)
        judgements = taken_home(version).batch(pd.DataFrame(labelled))
        assert said(judgements) == stored(version)
        assert len(set(said(judgements))) > 2
        asked = {name: labelled[1][name] for name in ("question", "answer", "references")}
        reply = api.post(f"judges/{version.judge_id}/judge/", version=version.number, human_score=True, **asked)
        assert (reply["value"], reply["score"]) == (judgements[1].value, judgements[1].score)
        assert reply["human_score"] == vars(judgements[1].human_score)
    assert VerdictExposure.objects.count() == 1


def test_a_judgement_carries_what_people_scored_such_answers(project, labelled, taken_home):
    run_version(version := save_judge(project, "contains"))
    judge = taken_home(version)
    right, wrong = (judge("New?", answer, references=["So"]).human_score for answer in ("So", "Not"))
    assert [(each.value, each.n) for each in (right, wrong)] == [(0.75, 60), (0.1, 40)]
    assert (right.low, right.high) == pytest.approx((0.6277, 0.8422), abs=1e-4)  # Wilson's interval
    assert judge("New?", "So").human_score.reason == "not_applicable"

    run_version(overlap := save_judge(project, "token-f1"))
    scored = taken_home(overlap)
    assert scored("New?", "So", references=["So"]).human_score.n == 20  # only “So” itself scores from 0.8
    assert scored("New?", "So be", references=["So"]).human_score.reason == "too_few_labels"
    assert not SealedAccess.objects.exists()

    run_version(tuned := fit_thresholds(overlap))
    sealed = project.answers.filter(question__sealed=True, text__startswith="So")
    assert taken_home(tuned)("New?", "So", references=["So"]).human_score.n == sealed.count() < 60
    assert tuned.sealed_tests.count() == 1

    load(project, [{"question": f"Unlabelled {n}?", "answer": "So", "references": ["So"]} for n in range(9)])
    project.systems.get().submissions.update(sampled_in=None, wave=0)
    assert taken_home(version)("New?", "So", references=["So"]).human_score.reason == "no_random_sample"


def test_a_file_of_the_first_release_runs(server, tmp_path):
    path = tmp_path / "judge.json"
    path.write_bytes(gzip.decompress((CHECKOUT / "tests/releases/0.1.0/judge.json.gz").read_bytes()))
    found = load_judge(path).batch([{"question": "Where?", "answer": a, "references": "Paris"} for a in ("Paris", "")])
    assert [(each.value, each.human_score.value) for each in found] == [("accurate", None), ("missing", None)]

    old = {"kappadesk_judge": 1, "name": "ours", "criterion": "ok", "unit": "answer", "values": ["pass", "fail"]}
    path.write_text(json.dumps(old | {"evaluator": "rubric", "model": "m", "prompt": "Be fair."}))
    with pytest.warns(UserWarning, match="other rules of “rubric”"), load_judge(path, base_url=server.url) as judge:
        assert judge("Q?", "A").value in ("pass", "fail")
    assert server.requests[0].prompt.startswith("Be fair.")
    path.write_text(json.dumps(old | {"evaluator": "contains", "revision": EVALUATORS["contains"].revision}))
    with pytest.raises(InputError, match=r"needs its criterion “ok” \(pass, fail\)"):
        load_judge(path)
    assert load_judge(path, rubric="pass-fail")("Q?", "A", references=["B"]).value == "fail"


def test_there_is_no_default_host_and_a_key_stays_with_its_own(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "from-the-environment")
    with pytest.raises(InputError, match="base_url="):
        load_judge("rubric", model="m")
    with ModelServer() as other:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        for options in ({}, {"api_key": "given"}, {"base_url": other.url}):
            with load_judge("rubric", model="m", **options) as judge:
                judge("Q?", "A")
    keys = [each.headers.get("authorization") for each in server.requests + other.requests]
    assert keys == ["Bearer from-the-environment", "Bearer given", None]


def test_text_in_the_extra_body_stays_out_of_the_file(project, asking, server, taken_home):
    asking["endpoint"].extra_body = {"top_k": 1, "route": {"key": "a-secret"}}
    version = save_judge(project, "rubric", **asking)
    assert b"a-secret" not in export_judge(version)
    with pytest.raises(InputError, match="may be secret: route"):
        taken_home(version)
    with pytest.warns(UserWarning, match="calibrated with “m”"):
        taken_home(version, extra_body={"route": "mine"}, model="other")("Q?", "A")
    assert server.requests[0].body.items() >= {"top_k": 1, "route": "mine", "model": "other"}.items()


def test_calls_overlap_when_awaited_or_batched_and_keep_their_order(server):
    together = threading.Barrier(8, timeout=60)

    def echo(request):
        together.wait()
        return {"reason": request.material, "verdict": "perfect"}

    async def awaited():
        return await asyncio.gather(*(judge.acall(**row) for row in rows))

    server.script, rows, counts = echo, [{"question": f"Q{n}?", "answer": "A"} for n in range(8)], []
    with load_judge("rubric", model="m", base_url=server.url) as judge:
        for found in (asyncio.run(awaited()), judge.batch(rows, progress=lambda *count: counts.append(count))):
            assert all(row["question"] in each.reason for row, each in zip(rows, found, strict=True))
    assert counts == [(n, 8) for n in range(1, 9)]


def test_failures_are_never_grades_and_what_was_paid_for_is_kept(server):
    server.script, row = [error(500), None, error(500), error(500), error(401)], {"question": "Q?", "answer": "A"}
    with load_judge("rubric", model="m", base_url=server.url, concurrency=1) as judge:
        with pytest.raises(InputError, match="row 2: there is no “answer”"):
            judge.batch([row, {"question": "Q?"}])
        with pytest.warns(UserWarning, match="stopped"):
            assert [each.value or each.status for each in judge.batch([row] * 4)] == ["perfect", *["failed"] * 3]
        assert len(server.requests) == 5
        with pytest.raises(InputError, match="key"):
            judge(**row)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("faithful", {}, "no file or evaluator “faithful”"),
        ("absent.json", {}, "Cannot read absent.json"),
        (CHECKOUT / "README.md", {}, "not a judge's file"),
        ("crag", {}, "model="),
        ("contains", {"prompt": "Be fair."}, "cannot be edited"),
        ("contains", {"settings": {"strict": True}}, "no setting “strict”"),
        ("template", {"model": "m", "prompt": "{anser}"}, "anser"),
    ],
)
def test_a_mistake_is_named(source, options, message):
    with pytest.raises(InputError, match=message):
        load_judge(source, **options)


def test_the_route_keeps_to_the_endpoints_limits_and_cap(project, asking, server, owner, monkeypatch):
    limits = {"input_price": 1e4, "output_price": 0, "spending_cap": 2, "requests_per_minute": 1}
    Endpoint.objects.update(**limits)
    version, api = save_judge(project, "rubric", **asking), Caller(issue_token(owner))
    route, row = f"judges/{version.judge_id}/judge/", {"question": "Q?", "answer": "A"}
    assert api.post(route, **row)["status"] == "scored"
    assert (Endpoint.objects.get().spent, Verdict.objects.count()) == (1, 0)  # 100 tokens
    with monkeypatch.context() as impatient:
        impatient.setattr(single, "SECONDS_TO_WAIT", 0.05)
        api.post(route, 429, **row)
    Endpoint.objects.update(requests_per_minute=None, next_request_at="2020-01-01T00:00Z")
    api.post(route, **row)
    assert "spending cap" in api.post(route, 409, **row)["detail"]
    assert "has no content" in api.post(route, 400, **row, history=[{"role": "user"}])["detail"]
    assert len(server.requests) == 2


def test_the_route_and_runs_share_the_endpoints_places(project, asking, monkeypatch):
    Endpoint.objects.update(concurrency=2)
    load(project, ROWS)
    version = save_judge(project, "rubric", **asking)
    run = control.start_run(version)
    while steps.plan_some(run, Judging(run)):
        pass

    def room():
        return leases.room_for(run, Endpoint.objects.get()).count

    with single.place_for(version):
        assert room() == 1
        with single.place_for(version), pytest.raises(single.BusyError), single.place_for(version):
            pass
    taken = leases.claim(run, room())
    assert len(taken) == 2
    monkeypatch.setattr(single.time, "sleep", lambda _seconds: leases.release(run, [taken.pop()]))  # a call returns
    with single.place_for(version):
        assert (len(taken), room()) == (1, 0)
    Endpoint.objects.update(holds={"of a killed process": {"until": 1, "cost": 0}})
    assert room() == 1


def test_requests_under_way_count_towards_the_cap(project, asking):
    Endpoint.objects.update(input_price=1, output_price=1, spending_cap=1.5)
    load(project, ROWS)
    version = save_judge(project, "rubric", **asking)
    run = control.start_run(version)
    for run.dearest in (None, 1):  # an unknown cost allows one at a time
        run.save()
        with single.place_for(version), pytest.raises(single.BusyError), single.place_for(version):
            pass
    with single.place_for(version):
        assert leases.room_for(run, Endpoint.objects.get()) == leases.Room(0)
    Endpoint.objects.update(spent=1)
    with pytest.raises(ConflictError, match="spending cap"), single.place_for(version):
        pass


def test_a_stored_answer_that_is_judged_without_its_contexts_counts_as_seen(project, owner):
    load(project, [{"question": "Q?", "answer": " So ", "references": ["So"], "contexts": ["A passage."]}])
    route = f"judges/{save_judge(project, 'contains').judge_id}/judge/"
    Caller(issue_token(owner)).post(route, question="Q?", answer=" So ", references=["So"])
    assert VerdictExposure.objects.get().answer == project.answers.get()


def test_imported_verdicts_are_no_judge_to_take_home(project):
    load(project, [ROWS[1] | {"references": ["So"], "verdicts": {"theirs": "accurate"}}])
    save_judge(project, "contains")
    with pytest.raises(ConflictError, match="“theirs” were imported"):
        export_judge(save_judge(project, "panel", settings={"members": "theirs, contains"}))
