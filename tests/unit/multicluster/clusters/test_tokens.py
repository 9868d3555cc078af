import base64

import orjson
import pytest

from dispatcher.multicluster.clusters.credentials.tokens import (
    Claims,
    kubeconfig_in,
    read_claims,
    secret_data,
    with_token,
)

ACCOUNT = "system:serviceaccount:kueue-system:kfleet-remote"
DAY = 86400


def token(payload):
    return f"e30.{base64.urlsafe_b64encode(orjson.dumps(payload)).decode().rstrip('=')}.c2ln"


def test_a_token_is_due_at_the_interval_or_halfway_if_the_server_granted_less():
    claims = read_claims(token({"sub": ACCOUNT, "iat": 100, "exp": 100 + 30 * DAY}))
    assert claims == Claims("kueue-system", "kfleet-remote", 100, 100 + 30 * DAY)
    assert claims.renew_at(DAY) == 100 + DAY
    assert read_claims(token({"sub": ACCOUNT, "iat": 100, "exp": 3700})).renew_at(DAY) == 1900


@pytest.mark.parametrize(
    "text",
    [
        "opaque",
        "a..c",
        "a.b.c",
        "a.\u00e9.c",
        token([]),
        token({"sub": ACCOUNT}),
        token({"sub": "someone", "iat": 1, "exp": 2}),
        token({"sub": ACCOUNT, "iat": 2, "exp": 1}),
        token({"sub": ACCOUNT, "iat": 1, "exp": 1e30}),
        token({"sub": ACCOUNT, "iat": None, "exp": 2}),
        token({"sub": ACCOUNT, "iat": 1, "exp": [2]}),
        token({"sub": 1, "iat": 1, "exp": 2}),
    ],
)
def test_any_other_token_has_no_claims(text):
    assert read_claims(text) is None


def test_renewal_changes_only_the_current_users_token():
    def kubeconfig(current_token):
        return {
            "current-context": "b",
            "contexts": [{"name": name, "context": {"user": name}} for name in "ab"],
            "users": [
                {"name": "a", "user": {"token": "old"}},
                {"name": "b", "user": {"token": current_token}},
            ],
        }

    stored = kubeconfig_in({"data": secret_data(kubeconfig("old"))})
    assert with_token(stored, "new") == kubeconfig("new")
