"""Decides which namespaces' records a user may see: those in which RBAC lets them list Jobs.

Every user may send these requests, so that one request can cover all of a user's namespaces. The
check that counts is therefore the one here, which asks the API server.
"""

import time
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from dispatcher.api.kinds import ACCESS_REVIEW, JOB, Kind
from dispatcher.api.reports.archive import Caller
from dispatcher.kube.client import Client
from dispatcher.kube.errors import ApiError
from dispatcher.tasks import all_in_order

_REMEMBERED_SECONDS = 5.0
_REVIEWS_AT_ONCE = 16


class Access:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._granted: set[tuple[Caller, str, Kind, str]] = set()
        self._forget_at = 0.0

    async def require(
        self, user: Caller, namespace: str, verb: str = "list", kind: Kind = JOB
    ) -> None:
        if not await self.allows(user, namespace, verb, kind):
            message = f'User "{user.name}" cannot {verb} resource "{kind.plural}" in API group '
            message += f'"{kind.group}" in the namespace "{namespace}"'
            raise ApiError(403, "Forbidden", message)

    async def among(self, user: Caller, namespaces: Sequence[str]) -> list[str]:
        allowed = await all_in_order(partial(self.allows, user), namespaces, _REVIEWS_AT_ONCE)
        return [name for name, is_allowed in zip(namespaces, allowed, strict=True) if is_allowed]

    async def allows(
        self, user: Caller, namespace: str, verb: str = "list", kind: Kind = JOB
    ) -> bool:
        """An empty namespace asks about the whole cluster."""
        if time.monotonic() > self._forget_at:
            self._granted, self._forget_at = set(), time.monotonic() + _REMEMBERED_SECONDS
        question = user, verb, kind, namespace
        if question in self._granted:
            return True
        if not user.name:
            return False
        extra = defaultdict(list)
        for key, value in user.extra:
            extra[key].append(value)
        attributes = {"verb": verb, "group": kind.group, "resource": kind.plural}
        spec = {"user": user.name, "groups": user.groups, "extra": extra}
        body = {
            "metadata": {},
            "spec": spec | {"resourceAttributes": attributes | {"namespace": namespace}},
        }
        try:
            review = await self._client.create(ACCESS_REVIEW, body)
        except ApiError as error:
            cause = f"the archive cannot check your rights: {error.message}"
            raise ApiError(503, "ServiceUnavailable", cause) from None
        if review["status"]["allowed"]:
            self._granted.add(question)
            return True
        return False
