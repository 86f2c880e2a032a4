"""What the shapes of all requests and replies are built from."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _
from rest_framework import serializers

LARGEST_ID = 2**63 - 1


class RequestSerializer(serializers.Serializer):
    """A request. It refuses what it does not know, as a mistyped filter or option would otherwise do nothing."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := [name for name in data if name not in self.fields]):
            problem = _("There is no such field. The fields are: %(names)s.") % {"names": ", ".join(self.fields)}
            raise serializers.ValidationError({unknown[0][:80]: [problem]})
        return super().to_internal_value(data)


class Reply(serializers.ModelSerializer):
    """Every field is always there."""

    def get_fields(self) -> dict[str, serializers.Field]:
        fields = super().get_fields()
        for field in fields.values():
            field.read_only = True
        return fields


class Problem(serializers.Serializer):
    """Every error has this shape."""

    status = serializers.IntegerField()
    detail = serializers.CharField()

    def get_fields(self) -> dict[str, serializers.Field]:
        by_field = serializers.DictField(child=serializers.CharField(), help_text="What is wrong with each field.")
        return {**super().get_fields(), "fields": by_field}


class Estimate(serializers.Serializer):
    """A number with its 95% interval. Where it cannot be given, `value` is null and `reason` says why."""

    value = serializers.FloatField(allow_null=True)
    low = serializers.FloatField(allow_null=True)
    high = serializers.FloatField(allow_null=True)
    n = serializers.IntegerField()
    reason = serializers.CharField(allow_null=True)


def valid(shape: type[serializers.Serializer], data: Any) -> dict[str, Any]:
    serializer = shape(data=data)
    serializer.is_valid(raise_exception=True)
    return serializer.validated_data


def identifier(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=1, max_value=LARGEST_ID, **options)


def text(help_text: str | None = None, **options: Any) -> serializers.CharField:
    """Empty unless it is given."""
    return serializers.CharField(default="", allow_blank=True, help_text=help_text, **options)


def change(help_text: str | None = None, **options: Any) -> serializers.CharField:
    """Left as it is unless it is given."""
    return serializers.CharField(required=False, allow_blank=True, help_text=help_text, **options)


def sources_of_contexts() -> serializers.ListField:
    about = "The `url`, `title` and `score` of each context, as far as they are known. Null if none is."
    return serializers.ListField(child=serializers.DictField(), allow_null=True, help_text=about)


def texts(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(allow_blank=True), **options)


def limited(limits: tuple[float, float], *, whole: bool = False, **options: Any) -> serializers.Field:
    least, most = limits
    if whole:
        return serializers.IntegerField(min_value=int(least), max_value=int(most), required=False, **options)
    return serializers.FloatField(min_value=least, max_value=most, required=False, **options)


class OnCriterion(RequestSerializer):
    criterion = text("Default: the project's first.")
