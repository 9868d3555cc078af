"""Fills the cache. Only this step uses the machine's network, and it installs nothing."""

import hashlib
import shutil
import sys
import tempfile
import tomllib
from contextlib import contextmanager
from pathlib import Path

from kfleet.sandbox.programs import fetch_once, find_helm, find_programs
from kfleet.sandbox.waiting import together
from tests.nodes.harness import sources
from tests.nodes.harness.commands import run
from tests.nodes.harness.layout import (
    AIRFLOW,
    BASE,
    CACHE,
    CLIENTS,
    NUMPY,
    OFFLINE,
    PROGRAMS,
    TOOLS,
)

_PACKAGES = (
    "buildah",
    "conntrack",
    "containerd",
    "containernetworking-plugins",
    "docker-registry",
    "iproute2",
    "iptables",
    "runc",
)
# These are used before the hub has laid the tools over /usr, so they are fetched in any case.
_ALWAYS = ("debootstrap", "tini", "busybox-static")
_AIRFLOW = "apache-airflow==3.3.2", "apache-airflow-providers-cncf-kubernetes==12.0.0"
_BASE_RELEASE, _BASE_PYTHON = "bookworm", "3.11"
_BASE_PACKAGES = "python3,python3-venv,ca-certificates,netbase,tzdata"


async def download():
    CACHE.mkdir(parents=True, exist_ok=True)

    async def debian():
        await _unpack_tools()
        await _bootstrap_base()

    await together(debian(), _link_programs(), _fetch_wheels(), _fetch_numpy())


async def install_clients():
    """Fetches the third-party clients, which only the long tests use."""
    await fetch_once(CLIENTS, ("stern", "k9s"), ("stern", "k9s"), "try again later")
    if not AIRFLOW.exists():
        with _renamed_when_whole(AIRFLOW) as folder:
            await run(sys.executable, "-m", "venv", folder)
            await run(folder / "bin/python", "-m", "pip", "install", "--quiet", *_AIRFLOW)


@contextmanager
def _renamed_when_whole(folder):
    """Gives a scratch folder, so that an interrupted download leaves nothing that counts."""
    print(f"Fetching into {folder}, once.", file=sys.stderr)
    scratch = folder.with_name(f"{folder.name}.partial")
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    yield scratch
    scratch.rename(folder)


async def _link_programs():
    coredns = await fetch_once(CACHE / "coredns", ("coredns",), ("coredns",), "try again later")
    PROGRAMS.mkdir(exist_ok=True)
    for program in (*(await find_programs()).iterdir(), await find_helm(), coredns / "coredns"):
        (PROGRAMS / program.name).unlink(missing_ok=True)
        (PROGRAMS / program.name).symlink_to(program)


async def _unpack_tools():
    """Packages and libraries that the machine has already are not fetched."""
    if TOOLS.exists():
        return
    with _renamed_when_whole(TOOLS) as tools, tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        archives = Path(scratch, "archives")
        for folder in (Path(scratch, "lists"), archives):
            (folder / "partial").mkdir(parents=True)
        apt = ["apt-get", "-qq", f"-oDir::State::Lists={scratch}/lists", f"-oDir::Cache={scratch}"]
        await run(*apt, "update")
        await run(*apt, "install", "--download-only", "--no-install-recommends", *_PACKAGES)
        await run(*apt, "download", *_ALWAYS, cwd=archives)
        for name in ("bin", "sbin", "lib"):
            (tools / "usr" / name).mkdir(parents=True)
            (tools / name).symlink_to(f"usr/{name}")
        unpack = 'dpkg-deb --fsys-tarfile "$1" | tar -x --keep-directory-symlink -C "$2"'
        for package in archives.glob("*.deb"):
            await run("sh", "-c", unpack, "sh", package, tools)
        # The package's own install script would make these links.
        for name in ("iptables", "ip6tables"):
            for suffix in ("", "-save", "-restore"):
                (tools / "usr/sbin" / f"{name}{suffix}").symlink_to("xtables-nft-multi")
        await _publish(next(archives.glob("busybox-static_*.deb")))


async def _publish(package):
    """Makes an apt repository of this one package."""
    folder = OFFLINE / "apt"
    folder.mkdir(parents=True, exist_ok=True)
    content = package.read_bytes()
    (folder / "package.deb").write_bytes(content)
    (folder / "Packages").write_text(
        f"{await run('dpkg-deb', '--field', package)}Filename: ./package.deb\n"
        f"Size: {len(content)}\nSHA256: {hashlib.sha256(content).hexdigest()}\n"
    )


async def _bootstrap_base():
    """Makes the stand-in for `python:3.11-slim`, whose apt and pip read `/offline`."""
    if BASE.exists():
        return
    with _renamed_when_whole(BASE) as base:
        await run(
            *("unshare", "--mount", "--pid", "--kill-child"),
            *("env", f"DEBOOTSTRAP_DIR={TOOLS}/usr/share/debootstrap"),
            *(TOOLS / "usr/sbin/debootstrap", "--variant=minbase", f"--include={_BASE_PACKAGES}"),
            *(_BASE_RELEASE, base),
        )
        for unused in ("var/cache/apt", "var/lib/apt/lists", "usr/share/doc", "usr/share/locale"):
            shutil.rmtree(base / unused)
            (base / unused).mkdir()
        shutil.rmtree(base / "dev")
        (base / "etc/apt/sources.list").write_text("deb [trusted=yes] file:/offline/apt ./\n")
        (base / "etc/pip.conf").write_text(
            "[global]\nno-index = true\nfind-links = /offline/wheels\n"
        )


async def _fetch_numpy():
    """For the image of the training script."""
    if not NUMPY.exists():
        with _renamed_when_whole(NUMPY) as folder:
            await run(
                *(sys.executable, "-m", "pip", "install", "--quiet", f"--target={folder}"),
                *(f"--python-version={_BASE_PYTHON}", "--only-binary=:all:", "numpy>=2,<3"),
            )


async def _fetch_wheels():
    """For the image of this checkout, and for that of the last release."""
    trees = [sources.REPOSITORY]
    if await sources.has_release():
        trees.append(await sources.released_tree())
    for tree in trees:
        project = tomllib.loads((tree / "pyproject.toml").read_text())
        needs = [*project["project"]["dependencies"], *project["build-system"]["requires"]]
        needs += project["project"]["optional-dependencies"].get("archive", ())
        constraints = tree / "requirements-dev.txt"
        digest = hashlib.sha256(f"{needs}{constraints.read_text()}".encode()).hexdigest()
        if not (done := OFFLINE / "wheels" / f".{digest}").exists():
            await run(
                *(sys.executable, "-m", "pip", "download", "--quiet", f"--dest={done.parent}"),
                *(f"--python-version={_BASE_PYTHON}", "--only-binary=:all:"),
                *(f"--constraint={constraints}", *needs),
            )
            done.touch()
