"""A scheduler with the gate and the ledger, over a view that the tests write to."""

from dispatcher.api import keys, kinds
from dispatcher.api.actions import Patch, RecordEvent
from dispatcher.api.conditions import Condition, set_condition
from dispatcher.api.formats.times import parse_time
from dispatcher.api.objects import key_of, owner_reference
from dispatcher.api.reasons import causes_of, pending_reason
from dispatcher.api.workloads import has_quota, is_finished
from dispatcher.limits.gate import LimitGate
from dispatcher.limits.ledger import Ledger
from dispatcher.limits.status import decide_status
from dispatcher.scheduler.objects.admitter import KINDS, Admitter
from kfleet.sandbox.manifests import build, build_job
from tests.unit.scheduler.bridge import NAMESPACE, Bridge

JANUARY_10 = parse_time("2030-01-10T00:00:00Z")
HOUR = 3600


class Limited(Bridge):
    ledger = None

    def __init__(self, quota=100, **queue):
        super().__init__(quota, **queue)
        self.now, self.events = JANUARY_10, []
        self.restart()

    def restart(self):
        """Forgets everything but the objects."""
        self.admitter = Admitter(self.view, self.admitter.settings)
        self.decided, self.explained = {}, {}
        retry = self.admitter.engine.retry_waiting
        self.ledger = Ledger(self.view, lambda _: retry())
        self.ledger.start()
        self.admitter.set_gate(LimitGate(self.view, self.ledger, lambda _: (), retry))
        self._observe_all(*KINDS)

    def _observe_all(self, *observed):
        for kind in observed:
            for stored in self.view.store(kind):
                self.admitter.observe(kind, stored.key)

    def put(self, kind, obj):
        super().put(kind, obj) if kind in KINDS else self._store(kind, obj)
        if self.ledger and kind is kinds.WORKLOAD:
            self.ledger.observe(key_of(obj), self.now)
        elif kind is kinds.BUDGET:
            self.ledger.budgets_changed()
            self.ledger.accounts(self.now)

    def _store(self, kind, obj):
        observe, self.admitter.observe = self.admitter.observe, lambda *_: None
        super().put(kind, obj)
        self.admitter.observe = observe

    def delete(self, name):
        super().delete(name)
        self.ledger.observe((NAMESPACE, name), self.now)

    def budget(self, cpu="10h", name="b", **spec):
        spec = {"team": NAMESPACE, "resources": {"cpu": cpu}} | spec
        self.put(
            kinds.BUDGET,
            (self.get(name, kinds.BUDGET) or build(kinds.BUDGET, name)) | {"spec": spec},
        )
        self._observe_all(kinds.WORKLOAD)

    def limit_users(self, text):
        namespace = build(kinds.NAMESPACE, NAMESPACE)
        namespace["metadata"]["annotations"] = {keys.USER_MAX_RUNNING: text}
        self.put(kinds.NAMESPACE, namespace)
        self._observe_all(kinds.WORKLOAD)
        self.admitter.engine.retry_waiting()

    def job(self, name, cpus=1, hours=1, user="ada", **options):
        self.put(kinds.JOB, build_job(NAMESPACE, name, annotations={keys.SUBMITTER: user}))
        owners = [owner_reference(kinds.JOB, self.get(name, kinds.JOB))]
        limit = {"maximumExecutionTimeSeconds": int(hours * HOUR)} if hours else {}
        self.submit(name, cpus, metadata={"ownerReferences": owners}, **limit, **options)

    def finish(self, name):
        workload = self.get(name)
        set_condition(workload, Condition("Finished", True, "Succeeded", ""), self.now)
        self.put(kinds.WORKLOAD, workload)

    def save(self, name="b", *, lands=True):
        account = self.ledger.accounts(self.now)[name]
        self.ledger.review(account, self.now)
        actions = decide_status(self.ledger, account, self.get(name, kinds.BUDGET), self.now)
        if lands:
            self.land([action for action in actions if isinstance(action, Patch)])
            self.events += [action.reason for action in actions if isinstance(action, RecordEvent)]
        return actions

    def status(self, name="b"):
        self.save(name)
        return self.get(name, kinds.BUDGET)["status"]

    def running(self):
        self.settle()
        workloads = self.view.all(kinds.WORKLOAD)
        return {key_of(w)[1] for w in workloads if has_quota(w) and not is_finished(w)}

    def causes(self, name):
        self.settle()
        return [cause.code for cause in causes_of(pending_reason(self.get(name)))]
