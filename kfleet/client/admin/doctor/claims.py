"""The claims whose home keeps jobs on one worker."""

from collections.abc import Iterator

from dispatcher.api.claims import Home, advice, declaration
from kfleet.client.admin.doctor.facts import Code, Fault, ManagerFacts
from kfleet.client.admin.objects.lookup import target_of


def judge_claims(facts: ManagerFacts) -> Iterator[Fault]:
    for home in facts.homes:
        if home.origin == "generated" or _is_declared(facts, home):
            continue
        problem = f"claim {home.namespace}/{home.claim} has its home on {home.worker}"
        fix = advice(home.namespace, home.claim, facts.system_namespace)
        if home.worker in facts.workers:
            problem += ", so jobs that mount it run only there"
            yield Fault(Code.CLAIM_HAS_HOME, problem, fix, warning=True)
        else:
            problem += ", which is not registered, so no job that mounts it can run"
            yield Fault(Code.CLAIM_HOME_GONE, problem, fix)


def _is_declared(facts: ManagerFacts, home: Home) -> bool:
    """Whether the claim's namespace declares it, or each of the namespace's queues does."""
    queues = [
        (queue, (facts.cluster_queues or {}).get(target_of(queue)))
        for (namespace, _), queue in (facts.local_queues or {}).items()
        if namespace == home.namespace
    ]
    namespace = facts.namespace_objects.get(home.namespace)
    return all(declaration(home.claim, (namespace, *each)) for each in queues or [({}, None)])
