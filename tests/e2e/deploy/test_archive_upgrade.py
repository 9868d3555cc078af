"""The archive joins an installation of the last release, and its claim outlasts every step."""

import json

import pytest

from deploy.generate.files import CHART
from deploy.generate.manifests import run_helm
from dispatcher.api.keys import SYSTEM_NAMESPACE
from dispatcher.api.kinds import PERSISTENT_VOLUME_CLAIM
from dispatcher.api.objects import uid_of
from kfleet.sandbox.fleet import Fleet
from tests.e2e.deploy.deployments import Deployment
from tests.nodes.harness import sources

pytestmark = pytest.mark.full

NO_CRDS = "--set=crds.kueue=false,crds.kjob=false"


async def test_an_upgrade_adds_the_archive_and_a_rollback_keeps_its_claim(programs, helm, tmp_path):
    assert await sources.has_release(), f"This clone lacks the commit {sources.RELEASE_COMMIT}."
    sources.CACHE.mkdir(parents=True, exist_ok=True)
    released = await sources.released_tree() / "deploy/chart"
    async with Fleet(tmp_path, programs) as fleet:
        cluster = await fleet.start_cluster("manager")
        where = f"--kubeconfig={cluster.kubeconfig}", f"--namespace={SYSTEM_NAMESPACE}"

        async def after(*arguments):
            """Whether there is an archive, and the UID of its claim."""
            await run_helm(helm, *arguments, *where)
            key = PERSISTENT_VOLUME_CLAIM, SYSTEM_NAMESPACE, "kfleet-archive"
            claim = await cluster.client.get(*key)
            return bool(await Deployment(cluster, "archive").stored()), claim and uid_of(claim)

        upgrade = "upgrade", "kfleet", CHART, "--reset-then-reuse-values"
        await after("install", "kfleet", released, "--create-namespace", NO_CRDS)
        assert await after(*upgrade) == (False, None)
        default = {"storageclass.kubernetes.io/is-default-class": "true"}
        storage = {"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "provisioner": "a/b"}
        storage["metadata"] = {"name": "standard", "annotations": default}
        await cluster.kubectl("create", "-f-", stdin=json.dumps(storage))
        has_archive, claim = await after(*upgrade)
        assert has_archive and claim
        assert await after("rollback", "kfleet", "1") == (False, claim)
        assert await after(*upgrade) == (True, claim)
        assert await after("uninstall", "kfleet") == (False, claim)
