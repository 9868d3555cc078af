import base64
import shlex
import uuid

from dispatcher.api import keys
from dispatcher.api.objects import clone
from kfleet.client.batch.arguments import Word, read_options
from kfleet.client.batch.layout import lay_out
from kfleet.client.batch.manifest import BatchRequest, draft_job
from kfleet.client.batch.options import SBATCH
from kfleet.client.batch.script import directives, from_environment, load_script, merge
from kfleet.client.submit.build import build_job
from kfleet.client.submit.drafts import numbered
from kfleet.client.submit.options import PodOptions
from kfleet.sandbox.fake_kubelet.local_pod import LocalPod


def request(text, options="", *, arguments=(), environment=None, name="job.sh", directory="/"):
    script = load_script(name, text if isinstance(text, bytes) else text.encode())
    given, _ = read_options(SBATCH, map(Word, shlex.split(options)))
    variables = from_environment(SBATCH, "SBATCH_", environment or {})
    settings = merge(directives(script), variables, given)
    return BatchRequest(
        script, arguments, settings, lay_out(settings), environment or {}, directory
    )


def base_job(*, claim=""):
    job = build_job(PodOptions(image="ubuntu"), ())
    job["metadata"] |= {"namespace": "team", "labels": {keys.QUEUE_NAME: "batch"}}
    if claim:
        pod = job["spec"]["template"]["spec"]
        pod["volumes"] = [{"name": "data", "persistentVolumeClaim": {"claimName": claim}}]
        pod["containers"][0]["volumeMounts"] = [{"name": "data", "mountPath": "/data"}]
    return job


def draft(text, options="", *, claim="", **more):
    return draft_job(base_job(claim=claim), request(text, options, **more), "kfleet")


def local_pods(drafted, folder, number=7):
    """The pods that the Job controller would make, each with the list that gets its output."""
    job, owned = numbered(drafted, number)
    name = job["metadata"]["name"]
    objects = {(kind, body["metadata"]["name"]): body for kind, body in owned}
    for body in objects.values():
        for key, text in body.get("stringData", {}).items():
            body["data"] = {key: base64.b64encode(text.encode()).decode()}

    async def fetch(kind, wanted):
        return objects.get((kind, wanted))

    def pod_at(index):
        pod, lines = clone(job["spec"]["template"]), []
        pod["metadata"] = {
            "namespace": "team",
            "name": f"{name}-{index}-abcde",
            "uid": str(uuid.uuid4()),
            "labels": {"batch.kubernetes.io/job-name": name},
        }
        pod["spec"]["hostname"] = f"{name}-{index}"
        pod["spec"]["containers"][0]["env"] += [
            {"name": "JOB_COMPLETION_INDEX", "value": str(index)}
        ]
        return LocalPod(pod, fetch, folder, lambda _, text: lines.extend(text.splitlines())), lines

    return [pod_at(index) for index in range(job["spec"]["completions"])]
