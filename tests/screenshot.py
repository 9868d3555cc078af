"""Takes the dashboard's picture on a sandbox: python -m tests.screenshot LIGHT.png [DARK.png]"""

import sys
import tempfile
from pathlib import Path

from dispatcher.api import keys
from dispatcher.api.kinds import JOB, MULTIKUEUE_CLUSTER
from kfleet.client.session import Session
from kfleet.dashboard.feed import ClusterSource, following
from kfleet.dashboard.server import serving
from kfleet.sandbox.fleet import temporary_fleet
from kfleet.sandbox.jobs import Jobs
from kfleet.sandbox.manifests import GPU, build_job
from kfleet.sandbox.programs import find_programs
from kfleet.sandbox.queues import Queues
from kfleet.sandbox.waiting import run_until_interrupted, together
from tests.browser import chromium

TRAINING = "; ".join(
    [
        "echo loading checkpoint s3://models/detector/latest",
        *(
            f"echo step {n * 50} loss {2.4 * 0.87**n + 0.3:.4f} lr 3.0e-4; sleep 1"
            for n in range(13)
        ),
        "sleep infinity",
    ]
)
TEAMS = {
    "vision": ({"cpu": 48, GPU: 8}, {"on-prem": (32, 4), "cloud": (32, 4), "gpu": (32, 8)}),
    "speech": ({"cpu": 48, GPU: 12}, {"on-prem": (32, 4), "cloud": (64, 0), "gpu": (16, 8)}),
}


async def submit(jobs, name, cpu, gpus=0, script="sleep infinity", **options):
    requests = {"cpu": cpu, GPU: gpus} if gpus else cpu
    job = build_job(jobs.namespace, name, "main", requests=requests, **options)
    job["spec"]["template"]["spec"]["containers"][0]["command"] = ["sh", "-c", script]
    await jobs.cluster.client.create(JOB, job)


async def make_queues(fleet, team):
    quota, workers = TEAMS[team]
    await fleet.create_namespace(team)
    quotas = {name: {"cpu": cpu, GPU: gpus} for name, (cpu, gpus) in workers.items()}
    await Queues(fleet, team).dispatching(quotas, manager=quota, name="main", cohortName="research")


async def run_jobs(fleet):
    """One job is drained off its first worker, so that it has two attempts."""
    vision, speech = (Jobs(fleet.manager, team) for team in TEAMS)

    async def annotate(annotations):
        patch = {"metadata": {"annotations": annotations}}
        await fleet.manager.client.patch(MULTIKUEUE_CLUSTER, "", "on-prem", patch)

    await submit(speech, "tokenize-corpus", 8, script="sleep 1")
    await submit(vision, "resize-images", 4, script="exit 1")
    await together(speech.complete("tokenize-corpus"), vision.failed("resize-images"))
    prefers = {keys.PREFERRED_WORKERS: f"{keys.CLUSTER}=on-prem"}
    await submit(vision, "train-detector", 16, 4, TRAINING, annotations=prefers)
    [first] = await vision.running("train-detector", cluster="on-prem")
    await submit(speech, "evaluate-wer", 4, script="sleep 4")
    await speech.complete("evaluate-wer")
    await annotate({keys.DRAIN: "now"})
    await vision.stopped("train-detector", cluster=first.cluster)
    await vision.running("train-detector")
    await annotate({keys.DRAIN: None})
    on_gpu = {keys.REQUIRED_WORKERS: f"{keys.CLUSTER}=gpu"}
    await submit(speech, "finetune-asr", 12, 6, annotations=on_gpu)
    await submit(vision, "segment-sweep", 4, 1, pods=4)
    await submit(vision, "export-features", 24)
    await together(speech.running("finetune-asr"), vision.running("export-features"))
    await submit(speech, "distill-tts", 8, 4, annotations=on_gpu)
    await speech.wait_workload("distill-tts")
    await submit(vision, "pretrain-vit", 32, 8)


async def main(paths):
    async with temporary_fleet(await find_programs()) as fleet:
        await fleet.start()
        await together(*(make_queues(fleet, team) for team in TEAMS))
        await run_jobs(fleet)
        session = Session(fleet.manager.client, "default")
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            async with (
                following(session) as board,
                serving(board, ClusterSource(session)) as address,
                chromium(Path(folder)) as page,
            ):
                await page.open(f"{address}#Job/vision/train-detector")
                await page.shows("#log", "step 600")
                for scheme, path in zip(("light", "dark"), paths, strict=False):
                    await page.prefer(scheme)
                    path.write_bytes(await page.screenshot())


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    run_until_interrupted(main([Path(each) for each in sys.argv[1:]]))
