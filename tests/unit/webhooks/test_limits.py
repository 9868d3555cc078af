"""Each user's limit on waiting jobs."""

import pytest

from dispatcher.api import keys
from dispatcher.api.store import ClusterView
from dispatcher.integrations.pod_job import PodJob
from dispatcher.webhooks.limits import WaitingJobs
from dispatcher.webhooks.webhook import Refusal, Review


def test_a_pod_job_counts_for_its_pods_user_and_not_for_the_manager():
    kind = PodJob()
    waiting = WaitingJobs(ClusterView(), [kind])
    namespace = {"metadata": {"name": "team", "annotations": {keys.USER_MAX_WAITING: "1"}}}

    def submit(name, user):
        job = {"metadata": {"name": name, "uid": name, "annotations": {keys.SUBMITTER: user}}}
        waiting.check(namespace, kind, Review("CREATE", job, user="manager"))

    submit("a", "first")
    submit("b", "second")
    with pytest.raises(Refusal, match="you have 1 waiting job "):
        submit("c", "first")
