"""The sidecar's script waits, extracts and reports as the archive and the agent expect."""

import asyncio
import io
import random
import tarfile
from dataclasses import replace

import pytest

from dispatcher.api.trees import Entry
from dispatcher.sidecar.remote import CommandError
from kfleet.sandbox.waiting import eventually
from manager.archive.transfer import tar

LONG = "d" * 120


async def chunks_of(data, size=1 << 15):
    for start in range(0, len(data), size):
        yield data[start : start + size]


def archive(*entries):
    parts = (tar.header(entry, 1000) + data + tar.padding(len(data)) for entry, data in entries)
    return b"".join(parts) + tar.END


UPLOAD = archive(
    (Entry(LONG, "d", 0o555), b""),
    (Entry(f"{LONG}/run.sh", "f", 0o755, 2), b"hi"),
    (Entry(f"{LONG}/up", "l", 0o777, target=f"../{LONG}/run.sh"), b""),
    (Entry(".env\udcff", "f", 0o600, 600), b"x" * 600),
)


def assert_uploaded(work):
    script = work / LONG / "run.sh"
    assert (script.stat().st_mode & 0o777, script.stat().st_mtime) == (0o755, 1000)
    assert (work / LONG / "up").read_bytes() == b"hi"
    assert (work / ".env\udcff").read_bytes() == b"x" * 600


async def test_a_transfer_that_was_cut_off_is_repeated_and_then_the_pod_goes_on(pod):
    with pytest.raises(CommandError):
        await pod.sidecar.send(chunks_of(UPLOAD[:-1600]), "put", str(pod.work))
    await pod.sidecar.send(chunks_of(UPLOAD), "put", str(pod.work))
    assert pod.first.returncode is None

    await pod.sidecar.call("release", "in", "0")

    assert await pod.first.wait() == 0
    assert_uploaded(pod.work)


async def test_a_release_with_a_failure_says_why_and_a_restarted_container_waits_again(pod):
    await pod.sidecar.call("release", "in", "85", "no such $(upload) \\n")
    assert await pod.first.communicate() == (b"", b"no such $(upload) \\n\n")
    assert pod.first.returncode == 85
    assert not (pod.tools / "state/in.released").exists()


async def test_another_pod_of_the_same_name_is_left_alone(pod):
    other = {"metadata": {"namespace": "team", "name": "fit-abc", "uid": "pod-2"}}
    with pytest.raises(CommandError, match="another pod"):
        await replace(pod.sidecar, pod=other).call("release", "in", "0")


async def test_the_last_container_outlives_a_signal_and_records_the_checkpoint_at_that_moment(pod):
    (pod.work / "ckpt").write_text("saved")
    last = await pod.start("out", pod.work / "ckpt")
    waiting = asyncio.create_task(pod.sidecar.call("await-stop"))
    await eventually((pod.tools / "state/watcher").exists, what="the watcher")
    await eventually(lambda: _traps_signals(last.pid), what="the trap")

    last.terminate()

    await waiting
    assert "/ckpt" in await pod.sidecar.call("recall", "stopped")
    assert last.returncode is None
    await pod.sidecar.call("release", "out", "0")
    assert await last.wait() == 0


def _traps_signals(pid):
    with open(f"/proc/{pid}/status") as status:  # noqa: PTH123
        caught = next(line for line in status if line.startswith("SigCgt"))
    return int(caught.split()[1], 16) & 1 << 14


async def test_without_an_upload_relative_paths_still_lead_into_the_image(bare_pod, tmp_path):
    image = tmp_path / "app"
    (image / "results").mkdir(parents=True)
    for name in ("train.py", ".config", "results/old"):
        (image / name).write_text(name)

    await bare_pod.start("in", bare_pod.work, "inherit", "results", cwd=image)
    await bare_pod.sidecar.call("recall", "initial")

    assert (bare_pod.work / "train.py").readlink() == image / "train.py"
    assert (bare_pod.work / ".config").read_text() == ".config"
    assert not (bare_pod.work / "results").is_symlink()
    assert (bare_pod.work / "results/old").read_text() == "results/old"


async def test_what_one_pod_seeds_another_takes(pod, tmp_path):
    async def seed():
        async with pod.sidecar.output("seed", str(pod.work)) as chunks:
            return b"".join([chunk async for chunk in chunks])

    seeding = asyncio.create_task(seed())
    assert await pod.sidecar.call("await-agent") == "seed"
    await pod.sidecar.send(chunks_of(UPLOAD), "put", str(pod.work))
    await pod.sidecar.call("uploaded")
    copy = await seeding
    with pytest.raises(CommandError):
        await pod.sidecar.send(chunks_of(copy), "take", str(pod.work))

    for name in ("uploaded", "direct", "seeder"):
        (pod.tools / "state" / name).unlink()
    await pod.sidecar.send(chunks_of(copy), "take", str(tmp_path / "second"))
    await pod.sidecar.call("confirm")

    assert await pod.sidecar.call("await-agent") == "done"
    assert_uploaded(tmp_path / "second")


@pytest.mark.parametrize("seed", range(5))
async def test_what_is_written_is_what_tarfile_and_the_reader_read(seed):
    rng = random.Random(seed)
    sizes = (0, 1, 511, 512, 513, 70_000)
    files = {
        "n" * rng.choice((1, 98, 99, 100, 101, 511, 512)) + str(n): rng.randbytes(rng.choice(sizes))
        for n in range(10)
    }
    data = archive(*((Entry(name, "f", 0o644, len(body)), body) for name, body in files.items()))

    with tarfile.open(fileobj=io.BytesIO(data)) as library:
        assert {info.name: library.extractfile(info).read() for info in library} == files
    reader, found = tar.Reader(chunks_of(data * 2, rng.choice((7, 512, 9999)))), []
    while member := await reader.next():
        found.append((member.name, b"".join([part async for part in reader.content(member.size)])))
    assert found == [*files.items()] * 2


async def test_a_size_too_large_for_octal_digits_is_kept():
    block = tar.header(Entry("big", "f", 0o644, 9 << 30), 0)
    assert tarfile.TarInfo.frombuf(block, "utf-8", "strict").size == 9 << 30
    assert (await tar.Reader(chunks_of(block)).next()).size == 9 << 30
