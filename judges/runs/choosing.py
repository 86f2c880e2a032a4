"""The kinds of judge, grouped by what a user wants to know, and by whether a project's data can run them."""

from collections.abc import Sequence

from django.utils.translation import gettext as _

from annotate.models import Project
from judges.versions.grading import KINDS
from kappadesk.evaluators.base import Evaluator

Groups = list[tuple[str, list[Evaluator]]]


def grouped_kinds(project: Project) -> tuple[Groups, Groups]:
    """Those that can judge some of the project's answers, and those that need what none of its answers has."""
    has = {
        "references": project.questions.exclude(references=[]).exists(),
        "contexts": project.answers.exclude(contexts=[]).exists(),
    }
    lacking = [kind for kind in KINDS.values() if project.answer_count and not all(map(has.get, kind.needs))]
    return _by_purpose([kind for kind in KINDS.values() if kind not in lacking]), _by_purpose(lacking)


def _by_purpose(kinds: Sequence[Evaluator]) -> Groups:
    titles = {
        "correct": _("Is the answer right?"),
        "grounded": _("Is it grounded in the passages?"),
        "relevant": _("Is it relevant to the question?"),
        "retrieval": _("Did retrieval work?"),
        "own": _("Your own criterion, prompt or judges"),
    }
    groups: dict[str, list[Evaluator]] = {title: [] for title in titles.values()}
    for kind in kinds:
        groups[titles.get(kind.purpose, titles["own"])].append(kind)
    return [(title, members) for title, members in groups.items() if members]
