"""From a pydantic model to the structural OpenAPI schema that Kubernetes asks for."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema, NoDefault

from dispatcher.api.crds.base import Model
from dispatcher.api.objects import Json, clone


class _Generator(GenerateJsonSchema):
    def nullable_schema(self, schema: Any) -> Json:
        """In Kubernetes an optional field is absent, never null."""
        return self.generate_inner(schema["schema"])

    def get_default_value(self, schema: Any) -> Any:
        default = super().get_default_value(schema)
        return NoDefault if default is None else default


def schema_of(model: type[Model]) -> Json:
    schema = model.model_json_schema(schema_generator=_Generator)
    return clone(_inline(schema, schema.pop("$defs", {})))


def _inline(schema: Json, definitions: Json) -> Json:
    if "$ref" in schema:
        schema = {**definitions[schema["$ref"].rpartition("/")[2]], **schema}
    result = {
        keyword: value for keyword, value in schema.items() if keyword not in ("$ref", "title")
    }
    if "properties" in result:
        result["properties"] = {
            name: _inline(child, definitions) for name, child in result["properties"].items()
        }
    for keyword in ("items", "additionalProperties"):
        if keyword in result:
            result[keyword] = _inline(result[keyword], definitions)
    return result
