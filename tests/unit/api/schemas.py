"""Our CRDs' schemas, random objects that fit them, and a check that an object fits."""

from functools import cache

from dispatcher.api.definitions import RESOURCES, build_crd

MODELS = {model.api_kind.name: model for model in RESOURCES}
WEBHOOK = {"url": "https://127.0.0.1:9443/convert"}

_WORDS = ("a", "b", "rack-1", "rack-10", "node-1-x", "node-22-x", "main", "x")
_TYPES = {"object": dict, "array": list, "string": str, "integer": int, "boolean": bool}


@cache
def crd_of(kind):
    return build_crd(MODELS[kind], WEBHOOK)


def version_of(crd, name):
    return next(version for version in crd["spec"]["versions"] if version["name"] == name)


def schema_of(kind, version):
    return version_of(crd_of(kind), version)["schema"]["openAPIV3Schema"]


def random_object(kind, version, random):
    metadata = {"name": "x"}
    if random.random() < 0.5:
        metadata["annotations"] = {"team": "blue"}
    identity = {"apiVersion": f"kueue.x-k8s.io/{version}", "kind": kind, "metadata": metadata}
    return _random_value(schema_of(kind, version), random) | identity


def _random_value(schema, random):
    if "enum" in schema:
        return random.choice(schema["enum"])
    match schema.get("type"):
        case "object":
            return _random_map(schema, random)
        case "array":
            return _random_list(schema, random)
        case "string":
            return random.choice(_WORDS)
        case "integer":
            return random.choice((1, 2, 15))
        case "boolean":
            return random.random() < 0.5
    return random.choice((3, "500m", "2Gi"))


def _random_map(schema, random):
    if "properties" not in schema:
        values = schema.get("additionalProperties", {"type": "string"})
        return {random.choice(_WORDS): _random_value(values, random)}
    return {
        name: _random_value(child, random)
        for name, child in schema["properties"].items()
        if name in schema.get("required", ()) or "default" in child or random.random() < 0.75
    }


def _random_list(schema, random):
    count = random.randint(schema.get("minItems", 0), 2)
    items = [_random_value(schema["items"], random) for _ in range(count)]
    if keys := schema.get("x-kubernetes-list-map-keys"):
        return list({tuple(item[key] for key in keys): item for item in items}.values())
    return list(dict.fromkeys(items)) if schema.get("x-kubernetes-list-type") == "set" else items


def misfits(value, schema, path=""):
    """The paths at which the API server would prune or refuse the value for its shape."""
    if not isinstance(value, _TYPES.get(schema.get("type"), int | str)):
        yield f"{path} has the wrong type"
    elif value not in schema.get("enum", [value]):
        yield f"{path} is not in the enum"
    elif isinstance(value, list):
        for item in value:
            yield from misfits(item, schema["items"], f"{path}[]")
    elif "properties" in schema:
        yield from (
            f"{path}.{name} is missing" for name in schema.get("required", ()) if name not in value
        )
        for name, child in value.items():
            if name in schema["properties"]:
                yield from misfits(child, schema["properties"][name], f"{path}.{name}")
            else:
                yield f"{path}.{name} is unknown"
