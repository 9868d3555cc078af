"""What would help, by the words of a reason: kfleet's, a stock Kueue's or Kubernetes' own.

Advice is for a team member. A command ends with `{flags}`, which names the job's namespace and
cluster. If a member may not run it, the same line says to ask an administrator.
"""

import re

from kfleet.client.hints import flags_for
from kfleet.client.jobs.summary import Summary

_ADMINISTRATOR = "Ask an administrator"

_RULES = (
    (
        r"insufficient quota for (\S+) in flavor",
        "Ask for less {0}: where it exceeds the maximum capacity, waiting will not help.",
    ),
    (
        r"insufficient unused quota for (\S+) in flavor",
        "Wait for running jobs to free {0}, ask for less, or raise its priority: {priority}",
    ),
    (r"LocalQueue \S+ doesn't exist", "Submit it again with a --queue that exists."),
    (r"ClusterQueue (\S+) doesn't exist", _ADMINISTRATOR + " to create ClusterQueue {0}."),
    (
        r"(\w+Queue \S+) is (?:stopped|inactive)",
        _ADMINISTRATOR + " about {0}, or use another queue.",
    ),
    (r"StrictFIFO", "Wait for the job at the head, or pass it: {priority}"),
    (
        r"match (?:the namespaceSelector|ClusterQueue selector)",
        "Use a queue meant for this namespace.",
    ),
    (r"no flavor offers ([^\s;,]+)", "Leave out the request for {0}, or use a queue that has it."),
    (r"untolerated taint (\S+)", "Add a toleration for {0} to the pods."),
    (r"doesn't match node affinity", "Check the pods' nodeSelector and affinity."),
    (r"priority class \S+ does not exist", "Choose another: {priority}"),
    (r"release quota", "Nothing: it starts once the jobs that it preempted have stopped."),
    (r"^inactive \(", _ADMINISTRATOR + " about the workers that are inactive."),
    (r"cordoned|draining", "Wait for the cordoned workers to be opened again."),
    (r"job's required workers", "Submit it again with a wider --require or --worker."),
    (r"namespace's allowed workers", _ADMINISTRATOR + " to allow this namespace more workers."),
    (
        r"offers at most",
        "Ask for no more than one worker offers, or ask an administrator for more quota.",
    ),
    (r"offers no ([^\s;,]+)", "Leave out the request for {0}, or use a queue that has it."),
    (r"has no flavor [^;]+; it offers", "Choose a model that a worker offers, or none, in --gpu."),
    (r"joins the race at|spill-after: never", "To race on all at once, use --spill-after 0s."),
    (r'namespaces? "?([\w-]+)"? not found', _ADMINISTRATOR + " to create namespace {0} there."),
    (r"it lacks ", _ADMINISTRATOR + " to add what a worker lacks, or do without it."),
    (r"of its own named", "Submit it again under another --name."),
    (r"does not serve (\S+)", _ADMINISTRATOR + " to install the operator for {0}."),
    (r"no live kfleet agent", "Submit it again with --on-worker-loss wait or requeue."),
    (r"maximum execution time", "Submit it again with a longer --time."),
    (r"specified deadline", "Submit it again with a longer activeDeadlineSeconds."),
    (r"exceeded quota: ([\w.-]+)", _ADMINISTRATOR + " about the ResourceQuota {0}."),
    (r"violates PodSecurity", "Give the pods the securityContext that the namespace demands."),
    (r'(secret|configmap) "([^"]+)" not found', "Create the {0} {1}, and submit the job again."),
)


def advice_for(reason: str, job: Summary) -> list[str]:
    fields = {
        "job": job.name,
        "flags": flags_for(job.namespace),
        "priority": job.hint("priority", "CLASS"),
    }
    return [
        advice.format(*found.groups(), **fields)
        for pattern, advice in _RULES
        for found in re.finditer(pattern, reason)
    ]
