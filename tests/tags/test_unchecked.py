"""Labels that say nothing of tags: their file has no place for them, or their rater never gives one."""

import json

import pytest

from annotate.accounts.links import issue_token
from annotate.labels import tags
from judges.reports.build import build_report
from judges.runs.driver import run_version
from judges.tuning.tag_judge import make_judge
from kappadesk import calibrate
from tests.api.caller import Caller
from tests.judges.runs.builders import endpoint_of
from tests.model_server import ModelServer
from tests.site.data.moving import assert_same_report_elsewhere, label, store
from tests.tags.worlds import STALE, by_year, counts, look_again, rate_of, rows

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def files(folder, **named):
    for name, lines in named.items():
        (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return [folder / f"{name}.jsonl" for name in named]


def rate_in(data, **options):
    return counts(calibrate(data, **options).figures.tags[0])


def test_a_file_with_no_place_for_tags_is_unknown_beside_one_that_has_them(project, kappadesk, tmp_path):
    bare = rows(12, 12, tagged=False, annotator="a2", system="v1") + rows(4, 4, tagged=False, start=12, system="v2")
    paths = files(tmp_path, bare=bare, tagged=rows(12, 12, system="v1"))
    assert "unknown for every tag" in "".join(kappadesk("import", "trial", *paths)[1:])
    assert [counts(rate_of(project, system=each)) for each in ("v1", "v2")] == [(3, 12, 0), (None, 0, 4)]
    assert [counts(each) for each in calibrate(paths).figures.tags] == [(3, 12, 0), (None, 0, 4)]


def test_one_files_part_of_a_declared_sample_does_not_speak_for_it(project, reviewer, kappadesk, tmp_path):
    unlabelled = rows(40, start=80)
    paths = files(tmp_path, tagged=rows(40, 40) + unlabelled, bare=rows(40, 40, tagged=False, start=40))
    assert kappadesk("import", "trial", *paths, "--random-sample", "--system", "default")[0] == 0
    assert counts(rate_of(project)) == rate_in(paths, random_sample=True) == (None, 0, 80)
    assert_same_report_elsewhere(project, tmp_path)
    look_again(project, reviewer)
    assert counts(rate_of(project)) == (20, 80, 0)


def test_an_empty_column_or_a_late_key_is_a_place_for_tags(tmp_path):
    late = rows(210, 210, tagged=False, start=12)
    for each in late:
        each["labels"][0]["value"] = "perfect"
    late[-1]["labels"][0]["tags"] = []
    (tmp_path / "clean.csv").write_text("question,answer,annotator,label,failure_tags\nWhy?,So.,a1,perfect,")
    paths = [*files(tmp_path, tagged=rows(12, 12), late=late), tmp_path / "clean.csv"]
    assert sum(each.human.n for each in calibrate(paths).figures.tags) == 223


@pytest.mark.parametrize("tagged_every", [4, 20])
def test_someone_who_never_tags_does_not_halve_a_rate(project, tmp_path, tagged_every):
    given = rows(40, 40)
    for n, each in enumerate(given):
        each["labels"].append(label("a2", each["labels"][0]["value"]))
        each["labels"][0]["tags"] = [STALE] * (n % tagged_every == 0)
    store(project, *given)
    assert counts(rate_of(project)) == rate_in(given) == (40 / tagged_every, 40, 0)
    assert "are left out: **a2**" in calibrate(given).to_markdown()
    tags.change_tag(tag := project.tags.get(), STALE, "From 2019.")
    with ModelServer(by_year) as server:
        run_version(make_judge(tag, endpoint_of(server), "m"))
    assert counts(rate_of(project)) == (40 / tagged_every, 40, 0)
    assert_same_report_elsewhere(project, tmp_path)


def test_answers_that_only_they_graded_are_unknown_until_someone_looks_again(project, reviewer, tmp_path):
    given = rows(40, 40) + rows(80, 40, tagged=False, annotator="a2", start=40)
    store(project, *given, random_sample=True)
    assert counts(rate_of(project)) == rate_in(given, random_sample=True) == (None, 0, 80)
    tags.change_tag(tag := project.tags.get(), STALE, "From 2019.")
    with ModelServer(by_year) as server:
        make_judge(tag, endpoint_of(server), "m")
    assert counts(rate_of(project)) == (None, 0, 80)
    assert_same_report_elsewhere(project, tmp_path)
    look_again(project, reviewer)
    assert counts(rate_of(project)) == (20, 80, 0)


def test_someone_who_happened_to_meet_no_rare_failure_still_counts():
    given = rows(100, 100, tagged=False) + rows(100, 100, tagged=False, annotator="a2", start=100)
    for each in given[:12:4]:
        each["labels"][0]["tags"] = [STALE]
    assert rate_in(given) == (3, 200, 0)


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        ("question,answer,label,failure_tags\nA?,A,incorrect,stale\nB?,B,,rude", "line 3: the row has failure tags"),
        ("question,answer,failure_tags\nA?,A,stale", "was not read as failure tags"),
    ],
)
def test_tags_without_a_label_are_not_dropped_silently(project, kappadesk, tmp_path, lines, said):
    (tmp_path / "a.csv").write_text(lines)
    assert said in "".join(kappadesk("import", "trial", tmp_path / "a.csv")[1:])
    assert "rude" not in [each.name for each in build_report(project).tags]


def test_sealed_answers_are_shown_with_their_tags_only_on_request_and_counted(project, reviewer, client):
    def shown(path, **query):
        return {each.answer.question.key for each in client.get(path, query).context["entries"]}

    def looks():
        return build_report(project, STALE).judges[0].sealed_answers_seen

    store(project, *rows(8, 8, half="open"), *rows(8, 8, start=8, half="sealed"))
    tags.change_tag(tag := project.tags.get(), STALE, "From 2019.")
    client.force_login(reviewer)
    page = f"/p/trial/review/tags/{tag.pk}/"
    assert shown(page) == shown("/p/trial/review/tags/") == {"q0", "q4"}
    assert "Sealed answers held back: 2." in client.get(page).text
    assert shown(page, half="both") == {"q0", "q4", "q8", "q12"}
    store(project, *rows(4, 4, start=16, half="sealed"))
    with ModelServer(by_year) as server:
        run_version(make_judge(tag, endpoint_of(server), "m"))
    assert "q16" not in shown(page) and looks() == 2  # from before the judge existed
    assert "q16" in shown(page, half="both") and looks() == 3
    store(project, *rows(4, 4, start=20, half="sealed"))
    for more, expected in (({}, (2, 3)), ({"half": "both"}, (6, 4))):
        assert (len(client.get("/p/trial/answers/", {"tag": STALE, **more}).context["rows"]), looks()) == expected
    store(project, *rows(4, 4, start=24, half="sealed"))
    assert (len(Caller(issue_token(reviewer)).all("answers/", tag=STALE)), looks()) == (7, 5)
