from tests.factories import add_answers, add_label

# What lies beside the screen, or is so narrow that it has a line for each character or two.
UNREADABLE = """() => [...document.querySelectorAll(".scroll tbody :is(th, td, button), .tabs [aria-current]")]
  .filter((each) => {
    const text = document.createRange();
    text.selectNodeContents(each);
    const { left, right, width, height } = text.getBoundingClientRect();
    return left < 0 || right > innerWidth || (width < 50 && height > 60);
  })
  .map((each) => each.textContent.trim())"""


def test_tables_and_the_current_tab_can_be_read_on_a_phone(page_of, project, owner, administrator):
    project.name = "帮助中心问答系统的评测项目"
    project.save()
    add_label(add_answers(project, 1)[0], "rater-1", "perfect")
    page = page_of(administrator, viewport={"width": 360, "height": 700})
    for address in ("/people/", "/p/trial/settings/gold/", "/p/trial/team/"):
        page.goto(address)
        page.wait_for_function(f"() => ({UNREADABLE})().length === 0")
    assert page.locator("[data-title='Gold accuracy']").is_visible()
