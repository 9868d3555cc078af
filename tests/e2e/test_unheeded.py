"""What kfleet accepts but does not act on draws a warning from kubectl."""

import pytest
import yaml

from dispatcher.api import kinds
from kfleet.sandbox.errors import SandboxError
from tests.e2e.support import build, build_job


async def create(cluster, obj):
    flags = "--dry-run=server", "--warnings-as-errors", "-f-"
    await cluster.kubectl("create", *flags, stdin=yaml.safe_dump(obj))


async def test_kueues_keys_and_switched_off_fields_are_never_silent(single, queues, namespace):
    job = build_job(namespace, "a", await queues.local(single))
    pod_sets = [{"name": "main", "count": 1, "template": job["spec"]["template"]}]
    workload = build(kinds.WORKLOAD, "a", namespace, spec={"podSets": pod_sets})
    for obj, key in ((job, "elastic-job"), (workload, "priority-boost")):
        await create(single, obj)
        obj["metadata"]["annotations"] = {f"kueue.x-k8s.io/{key}": "1"}
        with pytest.raises(SandboxError, match=rf"Warning: .*{key}\]: kfleet does not act"):
            await create(single, obj)
    with pytest.raises(SandboxError, match=r"Warning: spec\.fairSharing: has no effect until"):
        await create(single, build(kinds.COHORT, namespace, spec={"fairSharing": {"weight": 2}}))
