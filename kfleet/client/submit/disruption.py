"""Sets up a Job so that a drained or preempted pod runs again, and does not fail the Job."""

from dispatcher.api import keys
from dispatcher.api.objects import labels_of
from dispatcher.api.types import MutableJob
from kfleet.client.errors import usage_error
from kfleet.client.submit.build import add_pod_metadata
from kfleet.client.submit.shapes import has_shape

_DISRUPTED = {"type": "DisruptionTarget"}
IGNORE_DISRUPTIONS = {"action": "Ignore", "onPodConditions": [_DISRUPTED]}
_CHOICES = (keys.RESTART_POD, keys.RESTART_JOB, "fail")
_JOB_SHAPE = {
    "spec": {
        "template": {"metadata?": {"labels?": dict}, "spec": dict},
        "podFailurePolicy?": {"rules?": [{"onPodConditions?": [dict]}]},
    }
}


def restart_disrupted_pods(job: MutableJob) -> None:
    """Edits a batch Job in place, unless the Job already says how to handle a disruption."""
    if not has_shape(job, _JOB_SHAPE):
        return  # The API server will refuse the Job, and say exactly what is wrong with it.
    spec = job["spec"]
    chosen = labels_of(spec["template"]).get(keys.ON_DISRUPTION, keys.RESTART_POD)
    if chosen not in _CHOICES:
        cause = f"the pod label {keys.ON_DISRUPTION} must be one of {', '.join(_CHOICES)}"
        raise usage_error(f'{cause}, not "{chosen}"')
    rules = (spec.get("podFailurePolicy") or {}).get("rules") or []
    patterns = [pattern for rule in rules for pattern in rule.get("onPodConditions") or ()]
    has_own_rule = any(pattern.get("type") == _DISRUPTED["type"] for pattern in patterns)
    replaces_early = spec.get("podReplacementPolicy") == "TerminatingOrFailed"
    if chosen != keys.RESTART_POD or has_own_rule or replaces_early:
        return
    set_on_disruption(job, keys.RESTART_POD)
    spec["podReplacementPolicy"] = "Failed"
    # Kubernetes allows no podFailurePolicy with OnFailure. There the label is enough.
    if spec["template"]["spec"].get("restartPolicy") == "Never":
        spec["podFailurePolicy"] = {"rules": [IGNORE_DISRUPTIONS, *rules]}


def set_on_disruption(job: MutableJob, choice: str) -> None:
    """Sets the pod label that tells kfleet what to do when one of the pods is disrupted."""
    add_pod_metadata(job, {keys.ON_DISRUPTION: choice}, {})
