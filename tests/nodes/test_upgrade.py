"""Upgrades from the last release's own image, and a rollback, with jobs running and waiting."""

import pytest

from dispatcher import __version__
from dispatcher.api.objects import status_of
from kfleet.sandbox.waiting import together
from tests.nodes.harness import images, sources
from tests.nodes.harness.user import UNTIL_FINISHED, User
from tests.reference import REPOSITORY

pytestmark = [pytest.mark.full, pytest.mark.timeout(1200)]

RUNNING = {"plain": "wait", "fenced": "fence"}


async def test_jobs_live_through_upgrades_in_either_order_and_a_rollback(nodes):
    assert await sources.has_release(), f"This clone lacks the commit {sources.RELEASE_COMMIT}."
    release = await sources.released_tree()
    old = sources.version_of(release)
    await together(images.publish_kfleet(release, nodes.image), nodes.make_bare())
    await nodes.install(release)
    manager, agents = [nodes.manager], list(nodes.workers.values())
    member = await User.member_of(nodes, "vision", 40, release)

    # Each worker runs one job, so a job of 700m fits on neither until one of those has ended.
    for (name, policy), worker in zip(RUNNING.items(), nodes.workers, strict=True):
        flags = f"--on-worker-loss={policy}", f"--worker={worker}", "--time=1h"
        await nodes.shell(
            f"kfleet cluster add {worker} --context {worker} --quota cpu=800m", tree=release
        )
        await member.submit(name, UNTIL_FINISHED, *flags, cpu="200m")
        await member.running(name)
    await member.submit("racing", "echo raced", cpu="700m")
    await member.submit("queued", "echo queued", cpu="700m")
    containers = await _containers(member)

    steps = [
        (nodes.upgrade, manager, (__version__, old)),
        (nodes.upgrade, agents, (__version__, __version__)),
        (nodes.roll_back, manager + agents, (old, old)),
        (nodes.upgrade, agents, (old, __version__)),
        (nodes.upgrade, manager, (__version__, __version__)),
    ]
    for number, (change, clusters, (on_manager, on_workers)) in enumerate(steps):
        await together(*map(change, clusters))
        await nodes.serves_logs()
        if on_manager != old:
            await nodes.serves_files()
        assert await _versions(manager) == {on_manager}
        assert await _versions(agents) == {on_workers}
        assert await _containers(member) == containers
        assert not await member.starts("racing") + await member.starts("queued")
        member.tree = release if on_manager == old else REPOSITORY
        for worker in nodes.workers:
            name = f"step{number}-{worker}"
            # Its time limit lets it use the room that is held for the waiting jobs.
            flags = f"--worker={worker}", "--time=5m", "--follow"
            done = await member.submit(name, "echo works", *flags)
            assert done.stdout == "works\n"

    assert "AccountNotConfined" in await nodes.shell("kfleet doctor || true")
    for worker in nodes.workers:
        await nodes.shell(f"kfleet cluster add {worker} --context {worker}")
    assert "NotConfined" not in await nodes.shell("kfleet doctor || true")
    assert await _containers(member) == containers

    for name in RUNNING:
        await member.finish(name)
    for name in (*RUNNING, "racing", "queued"):
        await member.succeeded(name)
        assert len(await member.starts(name)) == 1
    await member.delete_jobs()
    await nodes.make_bare()


async def _versions(clusters):
    return {
        pod["spec"]["containers"][0]["image"].rpartition(":")[2]
        for cluster in clusters
        for pod in await cluster.own_pods()
    }


async def _containers(member):
    return [
        status_of(pod)["containerStatuses"][0]["containerID"]
        for name in RUNNING
        for _, pod in await member.running_pods(name)
    ]
