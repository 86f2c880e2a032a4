"""What people call a judge's settings."""

from django.utils.translation import gettext as _

from judges.models import JudgeVersion
from judges.versions.grading import evaluator_of


def setting_title(version: JudgeVersion, name: str) -> str:
    kind = evaluator_of(version)
    own = {setting.name: _(setting.label) for setting in (kind.settings if kind else ())}
    shared = {"members": _("Members"), "method": _("Method"), "function": _("Function"), "scale": _("Scale")}
    return (shared | own).get(name, name.replace("_", " ").capitalize())
