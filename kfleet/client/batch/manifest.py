"""Builds the draft of a batch job from its script and options, and warns about likely mistakes.

Whatever a user wrote is quoted for the shell before it reaches the launcher.
"""

import os
import posixpath
import re
import shlex
import socket
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from pathlib import PurePosixPath

from dispatcher.api import keys
from dispatcher.api.formats.times import format_time
from dispatcher.api.metadata.files import WORK_FOLDER, is_within
from dispatcher.api.metadata.time_limits import LONGEST_LIMIT
from dispatcher.api.objects import Json, annotations_of, clone, labels_of
from dispatcher.api.types import Container, Job, MutableContainer, MutableJob, ResourceRequirements
from dispatcher.integrations.deadlines import IGNORE_REQUEUE, REQUEUE_EXIT_CODE, SCRIPT_ALLOWANCE
from dispatcher.jobframework.job import holds
from kfleet.client.batch.advice import script_warnings
from kfleet.client.batch.arguments import Settings
from kfleet.client.batch.layout import Layout
from kfleet.client.batch.mail import mail_warnings
from kfleet.client.batch.script import Script
from kfleet.client.batch.values import Array, Signal
from kfleet.client.submit import drafts
from kfleet.client.submit.build import GPU, add_pod_metadata
from kfleet.client.submit.disruption import IGNORE_DISRUPTIONS, set_on_disruption
from kfleet.client.submit.profiles import set_resources

HOME = "/kfleet"
LAUNCHER = "kfleet-launcher"

_KILL_WAIT = 30
_RESTARTS = "batch.kubernetes.io/job-index-ignored-failure-count"
_SRUN_SCRIPT = b'#!/bin/sh\nexec srun "$@"\n'
_FAILED = {"action": "FailJob", "onExitCodes": {"operator": "NotIn", "values": [0, 137, 143]}}
"""Puts the exit code into the Job's condition. The Job controller applies such a rule even to pods
that it has stopped itself, so the codes of a stopped pod are left to `backoffLimit`.
"""
_TRANSIENT_VOLUMES = {"emptyDir", "ephemeral", "configMap", "secret", "projected", "downwardAPI"}
_SET_BY_ANY_SHELL = re.compile("HOME|PATH|PWD|USER|HOSTNAME|SHELL|TMPDIR|LANG|_|.*_PATH|SLURM.*")


@dataclass(frozen=True, slots=True)
class BatchRequest:
    """A script to run, with its arguments, its options and where it is submitted from."""

    script: Script
    arguments: Sequence[str]
    settings: Settings
    layout: Layout
    environment: Mapping[str, str]
    """The submitter's environment variables."""
    directory: str = "/"
    """The submitter's working directory."""
    streams: bool = False
    """Whether the output goes to the terminal, as with srun, and not to a file."""

    @property
    def name(self) -> str:
        return str(self.settings.get("job-name") or self.script.name)


def srun_request(
    command: Sequence[str],
    settings: Settings,
    layout: Layout,
    environment: Mapping[str, str],
    directory: str,
) -> BatchRequest:
    """Builds the request of srun: a job whose script runs `command` as its only step."""
    files = (name for name in ("input", "output", "error") if name in settings)
    options = [f"--{name}={settings.get(name)}" for name in files]
    if "label" in settings:
        options.append("--label")
    script = Script(PurePosixPath(command[0]).name, _SRUN_SCRIPT)
    arguments = [*options, "--", *command]
    return BatchRequest(script, arguments, settings, layout, environment, directory, streams=True)


@dataclass(frozen=True, slots=True)
class PodPaths:
    """Where a script starts, works and writes its output, as paths in the pod.

    An empty directory means the image's working directory, and an empty output means no file.
    """

    start: str
    directory: str
    output: str


def draft_job(job: MutableJob, request: BatchRequest, launcher_image: str) -> drafts.Draft:
    """Turns a Job that was built from a profile or an image into the batch job, in place."""
    settings, layout, container = request.settings, request.layout, drafts.main_container(job)
    paths = pod_paths(job, request)
    if array := settings.get("array"):
        drafts.make_array(job, array.task_ids, array.throttle)
    else:
        drafts.make_indexed(job, layout.nodes, {"backoffLimit": 0})
    _set_failure_policy(job, request)
    set_resources(container, _resources(request, container))
    labels, annotations = (f"pod-template-{part}" for part in ("label", "annotation"))
    add_pod_metadata(job, dict(settings.every(labels)), dict(settings.every(annotations)))
    _add_launcher(job, launcher_image)
    if "time" in settings:
        set_deadline(job, settings.get("time"))
    flavors = [job["metadata"]["annotations"].get(keys.FLAVOR, "")] * ("constraint" in settings)
    events = {
        holds.EVICTION: not may_requeue(settings) and not array,
        holds.DEAD_DEPENDENCY: settings.get("kill-on-invalid-dep") == "yes"
        and settings.get("dependency"),
    }
    begin = settings.get("begin", 0)
    wanted = {
        keys.FLAVOR: ", ".join(dict.fromkeys(filter(None, [*flavors, layout.gpus.model]))),
        keys.BEGIN: format_time(begin) if begin > time.time() else "",
        keys.CANCEL_ON: ",".join(event for event, is_asked in events.items() if is_asked),
        keys.DEPENDENCY: str(settings.get("dependency") or ""),
        keys.HOLD: "user" if "hold" in settings else "",
    }
    job["metadata"]["annotations"] |= {key: value for key, value in wanted.items() if value}
    drafts.set_spread(job, bool(array) and "no-spread" not in settings)
    info = drafts.SubmissionInfo(
        request.name,
        tasks=layout.tasks,
        seconds=settings.get("time", 0),
        directory=paths.directory,
        command=shlex.join([request.script.name, *request.arguments]),
        output=paths.output,
        error=settings.get("error", ""),
        account=settings.get("account", ""),
        qos=settings.get("qos", ""),
        comment=settings.get("comment", ""),
        constraint=settings.given["constraint"].text if "constraint" in settings else "",
    )
    files = {
        "script": request.script.content,
        "settings": assignments("", _launcher_settings(request, info, paths)),
        "environment": assignments("export ", _slurm_variables(request, job)),
    }
    return drafts.new_draft(job, info, files, assignments("export ", _exported(request)))


def may_requeue(settings: Settings) -> bool:
    """Of --requeue and --no-requeue, the last one counts."""
    names = [setting.option.name for setting in settings.all if "requeue" in setting.option.name]
    return names[-1:] != ["no-requeue"]


def _set_failure_policy(job: MutableJob, request: BatchRequest) -> None:
    rules: list[Json] = [] if "array" in request.settings else [_FAILED]
    if not may_requeue(request.settings):
        set_on_disruption(job, "fail")
    elif request.layout.nodes == 1:
        set_on_disruption(job, keys.RESTART_POD)
        rules[:0] = [IGNORE_DISRUPTIONS, IGNORE_REQUEUE]
    else:
        # A script on several nodes cannot carry on with one of them replaced.
        set_on_disruption(job, keys.RESTART_JOB)
        rules[:0] = [IGNORE_REQUEUE]
    job["spec"]["podFailurePolicy"] = {"rules": rules}


def _resources(request: BatchRequest, container: Container) -> ResourceRequirements:
    """Returns the pod's resources. The template's CPUs are kept unless the options ask for CPUs."""
    layout, settings = request.layout, request.settings
    amounts = {
        "memory": f"{layout.memory_mib}Mi" if layout.memory_mib else "",
        "ephemeral-storage": f"{settings.get('tmp')}Mi" if "tmp" in settings else "",
        GPU: str(layout.gpus.count) if layout.gpus.count else "",
    }
    limits = {name: amount for name, amount in amounts.items() if amount}
    own = container.get("resources") or {}
    stated = "cpu" in (own.get("requests") or {}) or "cpu" in (own.get("limits") or {})
    keep = stated and layout.cpus == 1 and "cpus-per-task" not in settings
    return {"requests": limits | ({} if keep else {"cpu": str(layout.cpus)}), "limits": limits}


def set_deadline(job: MutableJob, seconds: int) -> None:
    """Backs the launcher's clock with a deadline that the kubelet enforces, and the manager reads.

    An unlimited job gets the longest deadline, so that it is not given its queue's default.
    """
    pod = job["spec"]["template"]["spec"]
    deadline = seconds + SCRIPT_ALLOWANCE if seconds else LONGEST_LIMIT
    pod["activeDeadlineSeconds"] = min(deadline, pod.get("activeDeadlineSeconds", LONGEST_LIMIT))


def _add_launcher(job: MutableJob, image: str) -> None:
    """Makes the launcher the container's command, and adds the init container that installs it."""
    pod, container = job["spec"]["template"]["spec"], drafts.main_container(job)
    drafts.mount(job, LAUNCHER, HOME, {"emptyDir": {}})
    # A login shell resets PATH, but /usr/local/bin is always on it.
    container["volumeMounts"] += [
        {"name": LAUNCHER, "mountPath": f"/usr/local/bin/{name}", "subPath": f"bin/{name}"}
        for name in ("srun", "scontrol")
    ]
    container["command"] = ["/bin/sh", f"{HOME}/start.sh"]
    container.pop("args", None)
    drafts.set_variables(
        container,
        {
            "KFLEET_HOME": HOME,
            "KFLEET_JOB": drafts.FILES_PATH,
            "KFLEET_POD_IP": {"fieldRef": {"fieldPath": "status.podIP"}},
            "KFLEET_ATTEMPT": {
                "fieldRef": {"fieldPath": f"metadata.annotations['{keys.ATTEMPT}']"}
            },
            "KFLEET_RESTARTS": {"fieldRef": {"fieldPath": f"metadata.annotations['{_RESTARTS}']"}},
            "KFLEET_INTERRUPTED": {
                "fieldRef": {"fieldPath": f"metadata.annotations['{keys.INTERRUPTED}']"}
            },
        },
    )
    install: MutableContainer = {
        "name": LAUNCHER,
        "image": image,
        "command": ["python3", "-m", "kfleet.slurm.launcher", HOME],
        "volumeMounts": [{"name": LAUNCHER, "mountPath": HOME}],
    }
    # With the main container's settings, it passes the same policies and needs no more quota.
    if "resources" in container:
        install["resources"] = clone(container["resources"])
    if "securityContext" in container:
        install["securityContext"] = clone(container["securityContext"])
    pod["initContainers"] = [install, *(pod.get("initContainers") or ())]
    pod.setdefault("terminationGracePeriodSeconds", _KILL_WAIT)


def _launcher_settings(
    request: BatchRequest, info: drafts.SubmissionInfo, paths: PodPaths
) -> dict[str, object]:
    """Returns the shell variables that the launcher's scripts read."""
    settings, layout = request.settings, request.layout
    signal: Signal = settings.get("signal") or Signal("", 0, False)
    per_task = settings.get("gpus-per-task")
    return {
        "job_name": request.name,
        "job_user": info.user,
        "job_arguments": shlex.join(request.arguments),
        "job_nodes": layout.nodes,
        "job_tasks": layout.tasks,
        "tasks_given": "1" if "ntasks" in settings else "",
        "requeue_code": REQUEUE_EXIT_CODE if may_requeue(settings) else "",
        "node_cpus": layout.cpus,
        "task_cpus": settings.get("cpus-per-task", 1),
        "task_gpus": per_task.count if per_task else 0,
        "array_job": "1" if "array" in settings else "",
        "start_dir": paths.start,
        "job_dir": settings.get("chdir", ""),
        "job_input": "" if request.streams else settings.get("input", ""),
        "job_output": paths.output,
        "job_error": "" if request.streams else settings.get("error", ""),
        "open_mode": settings.get("open-mode", "truncate"),
        "time_limit": info.seconds,
        "warning_signal": signal.name,
        "warning_seconds": signal.seconds_before_end,
        "warn_script": "1" if signal.to_script else "",
    }


def _slurm_variables(request: BatchRequest, job: Job) -> dict[str, object]:
    """Returns the SLURM_* variables known at submission. Some are set only with their option."""
    settings, layout = request.settings, request.layout
    namespace = job["metadata"]["namespace"]
    # Programs such as PyTorch Lightning start their own ranks only if SLURM_NTASKS is not set.
    asks_for_tasks = any(
        name in settings for name in ("ntasks", "ntasks-per-node", "ntasks-per-gpu")
    )
    asks_for_tasks |= "gpus" in settings and "gpus-per-task" in settings
    values: dict[str, object] = {
        "CLUSTER_NAME": namespace,
        "JOB_ACCOUNT": settings.get("account") or namespace,
        "JOB_QOS": settings.get("qos") or "normal",
        "JOB_NAME": request.name,
        "JOB_USER": drafts.local_user(),
        "JOB_PARTITION": labels_of(job).get(keys.QUEUE_NAME, ""),
        "SUBMIT_HOST": socket.gethostname(),
        **dict.fromkeys(("JOB_NUM_NODES", "NNODES"), layout.nodes),
        **dict.fromkeys(("NTASKS", "NPROCS"), asks_for_tasks and layout.tasks),
        "TASKS_PER_NODE": repeated(layout.tasks_on),
        "CPUS_ON_NODE": layout.cpus,
        "JOB_CPUS_PER_NODE": repeated([layout.cpus] * layout.nodes),
        "GPUS_ON_NODE": layout.gpus.count,
        "MEM_PER_NODE": settings.get("mem") or ("mem-per-task" in settings and layout.memory_mib),
        "JOB_DEPENDENCY": settings.get("dependency"),
    }
    for name in ("cpus-per-task", "cpus-per-gpu", "ntasks-per-node", "mem-per-cpu", "mem-per-gpu"):
        values[name.upper().replace("-", "_")] = settings.get(name)
    for name in ("gpus", "gpus-per-node", "gpus-per-task", "ntasks-per-gpu"):
        values[name.upper().replace("-", "_")] = name in settings and settings.given[name].text
    variables = {f"SLURM_{name}": value for name, value in values.items() if value}
    return variables | (_array_variables(settings.get("array")) if "array" in settings else {})


def _array_variables(array: Array) -> dict[str, object]:
    ids = array.task_ids
    steps = {second - first for first, second in pairwise(ids)}
    return {
        "SLURM_ARRAY_TASK_COUNT": len(ids),
        "SLURM_ARRAY_TASK_MIN": ids[0],
        "SLURM_ARRAY_TASK_MAX": ids[-1],
        "SLURM_ARRAY_TASK_STEP": steps.pop() if len(steps) == 1 else 1,
    }


def repeated(counts: Sequence[int]) -> str:
    """Formats counts as Slurm does, so that 2, 2, 1 becomes `2(x2),1`."""
    runs = ((count, len(list(alike))) for count, alike in groupby(counts))
    return ",".join(f"{count}(x{times})" if times > 1 else str(count) for count, times in runs)


def _exported(request: BatchRequest) -> dict[str, object]:
    named = request.settings.get("export", {}).items()
    values = {name: request.environment.get(name) if v is None else v for name, v in named}
    return {name: value for name, value in values.items() if value is not None}


def assignments(prefix: str, values: Mapping[str, object]) -> bytes:
    lines = (f"{prefix}{name}={shlex.quote(str(value))}\n" for name, value in values.items())
    return os.fsencode("".join(lines))


def pod_paths(job: Job, request: BatchRequest) -> PodPaths:
    """Chooses the paths. The job starts in its upload, or where it was submitted if it can."""
    settings = request.settings
    start = request.directory if _persists(job, request.directory) else ""
    if keys.UPLOAD in annotations_of(job):
        start = WORK_FOLDER
    base = start or drafts.main_container(job).get("workingDir", "")
    directory = posixpath.join(base, settings.get("chdir", "")).rstrip("/") or base
    default = "slurm-%A_%a.out" if "array" in settings else "slurm-%j.out"
    output = settings.get("output", default if _persists(job, directory) else "")
    return PodPaths(start, directory, "" if request.streams else output)


def _persists(job: Job, path: str) -> bool:
    """Whether a path in the main container is an output, or on a volume that outlasts the pod."""
    if annotations_of(job).get(keys.CHANGED_OUTPUTS) == "true" and is_within(
        posixpath.normpath(path), WORK_FOLDER
    ):
        return True
    volumes = {
        volume["name"]: volume for volume in job["spec"]["template"]["spec"].get("volumes") or ()
    }
    holding = [
        mount
        for mount in drafts.main_container(job).get("volumeMounts") or ()
        if f"{posixpath.normpath(path)}/".startswith(mount["mountPath"].rstrip("/") + "/")
    ]
    if not holding:
        return False
    innermost = max(holding, key=lambda mount: len(mount["mountPath"]))
    sources = set(volumes.get(innermost["name"], ())) - {"name"}
    return bool(sources) and not (innermost.get("readOnly") or sources & _TRANSIENT_VOLUMES)


def warnings_for(job: Job, request: BatchRequest) -> Iterator[str]:
    """Yields a warning for each thing that would not work as it does under Slurm."""
    settings, script = request.settings, request.script
    yield from settings.warnings()
    yield from mail_warnings(settings)
    directory = pod_paths(job, request).directory
    lost = "is on no persistent volume, and vanishes with the pod"
    if not request.streams and not _persists(job, directory):
        yield f"the working directory {directory or 'of the image'} {lost}"
    for name in filter(settings.__contains__, ("output", "error")):
        file = posixpath.join(directory, settings.get(name))
        if not (file.startswith("/dev/") or _persists(job, file)):
            yield settings.given[name].describe(f"{lost}; kfleet logs has the output too")
    if "signal" in settings and not settings.get("time"):
        yield settings.given["signal"].describe("has no effect without --time")
    if request.layout.nodes < settings.get("nodes", (0,))[0]:
        yield settings.given["nodes"].describe(
            f"lowered to {request.layout.nodes}, one for each task"
        )
    if "array" in settings and not may_requeue(settings):
        yield settings.given["no-requeue"].describe(
            "a task fails if its node is drained, but runs again if the array is evicted"
        )
    yield from script_warnings(script)
    if "ignore-pbs" not in settings and re.search("^#(PBS|BSUB) ", script.text, re.MULTILINE):
        yield f"{script.name}: its #PBS or #BSUB lines have no effect; only #SBATCH is read"
    if names := _unexported_variables(request, job):
        yield f"the job has its image's environment; to pass yours on, add --export={names}"


def _unexported_variables(request: BatchRequest, job: Job) -> str:
    """Lists the submitter's variables that the script reads, and that the job will not get."""
    text = request.script.text
    given = {entry["name"] for entry in drafts.main_container(job).get("env") or ()}
    given |= {*request.settings.get("export", ()), *re.findall(r"\b(\w+)(?:=| in )", text)}
    read = set(re.findall(r"\$\{?(\w+)", text)) & set(request.environment)
    return ",".join(sorted(name for name in read - given if not _SET_BY_ANY_SHELL.fullmatch(name)))
