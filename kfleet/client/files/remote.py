"""Requests to the archive, through the manager's API server and with the user's own rights.

The API server ends a request after 60 s, so each carries at most one batch of blocks. Every request
may be sent twice, and is sent again while the archive or the manager restarts.
"""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass

from dispatcher.api.kinds import Kind
from dispatcher.api.objects import Json
from dispatcher.api.reports import archive
from dispatcher.api.reports.archive import BLOCK, MAX_NAMES, UPLOAD
from dispatcher.api.trees import BLOCK_SIZE, Limits, Tree, TreeError
from dispatcher.api.trees.blocks import MAX_BATCH, split_batch, unpack
from dispatcher.api.trees.listing import TreeReader, read_root
from dispatcher.kube.client import path_of
from dispatcher.kube.errors import ApiError, NotConnectedError, malformed
from dispatcher.tasks import all_in_order, backoff
from kfleet.client.errors import Exit, KfleetError
from kfleet.client.hints import hint
from kfleet.client.session import Session

AT_ONCE = 4
"""The batches in flight. Each takes one of the API server's seats while it lasts."""
PATIENCE = 120.0
"""How long one request is tried again."""

_REQUEST_SECONDS = 65.0
_QUIET_SECONDS = 3.0
_NEVER_AGAIN = (archive.NO_ARCHIVE, archive.DAMAGED)
_NO_ARCHIVE_ADVICE = "Ask an administrator to run kfleet doctor."


@dataclass(frozen=True, slots=True)
class Allowance:
    """What a namespace may store, and has stored."""

    limits: Limits
    used: int
    quota: int
    retention: float


class Remote:
    """The archive, for one namespace."""

    def __init__(self, session: Session, namespace: str = "") -> None:
        self.namespace = namespace or session.namespace
        self._session = session
        self._has_answered = False
        self._has_complained = False
        self._turn: AbstractAsyncContextManager[object] = nullcontext()

    async def allowance(self) -> Allowance:
        answer = await self.get(UPLOAD, "limits")
        limits = Limits(answer["files"], answer["size"])
        return Allowance(limits, answer["used"], answer["quota"], answer["retention"])

    async def missing(self, names: Sequence[str]) -> list[str]:
        async def ask(start: int) -> list[str]:
            body = {"names": names[start : start + MAX_NAMES]}
            return list(_parse(await self.request("POST", BLOCK, "missing", body=body))["names"])

        answers = await all_in_order(ask, range(0, len(names), MAX_NAMES), AT_ONCE)
        return [name for answer in answers for name in answer]

    async def fetch(self, names: Sequence[str]) -> AsyncIterator[list[tuple[str, bytes]]]:
        """Yields the packed blocks in batches. The caller verifies them."""
        while names:
            asked = names[:MAX_BATCH]
            body = await self.request("GET", BLOCK, params={"names": ",".join(asked)})
            try:
                blocks = split_batch(body)
            except TreeError:
                blocks = []
            if not blocks or [name for name, _ in blocks] != list(asked[: len(blocks)]):
                raise malformed("does not have the blocks that were asked for")
            yield blocks
            names = names[len(blocks) :]

    async def fetch_again(self, name: str) -> list[tuple[str, bytes]]:
        """For a block that failed its checksum. The archive checks its own copy first."""
        return split_batch(await self.request("GET", BLOCK, params={"names": name, "verify": "1"}))

    async def tree(self, name: str) -> Tree:
        reader = TreeReader()
        try:
            (root,) = [block async for block in self._unpacked([name])]
            async for listing in self._unpacked(read_root(root)):
                reader.add(listing)
            return reader.finish()
        except TreeError as error:
            raise KfleetError(f"the stored list of files cannot be used: {error}") from None

    async def get(self, kind: Kind, name: str, params: Mapping[str, str] | None = None) -> Json:
        return _parse(await self.request("GET", kind, name, params=params))

    async def items(self, kind: Kind) -> AsyncIterator[Json]:
        more = ""
        while True:
            page = await self.get(kind, "", {"continue": more})
            for item in page["items"]:
                yield item
            if not (more := page["metadata"].get("continue")):
                return

    async def request(
        self,
        method: str,
        kind: Kind,
        name: str = "",
        *,
        params: Mapping[str, str] | None = None,
        body: Json | bytes | None = None,
    ) -> bytes:
        """Raises ApiError, or KfleetError if the archive is absent, full or stays down."""
        failing_since, failures = 0.0, 0
        while True:
            try:
                async with self._turn:
                    answer = await self._session.client.request(
                        method,
                        path_of(kind, self.namespace, name),
                        params=params,
                        body=body,
                        content_type="application/"
                        + ("json" if type(body) is dict else "octet-stream"),
                        accept="*/*",
                        timeout=_REQUEST_SECONDS,
                        retry=False,
                    )
            except ApiError as error:
                failing_since, failures = failing_since or time.monotonic(), failures + 1
                self._consider(error, time.monotonic() - failing_since)
                await asyncio.sleep(backoff(failures, 0.1, 2.0))
            else:
                self._has_answered, self._has_complained = True, False
                return answer

    def _consider(self, error: ApiError, failing_for: float) -> None:
        """Raises unless the request should be sent again."""
        if error.status == 507:
            see = hint("files", "list", namespace=self.namespace)
            raise KfleetError(error.message, f"See what can be deleted with {see}")
        # A manager that predates the archive answers with aiohttp's own page.
        is_unserved = error.is_unserved or (error.status == 404 and not error.reason)
        if error.reason == archive.NO_ARCHIVE or (is_unserved and not self._has_answered):
            cause = "this cluster has no archive to keep files in"
            raise KfleetError(cause, f"Check --context. {_NO_ARCHIVE_ADVICE}", Exit.NOT_FOUND)
        is_transient = is_unserved or error.status in (0, 429) or error.status >= 500
        is_wrong_address = isinstance(error, NotConnectedError) and not self._has_answered
        if not is_transient or is_wrong_address or error.reason in _NEVER_AGAIN:
            raise error
        if failing_for > PATIENCE:
            next_step = "Run the same command again: it goes on from where it stopped."
            raise KfleetError(error.message, next_step, Exit.UNREACHABLE)
        if (error.reason == "Timeout" or error.status == 504) and isinstance(
            self._turn, nullcontext
        ):
            # On a slow link, only a batch that has the link to itself is through in time.
            self._turn = asyncio.Lock()
        if failing_for > _QUIET_SECONDS and not self._has_complained:
            self._has_complained = True
            self._session.notify(f"Trying again for up to {PATIENCE:.0f}s: {error.message}")

    async def _unpacked(self, names: Sequence[str]) -> AsyncIterator[bytes]:
        async for blocks in self.fetch(names):
            for name, packed in blocks:
                try:
                    data = unpack(name, packed)
                except TreeError:
                    data = unpack(name, dict(await self.fetch_again(name)).get(name, b""))
                yield data


async def read_tree(session: Session, namespace: str, tree: str) -> Tree:
    return await Remote(session, namespace).tree(tree)


def batches(sizes: Iterable[tuple[str, int]]) -> Iterator[list[str]]:
    """Groups blocks, given with their sizes, so that each group fits in one request."""
    batch, total = list[str](), 0
    for name, size in sizes:
        if batch and (total + size > BLOCK_SIZE or len(batch) == MAX_BATCH):
            yield batch
            batch, total = [], 0
        batch.append(name)
        total += size
    if batch:
        yield batch


def _parse(answer: bytes) -> Json:
    try:
        parsed = json.loads(answer)
    except ValueError:
        parsed = None
    if not isinstance(parsed, dict):
        raise malformed("is not a JSON object")
    return parsed
