"""An import's summary in sentences, for the command line and the page alike."""

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from annotate.data.summary import Summary


def sentences(summary: Summary) -> list[str]:
    added, present = _counts(summary.added), _counts(summary.present)
    lines = []
    if added:
        lines.append((_("Would add: %(counts)s.") if summary.dry_run else _("Added: %(counts)s.")) % {"counts": added})
    elif not summary.changed:
        lines.append(_("Nothing added: the project already has all of this."))
    if summary.new_requests:
        message = _("%(new)s of the %(all)s requests are new.")
        lines.append(message % {"new": f"{summary.new_requests:,}", "all": f"{summary.requests:,}"})
    for judge, number in summary.new_versions.items():
        message = _(
            "The verdicts of “%(judge)s” differ from the stored ones, so they form its version %(number)s, "
            "which replaces the earlier one in reports. The stored verdicts stay with their version."
        )
        lines.append(message % {"judge": judge, "number": number})
    lines += counting(summary.unit, summary.merged)
    if summary.added["submissions"] > summary.added["answers"] > 0:
        message = _("Identical answers are stored and labelled once: %(count)s of these are new and distinct.")
        lines.append(message % {"count": f"{summary.added['answers']:,}"})
    if summary.updated:
        message = ngettext(
            "%(count)s stored item gained what it lacked, such as references or a place in the sample.",
            "%(count)s stored items gained what they lacked, such as references or a place in the sample.",
            summary.updated,
        )
        lines.append(message % {"count": f"{summary.updated:,}"})
    if present:
        lines.append(_("Already present: %(counts)s.") % {"counts": present})
    if summary.invalid_count:
        message = ngettext("Skipped %(count)s invalid row.", "Skipped %(count)s invalid rows.", summary.invalid_count)
        lines.append(message % {"count": f"{summary.invalid_count:,}"})
    if summary.ignored_columns:
        lines.append(_("Ignored columns: %(names)s.") % {"names": ", ".join(summary.ignored_columns)})
    return lines


def counting(unit: str, merged: int) -> list[str]:
    """What counts once in a score, for a summary or a preview."""
    units = {
        "questions": _("Scores count questions: each weighs the same."),
        "requests": _("Scores count requests: each row with a time weighs the same."),
    }
    lines = [units[unit]] if unit else []
    if merged:
        message = ngettext(
            "%(count)s row repeats an answer and was merged into it, so that answer counts as often as it was given.",
            "%(count)s rows repeat an answer and were merged into it, so that answer counts as often as it was given.",
            merged,
        )
        lines.append(message % {"count": f"{merged:,}"})
    return lines


def _counts(counts: dict[str, int]) -> str:
    phrases = {
        "questions": ngettext("%(count)s question", "%(count)s questions", counts["questions"]),
        "submissions": ngettext("%(count)s answer", "%(count)s answers", counts["submissions"]),
        "labels": ngettext("%(count)s label", "%(count)s labels", counts["labels"]),
        "skips": ngettext("%(count)s skip", "%(count)s skips", counts["skips"]),
        "verdicts": ngettext("%(count)s verdict", "%(count)s verdicts", counts["verdicts"]),
    }
    return _(", ").join(phrase % {"count": f"{counts[kind]:,}"} for kind, phrase in phrases.items() if counts[kind])
