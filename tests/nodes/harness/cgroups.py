"""Gives the hub and each node a cgroup of its own, in every cgroup v1 hierarchy."""

import os
from pathlib import Path

from tests.nodes.harness.commands import mount, run

ROOT = Path("/sys/fs/cgroup")
HUB = "kfleet-nodes"


def _memberships():
    """This process's cgroup, by the mount options of its hierarchy. Version 2 is left out."""
    lines = Path("/proc/self/cgroup").read_text().splitlines()
    fields = [line.split(":", 2) for line in lines]
    return {options: path for _, options, path in fields if options}


def _mount_point(options):
    return ROOT / options.removeprefix("name=")


def has_version_1():
    return "memory" in _memberships()


def children_named(name):
    """The folders that a child of this process's cgroup has, or would have."""
    return [
        _mount_point(options) / path.lstrip("/") / name for options, path in _memberships().items()
    ]


def create(folders):
    for folder in folders:
        folder.mkdir()
        if (folder / "cpuset.cpus").exists():
            for file in ("cpuset.cpus", "cpuset.mems"):
                (folder / file).write_text((folder.parent / file).read_text())
        if (folder / "cpu.shares").exists():
            # The cgroup holds many programs, but by default would get the share of one.
            (folder / "cpu.shares").write_text("8192")


def joining(folders):
    """A prefix for a command, which moves it into these cgroups before it starts."""
    script = (
        'until [ "$1" = -- ]; do echo $$ > "$1/cgroup.procs" || exit; shift; done; shift; exec "$@"'
    )
    return ["sh", "-c", script, "sh", *folders, "--"]


def remove(folders):
    """Removes these cgroups and their children. Returns false while a process is still in one."""
    try:
        for folder in folders:
            for path, _, _ in os.walk(folder, topdown=False):
                Path(path).rmdir()
    except OSError:
        return False
    return True


async def mount_own():
    """In new mount and cgroup namespaces, shows a read-only /sys with only this cgroup's subtree.

    containerd reports an OOM kill only if the `name=systemd` hierarchy is mounted too.
    """
    await run("umount", "--no-mtab", "--lazy", "/sys")
    await mount("-t", "sysfs", "-o", "ro", "sysfs", "/sys")
    await mount("-t", "tmpfs", "-o", "mode=755", "tmpfs", ROOT)
    for options in _memberships():
        _mount_point(options).mkdir()
        named = f"none,{options}" if options.startswith("name=") else options
        await mount("-t", "cgroup", "-o", named, "cgroup", _mount_point(options))
