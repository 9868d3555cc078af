from dispatcher.api.actions import Create
from dispatcher.api.kinds import CONFIG_MAP, JOB, SECRET
from dispatcher.api.store import ClusterView
from dispatcher.multicluster.core.creation import Creation, run_stages
from dispatcher.multicluster.core.remote_objects import Remote
from dispatcher.multicluster.core.settings import DispatchSettings
from dispatcher.multicluster.core.steps import RemoteCreate, SendJob
from dispatcher.multicluster.core.view import DispatchView, Fault

KEY, RUN = ("team", "a"), ("uid", 1)


def new_creation():
    view = DispatchView(ClusterView(), DispatchSettings((), manager_id="manager"))
    send = SendJob(Create(JOB, {}), KEY, RUN)
    return Creation(view, None, view.worker("w1"), Remote(), send, send.create.body, 0.0)


def requiring(kind):
    return lambda creation, proceed: proceed(creation.requiring([Create(kind, {})]))


def test_what_stages_require_is_created_in_their_order_before_the_object():
    steps = run_stages([requiring(SECRET), requiring(CONFIG_MAP)], new_creation())
    assert [step.create.kind for step in steps] == [SECRET, CONFIG_MAP, JOB]
    assert [type(step) for step in steps] == [RemoteCreate, RemoteCreate, SendJob]


def test_nothing_is_created_if_a_later_stage_does_not_proceed():
    fault = Fault("MissingOnWorker", "it lacks a claim")
    stages = [requiring(SECRET), lambda creation, _: creation.fail(fault)]
    [step] = run_stages(stages, new_creation())
    assert step.state.fault == fault


def test_a_job_is_not_sent_once_its_attempt_is_cancelled():
    creation = new_creation()
    assert creation.request.holds(creation.view)
    creation.view.cancelled_sends.add(RUN)
    assert not creation.request.holds(creation.view)
