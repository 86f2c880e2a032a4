"""What follows the first screen: the leading judge's confusion matrix, and a few real mistakes."""

from kappadesk.report.addresses import Addresses
from kappadesk.report.blocks import Block, Example, Examples, Group, Section, Text
from kappadesk.report.mistake_values import Mistake
from kappadesk.report.sections.judges import confusion_matrix
from kappadesk.report.sections.trust import leading_grader
from kappadesk.report.values import Report
from kappadesk.report.wording import class_cell
from kappadesk.text.language import gettext as _
from kappadesk.text.language import stored_text
from kappadesk.text.reasoning import final_answer

LONGEST = 300  # characters of a question, an answer or a reason


def mistakes_section(report: Report, addresses: Addresses) -> Section | None:
    found, blocks = report.mistakes, list[Block]()
    if judge := leading_grader(report):
        beside: list[Block] = [confusion_matrix(report, judge, addresses)]
        if found.by_judge:
            beside.append(_examples(report, _("Answers that it got wrong"), found.by_judge))
        elif found.withheld:
            sentence = _("Answers that it got wrong are hidden, since you label and have seen no verdict yet.")
            link = addresses.link("report", _("Show them"), criterion=report.criterion.name, verdicts="show")
            beside.append(Text(sentence, "hint", link))
        blocks.append(Group(_("%(judge)s against people") % {"judge": judge.name}, [Group("", beside, "columns")]))
    if found.by_system:
        title = _("Answers that %(system)s got wrong") % {"system": found.system}
        blocks.append(Group(title, [_examples(report, "", found.by_system)]))
    return Section("mistakes", _("What goes wrong"), blocks, folded=False) if blocks else None


def _examples(report: Report, title: str, mistakes: tuple[Mistake, ...]) -> Examples:
    def example(each: Mistake) -> Example:
        said = ((_("People"), each.label), (_("Judge"), each.verdict))
        grades = [(who, class_cell(report.criterion, value)) for who, value in said if value]
        answer = cut(final_answer(each.answer)) or _("(blank)")
        return Example(cut(each.question), answer, grades, cut(stored_text(each.reason)))

    return Examples(title, [example(each) for each in mistakes])


def cut(text: str) -> str:
    return text if len(text) <= LONGEST else text[: LONGEST - 1] + "…"
