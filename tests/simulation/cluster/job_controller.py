"""Kubernetes' own Job and TTL controllers. They act late, and report later still."""

from contextlib import suppress

from dispatcher.api.kinds import JOB
from dispatcher.api.objects import is_deleting, key_of, merge_diff, uid_of
from dispatcher.kube.errors import ApiError
from tests.simulation.cluster.validation import parse_indexes, true_conditions

_FINAL = {"SuccessCriteriaMet": "Complete", "FailureTarget": "Failed"}
_LATE_STATUS_CHANCE = 0.1


def format_indexes(indexes):
    intervals = []
    for index in sorted(indexes):
        if intervals and intervals[-1][1] == index - 1:
            intervals[-1][1] = index
        else:
            intervals.append([index, index])
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in intervals)


def result_of(job):
    """Either "Complete" or "Failed", once the Job has ended."""
    for condition in job["status"].get("conditions", ()):
        if condition["type"] in ("Complete", "Failed"):
            return condition["type"]
    return None


class JobController:
    def __init__(self, server, kubelet, lag):
        self._server = server
        self._kubelet = kubelet
        self._lag = lag
        self._queued = set()
        self._paused = False
        server.watchers[JOB].append(self._job_changed)
        kubelet.on_change.append(lambda pod: self._enqueue(key_of(pod.job)))

    def pause(self):
        self._paused = True

    def resume(self):
        self._paused = False
        self.sync_all()

    def sync_all(self):
        for job in self._server.all(JOB):
            self._enqueue(key_of(job))

    def _job_changed(self, old, new):
        if new is None:
            return
        if "ttlSecondsAfterFinished" in new["spec"] and result_of(new):
            self._server.loop.after(new["spec"]["ttlSecondsAfterFinished"], self._expire, new)
        if "managedBy" not in new["spec"] and self._server.writer != "job controller":
            self._enqueue(key_of(new))

    def _expire(self, job):
        self._server.writer = "TTL controller"
        with suppress(ApiError):
            self._server.delete(JOB, *key_of(job), uid=uid_of(job), propagation="Foreground")

    def _enqueue(self, key):
        if key not in self._queued:
            self._queued.add(key)
            self._server.loop.within(self._lag, self._sync, key)

    def _sync(self, key):
        self._queued.remove(key)
        job = self._server.get(JOB, *key)
        if job is None or result_of(job) or self._paused:
            return
        uid = uid_of(job)
        pods = [pod for pod in self._kubelet.pods if pod.owner == uid]
        ended = [pod for pod in pods if pod.uncounted and (pod.deleting or pod.phase != "Running")]
        status = _counted(job, ended)
        active = [pod for pod in pods if pod.phase == "Running" and not pod.deleting]
        ending, reason = _ending(job["spec"], status, active)
        if ending:
            self._set(status, ending, "True", reason)
        if ending or job["spec"].get("suspend"):
            for pod in active:
                pod.uncounted = bool(ending)
                self._kubelet.delete(pod)
        elif not (is_deleting(job) or self._server.effects.blocks_pods):
            self._create_pods(job, status, active)
        if self._server.loop.random.random() < _LATE_STATUS_CHANCE:
            self._enqueue(key)
            return
        for pod in ended:
            pod.uncounted = False
        self._report(job, status, ending)

    def _create_pods(self, job, status, active):
        spec = job["spec"]
        for pod in [pod for pod in active if (pod.index or 0) >= spec["completions"]]:
            active.remove(pod)
            pod.uncounted = False
            self._kubelet.delete(pod)
        wanted = min(spec["parallelism"], spec["completions"] - status.get("succeeded", 0))
        free = [None] * spec["completions"]
        if spec["completionMode"] == "Indexed":
            taken = {*parse_indexes(status["completedIndexes"]), *(pod.index for pod in active)}
            taken.update(parse_indexes(status.get("failedIndexes", "")))
            free = [index for index in range(spec["completions"]) if index not in taken]
        for index in free[: max(0, wanted - len(active))]:
            self._kubelet.start(job, index)

    def _report(self, job, status, ending):
        server = self._server
        live = self._kubelet.live(uid_of(job))
        status["terminating"] = sum(pod.deleting for pod in live)
        status["active"] = status["ready"] = len(live) - status["terminating"]
        status["active"] += server.effects.has_pending_pod(job)
        if not job["spec"].get("suspend"):
            status.setdefault("startTime", server.timestamp())
            if "Suspended" in true_conditions(status) and not ending:
                self._set(status, "Suspended", "False")
                status["startTime"] = server.timestamp()
        elif not ending:
            self._set(status, "Suspended", "True")
        # The API server would refuse to end a Job that was never started.
        if ending and not live and "startTime" in status:
            self._set(status, _FINAL[ending], "True")
            if ending == "SuccessCriteriaMet":
                status["completionTime"] = server.timestamp()
        server.writer = "job controller"
        patch = {"status": merge_diff(job["status"], status)}
        server.patch(JOB, *key_of(job), patch, subresource="status")

    def _set(self, status, name, state, reason=""):
        conditions = status.get("conditions", ())
        if not any(each["type"] == name and each["status"] == state for each in conditions):
            changed = {
                "type": name,
                "status": state,
                "lastTransitionTime": self._server.timestamp(),
            } | ({"reason": reason} if reason else {})
            status["conditions"] = [*(each for each in conditions if each["type"] != name), changed]


def _counted(job, ended):
    status = dict(job["status"])
    succeeded = [pod.index for pod in ended if pod.phase == "Succeeded"]
    status["failed"] = status.get("failed", 0) + len(ended) - len(succeeded)
    status["succeeded"] = status.get("succeeded", 0) + len(succeeded)
    if job["spec"]["completionMode"] == "Indexed":
        done = {*parse_indexes(status.get("completedIndexes", "")), *succeeded}
        in_range = set(range(job["spec"]["completions"]))
        done &= in_range
        status["completedIndexes"], status["succeeded"] = format_indexes(done), len(done)
        if "backoffLimitPerIndex" in job["spec"]:  # The model knows only a limit of 0.
            failed = {
                *parse_indexes(status.get("failedIndexes", "")),
                *(pod.index for pod in ended),
            }
            status["failedIndexes"] = format_indexes(failed & in_range - done)
    return status


def _ending(spec, status, active):
    """Decided whether or not the Job is suspended."""
    for decided in true_conditions(status) & _FINAL.keys():
        return decided, ""
    given_up = len(parse_indexes(status.get("failedIndexes", "")))
    if status["failed"] > spec["backoffLimit"]:
        return "FailureTarget", "BackoffLimitExceeded"
    if given_up > spec.get("maxFailedIndexes", given_up):
        return "FailureTarget", "MaxFailedIndexesExceeded"
    if given_up and given_up + status["succeeded"] >= spec["completions"]:
        return "FailureTarget", "FailedIndexes"
    is_complete = status["succeeded"] >= spec["completions"] and not active
    return "SuccessCriteriaMet" if is_complete else "", ""
