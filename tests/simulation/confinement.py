"""A worker that confines the manager: it may act in a namespace only while it is bound there."""

from dispatcher.api import keys, kinds
from dispatcher.kube.errors import ApiError
from dispatcher.server.rbac.roles import BINDING_RULES, CLUSTER_RULES
from tests.simulation.manifests import NAMESPACE

_BINDING = (kinds.ROLE_BINDING, NAMESPACE, keys.REMOTE_JOBS_ROLE)
_EVERYWHERE = {
    (rule.kind, verb) for rule in (*CLUSTER_RULES, *BINDING_RULES) for verb in rule.verbs
}


def confine(world, worker, unbound_after):
    """A new binding takes effect a little late. Someone deletes it after `unbound_after`."""
    in_effect = set()

    def changed(_, binding):
        in_effect.clear()
        if binding:
            world.loop.within(0.3, in_effect.add, binding["metadata"]["uid"])

    def authorize(request):
        if worker.writer.startswith("manager") and (request.kind, request.verb) not in _EVERYWHERE:
            binding = worker.get(*_BINDING)
            if binding is None or binding["metadata"]["uid"] not in in_effect:
                raise ApiError(403, "Forbidden", f"may not {request.verb} {request.kind.plural}")

    worker.create(kinds.CLUSTER_ROLE_BINDING, {"metadata": {"name": keys.REMOTE_ACCOUNT}})
    worker.watchers[kinds.ROLE_BINDING].append(changed)
    worker.authorize = authorize
    if unbound_after:
        world.heal_after(unbound_after, worker.delete, *_BINDING)
