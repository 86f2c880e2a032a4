"""The audit log's codes in words. The API gives the codes themselves."""

from django.utils.translation import gettext_lazy as _

from annotate.models import AuditEntry, Role

ACTIONS = {
    "access-changed": _("Changed an account's access"),
    "adjudicated": _("Settled an answer"),
    "backed-up": _("Made a backup"),
    "criterion-added": _("Added a criterion"),
    "criterion-edited": _("Changed a criterion"),
    "criterion-restored": _("Restored a criterion"),
    "criterion-retired": _("Retired a criterion"),
    "endpoint-deleted": _("Deleted an endpoint"),
    "endpoint-saved": _("Saved an endpoint"),
    "exported": _("Exported the project"),
    "flag-reopened": _("Reopened a flag"),
    "flag-resolved": _("Resolved a flag"),
    "import-undone": _("Undid an import"),
    "imported": _("Imported files"),
    "invited": _("Made an invitation"),
    "judge-exported": _("Exported a judge"),
    "judge-removed": _("Removed a judge"),
    "labels-excluded": _("Excluded some labels"),
    "labels-restored": _("Restored some labels"),
    "password-reset": _("Set a new password"),
    "person-removed": _("Removed a person"),
    "project-deleted": _("Deleted the project"),
    "questions-forgotten": _("Had questions forgotten"),
    "queue-made": _("Opened a queue"),
    "reference-corrected": _("Corrected a reference"),
    "report-exported": _("Downloaded a report"),
    "reset-link-made": _("Made a password link"),
    "restored": _("Restored a backup"),
    "role-changed": _("Changed a role"),
    "settings-changed": _("Changed the settings"),
    "snapshot-deleted": _("Deleted a snapshot"),
    "snapshot-saved": _("Saved a snapshot"),
    "system-dated": _("Dated a system"),
    "system-deleted": _("Deleted a system"),
    "system-renamed": _("Renamed a system"),
    "system-restored": _("Restored a system"),
    "system-retired": _("Retired a system"),
    "tag-added": _("Added a tag"),
    "tag-deleted": _("Deleted a tag"),
    "tag-merged": _("Merged two tags"),
    "tag-renamed": _("Renamed a tag"),
    "tag-separated": _("Separated two tags"),
    "token-made": _("Made a token"),
    "token-revoked": _("Revoked a token"),
}
# The details of an entry, and a project's settings.
DETAILS = {
    "active": _("Can sign in"),
    "administrator": _("Administrator"),
    "after": _("After"),
    "alt_test_epsilon": _("Allowance for a judge (ε)"),
    "analysis": _("For analysis"),
    "annotator": _("Annotator"),
    "answer": _("Answer"),
    "answers": _("Answers"),
    "base_url": _("Base URL"),
    "before": _("Before"),
    "before_guidelines": _("Before this version of the guidelines"),
    "blind": _("Settled blind"),
    "by": _("Chosen by"),
    "causes": _("Causes"),
    "criterion": _("Criterion"),
    "date": _("Release date"),
    "description": _("Description"),
    "file": _("File"),
    "files": _("Files"),
    "flags": _("Flags"),
    "format": _("Format"),
    "gold": _("Gold"),
    "gold_share": _("Share of gold answers"),
    "good_kappa": _("Kappa for “agrees well”"),
    "guidelines": _("Guidelines"),
    "guidelines_version": _("Version of the guidelines"),
    "judge_versions": _("Versions of judges"),
    "labels": _("Labels"),
    "labels_wanted": _("Labels per answer"),
    "name": _("Name"),
    "number": _("Number"),
    "overlap_share": _("Share of questions with several labels"),
    "part": _("Part"),
    "period": _("Periods of traffic"),
    "person": _("Person"),
    "poor_kappa": _("Kappa for “agrees poorly”"),
    "question": _("Question"),
    "questions": _("Questions"),
    "reference_edits": _("Corrected references"),
    "requests": _("Requests"),
    "reservation_minutes": _("Minutes that an answer is kept"),
    "role": _("Role"),
    "rows": _("Rows"),
    "seed": _("Seed of the random order"),
    "skips": _("Skips"),
    "snapshot": _("Snapshot"),
    "snapshots": _("Snapshots"),
    "split": _("Half"),
    "system": _("System"),
    "target_margin": _("Wanted margin of a score"),
    "to": _("New name"),
    "value": _("Label"),
    "verdicts": _("Verdicts"),
    "version": _("Version"),
}


def detail_title(name: str) -> str:
    return str(DETAILS.get(name, name.replace("_", " ").capitalize()))


def in_words(entry: AuditEntry) -> tuple[str, list[tuple[str, object]]]:
    """What was done, and its details."""
    details = dict(entry.detail)
    if entry.action in ("invited", "role-changed"):
        titles = dict(Role.choices)
        details |= {name: titles.get(role, role) for name, role in details.items() if name != "person"}
    action = ACTIONS.get(entry.action, entry.action.replace("-", " ").capitalize())
    return str(action), [(detail_title(name), value) for name, value in details.items()]
