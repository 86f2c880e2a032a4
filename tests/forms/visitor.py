"""A test client that fills in the forms which pages really show, and notes which ones it has sent."""

import re
from pathlib import Path
from urllib.parse import urljoin

import lxml.html
from django.test import Client

from kappadesk import resources

FORM = re.compile(r"""<form\b(?=(?:\{%.*?%\}|[^>])*(?:method=["']?post|hx-post))""", re.IGNORECASE)


def marked(source, name):
    """Gives each form that posts its place in the templates, as an attribute."""
    return FORM.sub(lambda form: f'<form data-at="{name}:{len(source[: form.end()].splitlines())}"', source)


def all_forms():
    folder = Path(resources.TEMPLATES)
    sources = (marked(file.read_text(), file.relative_to(folder).as_posix()) for file in folder.rglob("*.html"))
    return {place for source in sources for place in re.findall('data-at="(.*?)"', source)}


def find_form(page, button):
    """The place, address and fields of the first form with a button that says this."""
    for form in lxml.html.fromstring(page.text).xpath("//form[@data-at]"):
        for found in form.xpath(".//button"):
            if button in " ".join(found.text_content().split()):
                fields = {}
                for name, value in form.form_values():
                    fields.setdefault(name, []).append(value or "")
                if found.get("name"):
                    fields[found.get("name")] = found.get("value", "")
                action = found.get("formaction") or form.get("action") or ""
                return form.get("data-at"), urljoin(page.wsgi_request.get_full_path(), action).split("#")[0], fields
    raise AssertionError(f"no form has a button “{button}” on {page.wsgi_request.get_full_path()}")


class Visitor:
    def __init__(self, submit, sent, user=None):
        self.client, self.submit, self.sent = Client(True, headers={"Accept": "text/html"}), submit, sent
        if user:
            self.client.force_login(user, "django.contrib.auth.backends.ModelBackend")

    def send(self, address, button, typed=None, *, redirects=True):
        """Opens a page, types, and presses the button. Returns the address that it leads to.

        A form that changes something redirects. `redirects=False` is for a refusal, a preview or a download.
        """
        return self.send_from(self.client.get(address, follow=True), button, typed, redirects=redirects)

    def send_from(self, page, button, typed=None, *, redirects=True):
        place, action, fields = find_form(page, button)
        reply = self.submit(self.client, action, fields | (typed or {}))
        assert (reply.status_code == 302) == redirects, (place, reply.status_code, problems_on(reply))
        self.sent.add(place)
        return reply.get("Location")


def problems_on(page):
    marks = (
        "//main//*[(contains(@class, 'notice error') or @class='field-error') and not(@hidden or ancestor::noscript)]"
    )
    return [each.text_content() for each in lxml.html.fromstring(page.content or "<p>").xpath(marks)]


def secret_on(page):
    return lxml.html.fromstring(page.text).xpath("string(//*[@id='secret']/@value)")
