"""The configuration files of one node's programs."""

import json
import os
import resource

import yaml

from kfleet.sandbox.programs import KUBERNETES_VERSION
from tests.nodes.harness.layout import HUB_ADDRESS, PAUSE_IMAGE, REGISTRY, SERVICES

NODE_CPUS = 2
"""What each node can allocate, however large the machine is."""

_EVICTION_SIGNALS = (
    "memory.available",
    "nodefs.available",
    "nodefs.inodesFree",
    "imagefs.available",
    "imagefs.inodesFree",
)


def write_all(node):
    files = {
        "kubeadm.yaml": yaml.safe_dump_all(_kubeadm(node)),
        "kubelet.yaml": yaml.safe_dump(_kubelet(node)),
        "kube-proxy.yaml": yaml.safe_dump(_kube_proxy(node)),
        "containerd.toml": _containerd(node),
        "cni/10-pods.conflist": json.dumps(_pod_network(node)),
        "Corefile": _coredns(node),
    }
    # Every image comes from the hub's registry, even one with a short name such as `busybox`.
    url = f"http://{HUB_ADDRESS}:{REGISTRY.partition(':')[2]}"
    for registry in ("docker.io", REGISTRY):
        files[f"registries/{registry}/hosts.toml"] = f'server = "{url}"\n[host."{url}"]\n'
    for name, text in files.items():
        (node.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (node.folder / name).write_text(text)


def _kubeadm(node):
    """kubeadm makes only the certificates and the kubeconfigs."""
    version = {"apiVersion": "kubeadm.k8s.io/v1beta4"}
    return [
        {
            **version,
            "kind": "InitConfiguration",
            "localAPIEndpoint": {"advertiseAddress": node.address},
            "nodeRegistration": {"name": node.host, "criSocket": f"unix://{node.runtime_socket}"},
        },
        {
            **version,
            "kind": "ClusterConfiguration",
            "kubernetesVersion": f"v{KUBERNETES_VERSION}",
            "clusterName": node.name,
            "certificatesDir": str(node.folder / "pki"),
            "encryptionAlgorithm": "ECDSA-P256",
            "networking": {"serviceSubnet": SERVICES, "podSubnet": node.pods},
        },
    ]


def _kubelet(node):
    return {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "authentication": {"x509": {"clientCAFile": str(node.folder / "pki/ca.crt")}},
        "containerRuntimeEndpoint": f"unix://{node.runtime_socket}",
        "cgroupDriver": "cgroupfs",
        "systemReserved": {"cpu": str(max(0, os.cpu_count() - NODE_CPUS))},
        # The kubelet checks the kernel's values, and never sets them.
        "protectKernelDefaults": True,
        "failSwapOn": False,
        # Root may lack CAP_SYS_RESOURCE, so nothing asks for a lower score or a higher limit.
        "oomScoreAdj": 0,
        "maxOpenFiles": resource.getrlimit(resource.RLIMIT_NOFILE)[1],
        # Memory is the machine's, and its other users must not get a pod evicted.
        "evictionHard": dict.fromkeys(_EVICTION_SIGNALS, "0%"),
        "imageGCHighThresholdPercent": 100,
        # A test can then see a log rotated within seconds.
        "containerLogMaxSize": "1Mi",
        "containerLogMonitorInterval": "3s",
        "volumePluginDir": str(node.folder / "volume-plugins"),
        "resolvConf": "",
        "clusterDNS": [node.address],
        "clusterDomain": "cluster.local",
    }


def _kube_proxy(node):
    return {
        "apiVersion": "kubeproxy.config.k8s.io/v1alpha1",
        "kind": "KubeProxyConfiguration",
        "clientConnection": {"kubeconfig": str(node.folder / "super-admin.conf")},
        "mode": "iptables",
        "clusterCIDR": node.pods,
        "oomScoreAdj": 0,
        # Zero leaves the machine's conntrack settings alone.
        "conntrack": {
            "maxPerCore": 0,
            "min": 0,
            "tcpEstablishedTimeout": "0s",
            "tcpCloseWaitTimeout": "0s",
        },
    }


def _containerd(node):
    snapshotters = ("aufs", "btrfs", "devmapper", "zfs")
    unused = [f"io.containerd.snapshotter.v1.{name}" for name in snapshotters]
    return f"""\
version = 2
disabled_plugins = {json.dumps([*unused, "io.containerd.internal.v1.opt"])}
[grpc]
address = "{node.runtime_socket}"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{PAUSE_IMAGE}"
restrict_oom_score_adj = true
disable_apparmor = true
cni = {{ bin_dir = "/usr/lib/cni", conf_dir = "{node.folder}/cni" }}
registry = {{ config_path = "{node.folder}/registries" }}
"""


def _pod_network(node):
    addresses = {
        "type": "host-local",
        "ranges": [[{"subnet": node.pods}]],
        "routes": [{"dst": "0.0.0.0/0"}],
    }
    bridge = {"type": "bridge", "bridge": "cni0", "ipam": addresses}
    bridge |= {"isGateway": True, "ipMasq": True, "hairpinMode": True}
    return {"cniVersion": "1.0.0", "name": "pods", "plugins": [bridge]}


def _coredns(node):
    return f"""\
cluster.local:53 {{
    bind {node.address}
    errors
    kubernetes cluster.local {{
        kubeconfig {node.folder}/super-admin.conf kubernetes-super-admin@{node.name}
        ttl 5
    }}
}}
"""
