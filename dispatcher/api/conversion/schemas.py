"""A CRD's v1beta1 version, made from its v1beta2 version and the differences."""

from dispatcher.api.conversion.differences import DIFFERENCES, Difference
from dispatcher.api.crds.base import RULES
from dispatcher.api.crds.schema import schema_of
from dispatcher.api.objects import Json, clone


def v1beta1_version(kind_name: str, stored_version: Json) -> Json:
    version = {**clone(stored_version), "name": "v1beta1", "storage": False}
    # The API server refuses equal selectable fields on versions whose schemas differ.
    version.pop("selectableFields", None)
    for difference in DIFFERENCES.get(kind_name, ()):
        _replace_fields(_parent_schema(version, difference.parent), difference)
        for column in version["additionalPrinterColumns"]:
            if (
                column["jsonPath"] == f".{difference.parent}.{difference.new_field}"
                and difference.old_fields
            ):
                column["jsonPath"] = f".{difference.parent}.{difference.old_fields[0]}"
    return version


def _parent_schema(version: Json, path: str) -> Json:
    schema: Json = version["schema"]["openAPIV3Schema"]
    for step in path.split("."):
        schema = schema["properties"][step.removesuffix("[]")]
        schema = schema.get("items", schema)
    return schema


def _replace_fields(parent: Json, difference: Difference) -> None:
    old = schema_of(difference.old)
    parent["properties"].pop(difference.new_field, None)
    parent["properties"].update(old["properties"])
    for keyword in ("required", RULES):
        kept = [entry for entry in parent.pop(keyword, ()) if entry != difference.new_field]
        if entries := kept + old.get(keyword, []):
            parent[keyword] = entries
