"""A researcher: rights in one namespace of the manager, and no credentials for any worker."""

import asyncio
import subprocess

import orjson
import pytest
import yaml

from dispatcher.api.kinds import JOB, LOCAL_QUEUE, ROLE, ROLE_BINDING, SERVICE_ACCOUNT, WORKLOAD
from dispatcher.api.objects import key_of, uid_of
from dispatcher.api.reports.runs import RUN
from dispatcher.kube.client import ApiError, path_of
from dispatcher.kube.connect import connect
from dispatcher.server.rbac.roles import USER_API_RULES, Rule
from kfleet.main import run
from tests.browser import chromium
from tests.e2e.support import build, eventually

RULES = [
    Rule(JOB, ("create", "get", "list", "watch", "patch", "delete")),
    Rule(WORKLOAD, ("get", "list", "watch")),
    Rule(LOCAL_QUEUE, ("get", "list")),
    *USER_API_RULES,
]


class Command:
    """Runs `kfleet` in a thread of this process, which saves half a second each time."""

    def __init__(self, capsys, kubeconfig, namespace):
        self.capsys = capsys
        self.kubeconfig = kubeconfig
        self.flags = ["--kubeconfig", str(kubeconfig), "-n", namespace]

    async def __call__(self, *arguments, expect=0):
        self.capsys.readouterr()
        code = await asyncio.to_thread(run, [*self.flags, *map(str, arguments)])
        output, complaint = self.capsys.readouterr()
        assert expect in (code, None), f"{arguments} ended with {code}:\n{output}{complaint}"
        return subprocess.CompletedProcess(arguments, code, output, complaint)

    async def output(self, *arguments):
        return (await self(*arguments, expect=None)).stdout

    async def refusal(self, *arguments, expect):
        [line] = (await self(*arguments, expect=expect)).stderr.splitlines()
        return line

    async def until(self, *arguments, shows):
        return await eventually(
            lambda: self.output(*arguments), lambda text: shows in text, timeout=15, what=shows
        )

    async def connect(self):
        return await connect(self.kubeconfig)


async def user_api_is_served(manager):
    async def served():
        try:
            return await manager.client.request("GET", f"/apis/{RUN.api_version}", retry=False)
        except ApiError:
            return False

    await eventually(served, timeout=20, what="the user API to be served")


@pytest.fixture
async def researcher(fleet, namespace, tmp_path, capsys):
    client = fleet.manager.client
    subject = {"kind": SERVICE_ACCOUNT.name, "name": "researcher", "namespace": namespace}
    reference = {"apiGroup": ROLE.group, "kind": ROLE.name, "name": "researcher"}
    for kind, fields in (
        (SERVICE_ACCOUNT, {}),
        (ROLE, {"rules": [rule.to_json() for rule in RULES]}),
        (ROLE_BINDING, {"roleRef": reference, "subjects": [subject]}),
    ):
        await client.create(kind, build(kind, "researcher", namespace, **fields))
    path = path_of(SERVICE_ACCOUNT, namespace, "researcher", "token")
    token = orjson.loads(await client.request("POST", path, body={"spec": {}}))["status"]["token"]
    kubeconfig = tmp_path / "researcher"
    kubeconfig.write_text(yaml.safe_dump(fleet.manager.build_kubeconfig(token=token)))
    await user_api_is_served(fleet.manager)
    return Command(capsys, kubeconfig, namespace)


@pytest.fixture(scope="module")
async def browser(tmp_path_factory):
    async with chromium(tmp_path_factory.mktemp("chromium")) as page:
        yield page


@pytest.fixture
def administrator(clusters, namespace, capsys):
    return Command(capsys, clusters[0].kubeconfig, namespace)


async def archive_has(user, job, pod, line):
    """Waits until the archive serves this line of the pod's log, and returns all its lines."""
    # As there is no job of this name, the manager cannot turn to the worker.
    path, asked = path_of(RUN, key_of(job)[0], "gone", "log"), {"uid": uid_of(job), "pod": pod}

    async def read(client):
        try:
            return (await client.request("GET", path, params=asked)).decode()
        except ApiError as error:
            return error.message

    async with await user.connect() as client:
        log = await eventually(
            lambda: read(client), lambda log: f"{line}\n" in log, timeout=20, what=line
        )
    return log.splitlines()


async def streams_open(fleet):
    return await fleet.archive.metric("kfleet_archive_log_streams")
