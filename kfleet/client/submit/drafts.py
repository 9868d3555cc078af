"""Builds a numbered job: first as a draft, then as a Job with its ConfigMap and other objects."""

import base64
import getpass
import re
import secrets
import unicodedata
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import overload

import orjson

from dispatcher.api import keys
from dispatcher.api.formats.indexes import format_indexes
from dispatcher.api.kinds import CONFIG_MAP, SECRET, SERVICE, Kind
from dispatcher.api.metadata.exports import INLINE_EXPORTS, READ_EXPORTS, exports_name
from dispatcher.api.objects import Json, annotations_of, clone, name_of
from dispatcher.api.types import (
    ConfigMap,
    Container,
    Job,
    MutableConfigMap,
    MutableContainer,
    MutableJob,
    MutableJobSpec,
    MutableObject,
    MutableSecret,
    MutableService,
)
from dispatcher.jobframework.policy.spreading import spread_problems
from kfleet.client.errors import usage_error
from kfleet.client.submit.disruption import IGNORE_DISRUPTIONS, set_on_disruption

FILES_PATH = "/kfleet-job"
KEY_PATH = "/kfleet-key"

_FILES_VOLUME = "kfleet-job"
_KEY_VOLUME = "kfleet-key"
_EXPORTS_VOLUME = "kfleet-exports"
_EXPORTS_PATH = "/kfleet-exports"
_MAX_FILES_BYTES = 1000 * 1024
_MAX_TASK_LIST = 64 * 1024
_MAX_STEM = 36
KEPT_SECONDS = 7 * 86_400


def local_user() -> str:
    """Returns the login name of the user who runs this process."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # The user's id is not in the password database.
        return "unknown"


@dataclass(frozen=True, slots=True)
class SubmissionInfo:
    """The details that squeue shows and that a Job has no field for, stored in an annotation."""

    name: str = ""
    user: str = field(default_factory=local_user)
    tasks: int = 1
    seconds: int = 0
    directory: str = ""
    command: str = ""
    output: str = ""
    error: str = ""
    account: str = ""
    qos: str = ""
    comment: str = ""
    constraint: str = ""

    def encode(self) -> str:
        readable = {
            name: value.encode(errors="replace").decode()[:1024]
            if isinstance(value, str)
            else value
            for name, value in asdict(self).items()
            if value != ""
        }
        return orjson.dumps(readable).decode()


def read_submission_info(job: Job) -> SubmissionInfo:
    """Reads the annotation. A field that is missing or has the wrong type gets its default."""
    defaults = SubmissionInfo(job["metadata"].get("name", ""), "")
    try:
        record = orjson.loads(annotations_of(job).get(keys.SUBMISSION, "{}"))
    except ValueError:
        return defaults
    if not isinstance(record, dict):
        return defaults
    known = {name: type(default) for name, default in asdict(defaults).items()}
    valid = {name: record[name] for name in known if type(record.get(name)) is known[name]}
    return SubmissionInfo(**asdict(defaults) | valid)


@dataclass(frozen=True, slots=True)
class Draft:
    """A job that has no number yet, with the files that its pods will mount."""

    job: MutableJob
    files: dict[str, bytes]
    exports: bytes = b""
    """Shell commands that set the variables of `--export`. They go in a Secret."""

    def without_secret(self) -> "Draft":
        """Returns the same draft with its exported values in the ConfigMap, not in a Secret."""
        environment = self.files["environment"] + INLINE_EXPORTS + self.exports
        return Draft(self.job, self.files | {"environment": environment})

    @property
    def is_array(self) -> bool:
        return keys.TASK_IDS in annotations_of(self.job)

    @property
    def numbers_needed(self) -> int:
        """How many job numbers to reserve. As in Slurm, each task of an array takes one."""
        return self.job["spec"]["completions"] if self.is_array else 1


@overload
def main_container(job: MutableJob) -> MutableContainer: ...
@overload
def main_container(job: Job) -> Container: ...
def main_container(job: Job) -> Container:
    """Returns the Job's first container, which runs the user's command."""
    return job["spec"]["template"]["spec"]["containers"][0]


def set_variables(container: MutableContainer, variables: dict[str, str | Json]) -> None:
    """Sets environment variables. A value that is not a string is used as the `valueFrom`."""
    kept = [entry for entry in container.get("env") or () if entry["name"] not in variables]
    container["env"] = kept + [
        {"name": name, "value": value}
        if isinstance(value, str)
        else {"name": name, "valueFrom": value}
        for name, value in variables.items()
    ]


def mount(job: MutableJob, name: str, path: str, source: Json) -> None:
    """Adds a volume, and mounts it in the main container. It replaces one of the same name."""
    pod, container = job["spec"]["template"]["spec"], main_container(job)
    pod["volumes"] = [volume for volume in pod.get("volumes") or () if volume["name"] != name]
    pod["volumes"].append({"name": name, **source})
    mounts = [entry for entry in container.get("volumeMounts") or () if entry["name"] != name]
    container["volumeMounts"] = [*mounts, {"name": name, "mountPath": path}]


def make_indexed(job: MutableJob, pods: int, overrides: MutableJobSpec) -> None:
    """Makes the Job an Indexed Job of this many pods, and drops its template's retry settings."""
    spec = job["spec"]
    spec.pop("backoffLimit", None)
    spec.pop("backoffLimitPerIndex", None)
    spec.pop("maxFailedIndexes", None)
    spec.pop("successPolicy", None)
    spec.update({"completionMode": "Indexed", "completions": pods, "parallelism": pods})
    spec.update(overrides)
    spec["podReplacementPolicy"] = "Failed"
    spec["template"]["spec"]["restartPolicy"] = "Never"
    annotations = job["metadata"].setdefault("annotations", {})
    for name in (keys.MIN_PARALLELISM, keys.COMPLETIONS_EQUAL_PARALLELISM):
        annotations.pop(name, None)


def make_array(job: MutableJob, task_ids: Sequence[int], throttle: int) -> None:
    """Makes the Job an array. Its tasks start as room allows, and one's failure stops no other."""
    policy: MutableJobSpec = {
        "backoffLimitPerIndex": 0,
        "podFailurePolicy": {"rules": [IGNORE_DISRUPTIONS]},
    }
    make_indexed(job, len(task_ids), policy)
    set_on_disruption(job, keys.RESTART_POD)
    job["metadata"]["annotations"][keys.MIN_PARALLELISM] = "1"
    set_tasks(job, task_ids, throttle)


def set_spread(job: MutableJob, is_wanted: bool) -> None:
    """Lets an array's tasks run on several workers at once, unless its template rules that out."""
    annotations = job["metadata"].setdefault("annotations", {})
    if not is_wanted:
        annotations.pop(keys.SPREAD, None)
    elif keys.SPREAD not in annotations and not spread_problems(job):
        annotations[keys.SPREAD] = "true"


def set_tasks(job: MutableJob, task_ids: Sequence[int], throttle: int) -> None:
    """Gives an array these tasks, of which `throttle` may run at a time, or all if that is 0."""
    listed, count = format_indexes(task_ids, steps=True), len(task_ids)
    if len(listed) > _MAX_TASK_LIST:
        raise usage_error(f"the list of tasks is longer than {_MAX_TASK_LIST // 1024} KiB")
    job["spec"].update({"completions": count, "parallelism": min(throttle or count, count)})
    job["metadata"]["annotations"][keys.TASK_IDS] = listed
    set_variables(main_container(job), {"KFLEET_TASK_IDS": listed})


def new_draft(
    job: MutableJob, info: SubmissionInfo, files: dict[str, bytes], exports: bytes = b""
) -> Draft:
    """Stores `info` in the Job, and returns the draft. Refuses files that overflow a ConfigMap."""
    if sum(map(len, files.values())) + len(exports) > _MAX_FILES_BYTES:
        limit = f"the limit of {_MAX_FILES_BYTES // 1024} KiB"
        raise usage_error(f"the job's script, arguments and values together exceed {limit}")
    job["metadata"]["annotations"][keys.SUBMISSION] = info.encode()
    job["spec"].setdefault("ttlSecondsAfterFinished", KEPT_SECONDS)
    return Draft(job, files, exports)


def object_name(job_name: str, number: int) -> str:
    """Returns the Job's name, which is also valid as a Service's and in its pods' host names."""
    plain = unicodedata.normalize("NFKD", job_name).encode("ascii", "ignore").decode().lower()
    words = re.sub("[^a-z0-9]+", "-", re.sub(r"\.(sh|sbatch|slurm)$", "", plain)).strip("-")
    stem = words if words[:1].isalpha() else f"job-{words}"
    return f"{stem[:_MAX_STEM].rstrip('-')}-{number}"


def is_sweep(job: Job) -> bool:
    return f"{FILES_PATH}/sweep" in (main_container(job).get("command") or ())[:2]


def files_name(job: Job) -> str:
    """Returns the name of the ConfigMap that holds the job's script and other files."""
    return f"{name_of(job)}-files"


def numbered(draft: Draft, number: int) -> tuple[MutableJob, list[tuple[Kind, MutableObject]]]:
    """Gives a draft its number. Returns the Job, and the objects that the Job will own."""
    job = clone(draft.job)
    metadata = job["metadata"]
    metadata.pop("generateName", None)
    name = metadata["name"] = object_name(read_submission_info(job).name, number)
    metadata.setdefault("labels", {})[keys.JOB_NUMBER] = str(number)
    variables: dict[str, str | Json] = {"KFLEET_NUMBER": str(number), "KFLEET_NAME": name}
    set_variables(main_container(job), variables)
    source = {"name": files_name(job), "defaultMode": 0o555}
    mount(job, _FILES_VOLUME, FILES_PATH, {"configMap": source})
    files = draft.files
    owned: list[tuple[Kind, MutableObject]] = []
    if draft.exports:
        files = files | {"environment": files["environment"] + READ_EXPORTS}
        owned.append((SECRET, _exports_secret(name, draft.exports)))
    if draft.exports or keys.EXPORTS_FROM in annotations_of(job):
        mount(job, _EXPORTS_VOLUME, _EXPORTS_PATH, {"secret": {"secretName": exports_name(name)}})
        set_variables(main_container(job), {"KFLEET_EXPORTS": _EXPORTS_PATH})
    owned.append((CONFIG_MAP, _files_config_map(files_name(job), files)))
    if not draft.is_array and job["spec"]["completions"] > 1:
        owned += _connect_nodes(job)
    return job, owned


def exports_secret_of(job: Job) -> str:
    """Returns the name of the Secret with the job's exported values, or an empty string."""
    volumes = {
        volume["name"]: volume for volume in job["spec"]["template"]["spec"].get("volumes") or ()
    }
    return str(volumes.get(_EXPORTS_VOLUME, {}).get("secret", {}).get("secretName", ""))


def _exports_secret(job_name: str, exports: bytes) -> MutableSecret:
    return {
        "metadata": {"name": exports_name(job_name), "labels": {keys.TRAVEL: "true"}},
        "immutable": True,
        "data": {"values": base64.b64encode(exports).decode()},
    }


def _files_config_map(name: str, files: dict[str, bytes]) -> MutableConfigMap:
    text, binary = {}, {}
    for file, data in files.items():
        try:
            text[file] = data.decode()
        except UnicodeDecodeError:
            binary[file] = base64.b64encode(data).decode()
    return {"metadata": {"name": name}, "immutable": True, "data": text, "binaryData": binary}


def files_of(config_map: ConfigMap) -> dict[str, bytes]:
    """Returns the files in a job's ConfigMap, by name."""
    text = {name: value.encode() for name, value in (config_map.get("data") or {}).items()}
    encoded = config_map.get("binaryData") or {}
    return text | {name: base64.b64decode(value) for name, value in encoded.items()}


def disconnect_nodes(job: MutableJob, first: Job) -> None:
    """Removes from a copy of `first` the search domain that has the name of that job."""
    dns = job["spec"]["template"]["spec"].get("dnsConfig") or {}
    if _domain_of(first) in (searches := dns.get("searches") or []):
        searches.remove(_domain_of(first))


def _domain_of(job: Job) -> str:
    return f"{name_of(job)}.{job['metadata']['namespace']}.svc.cluster.local"


def _connect_nodes(job: MutableJob) -> list[tuple[Kind, MutableObject]]:
    """Lets a job's pods reach each other, with a headless Service and the keys that srun uses."""
    name, pod = name_of(job), job["spec"]["template"]["spec"]
    job["metadata"]["annotations"][keys.SERVICE] = pod["subdomain"] = name
    # With this search domain, the name that `hostname` prints in one pod resolves in the others.
    dns = pod["dnsConfig"] = pod.get("dnsConfig") or {}
    dns["searches"] = [*(dns.get("searches") or ()), _domain_of(job)]
    mount(job, _KEY_VOLUME, KEY_PATH, {"secret": {"secretName": f"{name}-key"}})
    set_variables(main_container(job), {"KFLEET_KEY": KEY_PATH})
    service: MutableService = {
        "metadata": {"name": name},
        "spec": {
            "clusterIP": "None",
            "selector": {"batch.kubernetes.io/job-name": name},
            "publishNotReadyAddresses": True,
        },
    }
    secret: MutableSecret = {
        "metadata": {"name": f"{name}-key", "labels": {keys.TRAVEL: "true"}},
        "immutable": True,
        "stringData": {"key": f"{secrets.token_hex(32)}\n{secrets.token_hex(32)}\n"},
    }
    return [(SERVICE, service), (SECRET, secret)]
