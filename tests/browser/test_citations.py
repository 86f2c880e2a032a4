from dataclasses import replace

import pytest
from playwright.sync_api import expect

from annotate.labels.criteria import find_criterion
from annotate.projects.rubric import save_criteria, set_retired
from annotate.queues import planning
from kappadesk.rubrics.presets import FAITHFULNESS, PRESETS
from kappadesk.text.citations import citation_precision, citation_recall
from tests.browser.labelling_screen import Screen, serious_faults
from tests.factories import add_answers

pytestmark = pytest.mark.django_db(transaction=True)

CONTEXTS = ["The bin keeps files for 30 days.", "Owners can empty the bin.", "Prices rose in May."]
IS_UNCOVERED = """(element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
}"""


def ask_only(project, preset):
    save_criteria(project, PRESETS[preset])
    set_retired(find_criterion(project, "grade"), True)
    planning.recount(project)


def test_citations_are_labelled_beside_their_passages(project, teammate, page_of):
    ask_only(project, "citations")
    text = "Files stay 30 days unless an owner empties the bin [1][2]. It is free [3][7]. It is blue. Good luck!"
    add_answers(project, 1, text=text, contexts=CONTEXTS)
    screen = Screen(page_of(teammate))
    in_view = screen.page.locator(".cited:has(.choice.active)")
    expect(in_view).to_contain_text(CONTEXTS[0])
    assert serious_faults(screen.page) == []
    screen.press("2")
    expect(in_view).to_contain_text(CONTEXTS[1])
    screen.press("2", "1", "3")
    expect(in_view).to_contain_text("a passage that it was not given")
    expect(in_view).to_be_in_viewport()
    screen.press("3", "1", "2", "1", "2", "3")  # each 1 does nothing: no citation supports that statement
    screen.says("Everything is labelled")

    stored = screen.stored("criterion__name", "part", "value")
    statements = {part: value for name, part, value in stored if name == "citations"}
    citations = {part: value for name, part, value in stored if name == "citation-support"}
    assert statements == {"1": "supported", "2": "unsupported", "3": "unsupported", "4": "not-worth-verifying"}
    assert citations == {"1:1": "partial", "1:2": "partial", "2:3": "none", "2:7": "none"}
    assert (citation_recall(statements), citation_precision(statements, citations)) == (1 / 3, 2 / 4)


@pytest.mark.parametrize("width", [1280, 375])
def test_sources_and_tools_stay_in_view_down_a_long_answer(project, teammate, page_of, width):
    save_criteria(project, [replace(FAITHFULNESS, unit="statement")])
    set_retired(find_criterion(project, "grade"), True)
    add_answers(project, 1, text="## Bins\n" + "Files stay. " * 20, contexts=CONTEXTS, references=[])
    screen = Screen(page_of(teammate, viewport={"width": width, "height": 667}))
    page = screen.page
    expect(page.locator(".statement")).to_have_count(20)
    expect(page.locator(".references")).to_have_count(0)
    expect(page.get_by_role("button", name="Wrong reference")).to_be_hidden()
    screen.press(*"1" * 9)
    for part in (".choice.active", ".passage", "#note", '.tools [data-do="back"]', '.tools [data-do="skip"]'):
        assert page.locator(part).first.evaluate(IS_UNCOVERED), part
    assert serious_faults(page) == []


def test_an_answer_with_nothing_to_label_is_passed_with_one_key(project, teammate, page_of):
    ask_only(project, "citations")
    add_answers(project, 1, text="")
    screen = Screen(page_of(teammate))
    screen.says("no statement, citation or passage")
    screen.press("Enter")
    screen.says("Everything is labelled")
    assert screen.stored("part", "value") == [("", "n/a")] * 2


def test_passages_and_the_whole_answer_are_labelled_on_one_screen(project, teammate, page_of):
    save_criteria(project, PRESETS["passage-relevance"])
    add_answers(project, 1, contexts=CONTEXTS)
    screen = Screen(page_of(teammate))
    screen.press("1", "2", "3", "4")
    screen.says("Everything is labelled")
    assert screen.stored("part", "value") == [
        ("1", "relevant"),
        ("2", "related"),
        ("3", "irrelevant"),
        ("", "incorrect"),
    ]
