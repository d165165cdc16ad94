"""The OpenAPI schema, drawn from the views' inputs and Shape dataclasses."""

import types
from dataclasses import dataclass
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from drf_spectacular.extensions import OpenApiAuthenticationExtension, OpenApiSerializerExtension
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import resolve_type_hint
from drf_spectacular.utils import OpenApiResponse

from shadow_tasks.api.base import Shape


@dataclass(slots=True)
class Error(Shape):
    detail: str
    code: str


class Schema(AutoSchema):
    def describe(self, hint: Any) -> dict[str, Any]:
        origin, arguments = get_origin(hint), get_args(hint)
        if origin in (Union, types.UnionType):
            inner = self.describe(next(argument for argument in arguments if argument is not type(None)))
            return {"allOf": [inner], "nullable": True} if "$ref" in inner else inner | {"nullable": True}
        if origin is list:
            return {"type": "array", "items": self.describe(arguments[0])}
        if origin is Literal:
            return {"type": "string", "enum": list(arguments)}
        if origin is None and isinstance(hint, type) and issubclass(hint, Shape):
            return dict(self.resolve_serializer(hint, "response").ref)  # type: ignore[arg-type]
        return dict(resolve_type_hint(hint))

    def get_response_serializers(self) -> Any:
        return {204: None}

    def _get_response_for_code(self, serializer: Any, status_code: str, *args: Any, **kwargs: Any) -> Any:
        if get_origin(serializer) is list:
            serializer = self.describe(serializer)
        return super()._get_response_for_code(serializer, status_code, *args, **kwargs)

    def _is_list_view(self, serializer: Any = None) -> bool:
        return False

    def get_operation(self, *args: Any, **kwargs: Any) -> Any:
        operation = super().get_operation(*args, **kwargs)
        if operation:
            refusal = OpenApiResponse(Error, "Refused: 400, 401, 403, 404, 409, 413, 429 or 503.")
            operation["responses"]["default"] = self._get_response_for_code(refusal, "default", ["application/json"])
        return operation


class ShapeExtension(OpenApiSerializerExtension):
    target_class = Shape
    match_subclasses = True

    def get_name(self, auto_schema: Any, direction: Any) -> str:
        return str(self.target.__name__).removesuffix("Shape")

    def map_serializer(self, auto_schema: Any, direction: Any) -> dict[str, Any]:
        properties = {name: auto_schema.describe(hint) for name, hint in get_type_hints(self.target).items()}
        return {"type": "object", "properties": properties, "required": list(properties)}


class BearerExtension(OpenApiAuthenticationExtension):
    target_class = "shadow_tasks.api.authentication.BearerAuthentication"
    name = "bearer"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "An access token from login, or an API token."}
