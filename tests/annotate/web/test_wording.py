"""Pages speak the reader's words, and not the code's."""

import pytest
from django.utils import translation

from annotate.projects.lifecycle import change_project
from annotate.web.stored_text import in_readers_language
from tests.factories import add_answers, add_judge


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        ("The answer is empty.", "回答为空。"),
        ("“crag” has yet to judge 12 answers. Run it first.", "“crag”还有 12 条回答未判定，请先运行。"),
        ("The endpoint refused the API key (HTTP 401: 100% wrong).", "端点拒绝了此 API 密钥 (HTTP 401: 100% wrong)."),
    ],
)
def test_a_stored_message_is_translated_with_its_values(stored, shown):
    with translation.override("en"):
        assert in_readers_language(stored) == stored
    with translation.override("zh-hans"):
        assert in_readers_language(stored) == shown


@pytest.mark.parametrize(
    "text", ["It names three of the four cities.", "The answer is empty. So it is 100% wrong.", ""]
)
def test_a_models_reason_stays_as_it_is(text):
    with translation.override("zh-hans"):
        assert in_readers_language(text) == text


def test_settings_lists_and_the_audit_log_are_in_words(project, owner, client_of):
    (answer,) = add_answers(project, 1, meta={"topics": ["billing", "sync"]})
    judge = add_judge(project, "j", evaluator="crag", settings={"max_words": 75, "incomplete_references": False})
    change_project(project, by=owner, labels_wanted=2)
    pages = (f"answers/{answer.pk}/", f"judges/{judge.pk}/", "settings/audit/")
    shown = "".join(client_of(owner).get(f"/p/trial/{page}").text for page in pages)

    words = ("billing, sync", "<dt>Most words</dt><dd>75", "incomplete</dt><dd>no", "Labels per answer")
    assert [each for each in words if each not in shown] == []
    assert [each for each in ("max_words", "labels_wanted", "settings-changed") if each in shown] == []
