import pytest
from playwright.sync_api import expect

from annotate.labels.criteria import find_criterion
from annotate.labels.gold import set_gold
from annotate.models import Flag, Skip
from annotate.projects.lifecycle import change_project
from annotate.projects.rubric import save_criteria, set_retired
from annotate.queues import planning
from kappadesk.rubrics.files import parse_rubric
from tests.browser.labelling_screen import Screen, serious_faults
from tests.factories import add_answer, add_answers, add_label
from tests.public_data import MTRAG_CRITERIA, mtrag_rows, mtrag_rubric

pytestmark = pytest.mark.django_db(transaction=True)

LONG_CONTEXT = "Files are kept for a while. " * 30 + "The bin (回收站) empties after 30 days."


def test_each_key_gives_its_grade_and_shows_the_next_answer(project, teammate, page_of):
    answers = add_answers(project, 4)
    screen = Screen(page_of(teammate))
    for answer, key in zip(answers, "1234", strict=True):
        screen.shows(answer)
        screen.press(key)
    screen.says("Everything is labelled")
    expect(screen.page.locator("#progress")).to_contain_text("You 4")
    grades = ["perfect", "acceptable", "missing", "incorrect"]
    assert screen.stored("answer", "value") == [
        (answer.pk, grade) for answer, grade in zip(answers, grades, strict=True)
    ]
    assert all(seconds >= 0.3 for (seconds,) in screen.stored("seconds"))


def test_a_held_doubled_or_typed_key_labels_no_other_answer(project, teammate, page_of):
    first, second, third = add_answers(project, 3)
    screen = Screen(page_of(teammate))
    page = screen.page
    page.keyboard.down("1")
    screen.shows(second)
    page.wait_for_timeout(400)
    page.keyboard.down("1")  # the keyboard repeats it
    page.keyboard.up("1")
    page.locator(".reading").dispatch_event("keydown", {"key": "3", "code": "Digit3", "isComposing": True})
    screen.press("Control+3", "n", "3", "s", "Enter")
    screen.shows(second)
    # Both at once in the page, so that a slow machine cannot pull them apart.
    page.evaluate(
        """() => [1, 2].forEach(() =>
            document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {key: "2", bubbles: true})))"""
    )
    screen.shows(third)
    assert screen.stored("answer", "value", "note") == [(first.pk, "perfect", ""), (second.pk, "acceptable", "3s")]


def test_going_back_changes_a_label_and_keeps_its_history_also_after_a_reload(project, teammate, page_of):
    first, second, third = add_answers(project, 3)
    screen = Screen(page_of(teammate))
    screen.press("1")
    screen.shows(second)
    screen.press("ArrowLeft")
    screen.shows(first)
    expect(screen.page.get_by_role("button", pressed=True)).to_contain_text("perfect")
    screen.press("4")
    screen.shows(second)
    screen.press("2")
    screen.settle()
    screen.page.reload()
    screen.shows(third)
    for answer in (second, first):
        screen.press("ArrowLeft")
        screen.shows(answer)
    expect(screen.page.get_by_role("button", pressed=True)).to_contain_text("incorrect")
    screen.press("n", "x", "Enter", "ArrowRight", "ArrowRight")
    screen.shows(third)
    assert screen.stored("answer", "value", "note") == [
        (first.pk, "perfect", ""),
        (first.pk, "incorrect", ""),
        (second.pk, "acceptable", ""),
        (first.pk, "incorrect", "x"),
    ]


def test_skipping_and_flagging_need_only_the_keyboard(project, teammate, page_of):
    first, second = add_answers(project, 2)
    screen = Screen(page_of(teammate))
    screen.press("f", "1", "Enter")
    screen.shows(first)
    screen.press("s", "3")
    screen.shows(second)
    screen.press("s")
    screen.page.get_by_label("Another reason").fill("A friend wrote it")
    screen.press("Enter")
    screen.says("You have done your part")
    assert screen.stored("value") == []
    assert Flag.objects.values_list("answer", "note").get() == (first.pk, "1")
    reasons = dict(Skip.objects.values_list("answer", "reason"))
    assert reasons == {first.pk: "The question is unclear", second.pk: "A friend wrote it"}


def test_practice_gives_feedback_before_going_on(project, teammate, page_of):
    first, practice = add_answers(project, 2)
    add_label(practice, "a1", "missing")
    set_gold(practice, find_criterion(project), "missing", explanation="It declines to answer.", practice=True)
    screen = Screen(page_of(teammate))
    screen.shows(practice)
    screen.press("4")
    screen.says("It declines to answer.")
    screen.press("3", "Enter")
    screen.shows(first)
    assert screen.stored("value", "source") == [("incorrect", "practice")]


def test_contexts_are_folded_and_searchable_and_the_raw_text_is_at_hand(project, teammate, page_of):
    add_answers(project, 1, text="**Thirty** days", contexts=["Prices rose.", LONG_CONTEXT])
    screen = Screen(page_of(teammate))
    page = screen.page
    expect(page.locator(".passage.folded")).to_have_count(1)
    screen.press("r", "/")
    screen.says("**Thirty** days")
    page.keyboard.insert_text("BIN (回收")
    expect(page.locator(".contexts mark")).to_have_text("bin (回收")
    expect(page.locator(".contexts mark")).to_be_in_viewport()
    assert screen.stored("value") == []


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (375, "dark")])
def test_the_screen_fits_is_accessible_and_is_light(project, teammate, page_of, width, scheme):
    change_project(project, guidelines="Be **fair**.\n\n" * 40)
    add_answers(project, 2, contexts=[LONG_CONTEXT] * 8, history=[{"role": "user", "content": "Hello"}])
    page = page_of(teammate, viewport={"width": width, "height": 667}, color_scheme=scheme)
    scripts = []
    page.on("response", lambda response: response.url.endswith(".js") and scripts.append(response))
    screen = Screen(page)
    for part in [
        *page.locator(".question, .references, .answer, .option, #note, [data-do=skip], [data-do=back]").all()
    ]:
        expect(part).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") <= width  # Firefox leaves its scroll bar out
    assert 50_000 < sum(len(script.body()) for script in scripts) < 100_000
    page.get_by_role("button", name="perfect").click()
    page.get_by_role("button", name="Back").click()
    assert serious_faults(page) == []
    screen.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Skip, with a reason")
    assert serious_faults(page) == []


def test_mtrag_is_labelled_on_four_criteria_at_once(project, teammate, page_of, shared):
    save_criteria(project, parse_rubric(mtrag_rubric()))
    set_retired(find_criterion(project, "grade"), True)
    for row in [row for row in mtrag_rows(shared) if row["history"]][:2]:
        fields = {name: row[name] for name in ("system", "contexts", "question", "references", "history")}
        add_answer(project, row["id"], row["answer"], **fields)
    planning.recount(project)
    first, second = project.answers.order_by("position")
    screen = Screen(page_of(teammate))
    screen.press("4", "3")
    screen.page.reload()  # the choices made so far stay
    expect(screen.page.get_by_role("button", pressed=True)).to_have_count(2)
    screen.press("2", "1")
    screen.shows(second)
    screen.press("ArrowLeft", "ArrowDown", "ArrowUp", "ArrowUp", "ArrowUp", "ArrowUp", "2")
    screen.shows(first)
    screen.press("Enter")
    screen.shows(second)
    assert screen.stored("criterion__name", "value") == [
        *zip(MTRAG_CRITERIA, "4321", strict=True),
        ("faithfulness", "2"),
    ]
