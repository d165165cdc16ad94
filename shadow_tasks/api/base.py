"""What all views share."""

from collections.abc import Mapping
from functools import cache
from typing import Any, cast

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.views import APIView

from artifacts.uploads import Upload
from shadow_tasks.models import Account


class View(APIView):
    @property
    def account(self) -> Account:
        return cast(Account, self.request.user)


class PublicView(APIView):
    authentication_classes = ()
    permission_classes = ()


class Shape:
    """The base of the dataclasses that views return. Their annotations are the OpenAPI schema."""

    __slots__ = ()


class Input(serializers.Serializer):
    @classmethod
    def read(cls, data: Any) -> dict[str, Any]:
        return dict(_validator(cls).run_validation(data))


@cache
def _validator(input_class: type[Input]) -> Input:
    """One instance serves every request: validating keeps no state, and copying its fields costs more than it does."""
    return input_class()


class StrictInput(Input):
    """For a body in which a misspelt or doubled field would lose part of someone's work."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping):
            for name in data:
                if name not in self.fields:
                    raise serializers.ValidationError({name: f"Unknown field. Use: {', '.join(self.fields)}."})
                repeatable = isinstance(self.fields[name], serializers.ListField)
                if hasattr(data, "getlist") and len(data.getlist(name)) > 1 and not repeatable:
                    raise serializers.ValidationError({name: "Send this field once."})
        return super().to_internal_value(data)


class LongText(serializers.CharField):
    """Kept exactly as sent. The action checks it, much faster than DRF's character-by-character validators."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{"allow_blank": True, "trim_whitespace": False, **kwargs})
        self.validators = []

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            raise serializers.ValidationError("This must be text. Attach a file in the field named files.")
        return data


@extend_schema_field(OpenApiTypes.BINARY)
class UploadField(serializers.Field):
    def to_internal_value(self, data: Any) -> Upload:
        if not isinstance(data, Upload):
            raise serializers.ValidationError("Send files as multipart/form-data parts, each with a filename.")
        return data


def client_address(request: Request) -> str:
    return str(request.META["REMOTE_ADDR"])
