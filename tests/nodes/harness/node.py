"""Starts one single-node cluster, as the first program in that node's namespaces."""

import asyncio
import os
import socket
import ssl
import sys
from pathlib import Path

import yaml

from kfleet.sandbox.servers.children import Child
from kfleet.sandbox.servers.control_plane import wait_until_ready
from tests.nodes.harness import cgroups, node_settings
from tests.nodes.harness.commands import bind, mount, run
from tests.nodes.harness.layout import NODES, SERVICES

# The kubelet insists on these values, which are the whole machine's. It is shown private files.
_KERNEL_VALUES = {
    "vm/overcommit_memory": 1,
    "vm/panic_on_oom": 0,
    "kernel/panic": 10,
    "kernel/panic_on_oops": 1,
    "kernel/keys/root_maxkeys": 1_000_000,
    "kernel/keys/root_maxbytes": 25_000_000,
}
# These belong to the node's own network namespace.
_NETWORK_SWITCHES = ("net/ipv4/ip_forward", "net/bridge/bridge-nf-call-iptables")
_ETCD = "http://127.0.0.1:2379"
_GO_VARIABLES = {"GOGC": "300"}


async def _isolate(node):
    socket.sethostname(node.host)
    await cgroups.mount_own()
    await mount("-t", "tmpfs", "tmpfs", "/run")
    await bind(node.folder / "var-lib", "/var/lib")
    await bind(node.folder / "var-log", "/var/log")
    for name, value in _KERNEL_VALUES.items():
        private = Path("/run", Path(name).name)
        private.write_text(f"{value}\n")
        await mount("--bind", private, f"/proc/sys/{name}")
    for folder in ("/proc/sys/vm", "/proc/sys/kernel", "/proc/sys/fs"):
        await mount("--rbind", folder, folder)
        await mount("-o", "remount,bind,ro", folder)
    # `unshare` has made every mount private, so this shares them within the node alone.
    await mount("--make-rshared", "/")
    for name in _NETWORK_SWITCHES:
        Path("/proc/sys", name).write_text("1")


async def _start(node, program, *flags):
    child = Child(program, node.folder)
    await child.spawn([program, *flags], _GO_VARIABLES)
    return child


async def _start_control_plane(node):
    for phase in (["certs", "all"], ["kubeconfig", "all", "--kubeconfig-dir=."]):
        await run("kubeadm", "init", "phase", *phase, "--config=kubeadm.yaml", cwd=node.folder)
    await _start(
        node,
        "etcd",
        "--data-dir=etcd",
        f"--listen-client-urls={_ETCD}",
        f"--advertise-client-urls={_ETCD}",
    )
    api_server = await _start(
        node,
        "kube-apiserver",
        f"--advertise-address={node.address}",
        f"--etcd-servers={_ETCD}",
        "--allow-privileged",
        "--authorization-mode=Node,RBAC",
        "--enable-admission-plugins=NodeRestriction",
        "--enable-priority-and-fairness=true",
        "--client-ca-file=pki/ca.crt",
        "--tls-cert-file=pki/apiserver.crt",
        "--tls-private-key-file=pki/apiserver.key",
        f"--service-cluster-ip-range={SERVICES}",
        "--kubelet-client-certificate=pki/apiserver-kubelet-client.crt",
        "--kubelet-client-key=pki/apiserver-kubelet-client.key",
        "--kubelet-preferred-address-types=InternalIP",
        "--service-account-issuer=https://kubernetes.default.svc.cluster.local",
        "--service-account-key-file=pki/sa.pub",
        "--service-account-signing-key-file=pki/sa.key",
        "--proxy-client-cert-file=pki/front-proxy-client.crt",
        "--proxy-client-key-file=pki/front-proxy-client.key",
        "--requestheader-client-ca-file=pki/front-proxy-ca.crt",
        "--requestheader-allowed-names=front-proxy-client",
        "--requestheader-username-headers=X-Remote-User",
        "--requestheader-group-headers=X-Remote-Group",
        "--requestheader-extra-headers-prefix=X-Remote-Extra-",
        # This etcd is too old for watch lists.
        "--feature-gates=WatchList=false",
    )
    authority = ssl.create_default_context(cafile=node.folder / "pki/ca.crt")
    await wait_until_ready(api_server, f"https://{node.address}:6443/readyz", authority)
    # kubeadm puts the API server's certificate for kubelets in this group.
    await run(
        *(
            "kubectl",
            f"--kubeconfig={node.folder}/super-admin.conf",
            "create",
            "clusterrolebinding",
        ),
        *("cluster-admins", "--clusterrole=cluster-admin", "--group=kubeadm:cluster-admins"),
    )
    alone = "--leader-elect=false", "--secure-port=0"
    await _start(
        node,
        "kube-controller-manager",
        "--kubeconfig=controller-manager.conf",
        "--use-service-account-credentials",
        "--root-ca-file=pki/ca.crt",
        "--cluster-signing-cert-file=pki/ca.crt",
        "--cluster-signing-key-file=pki/ca.key",
        "--service-account-private-key-file=pki/sa.key",
        f"--flex-volume-plugin-dir={node.folder}/volume-plugins",
        # Each controller's start otherwise waits its turn for 20 requests a second.
        "--kube-api-qps=200",
        "--kube-api-burst=400",
        *alone,
    )
    await _start(node, "kube-scheduler", "--kubeconfig=scheduler.conf", *alone)


def _publish_kubeconfig(node):
    """Names the administrator's context after the cluster."""
    kubeconfig = yaml.safe_load((node.folder / "super-admin.conf").read_text())
    kubeconfig["users"][0]["name"] = kubeconfig["current-context"] = node.name
    context = {"cluster": node.name, "user": node.name}
    kubeconfig["contexts"] = [{"name": node.name, "context": context}]
    partial = node.kubeconfig.with_suffix(".partial")
    partial.touch(0o600)
    partial.write_text(yaml.safe_dump(kubeconfig))
    partial.rename(node.kubeconfig)


async def main(node):
    assert os.getppid() == 1, "A node changes mounts, so it must run in namespaces of its own."
    await _isolate(node)
    node_settings.write_all(node)
    await _start(node, "containerd", "--config=containerd.toml")
    await _start_control_plane(node)
    await _start(
        node,
        "kubelet",
        "--config=kubelet.yaml",
        "--kubeconfig=kubelet.conf",
        f"--node-ip={node.address}",
    )
    await _start(node, "kube-proxy", "--config=kube-proxy.yaml")
    await _start(node, "coredns", "-conf", "Corefile")
    _publish_kubeconfig(node)
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(main(NODES[sys.argv[1]]))
