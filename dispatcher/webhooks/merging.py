"""Registers one webhook for all the built-in kinds with an operator, wherever theirs are alike.

The API server goes through every registered webhook for every write, also of a Job or a pod. So
their number must not grow with the number of kinds.
"""

import re
from dataclasses import replace
from hashlib import sha256
from typing import Any

from dispatcher.integrations.registry import BUILT_IN_KINDS
from dispatcher.webhooks.webhook import Review, Webhook

_TABLE = re.compile(r"\[\[.*?\]\]")
_MERGED = frozenset(job_kind.kind for job_kind in BUILT_IN_KINDS if job_kind.has_crd)


def with_shared_name(webhook: Webhook) -> Webhook:
    """Puts a digest of the webhook's match conditions in place of its kind's name."""
    plural = webhook.kind.plural
    if webhook.kind not in _MERGED or not webhook.name.endswith(plural):
        return webhook
    # The chart adds the configuration's kinds to each table of owners, and keeps the name.
    conditions = _TABLE.sub("", "\n".join(webhook.match_conditions))
    digest = sha256(conditions.encode()).hexdigest()[:6]
    return replace(webhook, name=f"{webhook.name.removesuffix(plural)}custom-jobs-{digest}")


def merge(first: Webhook, second: Webhook) -> Webhook:
    """Joins two webhooks of the same path. Raises unless they differ only in kind and handler."""
    is_alike = replace(second, kind=first.kind, handle=first.handle, more_kinds=first.more_kinds)
    if is_alike != first or second.kind in first.kinds:
        raise ValueError(f"two webhooks are registered at {first.path}")

    async def handle(review: Review[Any]) -> None:
        await (second if review.obj.get("kind") == second.kind.name else first).handle(review)

    return replace(first, handle=handle, more_kinds=(*first.more_kinds, second.kind))
