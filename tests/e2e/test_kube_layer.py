"""The client, informers, Events and the election, against a real API server."""

import asyncio
import time
from contextlib import AsyncExitStack

import pytest

from dispatcher.api import actions
from dispatcher.api.actions import Create, Patch
from dispatcher.api.kinds import CONFIG_MAP, CRD, EVENT, LEASE, SECRET, Kind
from dispatcher.api.objects import name_of
from dispatcher.controller.cluster import Cluster
from dispatcher.controller.election import ElectionTimers, LeaderElection, LeadershipLostError
from dispatcher.kube import client as client_module
from dispatcher.kube.client import ApiError
from dispatcher.kube.connect import connect_document
from dispatcher.server.rbac.roles import Rule
from dispatcher.tasks import Tasks, cancel, forever
from kfleet.sandbox.servers.link import Link
from tests.e2e.support import build, consistently, eventually

WIDGET = Kind("test.kfleet.io", "v1", "Widget", "widgets", True)


@pytest.fixture
async def stack():
    async with AsyncExitStack() as entered:
        yield entered


@pytest.fixture
def linked(plane, stack):
    """Gives a client behind a link of its own."""

    async def connect(token=""):
        link = Link(plane.port.number)
        await link.start()
        stack.callback(link.stop)
        client = await connect_document(plane.build_kubeconfig(token=token, port=link.port))
        return await stack.enter_async_context(client), link

    return connect


@pytest.fixture
def run(stack):
    async def until_synced(cluster):
        (await stack.enter_async_context(Tasks())).spawn("cluster", cluster.run)
        await asyncio.wait_for(cluster.synced(), 30)

    return until_synced


def config_map(namespace, name, **metadata):
    body = build(CONFIG_MAP, name, namespace)
    body["metadata"] |= {"labels": {"test": "yes"}, **metadata}
    return body


def names(informer):
    return sorted(stored.key[1] for stored in informer.store)


async def test_writes_honour_their_preconditions(plane, namespace):
    client, key = plane.client, (CONFIG_MAP, namespace, "a")
    await client.create(CONFIG_MAP, config_map(namespace, "a"), dry_run=True)
    assert await client.get(*key) is None
    first = await client.create(CONFIG_MAP, config_map(namespace, "a"))
    await client.apply(CONFIG_MAP, config_map(namespace, "a") | {"data": {"k": "v"}})
    stale = first["metadata"]["resourceVersion"]

    refusals = await asyncio.gather(
        client.create(CONFIG_MAP, config_map(namespace, "a")),
        client.patch(*key, {"metadata": {"resourceVersion": stale}, "data": None}),
        client.delete(*key, uid="another"),
        client.delete(*key, resource_version=stale),
        return_exceptions=True,
    )

    assert [error.reason for error in refusals] == ["AlreadyExists", *["Conflict"] * 3]
    assert (await client.get(*key))["data"] == {"k": "v"}
    assert await client.delete(*key, uid=first["metadata"]["uid"])
    assert await client.delete(*key) is None


async def test_a_404_tells_a_missing_kind_from_a_missing_namespace_or_object(plane, namespace):
    async def error_of(request):
        with pytest.raises(ApiError) as failed:
            await request
        return failed.value.is_unserved, failed.value.is_namespace_missing

    client = plane.client
    for group, version in (("", "v1"), ("batch", "v1"), ("batch", "v9"), ("absent.test", "v1")):
        kind = Kind(group, version, "Absent", "absents", True)
        assert await error_of(client.list(kind, namespace)) == (True, False)
    assert await error_of(client.create(CONFIG_MAP, config_map("absent", "a"))) == (False, True)
    assert await error_of(client.patch(CONFIG_MAP, namespace, "absent", {})) == (False, False)


async def test_what_is_forbidden_names_its_verb(plane, namespace, linked, run):
    client, _ = await linked(await plane.create_token("lister", [Rule(SECRET, ("list",))]))
    cluster = Cluster(client)
    informer = cluster.watch(SECRET, namespace=namespace, optional=True)
    await run(cluster)
    await eventually(lambda: str(informer.problem).startswith("may not watch secrets"))
    with pytest.raises(ApiError, match=r"^may not delete configmaps"):
        await client.delete(CONFIG_MAP, namespace, "a")


async def test_an_informer_pages_and_misses_nothing_in_an_outage(
    plane, namespace, linked, run, monkeypatch
):
    monkeypatch.setattr(client_module, "PAGE_SIZE", 2)
    for name in "abcde":
        await plane.client.create(CONFIG_MAP, config_map(namespace, name))
    client, link = await linked()
    cluster = Cluster(client)
    informer = cluster.watch(CONFIG_MAP, labels="test=yes", namespace=namespace)
    await run(cluster)
    assert names(informer) == list("abcde")
    assert cluster.view.get(CONFIG_MAP, namespace, "a")["kind"] == "ConfigMap"

    link.cut()
    await eventually(lambda: informer.problem)
    await plane.client.delete(CONFIG_MAP, namespace, "a")
    await plane.client.patch(CONFIG_MAP, namespace, "b", {"metadata": {"labels": None}})
    await plane.client.create(CONFIG_MAP, config_map(namespace, "f"))
    link.restore()

    await eventually(lambda: names(informer) == list("cdef") and informer.watching)


async def test_a_decision_sees_its_own_writes_while_the_watch_lags(plane, namespace, linked, run):
    watcher, link = await linked()
    cluster, history = Cluster(watcher), []
    informer = cluster.watch(CONFIG_MAP, labels="test=yes", namespace=namespace)
    informer.on_change(lambda old, new: history.append(((old or new).key[1], bool(new))))
    await run(cluster)
    await eventually(lambda: informer.watching)
    link.silence()
    cluster.client = plane.client

    def cached(name):
        return cluster.view.get(CONFIG_MAP, namespace, name)

    await cluster.execute(Create(CONFIG_MAP, config_map(namespace, "foreign", labels={})))
    await cluster.execute(Create(CONFIG_MAP, config_map(namespace, "plain")))
    deletion = actions.delete(CONFIG_MAP, cached("plain"))
    await cluster.execute(deletion)
    await cluster.execute(deletion)
    await cluster.execute(Create(CONFIG_MAP, config_map(namespace, "held", finalizers=["a.io/b"])))
    await cluster.execute(actions.delete(CONFIG_MAP, cached("held")))
    assert "deletionTimestamp" in cached("held")["metadata"]
    await cluster.execute(Patch(CONFIG_MAP, namespace, "held", {"metadata": {"finalizers": None}}))
    written = [("plain", True), ("plain", False), ("held", True), ("held", True), ("held", False)]
    assert history == written

    await plane.client.create(CONFIG_MAP, config_map(namespace, "last"))
    link.restore()
    await eventually(lambda: cached("last"))
    assert history == [*written, ("last", True)]


async def test_an_optional_kind_starts_when_its_crd_appears(plane, namespace, linked, run, stack):
    cluster = Cluster((await linked())[0])
    informer = cluster.watch(WIDGET, optional=True)
    await run(cluster)
    assert (informer.store.synced, informer.problem.status) == (False, 404)

    schema = {"openAPIV3Schema": {"type": "object"}}
    spec = {
        "group": WIDGET.group,
        "scope": "Namespaced",
        "names": {"kind": WIDGET.name, "plural": WIDGET.plural},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
    }
    crd = await plane.client.create(CRD, build(CRD, f"widgets.{WIDGET.group}", spec=spec))
    stack.push_async_callback(plane.client.delete, CRD, "", name_of(crd))
    await eventually(lambda: plane.client.create(WIDGET, build(WIDGET, "a", namespace)))

    await eventually(lambda: names(informer) == ["a"] and informer.problem is None)


async def test_events_are_accepted_for_any_object(plane, namespace, linked, run):
    cluster = Cluster((await linked())[0])
    subject = await plane.client.create(CONFIG_MAP, config_map(namespace, "a." * 126 + "a"))
    scoped = actions.RecordEvent(CRD, "", namespace, "uid", "Scoped", "no namespace")
    for _ in range(3):
        cluster.record(actions.event(CONFIG_MAP, subject, "Long", "x" * 5000, warning=True))
    cluster.record(scoped)
    await run(cluster)

    [event] = await eventually(lambda: plane.client.list(EVENT, namespace))
    assert (event["count"], event["type"], len(event["message"])) == (3, "Warning", 1024)
    await eventually(
        lambda: plane.client.list(EVENT, "default", fields=f"involvedObject.name={namespace}")
    )


@pytest.fixture
def campaign(namespace, linked, stack):
    """Starts a replica. `campaign.terms` lists each start and end of leadership."""

    async def start(identity, timers):
        async def lead():
            start.terms.append((identity, "start"))
            try:
                await forever()
            finally:
                start.terms.append((identity, "end"))

        client, link = await linked()
        election = LeaderElection(client, namespace, "lease", identity, timers)
        task = asyncio.create_task(election.run(lead))
        stack.push_async_callback(cancel, task)
        return task, link

    start.terms = []
    return start


async def test_a_clean_stop_hands_over_within_three_seconds(plane, namespace, campaign):
    first, _ = await campaign("a", ElectionTimers())
    await eventually(lambda: campaign.terms)
    await campaign("b", ElectionTimers())
    await consistently(lambda: len(campaign.terms) == 1, seconds=0.3)

    stopped = time.monotonic()
    await cancel(first)
    await eventually(lambda: len(campaign.terms) == 3)

    assert time.monotonic() - stopped < 3
    assert campaign.terms == [("a", "start"), ("a", "end"), ("b", "start")]
    assert (await plane.client.get(LEASE, namespace, "lease"))["spec"]["leaseTransitions"] == 1


async def test_a_leader_that_cannot_renew_stops_before_another_starts(campaign):
    timers = ElectionTimers(2, 1.5, 0.2)
    first, link = await campaign("a", timers)
    await eventually(lambda: campaign.terms)
    await campaign("b", timers)
    await consistently(lambda: len(campaign.terms) == 1, seconds=2.2, what="a's renewed lead")

    link.silence()

    with pytest.raises(LeadershipLostError):
        await first
    await eventually(lambda: len(campaign.terms) == 3)
    assert campaign.terms == [("a", "start"), ("a", "end"), ("b", "start")]


async def test_a_metadata_only_informer_never_holds_any_data(plane, namespace, run):
    def secret(name):
        return build(SECRET, name, namespace, stringData={"token": "s3cret"})

    await plane.client.create(SECRET, secret("listed"))
    cluster = Cluster(plane.client)
    informer = cluster.watch(SECRET, namespace=namespace, metadata_only=True)
    await run(cluster)
    await plane.client.create(SECRET, secret("watched"))
    await cluster.execute(Create(SECRET, secret("written")))

    await eventually(lambda: names(informer) == ["listed", "watched", "written"])
    assert not any("data" in stored.load() for stored in informer.store)
