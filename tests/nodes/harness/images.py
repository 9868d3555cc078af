"""Builds images in the hub, with no network, and pushes them to the hub's registry."""

from pathlib import Path

from tests.nodes.harness import sources
from tests.nodes.harness.commands import run
from tests.nodes.harness.layout import BASE, IMAGES, NUMPY, OFFLINE, PAUSE_IMAGE, REGISTRY, TOOLS

_BASE, _BUSYBOX, _PAUSE = "localhost/python-base", "localhost/busybox", "localhost/pause"
_KFLEET, _NUMPY = "localhost/kfleet", "localhost/numpy"
_PATH = "PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


async def _buildah(*arguments, **options):
    storage = f"--root={IMAGES}", "--runroot=/run/buildah", "--storage-driver=overlay"
    return (await run("buildah", *storage, *arguments, **options)).strip()


async def _cached():
    return (await _buildah("images", "--noheading", "--format={{.Name}}:{{.Tag}}")).split()


async def _push(image, name):
    quickly = "--compression-level=1"
    await _buildah("push", "--quiet", "--tls-verify=false", quickly, image, f"docker://{name}")


async def _from_scratch(image, fill, *settings):
    if f"{image}:latest" not in await _cached():
        container = await _buildah("from", "scratch")
        await fill(Path(await _buildah("mount", container)))
        await _buildah("config", f"--env={_PATH}", *settings, container)
        await _buildah("commit", "--quiet", "--rm", container, image)


async def _fill_with_busybox(root):
    for folder in ("bin", "etc", "root", "tmp", "usr/bin"):
        (root / folder).mkdir(parents=True)
    (root / "tmp").chmod(0o1777)
    await run("cp", TOOLS / "usr/bin/busybox", root / "bin")
    for name in set((await run(root / "bin/busybox", "--list")).split()) - {"busybox"}:
        (root / "bin" / name).symlink_to("busybox")
    (root / "usr/bin/env").symlink_to("/bin/busybox")
    (root / "etc/passwd").write_text("root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/:\n")


async def _fill_with_base(root):
    await run("cp", "--archive", f"{BASE}/.", root)


async def publish_small_images():
    """The image of every pod's sandbox, and `busybox` for the tests' jobs."""
    sleeping = '--entrypoint=["/bin/sleep", "inf"]', "--user=65535:65535"
    await _from_scratch(_PAUSE, _fill_with_busybox, *sleeping)
    await _from_scratch(_BUSYBOX, _fill_with_busybox, "--cmd=sh")
    await _push(_PAUSE, PAUSE_IMAGE)
    await _push(_BUSYBOX, f"{REGISTRY}/library/busybox:latest")


async def publish_numpy():
    """The image `numpy`. It shares its base with kfleet's, so the nodes pull little."""
    if f"{_NUMPY}:latest" not in await _cached():
        container = await _buildah("from", "--pull-never", _BASE)
        await _buildah("copy", "--quiet", container, NUMPY, "/usr/lib/python3/dist-packages")
        await _buildah("commit", "--quiet", "--rm", container, _NUMPY)
    await _push(_NUMPY, f"{REGISTRY}/library/numpy:latest")


def kfleet_repository():
    """It is named after this checkout's content, so that no node runs an earlier build."""
    return f"{REGISTRY}/{sources.digest_of(sources.REPOSITORY)}/kfleet"


async def publish_kfleet(tree, repository):
    """Builds the tree's own Dockerfile, unless the cache has an image of the same content."""
    version = sources.version_of(tree)
    image, cached = f"{_KFLEET}:{version}-{sources.digest_of(tree)}", await _cached()
    if image not in cached:
        await _from_scratch(_BASE, _fill_with_base, "--cmd=python3", "--env=LANG=C.UTF-8")
        await _buildah(
            *("build", "--isolation=chroot", "--pull-never", "--format=docker"),
            *(f"--build-arg=BASE={_BASE}", f"--volume={OFFLINE}:/offline:ro"),
            *("--file=deploy/Dockerfile", f"--tag={image}", "."),
            cwd=tree,
        )
        if earlier := [name for name in cached if name.startswith(f"{_KFLEET}:{version}-")]:
            await _buildah("rmi", "--force", *earlier)
        await _buildah("rmi", "--prune")
    await _push(image, f"{repository}:{version}")
