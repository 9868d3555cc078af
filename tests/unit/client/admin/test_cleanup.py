from types import SimpleNamespace

from dispatcher.api import keys, kinds
from dispatcher.api.objects import name_of
from kfleet.client.admin import cleanup
from kfleet.client.admin.changes import Changes
from kfleet.sandbox.manifests import build


async def test_cleanup_deletes_the_remainders_of_shares_and_no_other_cohort(monkeypatch):
    ours, theirs = build(kinds.COHORT, "kfleet-remainder-fleet"), build(kinds.COHORT, "fleet")
    ours["metadata"]["labels"] = {keys.REMAINDER: "true"}
    deleted = []

    async def list_objects(kind, *_):
        return [ours, theirs] if kind is kinds.COHORT else []

    async def get(*_):
        return None

    async def delete(_kind, obj, **_):
        deleted.append(name_of(obj))

    monkeypatch.setattr(cleanup, "system_namespace", lambda _: keys.SYSTEM_NAMESPACE)
    session = SimpleNamespace(client=SimpleNamespace(list=list_objects, get=get), delete=delete)
    await cleanup.clean_up(Changes(session))
    assert deleted == ["kfleet-remainder-fleet"]
