"""Records test-set access. Each use of the sealed half makes it a slightly less fair test."""

from typing import Any

from judges.models import JudgeVersion, SealedAccess

TEST, REPORTED, AUTO_ACCEPT = "test", "reported", "auto-accept"


def count_look(version: JudgeVersion, kind: str, /, **result: Any) -> SealedAccess:
    judge = version.judge
    return SealedAccess.objects.create(
        project_id=judge.project_id, judge=judge, version=version, result={"kind": kind, **result}
    )


def count_look_once(version: JudgeVersion, kind: str) -> None:
    """For a view that shows the same thing each time."""
    if not version.sealed_tests.filter(result__kind=kind).exists():
        count_look(version, kind)


def count_use(version: JudgeVersion) -> None:
    """The report shows a tuned version's agreement on the sealed half, so using an untested one is an access too."""
    if version.tuned and not version.sealed_tests.exists():
        count_look(version, REPORTED)
