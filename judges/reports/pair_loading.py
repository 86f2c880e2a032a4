"""Loads a project's preferences and pairwise verdicts as the plain values that the report is made from."""

from collections.abc import Collection

from annotate.data.writing import among, in_pages
from annotate.labels.preferences import preference_rows
from annotate.models import Answer, Project
from judges.versions.pair_judges import verdict_rows
from kappadesk.report.dataset import PairData
from kappadesk.text.reasoning import final_answer


def load_pairs(project: Project) -> PairData:
    return PairData(list(preference_rows(project)), list(verdict_rows(project)))


def lengths_of(answer_ids: Collection[int]) -> dict[int, int]:
    pages = (Answer.objects.filter(pk__in=among(page)) for page in in_pages(answer_ids))
    return {pk: len(final_answer(text)) for page in pages for pk, text in page.values_list("pk", "text")}
