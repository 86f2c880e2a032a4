"""An import's summary, and counts of rows, in words: for the command line and the page alike."""

from collections import Counter
from collections.abc import Iterator

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from annotate.data.summary import Summary

LISTED_NAMES = 10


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
    lines += replacements(summary)
    lines += _new_names(summary)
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
        if summary.dry_run:
            message = ngettext(
                "%(count)s stored item would gain what it lacks, such as references or a place in the sample.",
                "%(count)s stored items would gain what they lack, such as references or a place in the sample.",
                summary.updated,
            )
        lines.append(message % {"count": f"{summary.updated:,}"})
    if present:
        lines.append(_("Already present: %(counts)s.") % {"counts": present})
    if summary.invalid_count:
        message = ngettext("Skipped %(count)s invalid row.", "Skipped %(count)s invalid rows.", summary.invalid_count)
        if summary.dry_run:
            message = ngettext(
                "Would skip %(count)s invalid row.", "Would skip %(count)s invalid rows.", summary.invalid_count
            )
        lines.append(message % {"count": f"{summary.invalid_count:,}"})
    if summary.ignored_columns:
        lines.append(_("Ignored columns: %(names)s.") % {"names": ", ".join(summary.ignored_columns)})
    return lines


def replacements(summary: Summary) -> list[str]:
    """What the import puts in the place of stored things. A dry run also says so if there is nothing."""
    counts = summary.overwritten
    phrases = {
        "notes": ngettext("%(count)s note on a label", "%(count)s notes on labels", counts["notes"]),
        "renewed_verdicts": ngettext(
            "%(count)s failed or stale verdict", "%(count)s failed or stale verdicts", counts["renewed_verdicts"]
        ),
        "outdated_verdicts": ngettext(
            "%(count)s verdict that new references make stale",
            "%(count)s verdicts that new references make stale",
            counts["outdated_verdicts"],
        ),
        "counts": ngettext(
            "%(count)s count of how often an answer was given",
            "%(count)s counts of how often an answer was given",
            counts["counts"],
        ),
        "criteria": ngettext(
            "%(count)s criterion of the rubric", "%(count)s criteria of the rubric", counts["criteria"]
        ),
        "settings": ngettext("%(count)s project setting", "%(count)s project settings", counts["settings"]),
    }
    replaced = [labels_by(summary.replaced_labels)] if summary.replaced_labels else []
    replaced += [phrase % {"count": f"{counts[kind]:,}"} for kind, phrase in phrases.items() if counts[kind]]
    lines = []
    if replaced:
        message = _("Would replace: %(counts)s.") if summary.dry_run else _("Replaced: %(counts)s.")
        lines.append(message % {"counts": _(", ").join(replaced)})
    elif summary.dry_run and summary.changed and not summary.new_versions:
        lines.append(_("Nothing would be replaced."))
    return lines + [line for judge in summary.new_versions for line in _next_version(summary, judge)]


def _new_names(summary: Summary) -> Iterator[str]:
    """A misspelt or outdated name would otherwise start a second system or person unnoticed."""
    for message, names in (
        (_("New systems: %(names)s."), summary.new_systems),
        (_("New annotators: %(names)s."), summary.new_annotators),
    ):
        if names and not summary.created:
            yield message % {"names": _(", ").join(names[:LISTED_NAMES] + ["…"] * (len(names) > LISTED_NAMES))}


def labels_by(counts: dict[str, int]) -> str:
    """Such as "2 labels by a1, 1 label by a2"."""
    return _(", ").join(
        ngettext("%(count)s label by %(name)s", "%(count)s labels by %(name)s", count)
        % {"count": f"{count:,}", "name": name}
        for name, count in sorted(counts.items(), key=lambda each: (-each[1], each[0]))
    )


def _next_version(summary: Summary, judge: str) -> Iterator[str]:
    if summary.dry_run:
        message = _(
            "The verdicts of “%(judge)s” would form its version %(number)s, and replace the earlier in reports."
        )
    else:
        message = _("The verdicts of “%(judge)s” form its version %(number)s, and replace the earlier in reports.")
    yield message % {"judge": judge, "number": summary.new_versions[judge]}
    if changed := summary.changed_verdicts.get(judge):
        message = ngettext(
            "%(count)s differs from the stored verdict, which stays with its version.",
            "%(count)s differ from the stored verdicts, which stay with their version.",
            changed,
        )
        yield message % {"count": f"{changed:,}"}
    if dropped := summary.dropped_verdicts.get(judge):
        message = ngettext(
            "%(count)s answer that the earlier version judged has no verdict in the new one.",
            "%(count)s answers that the earlier version judged have no verdict in the new one.",
            dropped,
        )
        yield message % {"count": f"{dropped:,}"}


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
    """Users count each system's answer, and not the distinct ones."""
    kinds = ("questions", "labels", "skips", "verdicts", "preferences", "pair_verdicts")
    shown = {kind: counts.get(kind, 0) for kind in kinds}
    return counted(Counter(shown | {"answers": counts["submissions"]}))


def counted(n: Counter[str]) -> str:
    """As in "3 questions, 12 labels". Kinds that have none are left out."""
    phrases = {
        "questions": ngettext("%(count)s question", "%(count)s questions", n["questions"]),
        "answers": ngettext("%(count)s answer", "%(count)s answers", n["answers"]),
        "requests": ngettext("%(count)s request time", "%(count)s request times", n["requests"]),
        "labels": ngettext("%(count)s label", "%(count)s labels", n["labels"]),
        "settlements": ngettext("%(count)s settlement", "%(count)s settlements", n["settlements"]),
        "notes": ngettext("%(count)s note", "%(count)s notes", n["notes"]),
        "skips": ngettext("%(count)s skip", "%(count)s skips", n["skips"]),
        "verdicts": ngettext("%(count)s verdict", "%(count)s verdicts", n["verdicts"]),
        "preferences": ngettext("%(count)s preference", "%(count)s preferences", n["preferences"]),
        "pair_verdicts": ngettext("%(count)s pairwise verdict", "%(count)s pairwise verdicts", n["pair_verdicts"]),
        "gold": ngettext("%(count)s gold label", "%(count)s gold labels", n["gold"]),
        "flags": ngettext("%(count)s flag", "%(count)s flags", n["flags"]),
        "taggings": ngettext("%(count)s tagging in review", "%(count)s taggings in review", n["taggings"]),
        "reference_edits": ngettext("%(count)s reference edit", "%(count)s reference edits", n["reference_edits"]),
        "causes": ngettext("%(count)s finding on a judge", "%(count)s findings on judges", n["causes"]),
        "judge_versions": ngettext("%(count)s judge version", "%(count)s judge versions", n["judge_versions"]),
        "snapshots": ngettext("%(count)s snapshot", "%(count)s snapshots", n["snapshots"]),
    }
    return _(", ").join(phrase % {"count": f"{n[kind]:,}"} for kind, phrase in phrases.items() if n[kind])
