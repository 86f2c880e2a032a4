from typing import TypeVar

from django.forms import BaseForm
from django.utils.translation import gettext as _

FormT = TypeVar("FormT", bound=BaseForm)


def with_short_help(form: FormT) -> FormT:
    """One line in place of Django's list of password rules."""
    for name, field in form.fields.items():
        field.widget.attrs.pop("autofocus", None)
        if "password" in name:
            field.help_text = _("At least 8 characters, and not a common password.") if name.endswith("1") else ""
    return form
