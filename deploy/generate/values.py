"""The schema and the table of the chart's values, from the comments in `values.yaml`."""

import json
import re
from collections.abc import Iterator
from functools import reduce
from operator import getitem
from typing import Any

import yaml

from deploy.generate.files import CHART, NOTICE, ROOT, Files, as_table
from dispatcher.api.objects import Json

_KEY = re.compile(r"( *)(\w+):")
_TYPES = {bool: "boolean", int: "integer", str: "string", list: "array", dict: "object"}
_NAMES = {"items": {"type": "string", "minLength": 1}}
_TEXTS = {"additionalProperties": {"type": "string"}}
# The pods do not run as root, so they cannot listen on a lower port.
_PORT = {"minimum": 1024, "maximum": 65535}
_LIMITS: dict[str, Json] = {
    "role": {"enum": ["manager", "agent"]},
    "image.repository": {"minLength": 1},
    "image.pullPolicy": {"enum": ["Always", "IfNotPresent", "Never"]},
    "image.pullSecrets": _NAMES,
    "secretNamespaces": _NAMES,
    "monitoring.readers": {"items": {"type": "string", "pattern": "^[a-z0-9-]+/[a-z0-9.-]+$"}},
    "monitoring.labels": _TEXTS,
    **{f"ports.{name}": _PORT for name in ("webhooks", "userAPI", "probes")},
    "virtualNodes.port": _PORT,
    "virtualNodes.maxPodsPerJob": {"minimum": 1},
    "replicas": {"minimum": 0},
    "archive.replicas": {"minimum": 0},
    "archive.serviceAccountAnnotations": _TEXTS,
    "nodeSelector": _TEXTS,
    "podLabels": _TEXTS,
    "podAnnotations": _TEXTS,
    "serviceAccountAnnotations": _TEXTS,
}


def build() -> Files:
    text = (CHART / "values.yaml").read_text()
    defaults = yaml.safe_load(text)
    described = dict(_descriptions(text))
    schema = _schema("", defaults, described)
    # Helm hands this to a chart that is part of another.
    schema["properties"]["global"] = {"type": "object"}
    rows: list[tuple[str, ...]] = [
        (f"`{path}`", f"`{json.dumps(reduce(getitem, path.split('.'), defaults))}`", meaning)
        for path, meaning in described.items()
    ]
    page = (
        f"<!-- {NOTICE} -->\n# The chart's values\n\n"
        "[Installing](../operators/install.md) shows their use. Helm refuses any other value.\n\n"
    )
    return {
        CHART / "values.schema.json": json.dumps({"$comment": NOTICE, **schema}, indent=2) + "\n",
        ROOT / "docs/reference/chart-values.md": page
        + as_table(("Value", "Default", "Meaning"), rows),
    }


def _descriptions(text: str) -> Iterator[tuple[str, str]]:
    path: list[str] = []
    comment = ""
    for line in text.splitlines():
        if line.lstrip().startswith("# -- "):
            comment = line.partition("# -- ")[2]
        elif key := _KEY.match(line):
            path[len(key[1]) // 2 :] = [key[2]]
            if comment:
                yield ".".join(path), comment
            comment = ""


def _schema(path: str, default: Any, described: dict[str, str]) -> Json:
    if path in described:
        limits = _LIMITS.get(path, {})
        return {"description": described[path], "type": _TYPES[type(default)], **limits}
    if not (isinstance(default, dict) and default):
        raise ValueError(f"values.yaml has no '# -- ' comment for {path}")
    properties = {
        key: _schema(f"{path}.{key}".lstrip("."), value, described)
        for key, value in default.items()
    }
    return {"type": "object", "additionalProperties": False, "properties": properties}
