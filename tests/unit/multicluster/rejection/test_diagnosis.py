import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dispatcher.api.reasons import Code, remedy_for
from dispatcher.multicluster.rejection.diagnosis import diagnose, why_pods_are_refused
from tests.unit.multicluster.rejection.support import NO_NODE, event, pod, unschedulable, waiting

CREATING = waiting("ContainerCreating")
NO_MOUNT = event("FailedMount", 5, message="driver nfs not found", warning=True)


def with_spec(found, **spec):
    return {**found, "spec": found["spec"] | spec}


CLAIMING = with_spec(pod(), resourceClaims=[{"name": "gpu", "resourceClaimTemplateName": "h100"}])
CLAIMED = {**CLAIMING, "status": unschedulable(resourceClaimStatuses=[{"name": "gpu"}])["status"]}


@pytest.mark.parametrize(
    ("stuck", "events", "cause", "remedy"),
    [
        (unschedulable(), [], NO_NODE, "nodeSelector"),
        (with_spec(pod(), schedulerName="volcano"), [], "volcano has not", "schedulerName"),
        (CLAIMING, [], "ResourceClaimTemplate h100", "create ResourceClaimTemplate h100 in"),
        (CLAIMED, [], NO_NODE, "nodeSelector"),
        (waiting("InvalidImageName"), [], "image work: InvalidImageName", "image's name"),
        (CREATING, [event("Scheduled"), NO_MOUNT], "driver nfs not found", "volumes"),
        (unschedulable(), [event("TriggeredScaleUp"), event("FailedScaleUp", 1)], NO_NODE, "Ask"),
        (waiting("ErrImagePull"), [event("Pulling"), event("Failed")], "cannot pull", "tag"),
    ],
)
def test_a_pod_that_is_stuck_has_a_cause_and_a_remedy(stuck, events, cause, remedy):
    found = diagnose([stuck], events)
    assert cause in found.fault.message and not found.progress
    assert remedy in remedy_for(found.fault.message)


@pytest.mark.parametrize(
    ("pods", "events", "progress"),
    [
        ([unschedulable()], [event("NotTriggerScaleUp"), event("TriggeredScaleUp", 1)], "scale-up"),
        ([unschedulable()], [event("Nominated")], "scale-up"),
        ([unschedulable(), unschedulable("q")], [event("TriggeredScaleUp", uid="q")], "scale-up"),
        ([unschedulable(nominatedNodeName="n")], [], "making room"),
        ([waiting("ImagePullBackOff")], [event("Failed"), event("Pulling", 1)], "being pulled"),
        (
            [CREATING],
            [event("Pulling", container="a"), event("Failed", 1, container="b")],
            "pulled",
        ),
        ([CREATING], [NO_MOUNT, event("Pulled", 9)], "setting up"),
        ([CREATING], [event("FailedScheduling", warning=True)], "setting up"),
        ([CREATING, waiting("ErrImagePull", uid="q")], [], "setting up"),
    ],
)
def test_progress_with_any_pod_counts_for_the_job(pods, events, progress):
    assert progress in diagnose(pods, events).progress


def test_a_pod_behind_a_scheduling_gate_waits_on_purpose():
    assert diagnose([with_spec(unschedulable(), schedulingGates=[{"name": "g"}])], []).fault is None


@pytest.mark.parametrize(
    ("refusal", "remedy"),
    [
        ("no PriorityClass with name urgent was found", "create PriorityClass urgent on"),
        ("failed quota: team: must specify limits.cpu for: main", "ResourceQuota team demands"),
        ("exceeded quota: team, requested: cpu=1", "raise ResourceQuota team on"),
        ('violates PodSecurity "baseline:latest": host namespaces', "level baseline,"),
        ('pod rejected: RuntimeClass "gvisor" not found', "create RuntimeClass gvisor on"),
        ('admission webhook "x" denied the request: {no}', "meet the worker's policy"),
    ],
)
def test_the_latest_refusal_of_this_jobs_pods_is_its_cause(refusal, remedy):
    events = [
        event("FailedCreate", 2, "job", f'Error creating: pods "a-x" is forbidden: {refusal}'),
        event("FailedCreate", 1, "job", "an earlier cause"),
        event("FailedCreate", 3, "namesake", "another job's cause"),
        event("Resumed", 4, "job"),
    ]
    assert why_pods_are_refused(events, {"job"}) == refusal
    assert remedy in remedy_for(Code.PODS_FORBIDDEN(cause=refusal))


REASONS = st.sampled_from(["Pulling", "Failed", "TriggeredScaleUp", "NotTriggerScaleUp", "Other"])


@settings(derandomize=True, max_examples=100)
@given(
    st.sampled_from([unschedulable(), CREATING, waiting("ErrImagePull")]),
    st.lists(st.tuples(REASONS, st.booleans()), max_size=6),
    st.randoms(),
)
def test_neither_the_order_of_a_list_nor_other_pods_events_matter(stuck, drawn, random):
    own = [event(reason, at, warning=warning) for at, (reason, warning) in enumerate(drawn)]
    mixed = [*own, *(event(reason, 99, "other", warning=warning) for reason, warning in drawn)]
    random.shuffle(mixed)
    assert diagnose([stuck], mixed) == diagnose([stuck], own)


def test_a_warning_event_need_not_have_a_reason():
    warning = {name: value for name, value in NO_MOUNT.items() if name != "reason"}
    assert "driver nfs not found" in diagnose([CREATING], [warning]).fault.message
