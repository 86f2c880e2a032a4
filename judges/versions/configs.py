"""What decides a judge version's verdicts, and the version that succeeds it when its evaluator's rules change.

A version is never continued under other rules, since its verdicts would then be those of two judges.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from django.db import transaction
from django.db.models import Max
from django.utils.translation import gettext as _

from judges.models import Endpoint, Judge, JudgeVersion
from judges.versions.grading import KINDS, evaluator_of, members_of
from kappadesk.text.storable import storable


@dataclass(frozen=True)
class JudgeConfig:
    """All that decides a version's verdicts. Two equal configs are one version."""

    evaluator: str
    endpoint: Endpoint | None = None
    model: str = ""
    prompt: str = ""  # empty: the evaluator's own
    settings: Mapping[str, Any] = field(default_factory=dict)
    examples: list[Any] = field(default_factory=list)
    fitted: Mapping[str, Any] = field(default_factory=dict)
    tuned: bool = False
    tuned_on: list[str] = field(default_factory=list)
    guidelines: str = ""  # this and the rest are filled in from the project and the evaluator
    rubric_version: int = 1
    revision: int = 1


def config_of(version: JudgeVersion) -> JudgeConfig:
    return JudgeConfig(**{each.name: getattr(version, each.name) for each in fields(JudgeConfig)})


def version_with(judge: Judge, config: JudgeConfig, parent: JudgeVersion | None = None, note: str = "") -> JudgeVersion:
    """The version that has this config. It is made if there is none, by default as a child of the one in use."""
    with transaction.atomic():
        current = Judge.objects.select_for_update(no_key=True).get(pk=judge.pk).current
        if version := _find(judge, config):
            return version
        parent = parent or current
        note = " ".join(filter(None, [storable(note), why_outdated(parent) if parent else ""]))
        last = JudgeVersion.including_hidden.filter(judge=judge).aggregate(last=Max("number"))["last"] or 0
        return JudgeVersion.objects.create(judge=judge, number=last + 1, parent=parent, note=note, **vars(config))


def under_present_rules(judge: Judge, config: JudgeConfig) -> JudgeConfig:
    """With today's revision, defaults for settings added since, and members replaced by their successors."""
    if (kind := KINDS.get(config.evaluator)) is None:
        return config
    settings = {**{each.name: each.default for each in kind.settings}, **config.settings}
    if moved := _succeeded_members(JudgeVersion(judge=judge, evaluator=kind.name, settings=settings)):
        settings["members"] = [
            pin | {"version": moved.get(pin["judge"], pin["version"])} for pin in settings["members"]
        ]
    return replace(config, revision=kind.revision, settings=settings)


def why_outdated(version: JudgeVersion) -> str:
    """Empty for a version that can give more verdicts as it is."""
    kind = evaluator_of(version)
    if kind and version.revision != kind.revision:
        message = _("The rules of “%(name)s” have changed since version %(number)s.")
        changes = map(_, kind.changes[version.revision - 1 :])
        return " ".join([message % {"name": kind.name, "number": version.number}, *changes])
    if moved := _succeeded_members(version):
        message = _("Judges that version %(number)s reads have gone on under new rules: %(names)s.")
        return message % {"number": version.number, "names": ", ".join(moved)}
    return ""


def successor(version: JudgeVersion) -> JudgeVersion | None:
    """The same judge under the present rules, if this version is outdated and that one has been made."""
    judge = version.judge
    return _find(judge, under_present_rules(judge, config_of(version))) if why_outdated(version) else None


def renewed(version: JudgeVersion) -> JudgeVersion:
    """The version itself or, if it is outdated, its successor. That keeps the prompt, examples and tuning."""
    if not why_outdated(version):
        return version
    return version_with(version.judge, under_present_rules(version.judge, config_of(version)), version)


def renewal_notice(earlier: JudgeVersion, version: JudgeVersion) -> str:
    message = _("Version %(number)s judges afresh, and the earlier verdicts stay as they are.")
    return f"{why_outdated(earlier)} {message % {'number': version.number}}"


def _succeeded_members(version: JudgeVersion) -> dict[str, int]:
    return {member.judge.name: later.number for member in members_of(version) if (later := successor(member))}


def _find(judge: Judge, config: JudgeConfig) -> JudgeVersion | None:
    alike = judge.versions.filter(evaluator=config.evaluator, revision=config.revision).select_related("endpoint")
    return next((each for each in alike if config_of(each) == config), None)
