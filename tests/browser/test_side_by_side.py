from django.utils import timezone
from playwright.sync_api import expect

from annotate.models import PairSlot, Preference
from tests.browser.labelling_screen import serious_faults
from tests.pairs.builders import answer_rows, figures
from tests.site.data.moving import store


def test_twenty_choices_by_keyboard_give_a_win_rate_and_none_is_lost(page_of, project, owner):
    store(project, *answer_rows(range(40)))
    page = page_of(owner)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto("/p/trial/report/side-by-side/?a=new&b=old")
    page.get_by_role("button", name="Open a queue").press("Enter")
    page.get_by_role("link", name="Label", exact=True).press("Enter")
    in_order = [each.text for each in project.questions.order_by("rank")]

    def choose(number, text="Better"):
        expect(page.locator("#stage .asked")).to_have_text(in_order[number])
        page.keyboard.press("1" if text in page.locator(".side .formatted").first.inner_text() else "3")

    choose(0, "Worse")
    expect(page.locator("#stage .asked")).to_have_text(in_order[1])
    page.keyboard.press("d")
    expect(page.locator("#stage mark").first).to_be_visible()
    assert not serious_faults(page)
    page.keyboard.press("d")
    page.keyboard.press("ArrowLeft")
    choose(0)
    expect(page.locator("#own")).to_have_text("1")
    page.route("**/save/", lambda route: route.abort())
    page.keyboard.type("n3 seems right\n")
    choose(1)
    expect(page.locator("#unsaved")).to_be_visible()
    page.reload()
    page.unroute("**/save/")
    page.reload()
    for number in range(2, 18):
        choose(number)
    choose(18, "Worse")
    expect(page.locator("#stage .asked")).to_have_text(in_order[19])
    page.keyboard.press("2")
    expect(page.locator("#own")).to_have_text("20")
    assert list(Preference.objects.exclude(note="").values_list("note", flat=True)) == ["3 seems right"]
    assert figures(project).systems[0].human.value == 18.5 / 20
    page.goto("/p/trial/report/")
    expect(page.get_by_text("People prefer new to old: its win rate is 92%").first).to_be_visible()
    assert not PairSlot.objects.filter(expires__gt=timezone.now()).exists()  # leaving gave the next two back
    page.goto("/p/trial/report/side-by-side/")
    expect(page.get_by_text("20 of 40 pairs done")).to_be_visible()
    assert not serious_faults(page)
