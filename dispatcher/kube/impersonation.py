"""The headers with which a request acts as another user, as `kubectl --as` does."""

from urllib.parse import quote

from dispatcher.api.objects import Json
from dispatcher.multicluster.clusters.contexts import KubeconfigError


def impersonation_headers(user: Json) -> tuple[tuple[str, str], ...]:
    """From the keys `as`, `as-uid`, `as-groups` and `as-user-extra` of a kubeconfig's user."""
    extra = user.get("as-user-extra") or {}
    if not isinstance(extra, dict):
        raise KubeconfigError("the kubeconfig's as-user-extra must map keys to lists of strings")
    headers = [
        *_headers("User", "as", [user["as"]] if "as" in user else []),
        *_headers("Uid", "as-uid", [user["as-uid"]] if "as-uid" in user else []),
        *_headers("Group", "as-groups", user.get("as-groups") or []),
    ]
    for key, values in extra.items():
        headers += _headers(f"Extra-{quote(str(key), safe='')}", "as-user-extra", values or [])
    if headers and "as" not in user:
        raise KubeconfigError(
            "a group, a UID or extra fields cannot be impersonated without a user: add --as, "
            "or `as` in the kubeconfig"
        )
    return tuple(headers)


def _headers(suffix: str, key: str, values: object) -> list[tuple[str, str]]:
    if not isinstance(values, list):
        raise KubeconfigError(f"the kubeconfig's {key} must hold a list of strings")
    if not all(isinstance(value, str) and value.isprintable() for value in values):
        raise KubeconfigError(f"the name to impersonate ({key}) must be one line of text")
    return [(f"Impersonate-{suffix}", value) for value in values]
