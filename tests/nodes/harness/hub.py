"""The first program in the outer namespaces. When it ends, the kernel ends everything in them."""

import asyncio
import os
import socket
from pathlib import Path

import yaml

from kfleet.sandbox.servers.children import Child
from kfleet.sandbox.servers.control_plane import wait_until_ready
from kfleet.sandbox.servers.credentials import merge_kubeconfigs
from kfleet.sandbox.waiting import eventually, together
from tests.nodes.harness import cgroups, images
from tests.nodes.harness.commands import bind, in_new_namespaces, mount, run
from tests.nodes.harness.layout import (
    HUB_ADDRESS,
    KUBECONFIG,
    NODES,
    REGISTRY,
    SERVICES,
    STATE,
    TOOLS,
)

READY = "ready"
_START_SECONDS = 300


async def _mount_file_systems():
    await cgroups.mount_own()
    for folder in ("/run", STATE):
        await mount("-t", "tmpfs", "-o", "mode=755", "tmpfs", folder)
    changes, work = STATE / "etc-changes", STATE / "etc-work"
    for folder in (changes, work, STATE / "home"):
        folder.mkdir()
    await mount("-t", "overlay", "-o", f"lowerdir={TOOLS}/usr:/usr", "overlay", "/usr")
    layers = f"lowerdir={TOOLS}/etc:/etc,upperdir={changes},workdir={work}"
    await mount("-t", "overlay", "-o", layers, "overlay", "/etc")
    await bind(STATE / "var-lib", "/var/lib")
    await bind(STATE / "var-tmp", "/var/tmp")


async def _make_network():
    socket.sethostname("hub")
    hosts = f"127.0.0.1 localhost hub\n{HUB_ADDRESS} {REGISTRY.partition(':')[0]}\n"
    for file, text in ((Path("/etc/hosts"), hosts), (Path("/etc/resolv.conf"), "")):
        # It may be a link to a file that the machine shares with us.
        file.unlink(missing_ok=True)
        file.write_text(text)
    await _ip(
        "link set lo up",
        "link add lan type bridge",
        f"address add {HUB_ADDRESS}/24 dev lan",
        "link set lan up",
    )
    for name, node in NODES.items():
        await _ip(
            f"netns add {name}",
            f"link add v-{name} type veth peer name eth0 netns {name}",
            f"link set v-{name} master lan up",
        )
        # No namespace has a default route.
        await _ip(
            "link set lo up",
            f"address add {node.address}/24 dev eth0",
            "link set eth0 up",
            f"route add {SERVICES} dev eth0",
            options=("-netns", name),
        )


async def _ip(*lines, options=()):
    await run("ip", *options, "-batch", "-", stdin="\n".join(lines) + "\n")


async def _start_registry():
    address = f"{HUB_ADDRESS}:{REGISTRY.partition(':')[2]}"
    settings = {
        "version": 0.1,
        "storage": {"filesystem": {"rootdirectory": str(STATE / "registry")}},
        "http": {"addr": address},
    }
    (STATE / "registry.yaml").write_text(yaml.safe_dump(settings))
    registry = Child("registry", STATE)
    await registry.spawn(["docker-registry", "serve", "registry.yaml"], {})
    await wait_until_ready(registry, f"http://{address}/v2/")
    await images.publish_small_images()


async def _start_node(node):
    node.folder.mkdir()
    folders = cgroups.children_named(node.name)
    cgroups.create(folders)
    process = Child("node", node.folder)
    await process.spawn(
        [
            *cgroups.joining(folders),
            *("nsenter", f"--net=/run/netns/{node.name}"),
            *in_new_namespaces("tests.nodes.harness.node", node.name, network=False),
        ],
        {},
    )

    def started():
        process.check_running()
        return node.kubeconfig.exists()

    await eventually(started, timeout=_START_SECONDS, what=f"the programs of {node.host}")


async def main():
    assert os.getppid() == 1, "The hub changes mounts, so it must run in namespaces of its own."
    await _mount_file_systems()
    await _make_network()
    await together(_start_registry(), *map(_start_node, NODES.values()))
    kubeconfigs = [yaml.safe_load(node.kubeconfig.read_text()) for node in NODES.values()]
    KUBECONFIG.touch(0o600)
    KUBECONFIG.write_text(yaml.safe_dump(merge_kubeconfigs(kubeconfigs)))
    print(READY, flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(main())
