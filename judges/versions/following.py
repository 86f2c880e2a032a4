"""A panel or learned judge reads fixed versions of its members. These say when one has moved on, and follow it."""

from django.utils.translation import gettext as _

from judges.models import JudgeVersion
from judges.versions.editing import add_version, revised
from judges.versions.grading import members_of
from judges.versions.members import member_names
from kappadesk.errors import ConflictError


def changed_members(version: JudgeVersion) -> list[str]:
    """The names of the members whose version in use is not the one that this version reads."""
    return [member.judge.name for member in members_of(version) if member.judge.current_id != member.pk]


def follow_members(version: JudgeVersion) -> JudgeVersion:
    """The same judge over its members' versions in use. It becomes the version in use, and has yet to be run."""
    if not members_of(version):
        raise ConflictError(_("“%(name)s” has no members to follow.") % {"name": version.judge.name})
    config = revised(version, settings={"members": member_names(version.settings)})
    return add_version(version.judge, config, parent=version)
