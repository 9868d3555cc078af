"""Finding the cluster and the user that a kubeconfig's current context names."""

from dataclasses import dataclass, field
from typing import Any

from dispatcher.api.documents import DocumentError, load_document
from dispatcher.api.objects import Json


class KubeconfigError(Exception):
    """A kubeconfig cannot be used. The message never holds a value from the file."""

    def __init__(self, message: str, reason: str = "BadKubeconfig") -> None:
        super().__init__(message)
        self.reason = reason


@dataclass(frozen=True, slots=True)
class Context:
    cluster: Json = field(repr=False)
    user: Json = field(repr=False)
    namespace: str


def parse_kubeconfig(data: bytes, *, limit: int) -> Any:
    try:
        return load_document(data, limit=limit)
    except DocumentError as error:
        raise KubeconfigError(f"the kubeconfig {error}") from None


def entries(config: Json, section: str) -> dict[str, Json]:
    """The clusters, users or contexts by name. Of two with one name, the first counts."""
    listed = config.get(f"{section}s") or []
    if not isinstance(listed, list):
        raise KubeconfigError(f"the kubeconfig's {section}s must be a list")
    found: dict[str, Json] = {}
    for position, entry in enumerate(listed):
        body = (entry.get(section) or {}) if isinstance(entry, dict) else None
        if not isinstance(body, dict) or "name" not in entry:
            raise KubeconfigError(
                f"the kubeconfig's {section}s[{position}] must have a name and a {section} mapping"
            )
        found.setdefault(str(entry["name"]), body)
    return found


def current_context(config: Json) -> Context:
    """Keys that are null or empty are left out, as kubectl ignores them."""
    if config.get("current-context") in (None, ""):
        raise KubeconfigError("the kubeconfig has no current-context")
    context = _named(config, "context", config["current-context"], "current-context")
    cluster = _named(config, "cluster", context.get("cluster"), "current context")
    has_user = context.get("user") not in (None, "")
    user = _named(config, "user", context["user"], "current context") if has_user else {}
    if not isinstance(cluster.get("server"), str):
        raise KubeconfigError("the kubeconfig's cluster has no server")
    return Context(cluster, user, str(context.get("namespace") or "default"))


def _named(config: Json, section: str, name: object, named_by: str) -> Json:
    entry = entries(config, section).get(str(name))
    if entry is None:
        raise KubeconfigError(f"the kubeconfig's {named_by} names no {section} in the file")
    return {key: value for key, value in entry.items() if value not in (None, "")}


def single_context(cluster: Json, user: Json) -> Json:
    """The kubeconfig that holds only this cluster and user."""
    return {
        "current-context": "only",
        "contexts": [{"name": "only", "context": {"cluster": "only", "user": "only"}}],
        "clusters": [{"name": "only", "cluster": cluster}],
        "users": [{"name": "only", "user": user}],
    }
