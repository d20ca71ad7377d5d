"""The OpenAPI components of `Scheme` and its parts."""

from typing import Any

from drf_spectacular.extensions import OpenApiSerializerExtension
from drf_spectacular.plumbing import ResolvedComponent
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from grading.schemes import Scheme


class _OpenApi30Generator(GenerateJsonSchema):
    """Generates the OpenAPI 3.0 dialect of JSON Schema."""

    def nullable_schema(self, schema: Any) -> JsonSchemaValue:
        return {**self.generate_inner(schema["schema"]), "nullable": True}

    def literal_schema(self, schema: Any) -> JsonSchemaValue:
        return {"type": "string", "enum": list(schema["expected"])}

    def decimal_schema(self, schema: Any) -> JsonSchemaValue:
        bounds = {"minimum": schema.get("ge"), "maximum": schema.get("le")}
        return {"type": "number", **{name: bound for name, bound in bounds.items() if bound is not None}}


class SchemeSchemaExtension(OpenApiSerializerExtension):
    """Lets `extend_schema` take the Pydantic model `Scheme` in place of a serializer."""

    target_class = Scheme
    priority = 1

    def get_name(self, auto_schema: Any, direction: str) -> str:
        return "Scheme"

    def map_serializer(self, auto_schema: Any, direction: str) -> dict[str, Any]:
        schema = Scheme.model_json_schema(
            ref_template="#/components/schemas/{model}", schema_generator=_OpenApi30Generator
        )
        for name, definition in schema.pop("$defs").items():
            if "kind" in definition["properties"]:
                definition["required"].append("kind")
            auto_schema.registry.register_on_missing(
                ResolvedComponent(name, ResolvedComponent.SCHEMA, definition, name)
            )
        return schema
