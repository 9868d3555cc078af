"""The informer that lists namespace by namespace."""

from dispatcher.api.kinds import SECRET
from dispatcher.api.store import Store
from dispatcher.controller.polling import PollingInformer
from dispatcher.kube.errors import ApiError
from dispatcher.tasks import Tasks
from kfleet.sandbox.waiting import eventually


def secret(namespace, name, version=1):
    identity = {"uid": f"{namespace}/{name}", "resourceVersion": str(version)}
    return {"metadata": {"namespace": namespace, "name": name, **identity}}


class Server:
    name = "worker"

    def __init__(self):
        self.secrets = [secret("a", "x"), secret("b", "y"), secret("other", "z")]
        self.forbidden, self.asked = set(), set()
        self.during_list = lambda: None

    async def pages(self, kind, namespace, **_):
        self.asked.add(namespace)
        if namespace in self.forbidden:
            raise ApiError(403, "Forbidden", "may not list secrets")
        items = [each for each in self.secrets if each["metadata"]["namespace"] == namespace]
        self.during_list()
        yield {"metadata": {"resourceVersion": "100"}, "items": items}


def polling(server):
    async def namespaces(_):
        return {"a", "b"}

    return PollingInformer(server, SECRET, Store(), labels="", namespaces=namespaces, interval=0.01)


def holds(informer, *names):
    return eventually(
        lambda: {each.key[1] for each in informer.store}, set(names).__eq__, timeout=5
    )


async def test_it_follows_only_its_namespaces_and_one_refusal_hides_no_other():
    server = Server()
    informer = polling(server)
    async with Tasks() as tasks:
        tasks.spawn("informer", informer.run)
        await holds(informer, "x", "y")
        assert informer.store.synced

        server.forbidden.add("a")
        await holds(informer, "y")
        assert (informer.store.synced, informer.problem.status) == (False, 403)

        server.forbidden.clear()
        server.secrets.remove(secret("b", "y"))
        await holds(informer, "x")
        assert (informer.store.synced, informer.problem) == (True, None)
    assert server.asked == {"a", "b"}


async def test_what_is_written_while_it_lists_stays_in_the_cache():
    server = Server()
    informer = polling(server)
    written = secret("a", "new", version=5) | {"apiVersion": "v1", "kind": "Secret"}
    server.during_list = lambda: informer.cache.written(written)
    async with Tasks() as tasks:
        tasks.spawn("informer", informer.run)
        await eventually(lambda: informer.store.synced, timeout=5)
        assert informer.store.get(("a", "new"))
