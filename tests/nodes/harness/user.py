"""Someone who runs jobs in one namespace, and what the workers' own records say of those jobs."""

import json
import os

from dispatcher.api import keys, kinds
from dispatcher.api.objects import name_of, status_of
from kfleet.sandbox.waiting import NeverHappenedError, eventually
from tests.nodes.harness.commands import attempt, run
from tests.nodes.harness.layout import STATE
from tests.reference import REPOSITORY

SECONDS = 90
"""How long anything about a job may take."""
UNTIL_FINISHED = "trap 'exit 143' TERM; until [ -e /tmp/finish ]; do sleep 0.2; done"
"""A script that runs until `finish` is called, and stops at once on SIGTERM."""


class User:
    def __init__(self, fleet, namespace, kubeconfig):
        self.fleet, self.namespace, self.kubeconfig = fleet, namespace, kubeconfig
        self.tree = REPOSITORY
        """The checkout whose `kfleet` this user runs."""

    @classmethod
    async def member_of(cls, fleet, team, share, tree=REPOSITORY):
        """Adds the team, and returns a member with a client certificate for the manager alone."""
        await fleet.shell(f"kfleet team add {team} --share {share} --group {team}-lab", tree=tree)
        kubeconfig = STATE / f"{team}.kubeconfig"
        kubeconfig.touch(0o600)
        kubeconfig.write_text(
            await run(
                *("kubeadm", "kubeconfig", "user", f"--client-name={team}-member"),
                *(f"--org={team}-lab", f"--config={fleet.manager.node.folder}/kubeadm.yaml"),
            )
        )
        member = cls(fleet, team, kubeconfig)
        member.tree = tree
        await member.kubectl("config", "set-context", "--current", f"--namespace={team}")
        return member

    async def _run(self, program, arguments, expect, stdin):
        variables = {"KUBECONFIG": str(self.kubeconfig), "PYTHONPATH": str(self.tree)}
        done = await attempt(program, *arguments, stdin=stdin, env=os.environ | variables)
        assert expect in (None, done.returncode), f"{done.returncode}: {done.stdout}{done.stderr}"
        return done

    async def kfleet(self, *arguments, expect=0, stdin=""):
        return await self._run("kfleet", arguments, expect, stdin)

    async def kubectl(self, *arguments, expect=0, stdin=""):
        return await self._run("kubectl", arguments, expect, stdin)

    async def submit(self, name, script=UNTIL_FINISHED, *flags, cpu="50m", expect=0):
        container = "--image=busybox", f"--cpu={cpu}"
        command = "--", "sh", "-c", script
        return await self.kfleet(
            "submit", f"--name={name}", *container, *flags, *command, expect=expect
        )

    async def why(self, name):
        return (await self.kfleet("why", name)).stdout

    async def summary(self, name):
        """The job's row of `kfleet list`."""
        rows = json.loads((await self.kfleet("list", "--output=json")).stdout)["items"]
        return next(row for row in rows if row["name"] == name)

    async def until(self, name, read, holds=bool, *, timeout=SECONDS, what):
        """Like `eventually`, but a failure also shows what `kfleet why` says of the job."""
        try:
            return await eventually(read, holds, timeout=timeout, what=f"{what} of job {name}")
        except NeverHappenedError as error:
            why = await self.kfleet("why", name, expect=None)
            raise NeverHappenedError(f"{error}\n{why.stdout}{why.stderr}") from None

    async def pods(self, name):
        """The job's pods that exist now, each with its worker."""
        return [
            (worker, pod)
            for worker in self.fleet.workers.values()
            for pod in await worker.client.list(
                kinds.POD, self.namespace, labels=f"job-name={name}"
            )
        ]

    async def running_pods(self, name):
        return [
            (worker, pod)
            for worker, pod in await self.pods(name)
            if any("running" in one["state"] for one in status_of(pod).get("containerStatuses", ()))
        ]

    async def running(self, name, pods=1, *, timeout=SECONDS):
        """Waits until just so many of the job's pods run, and returns them with their workers."""
        return await self.until(
            name,
            lambda: self.running_pods(name),
            lambda found: len(found) == pods,
            timeout=timeout,
            what=f"{pods} running pods",
        )

    async def finish(self, name):
        """Lets the running pods of a job with the script `UNTIL_FINISHED` succeed."""
        for worker, pod in await self.running_pods(name):
            # The container may end before `touch` has reported its own success.
            await attempt(
                *("kubectl", f"--context={worker.name}", f"--namespace={self.namespace}"),
                *("exec", name_of(pod), "--", "touch", "/tmp/finish"),
            )

    async def succeeded(self, name):
        await self.kfleet("wait", name, f"--timeout={SECONDS}s")

    async def starts(self, name):
        """The worker of each pod that a kubelet has ever started for the job, by its Events."""
        started = {
            (worker.name, event["involvedObject"]["uid"])
            for worker in self.fleet.workers.values()
            for event in await worker.client.list(
                kinds.EVENT, self.namespace, fields="reason=Started"
            )
            if event["involvedObject"]["name"].startswith(f"{name}-")
        }
        return sorted(worker for worker, _ in started)

    async def delete_jobs(self):
        """Deletes every job of the namespace, and waits until nothing of them is left."""
        await self.fleet.manager.kubectl("delete", "jobs", "--all", f"--namespace={self.namespace}")
        await self.fleet.manager.kubectl(
            *("delete", "pods", f"--selector={keys.MANAGED}", f"--namespace={self.namespace}")
        )

        async def left():
            return [
                f"{kind.name} {name_of(found)} on {cluster.name}"
                for cluster in self.fleet.members
                for kind in (kinds.POD, kinds.WORKLOAD)
                for found in await cluster.client.list(kind, self.namespace)
            ]

        await eventually(left, lambda found: not found, timeout=SECONDS, what="the jobs to go")
        for worker in self.fleet.workers.values():
            await worker.kubectl("delete", "events", "--all", f"--namespace={self.namespace}")
