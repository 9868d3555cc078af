import asyncio
import platform
import sys
from types import SimpleNamespace

import pytest

from kfleet.sandbox.errors import SandboxError
from kfleet.sandbox.programs import FOLDER_VARIABLE, PROGRAMS, find_programs


@pytest.fixture(autouse=True)
def _a_new_machine(monkeypatch, tmp_path):
    monkeypatch.delenv(FOLDER_VARIABLE, raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(platform, "machine", lambda: "x86_64")
    monkeypatch.setitem(sys.modules, "rattler", None)


def fill(folder, names=PROGRAMS):
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        (folder / name).touch(0o755)
    return folder


@pytest.fixture
def fetcher(monkeypatch):
    """Stands in for rattler. The outcomes are what its next installs raise, after their work."""
    fake = SimpleNamespace(outcomes=[], installs=0, Gateway=dict)

    async def solve(*_, **__):
        return []

    async def install(_, target_prefix, **__):
        fake.installs += 1
        fill(target_prefix / "bin")
        await asyncio.sleep(0)
        if fake.outcomes:
            raise fake.outcomes.pop()

    fake.solve, fake.install, fake.VirtualPackage = solve, install, SimpleNamespace(detect=list)
    monkeypatch.setitem(sys.modules, "rattler", fake)
    return fake


async def test_two_fetches_at_once_fetch_once(fetcher):
    first, second = await asyncio.gather(find_programs(), find_programs())

    assert first == second and (first / "etcd").exists()
    assert fetcher.installs == 1


async def test_a_fetch_that_broke_off_is_not_trusted(fetcher):
    fetcher.outcomes.append(RuntimeError("connection reset"))
    with pytest.raises(SandboxError, match="connection reset"):
        await find_programs()

    await find_programs()
    assert fetcher.installs == 2


async def test_without_the_extra_the_message_says_what_to_install():
    with pytest.raises(SandboxError, match=r"kfleet\[sandbox\]"):
        await find_programs()


async def test_another_system_is_refused_before_anything_is_written(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(SandboxError, match="needs Linux"):
        await find_programs()
    assert not list(tmp_path.iterdir())


async def test_another_processor_needs_its_own_programs(monkeypatch, tmp_path):
    monkeypatch.setattr(platform, "machine", lambda: "aarch64")
    with pytest.raises(SandboxError, match=r"aarch64.*--programs"):
        await find_programs()

    monkeypatch.setenv(FOLDER_VARIABLE, str(fill(tmp_path / "own")))
    assert await find_programs() == tmp_path / "own"


async def test_a_named_folder_says_what_it_lacks(tmp_path):
    with pytest.raises(SandboxError, match="has no executable kube-controller-manager, kubectl"):
        await find_programs(fill(tmp_path, ["etcd", "kube-apiserver"]))
