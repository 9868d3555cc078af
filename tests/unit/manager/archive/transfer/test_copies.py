"""Files are read from a pod whole, or not at all, whatever they are called and whatever it says."""

import io
import os
import tarfile
from contextlib import asynccontextmanager, nullcontext

import pytest

from dispatcher.jobframework.files.plan import Place
from dispatcher.kube.errors import ApiError
from manager.archive.store import CHECKPOINT, OUTPUTS
from manager.archive.transfer.copies import ChangingError, Copier, SupersededError
from tests.unit.manager.archive.support import JOB, make_store, noise, read

ODD_NAMES = ["-rf", "a b", "new\nline", "end\n", "back\\nslash", "\udcff", "x" * 200, "é*", "$(id)"]


@pytest.fixture
def store(tmp_path):
    return make_store(tmp_path / "store", max_files=50, max_output_size="20Mi")


def copier_of(store, sidecar, is_current=lambda: True):
    return Copier(store, store.job(JOB), "", sidecar, is_current)


def fill(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def place(pod, *names):
    return [Place(str(pod.work), "", names)]


async def test_outputs_keep_their_names_modes_and_inner_links_and_say_what_is_left_out(pod, store):
    files = {f"out/{name}": os.fsencode(name) for name in ODD_NAMES}
    files |= {"out/deep/big": noise(5 << 20), "out/empty": b"", "v9.pt": b"model", "other": b"no"}
    fill(pod.work, files)
    out = pod.work / "out"
    (out / "a b").chmod(0o700)
    (out / "hollow").mkdir()
    (out / "twin").hardlink_to(out / "-rf")
    for name, target in (("near", "deep/big"), ("whole", out / "empty"), ("far", "/etc/passwd")):
        (out / name).symlink_to(target)
    (pod.work / "latest").symlink_to("v9.pt")
    os.mkfifo(out / "pipe")
    copier = copier_of(store, pod.sidecar)

    ref = await copier.copy(await copier.look(place(pod, "out", "latest", "absent")), OUTPUTS, {})

    del files["other"]
    files |= {"latest": files.pop("v9.pt"), "out/twin": b"-rf"}
    assert await read(store, ref.tree) == files
    entries = {entry.path: entry for entry in (await store.read_tree("team", ref.tree)).entries}
    assert (entries["out/a b"].mode, entries["out/hollow"].type) == (0o700, "d")
    assert (entries["out/near"].target, entries["out/whole"].target) == ("deep/big", "empty")
    assert sorted(ref.notes) == [
        "'out/far' was left out, as it is a link to '/etc/passwd', which lies outside.",
        "'out/pipe' was left out, as it is not a file, a folder or a link.",
        "The job left nothing at absent.",
    ]


async def test_a_link_whose_target_is_not_stored_gets_a_note(pod, store):
    fill(pod.work, {"ckpt/9.pt": b"best", "results/v1/model": b"kept", "logs/a/b": b"kept"})
    whole = {"last": "v1", "model": "last/model", "logs": "../logs", "here": "."}
    broken = {"best.pt": "../ckpt/9.pt", "chain": "best.pt", "loop": "loop", "no": "last/no"}
    for name, target in (whole | broken).items():
        (pod.work / "results" / name).symlink_to(target)
    copier = copier_of(store, pod.sidecar)

    ref = await copier.copy(await copier.look(place(pod, "results", "logs/a/b")), OUTPUTS, {})

    assert sorted(ref.notes) == [
        f"'results/{name}' is a link to '{target}', which is not among the stored files."
        for name, target in broken.items()
    ]


async def test_a_checkpoint_that_changes_during_its_copy_leaves_the_last_good_one(pod, store):
    fill(pod.work, {"ckpt/weights": b"one", "ckpt/step": b"1"})
    copier = copier_of(store, pod.sidecar)
    first = await copier.look(place(pod, "ckpt"))
    good = await copier.copy(first, CHECKPOINT, {}, must_not_change=True)

    fill(pod.work, {"ckpt/weights": b"second"})
    listed = await copier.look(place(pod, "ckpt"))
    fill(pod.work, {"ckpt/step": b"22"})
    with pytest.raises(ChangingError):
        await copier.copy(listed, CHECKPOINT, {}, must_not_change=True)

    assert (await store.job(JOB).tree(CHECKPOINT)).tree == good.tree
    assert await read(store, good.tree) == {"ckpt/weights": b"one", "ckpt/step": b"1"}


async def test_a_file_is_read_again_unless_it_was_at_rest_when_it_was_last_listed(pod, store):
    fill(pod.work, {"ckpt/weights": b"one"})
    copier = copier_of(store, pod.sidecar)

    async def copy(seconds_later):
        snapshot = await copier.look(place(pod, "ckpt"))
        [listing] = snapshot.listings.values()
        listing.time = max(entry.changed for entry in listing.found.values()) + seconds_later
        pod.calls.clear()
        ref = await copier.copy(snapshot, CHECKPOINT, {})
        return snapshot.is_settled, "read" in pod.calls, await read(store, ref.tree)

    assert await copy(0) == (False, True, {"ckpt/weights": b"one"})
    fill(pod.work, {"ckpt/weights": b"two"})
    assert await copy(1) == (True, True, {"ckpt/weights": b"two"})
    assert await copy(1) == (True, False, {"ckpt/weights": b"two"})


async def test_an_abandoned_attempt_stores_nothing(pod, store):
    fill(pod.work, {"out/a": b"late"})
    copier = copier_of(store, pod.sidecar, is_current=lambda: False)
    with pytest.raises(SupersededError):
        await copier.copy(await copier.look(place(pod, "out")), OUTPUTS, {})
    assert await store.job(JOB).tree(OUTPUTS) is None


@pytest.mark.parametrize("role", [OUTPUTS, CHECKPOINT])
@pytest.mark.parametrize(
    ("other", "is_refused"),
    [
        ({"podCreated": "2026-01-01T10:00:00Z"}, True),
        ({}, False),
        ({"podCreated": "2026-01-01T10:00:09Z"}, False),
        ({"podCreated": "2026-01-01T10:00:00Z", "attempt": 2}, False),
        ({"podCreated": "2026-01-01T10:00:00Z", "workload": "b"}, False),
    ],
)
async def test_a_pod_does_not_replace_what_a_later_pod_of_its_run_stored(
    store, role, other, is_refused
):
    async def copy(name, details):
        copier = copier_of(store, Liar(listing(name.encode(), size=0), member(name)))
        await copier.copy(await copier.look([Place("/work", "", (".",))]), role, details)

    first = {"worker": "w1", "workload": "a", "attempt": 1, "podCreated": "2026-01-01T10:00:05Z"}
    await copy("first", first)
    with pytest.raises(SupersededError) if is_refused else nullcontext():
        await copy("second", first | other)
    stored = await store.job(JOB).tree(role)
    assert await read(store, stored.tree) == {"first" if is_refused else "second": b""}


class Liar:
    """A sidecar that answers `list` and `read` with what it is given."""

    def __init__(self, listing, archive=b""):
        self.client = type("Client", (), {"name": "worker"})
        self._answers = {"list": listing, "read": archive}

    @asynccontextmanager
    async def output(self, verb, *_arguments, **_options):
        async def chunks():
            answer = self._answers[verb]
            for chunk in [answer] if isinstance(answer, bytes) else answer:
                yield chunk

        yield chunks()


def listing(*names, size=1):
    return b"9" + b"".join(b"\n//81a4 %d 1 1 1 %s" % (size, name) for name in names) + b"\n"


def member(name, kind=tarfile.REGTYPE, size=0, target=""):
    info = tarfile.TarInfo(name)
    info.type, info.size, info.linkname = kind, size, target
    return info.tobuf(tarfile.GNU_FORMAT)


def endless(first, chunk):
    yield first
    while True:
        yield chunk


@pytest.mark.parametrize(
    ("answers", "complaint"),
    [
        ((listing(b"./out/../../etc/x"),), "not a plain relative path"),
        ((listing(b"./out/a", size=1 << 40),), "which is the limit"),
        ((listing(*(b"./out/%d" % n for n in range(60))),), "more than 50 files"),
        ((endless(b"9", b"\n//81a4 1 1 1 1 ./same" * 999),), "more than 50 files"),
        ((endless(b"9\n//", b"x" * 999),), "malformed"),
        ((b"what\n",), "malformed"),
        ((listing(b"./out/a"), member("../../escape")), "not expected"),
        ((listing(b"./out/a"), member("./out/b")), "not expected"),
        ((listing(b"./out/a"), member("./out/a", size=9) + b"cut"), "cut short"),
        ((listing(b"./out/a"), b""), "did not send 'out/a'"),
        ((listing(b"./out/a"), b"x" * 512), "format"),
        ((listing(b"./out/a"), endless(b"", bytes(512))), "too many empty blocks"),
        ((listing(b"./out/a"), member("x", b"L", 1 << 30)), "too long"),
        ((listing(b"./a"), endless(member("./a", size=1 << 40), bytes(1 << 20))), "the limit"),
        (
            (listing(b"./a", b"./a/b"), member("./a", tarfile.SYMTYPE, 0, "c") + member("./a/b")),
            "not inside a folder",
        ),
    ],
)
async def test_a_pod_that_lies_gets_an_error_and_nothing_is_stored(store, answers, complaint):
    copier = copier_of(store, Liar(*answers))
    with pytest.raises(ApiError, match=complaint):
        await copier.copy(await copier.look([Place("/work", "", (".",))]), OUTPUTS, {})
    assert await store.job(JOB).tree(OUTPUTS) is None


async def test_a_device_is_left_out_and_a_broken_connection_costs_only_one_file(store):
    whole = io.BytesIO()
    for name in "ab":
        whole.write(member(f"./{name}", size=1) + name.encode().ljust(512, b"\0"))

    class Flaky(Liar):
        def output(self, verb, *arguments, given=b""):
            if verb == "read":
                asked.append(given)
                rest = whole.getvalue()[1024:] + member("./c", tarfile.CHRTYPE)
                self._answers[verb] = rest if asked[1:] else whole.getvalue()[:1600]
            return super().output(verb)

    asked = []
    copier = copier_of(store, Flaky(listing(b"./a", b"./b", b"./c")))
    ref = await copier.copy(await copier.look([Place("/work", "", (".",))]), OUTPUTS, {})
    assert await read(store, ref.tree) == {"a": b"a", "b": b"b"}
    assert asked == [b"./a\0./b\0./c\0", b"./b\0./c\0"]
    assert ref.notes == ("'c' was left out, as it is not a file, a folder or a link.",)
