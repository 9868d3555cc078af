"""Requests a service account's token."""

from contextlib import suppress

import orjson

from dispatcher.api.kinds import SERVICE_ACCOUNT
from dispatcher.kube.client import Client, path_of
from dispatcher.kube.errors import malformed


async def request_token(client: Client, namespace: str, account: str, seconds: int) -> str:
    """Returns a new token for the account that is valid for `seconds`, or as the server limits."""
    answer = await client.request(
        "POST",
        path_of(SERVICE_ACCOUNT, namespace, account, "token"),
        body={"spec": {"expirationSeconds": seconds}},
        resource="serviceaccounts/token",
    )
    with suppress(orjson.JSONDecodeError):
        match orjson.loads(answer):
            case {"status": {"token": str(token)}}:
                return token
    raise malformed("holds no token")
