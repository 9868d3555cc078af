"""Tells when a worker's service account token is due for renewal, and puts in the next one."""

import base64
import re
from dataclasses import dataclass

import orjson

from dispatcher.api.documents import dump_yaml
from dispatcher.api.objects import Json
from dispatcher.api.types import Secret
from dispatcher.multicluster.clusters.credentials.contexts import (
    current_context,
    entries,
    parse_kubeconfig,
)
from dispatcher.multicluster.clusters.credentials.kubeconfig import MAX_KUBECONFIG, SECRET_KEY

LIFETIME = 30 * 86400
"""The lifetime in seconds that is asked for. An API server may grant less."""

_ACCOUNT = re.compile("system:serviceaccount:([a-z0-9-]{1,63}):([a-z0-9.-]{1,253})")
_LATEST_EXPIRY = 2**37


@dataclass(frozen=True, slots=True)
class Claims:
    namespace: str
    account: str
    issued: float
    expires: float

    def renew_at(self, every: float) -> float:
        return self.issued + min(every, (self.expires - self.issued) / 2)


def read_claims(token: str) -> Claims | None:
    """Reads a service account's expiring token, or returns None. The signature is not checked."""
    match _payload_of(token):
        case {"sub": str(subject), "iat": int() | float() as issued, "exp": int() | float() as end}:
            account = _ACCOUNT.fullmatch(subject)
            if account and 0 < issued < end < _LATEST_EXPIRY:
                return Claims(account[1], account[2], float(issued), float(end))
    return None


def _payload_of(token: str) -> object:
    """Decodes the second part of a JSON Web Token. Returns None for any other token."""
    payload = token.partition(".")[2].partition(".")[0]
    try:
        return orjson.loads(base64.urlsafe_b64decode(payload + "=="))
    except ValueError:
        return None


def claims_in(kubeconfig: Json) -> Claims | None:
    return read_claims(str(current_context(kubeconfig).user.get("token", "")))


def kubeconfig_in(secret: Secret) -> bytes:
    return base64.b64decode((secret.get("data") or {}).get(SECRET_KEY, ""))


def secret_data(kubeconfig: Json) -> dict[str, str]:
    return {SECRET_KEY: base64.b64encode(dump_yaml(kubeconfig).encode()).decode()}


def with_token(data: bytes, token: str) -> Json:
    """Returns the kubeconfig with its current user's token replaced."""
    kubeconfig: Json = parse_kubeconfig(data, limit=MAX_KUBECONFIG)
    context = entries(kubeconfig, "context")[str(kubeconfig["current-context"])]
    entries(kubeconfig, "user")[str(context["user"])]["token"] = token
    return kubeconfig
