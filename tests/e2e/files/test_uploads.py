"""An uploaded folder is the working directory of every pod, and survives what can go wrong."""

import hashlib
import random

import pytest

from kfleet.sandbox.waiting import eventually

TRAIN = """\
from pathlib import Path
Path("results").mkdir()
Path("results/model.txt").write_text(Path("data/input.txt").read_text().upper())
"""
BATCH = """\
#!/bin/sh
#SBATCH --array=1-2 --output={project}/logs/%a.out
echo "task $SLURM_ARRAY_TASK_ID"
echo made > made-$SLURM_ARRAY_TASK_ID
[ $SLURM_ARRAY_TASK_ID = 1 ] || exit 0
echo new > table; echo new > notes
echo mine > {project}/notes
"""
SIZE = 48 << 20


async def test_code_goes_in_and_results_come_out(member, queues, monkeypatch):
    await queues.dispatching({"cloud": 1})
    monkeypatch.chdir(member.project)
    (member.project / "data").mkdir()
    (member.project / "data/input.txt").write_text("weights")
    (member.project / "train.py").write_text(TRAIN)

    submit = "submit --name fit --image python:3.11 --upload . --outputs results --wait"
    await member.kfleet(*submit.split(), "--", "python", "train.py")
    await member.kfleet("download", "fit", "./fit")

    assert (member.project / "fit/results/model.txt").read_text() == "WEIGHTS"


@pytest.mark.full
async def test_a_sweep_sends_its_upload_to_each_worker_once_and_keeps_its_tasks_apart(
    member, queues, jobs
):
    await queues.dispatching({"cloud": 2, "gpu": 1})
    data = random.Random(0).randbytes(2 << 20)
    (member.project / "data").write_bytes(data)
    before = await member.moved("in")

    script = "echo $n $(sha256sum < data) > result; rm data"
    flags = f"--upload={member.project}", "--outputs=result", "--each=n=0..7", "--wait"
    await member.submit("sweep", script, *flags)

    digest = hashlib.sha256(data).hexdigest()
    assert await member.stored("sweep-1") == {
        str(n): {"result": f"{n} {digest} -\n".encode()} for n in range(8)
    }
    workers = {run.cluster for run in jobs.runs()}
    assert (await member.moved("in") - before) // len(data) == len(workers)


@pytest.mark.full
async def test_sbatch_puts_back_what_the_script_made_or_changed_and_spares_local_edits(
    member, queues, monkeypatch
):
    await queues.dispatching({"cloud": 2})
    project = member.project
    monkeypatch.chdir(project)
    for name in ("table", "notes", "untouched"):
        (project / name).write_text("old\n")
    (project / "job.sh").write_text(BATCH.format(project=project))

    done = await member.kfleet("sbatch", "--image=ubuntu", "--upload=.", "--wait", "job.sh")

    files = {str(p.relative_to(project)): p.read_text() for p in project.rglob("*") if p.is_file()}
    del files["job.sh"]
    assert files == {
        **{f"logs/{task}.out": f"task {task}\n" for task in (1, 2)},
        **{f"made-{task}": "made\n" for task in (1, 2)},
        "table": "new\n",
        "notes": "mine\n",
        "untouched": "old\n",
    }
    assert "not put back" in done.stderr and "notes" in done.stderr
    assert "vanishes" not in done.stderr
    assert set((await member.stored("1"))["2"]) == {"logs/2.out", "made-2"}


@pytest.mark.full
@pytest.mark.parametrize("victim", ["archive", "manager", "link"])
async def test_a_failure_in_the_middle_of_a_transfer_loses_nothing(
    member, fleet, queues, jobs, victim
):
    await queues.dispatching({"cloud": 1})
    data, link = random.Random(victim).randbytes(SIZE), fleet.link("cloud")
    (member.project / "data").write_bytes(data)
    upload = (await member.kfleet("upload", member.project)).stdout.strip()
    pods = member.folder / "cloud"
    blocks = fleet.manager.folder / "archive/objects/namespaces" / member.namespace / "blocks"

    async def interrupt(progress, whole):
        """Holds the transfer still once it has begun, so that the failure falls within it."""
        link.slow(0.05)
        await eventually(progress, what="the transfer to begin")
        link.silence()
        assert progress() < whole
        if victim == "link":
            link.cut()
            await eventually(
                lambda: fleet.archive.metric("kfleet_worker_healthy", cluster="cloud"),
                lambda up: not up,
            )
            link.restore()
        else:
            process = fleet.archive if victim == "archive" else fleet.manager.process
            await process.kill()
            link.restore()
            await process.start()

    flip = "tr 'a-z' 'b-za' < data > copy"
    await member.submit(
        "big", f"{flip}; {member.until('go')}", f"--upload={upload}", "--outputs=copy"
    )
    await interrupt(
        lambda: sum(f.stat().st_size for f in pods.glob("pods/*/volumes/*/job/data")), SIZE
    )
    await eventually(lambda: list(pods.glob("pods/*/volumes/*/job/copy")), timeout=60)
    known = len(list(blocks.glob("*/*")))
    member.allow("go")
    await interrupt(lambda: len(list(blocks.glob("*/*"))) - known, SIZE >> 22)

    await jobs.complete("big", timeout=60)
    letters = bytes(range(ord("a"), ord("z") + 1))
    expected = data.translate(bytes.maketrans(letters, letters[1:] + b"a"))
    assert await member.stored("big") == {"": {"copy": expected}}
    assert jobs.ran_once("big")
