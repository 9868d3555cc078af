"""Asking an API server for a service account's token."""

import orjson

from dispatcher.api.kinds import SERVICE_ACCOUNT
from dispatcher.kube.client import Client, path_of
from dispatcher.kube.errors import malformed


async def request_token(client: Client, namespace: str, account: str, seconds: int) -> str:
    answer = await client.request(
        "POST",
        path_of(SERVICE_ACCOUNT, namespace, account, "token"),
        body={"spec": {"expirationSeconds": seconds}},
        resource="serviceaccounts/token",
    )
    try:
        return str(orjson.loads(answer)["status"]["token"])
    except (ValueError, LookupError, TypeError):
        raise malformed("holds no token") from None
