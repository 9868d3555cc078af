import orjson
import pytest

from dispatcher.api import keys
from dispatcher.api.kinds import (
    CLUSTER_QUEUE,
    JOB,
    LOCAL_QUEUE,
    MULTIKUEUE_CLUSTER,
    MULTIKUEUE_CONFIG,
    NAMESPACE,
    RESOURCE_FLAVOR,
)
from dispatcher.api.objects import clone
from dispatcher.kube.errors import ApiError
from dispatcher.multicluster.nomination.constraints import assigned_flavors
from kfleet.sandbox.errors import SandboxError
from kfleet.sandbox.waiting import together
from tests.e2e.dispatch.steps import cluster_of, copy_on, fill, nothing_left
from tests.e2e.placement.steps import EVERYWHERE, annotate, parked
from tests.e2e.support import build, build_job, resource_groups


async def test_selectors_choose_among_the_workers_and_none_widens_the_namespaces(
    fleet, queues, jobs, namespace, mark
):
    for worker, region in (("on-prem", "us"), ("cloud", "eu"), ("gpu", "eu")):
        await mark(worker, labels={"region": region})
    await annotate(fleet.manager, NAMESPACE, namespace, {keys.ALLOWED_WORKERS: "region=eu"})
    await queues.dispatching(EVERYWHERE)
    on_gpu = {keys.PREFERRED_WORKERS: f"{keys.CLUSTER}=gpu"}
    await jobs.submit("prefers", annotations=on_gpu)
    await jobs.submit("requires", annotations={keys.REQUIRED_WORKERS: f"{keys.CLUSTER} in (cloud)"})
    await jobs.submit("strays", annotations={keys.REQUIRED_WORKERS: "region=us"})
    assert cluster_of(await jobs.complete("prefers")) == "gpu"
    assert cluster_of(await jobs.complete("requires")) == "cloud"
    await parked(jobs, "strays", "on-prem: is not among the namespace's allowed workers")

    await fill(fleet.workers["gpu"], namespace, 4)
    await jobs.submit("settles", annotations=on_gpu | {keys.SPILL_AFTER: "300ms"})
    assert cluster_of(await jobs.complete("settles")) == "cloud"
    assert not jobs.runs("strays")

    await annotate(fleet.manager, NAMESPACE, namespace, {keys.ALLOWED_WORKERS: None})
    assert cluster_of(await jobs.complete("strays")) == "on-prem"


async def test_a_job_runs_in_the_flavor_that_it_names_or_that_the_manager_charged(
    fleet, queues, jobs, namespace
):
    old, new = queues.full_name("old"), queues.full_name("new")

    async def offer(cluster, *flavors):
        groups = resource_groups(2, flavors[0])
        for flavor in flavors:
            await queues.apply(cluster, RESOURCE_FLAVOR, build(RESOURCE_FLAVOR, flavor))
        groups[0]["flavors"] = [resource_groups(2, each)[0]["flavors"][0] for each in flavors]
        patch = {"spec": {"resourceGroups": groups}}
        await cluster.client.patch(CLUSTER_QUEUE, "", queues.full_name(), patch)

    async def flavors_of(name, **options):
        await jobs.submit(name, seconds="forever", **options)
        await jobs.running(name, cluster="gpu")
        found = assigned_flavors(await copy_on(fleet.workers["gpu"], namespace))
        await jobs.delete(name)
        await nothing_left(fleet, namespace)
        return found

    await queues.dispatching({"cloud": 2, "gpu": 2})
    await together(offer(fleet.workers["cloud"], old), offer(fleet.workers["gpu"], old, new))
    assert await flavors_of("names", annotations={keys.FLAVOR: new}) == {new}

    await offer(fleet.manager, new, old)
    await annotate(fleet.manager, CLUSTER_QUEUE, queues.full_name(), {keys.SAME_FLAVOR: "true"})
    assert await flavors_of("charged") == {new}
    await jobs.submit("rare", annotations={keys.FLAVOR: "h900"})
    await parked(jobs, "rare", f"gpu: has no flavor h900; it offers {old}, {new}")


async def test_a_value_that_does_not_parse_is_refused_with_an_example(
    fleet, queues, jobs, namespace
):
    await queues.dispatching({"cloud": 1})
    await jobs.submit("a", seconds="forever")
    name = queues.full_name()
    for kind, target, key, value, example in (
        (JOB, "a", keys.REQUIRED_WORKERS, "region in eu", "region in (eu, us)"),
        (JOB, "a", keys.SPILL_AFTER, "10", "30s"),
        (NAMESPACE, namespace, keys.ALLOWED_WORKERS, "", "region=eu"),
        (MULTIKUEUE_CLUSTER, "cloud", keys.PRICES, "cpu=$1", "cpu=0.04"),
        (MULTIKUEUE_CLUSTER, "cloud", keys.DRAIN, "tomorrow", "2030-01-31T18:00:00Z"),
        (MULTIKUEUE_CONFIG, name, keys.STRATEGY_WAIT, "5 min", "30s"),
        (MULTIKUEUE_CONFIG, name, keys.STRATEGY, "cheapest", "cheapest-first"),
        (CLUSTER_QUEUE, name, keys.SAME_FLAVOR, "yes", "true, false"),
        (LOCAL_QUEUE, "user-queue", keys.ON_WORKER_LOSS, "retry", "requeue, wait, fence"),
    ):
        with pytest.raises(ApiError) as refusal:
            within = namespace if kind.namespaced else ""
            await annotate(fleet.manager, kind, target, {key: value}, namespace=within)
        assert key in refusal.value.message and example in refusal.value.message
    with pytest.raises(ApiError, match="must be a label selector"):
        await jobs.submit("b", annotations={keys.PREFERRED_WORKERS: "a=b=c"})


async def test_an_unknown_key_draws_a_warning_that_names_the_nearest(fleet, queues, namespace):
    await queues.dispatching({"cloud": 1})
    client, name = fleet.manager.client, queues.full_name()
    job = build_job(namespace, "a", "user-queue")
    for obj, typo, meant in (
        (job, "required-worker", keys.REQUIRED_WORKERS),
        (await client.get(NAMESPACE, "", namespace), "workers", keys.ALLOWED_WORKERS),
        (await client.get(CLUSTER_QUEUE, "", name), "same-flavour", keys.SAME_FLAVOR),
        (await client.get(MULTIKUEUE_CONFIG, "", name), "stratgy", keys.STRATEGY),
        (await client.get(MULTIKUEUE_CLUSTER, "", "cloud"), "price", keys.PRICES),
    ):
        edited = clone(obj)
        edited["metadata"].setdefault("annotations", {})[f"kfleet.io/{typo}"] = "x"
        edited["metadata"].pop("resourceVersion", None)
        verb = "create" if obj is job else "replace"
        flags = ("--dry-run=server", "--warnings-as-errors", "-f", "-")
        with pytest.raises(SandboxError, match=f"did you mean {meant}"):
            await fleet.manager.kubectl(verb, *flags, stdin=orjson.dumps(edited).decode())
