"""An interactive job lives for as long as its client gives signs of life."""

from dispatcher.api import keys
from dispatcher.api.actions import Delete, RequeueAfter
from dispatcher.api.kinds import JOB
from dispatcher.api.reports.pod_access import ATTENDED_SECONDS
from dispatcher.api.store import ClusterView, Stored
from dispatcher.queueing.interactive_jobs import interactive_jobs_controller
from kfleet.cli.jobs.interactive import as_session
from kfleet.client.batch.manifest import srun_request

KEY = "team", "shell"


def put(view, sign, **labels):
    metadata = {"namespace": KEY[0], "name": KEY[1], "uid": "u", "resourceVersion": "1"}
    metadata |= {"annotations": {keys.ATTENDED: sign}, "labels": labels}
    view.store(JOB).put(Stored({"metadata": metadata, "spec": {}}))


def test_it_is_cancelled_only_when_the_sign_has_not_changed_for_the_whole_time():
    view = ClusterView()
    decide = interactive_jobs_controller(view, admits=True).decide
    put(view, "a")
    assert decide(KEY, 1000) == [RequeueAfter(ATTENDED_SECONDS)]
    put(view, "b")
    assert decide(KEY, 1100) == [RequeueAfter(ATTENDED_SECONDS)]
    assert decide(KEY, 1099 + ATTENDED_SECONDS) == [RequeueAfter(1)]
    patch, event = decide(KEY, 1100 + ATTENDED_SECONDS)
    assert keys.CANCELLED in patch.patch["metadata"]["annotations"]
    assert event.reason == "Unattended"


def test_beside_a_stock_kueue_it_is_deleted():
    view = ClusterView()
    decide = interactive_jobs_controller(view, admits=False).decide
    put(view, "a")
    decide(KEY, 0)
    assert isinstance(decide(KEY, ATTENDED_SECONDS)[0], Delete)


def test_a_worker_leaves_that_to_the_manager():
    view = ClusterView()
    put(view, "a", **{keys.ORIGIN: "multikueue", keys.WORKLOAD_UID: "w"})
    assert interactive_jobs_controller(view, admits=True).decide(KEY, 0) == []


def test_a_session_keeps_sruns_command_in_which_an_upload_looks_for_local_paths():
    request = srun_request(["sh", "./setup"], {}, None, {}, "/")
    assert as_session(request).arguments == ["--", "sh", "./setup"]
