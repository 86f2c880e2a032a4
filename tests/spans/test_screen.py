"""Marking words in Chromium."""

from hypothesis import example, given, settings
from hypothesis import strategies as st
from playwright.sync_api import expect

from annotate.models import Label
from annotate.projects.lifecycle import create_project, find_project
from annotate.projects.rubric import change_rubric
from kappadesk.rubrics.scale import GRADE
from tests.browser.labelling_screen import Screen, serious_faults
from tests.factories import add_user
from tests.site.data.moving import exported, row, store

KINDS = ("unsupported", "contradicted")
PIECES = [
    "word",
    " ",
    "\r\n",
    "\n\n1. ",
    "**",
    "`",
    "桥梁",
    "。",
    "🙂",
    "👩‍👩‍👧",
    "e\u0301",
    "<b>",
    "&amp;",
    "שלום",
    "\u3000",
]
REASONING = "<think>🙂 hm</think>\n"
FILLER = "".join(f"Sentence {number} is **sound** and needs no mark.\n\n" for number in range(40))
LONG = f"# Notes 🙂\n\nIt opened in 1910. 桥建于明朝。\n\n{FILLER}Everyone loved it. That is all."

# Selects from one UTF-16 unit of the shown text to another, as a drag does.
SELECT = """([start, end]) => {
  const point = (place) => {
    const walker = document.createTreeWalker(document.querySelector("#stage .words"), NodeFilter.SHOW_TEXT);
    while (walker.nextNode() && place > walker.currentNode.length) place -= walker.currentNode.length;
    return [walker.currentNode, place];
  };
  getSelection().setBaseAndExtent(...point(start), ...point(end));
}"""


@st.composite
def markings(draw):
    """Reasoning or none, a final answer, and marks in it, each of which paints over those before."""
    shown = "a" + "".join(draw(st.lists(st.sampled_from(PIECES), min_size=3, max_size=14))) + "z"
    ends = st.lists(st.integers(0, len(shown)), min_size=2, max_size=2, unique=True)
    marks = draw(st.lists(st.tuples(ends, st.sampled_from(KINDS)), min_size=1, max_size=3))
    return draw(st.sampled_from(["", " \n", REASONING])), shown, marks


def painted(text, spans):
    places = ((place, each["value"]) for each in spans for place in range(each["start"], each["end"]))
    return {place: kind for place, kind in places if not text[place].isspace()}


def quotations(label):
    return [(label.answer.text[each["start"] : each["end"]], each["value"]) for each in label.spans]


def test_any_marks_survive_the_screen_an_export_and_an_import(project, teammate, page_of):
    cases = []

    @settings(max_examples=20)
    @given(markings())
    @example(("", "a🙂🙂 b\r\nc z", [([1, 9], KINDS[0]), ([6, 2], KINDS[1])]))
    def draw(case):
        cases.append(case)

    draw()
    store(project, *(row(str(number), lead + shown) for number, (lead, shown, _marks) in enumerate(cases)))
    screen, wanted = Screen(page := page_of(teammate)), {}
    for answer in project.answers.order_by("position"):
        lead, shown, marks = cases[int(answer.question.key)]
        screen.shows(answer)
        page.wait_for_selector("#stage .words > span")
        before = 0 if lead != REASONING else len(lead)
        shown = (lead + shown)[before:]
        spans = []
        for ends, kind in marks:
            page.evaluate(SELECT, [len(shown[:end].encode("utf-16-le")) // 2 for end in ends])
            page.keyboard.press(str(KINDS.index(kind) + 1))
            spans.append({"start": before + min(ends), "end": before + max(ends), "value": kind})
        wanted[answer.question.key] = painted(answer.text, spans)
        screen.press("Enter" if wanted[answer.question.key] else "0")
    screen.settle()
    store("Copy", *exported(project))
    for each in (project, find_project("copy")):
        assert {data["id"]: painted(data["answer"], data["labels"][0]["spans"]) for data in exported(each)} == wanted


def test_a_long_answer_by_keyboard_alone(project, teammate, page_of):
    store(project, *(row(key, LONG, contexts=["It opened in 1911."]) for key in "abc"))
    first, second, third = project.answers.order_by("position")
    screen = Screen(page := page_of(teammate))
    page.wait_for_selector("#stage .words > span")
    screen.press("1")
    screen.says("Choose the words first.")
    screen.press("m", "ArrowDown", "ArrowRight", "ArrowRight", "Shift+ArrowRight", "2")
    screen.press("ArrowDown", *["ArrowRight"] * 3, "Shift+ArrowRight", "1", "0")  # 0 must not throw the marks away
    screen.press("End", "ArrowUp", "ArrowUp", "Shift+ArrowDown")
    expect(page.locator(".words .chosen")).to_be_in_viewport()
    expect(page.locator(".passage")).to_be_in_viewport()
    screen.press("1")
    assert serious_faults(page) == []
    page.reload()  # unsaved marks come back
    expect(page.locator("#stage .marks li")).to_have_count(3)
    screen.press("Enter")
    expect(page.locator("#last")).to_have_text("Last: marked")
    screen.shows(second)
    screen.press("0")
    screen.shows(third)
    screen.settle()
    page.reload()
    screen.settle()
    screen.press("ArrowLeft")
    screen.shows(second)
    screen.press("ArrowLeft")
    screen.shows(first)
    screen.press("m", "ArrowDown", "ArrowRight", "ArrowRight", "Delete", "Enter")
    screen.shows(second)
    screen.settle()
    rest = [("明朝", "unsupported"), ("Everyone loved it.", "unsupported")]
    assert list(map(quotations, Label.objects.order_by("id"))) == [
        [("in 1910", "contradicted"), *rest],
        [],
        [("1910", "contradicted"), *rest],
    ]


def test_tapping_on_a_phone_beside_a_grade_and_a_plain_grade_loads_none_of_it(project, owner, teammate, page_of):
    change_rubric(project, [GRADE], by=owner)
    store(project, row(answer="One\ntwo\nsix"))
    screen = Screen(page := page_of(teammate, viewport={"width": 360, "height": 700}, has_touch=True, is_mobile=True))
    page.wait_for_selector("#stage .words > span")
    words = page.locator("#stage .words")
    for line in (1, 2):
        words.tap(position={"x": 12, "y": words.bounding_box()["height"] * (line + 0.5) / 3})
    page.locator("[data-kind=contradicted]").tap()
    page.locator(".option[value=incorrect]").tap()
    expect(page.locator("#stage .task")).to_have_count(0)
    assert screen.stored("value", "spans") == [
        ("marked", [{"start": 4, "end": 11, "value": "contradicted"}]),
        ("incorrect", None),
    ]
    store(plain := create_project("Plain"), row())
    page, asked = page_of(add_user("grader", plain)), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto("/p/plain/label/", wait_until="networkidle")
    assert any("labelling-task" in url for url in asked)
    assert not any("spans" in url for url in asked)
