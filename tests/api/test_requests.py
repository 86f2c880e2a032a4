"""What all routes share: errors, paging, and input that no database could hold."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.factories import add_answers, add_label


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('{"guidelines": "a\\u0000"}', "NUL"),
        ('{"\\ud800": 1}', "surrogate"),
        ('{"gold_share": NaN}', "not finite"),
        ('{"gold_share": 1e999}', "not finite"),
        ('{"gold_share": %s}' % ("9" * 400), "gold_share"),
        ('{"labels_wanted": %s}' % ("9" * 5000), "not JSON"),
        ('{"labels_wanted": [2]}', "labels_wanted"),
        ('{"name": %s}' % ("[" * 30 + "]" * 30), "nested"),
        ("[" * 100_000, "not JSON"),
        ("[]", "JSON object"),
        (b'{"name": "\xff"}', "UTF-8"),
        ('{"guidelines": "%s"}' % ("x" * 5 * 2**20), "at most"),
        ('{"seed": "mine"}', "no such field"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_json_is_refused_with_its_cause(api, body, cause):
    reply = api.send("PATCH", "settings/", body)
    assert reply.status_code == 400
    assert reply.json().keys() == {"status", "detail", "fields"}
    assert cause in reply.json()["detail"]


def test_every_kind_of_error_has_the_one_shape(api):
    errors = [
        api.get("nowhere/", 404),
        api.get(f"answers/{10**30}/", 404),
        api.delete("answers/", 405),
        api.post("imports/", 415, files=[]),
        api.get("/users/", 403),
        api.get("answers/", 400, q="\x00"),
        api.get("answers/", 400, sytsem="v1"),
        api.get("gate/", 400, judge="j", min_kappa="nan"),
    ]
    assert all(error.keys() == {"status", "detail", "fields"} and error["detail"] for error in errors)
    assert api.get("labels/", 400, limit="many")["fields"] == {"limit": "A valid integer is required."}


def test_too_many_files_are_refused_as_such(api, settings):
    files = [SimpleUploadedFile("a.csv", b"question") for _ in range(settings.DATA_UPLOAD_MAX_NUMBER_FILES + 1)]
    reply = api.client.post("/api/v1/projects/trial/imports/", {"files": files})
    assert (reply.status_code, "too many files" in reply.json()["detail"]) == (400, True)


@pytest.mark.parametrize("encoding", ["idna", "punycode", "hex", "undefined", "klingon"])
def test_an_unusable_encoding_is_no_server_error(api, encoding):
    number = api.upload("imports/", "question\nWho’s there?\n".encode(), start="false", encoding=encoding)["id"]
    assert encoding in api.post(f"imports/{number}/dry-run/", 400)["detail"]


def test_pages_give_every_row_once(api, project):
    answers = add_answers(project, 7)
    labels = [add_label(answer, "a1", "perfect") for answer in answers]
    assert [row["id"] for row in api.all("answers/", limit=3)] == [answer.pk for answer in answers]
    assert [row["id"] for row in api.all("labels/", limit=3)] == [label.pk for label in labels]
    assert api.get("labels/", limit=7)["next"] is None
    assert api.all("/evaluators/", limit=4) == api.all("/evaluators/")
    assert api.all("labels/", after="9" * 19) == []


def test_a_longer_page_takes_no_more_queries(api, project, django_assert_max_num_queries):
    for answer in add_answers(project, 20):
        add_label(answer, "a1", "perfect")
    for route in ("answers/", "labels/"):
        with django_assert_max_num_queries(10):
            assert len(api.get(route)["results"]) == 20
