"""The tabs of a project. They name routes and import no views, so the layers stay apart."""

from typing import Any

from django import template
from django.template import Context
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from annotate.models import Role
from annotate.web.access import allows

register = template.Library()

TABS = [
    ("project", _("Overview"), Role.ANNOTATOR),
    ("label", _("Label"), Role.ANNOTATOR),
    ("review", _("Review"), Role.REVIEWER),
    ("answers", _("Answers"), Role.REVIEWER),
    ("judges", _("Judges"), Role.REVIEWER),
    ("report", _("Report"), Role.REVIEWER),
    ("data", _("Data"), Role.MANAGER),
    ("team", _("Team"), Role.MANAGER),
    ("project-settings", _("Settings"), Role.MANAGER),
]


@register.simple_tag(takes_context=True)
def project_tabs(context: Context) -> list[dict[str, Any]]:
    """The current tab is the one whose address starts the page's."""
    request = context["request"]
    tabs: list[dict[str, Any]] = [
        {"url": reverse(route, args=[request.project.slug]), "title": title}
        for route, title, needed in TABS
        if allows(request.project.role, needed)
    ]
    for tab in reversed(tabs):
        if request.get_full_path().startswith(tab["url"]):
            tab["current"] = True
            break
    return tabs
