from annotate.models import Project
from judges.models import Verdict
from tests.formats.files import SAMPLES, write


def test_a_teams_sheet_needs_only_its_words_mapped(kappadesk):
    status, _out, err = kappadesk("import", "team", SAMPLES / "team-sheet.csv")
    assert status == 2 and 'missing, incorrect. Say which it means with --value "Good=VALUE"' in err
    words = ("Good=perfect", "OK=acceptable", "Wrong=incorrect", "No answer=missing")
    out = kappadesk("import", "team", SAMPLES / "team-sheet.csv", *(f"--value={each}" for each in words))[1]
    assert "Added: 3 questions, 6 answers, 12 labels." in out
    assert sorted(Project.objects.get().raters.values_list("name", flat=True)) == ["Rater A", "Rater B"]


def test_skipping_rows_does_not_make_the_worst_score_the_best(kappadesk, tmp_path):
    path = write(tmp_path, "question,answer,judge,score\nQ,A,grader,1\nR,B,grader,4\n")
    assert kappadesk("import", "trial", path, "--skip-invalid")[0] == 2
    assert kappadesk("import", "trial", path, "--scale", "1:5")[0] == 0
    assert sorted(Verdict.objects.values_list("score", flat=True)) == [0, 0.75]


def test_two_runs_of_one_model_become_two_systems(kappadesk):
    for name in ("bm25", "dense"):
        kappadesk("import", "trial", SAMPLES / f"crud-{name}.json", "--system", name)
    systems = Project.objects.get().systems.values_list("name", "model")
    assert list(systems) == [("bm25", "gpt-3.5-turbo"), ("dense", "gpt-3.5-turbo")]


def test_a_clash_of_ids_names_both_ways_out(kappadesk, tmp_path):
    path = write(tmp_path, "id,question\n1,Q\n1,R\n")
    err = kappadesk("import", "trial", path)[2]
    assert "--column ignore=HEADER" in err and "give a new question a new id" in err
    assert "2 questions" in kappadesk("import", "trial", path, "--column", "ignore=id")[1]
