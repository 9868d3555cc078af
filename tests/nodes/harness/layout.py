"""The folders and addresses on which the supervisor, the hub, the nodes and the tests agree."""

from dataclasses import dataclass

from kfleet.sandbox.programs import cache_folder

CACHE = cache_folder() / "real-nodes"
TOOLS = CACHE / "tools"
"""Debian's packages, unpacked. The hub lays them over /usr and /etc, for itself alone."""
BASE = CACHE / "base"
OFFLINE = CACHE / "offline"
"""What the Dockerfile's apt and pip read during a build, which has no network."""
NUMPY = CACHE / "numpy"
IMAGES = CACHE / "images"
AIRFLOW = CACHE / "airflow"
"""A virtual environment with Airflow's Kubernetes provider."""
CLIENTS = CACHE / "clients"
PROGRAMS = CACHE / "bin"
STATE = CACHE / "state"
"""An empty folder on the machine, and a tmpfs in the hub."""
KUBECONFIG = STATE / "kubeconfig"

HUB_ADDRESS = "10.77.0.1"
REGISTRY = "registry.test:5000"
PAUSE_IMAGE = f"{REGISTRY}/pause:1"
SERVICES = "10.96.0.0/16"
INSIDE_VARIABLE = "KFLEET_REAL_NODES"
"""Set for whatever runs in the hub."""


@dataclass(frozen=True)
class NodeLayout:
    name: str
    number: int

    @property
    def host(self):
        return f"{self.name}-node"

    @property
    def address(self):
        return f"10.77.0.{10 + self.number}"

    @property
    def pods(self):
        return f"10.244.{self.number}.0/24"

    @property
    def folder(self):
        return STATE / self.name

    @property
    def kubeconfig(self):
        """The administrator's. It appears once every program of the node has been started."""
        return self.folder / "kubeconfig"

    @property
    def runtime_socket(self):
        return self.folder / "containerd.sock"


MANAGER, WORKERS = "manager", ("gpu", "cloud")
NODES = {name: NodeLayout(name, number) for number, name in enumerate((MANAGER, *WORKERS), 1)}
