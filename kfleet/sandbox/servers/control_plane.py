"""A real etcd, kube-apiserver and kube-controller-manager on loopback."""

import asyncio
import os
import secrets
import shutil
import ssl
from pathlib import Path

import aiohttp
import yaml

from dispatcher.api.objects import Json
from dispatcher.kube.client import Client
from dispatcher.kube.connect import connect
from dispatcher.kube.http.tls import Tls, context_for
from kfleet.sandbox.errors import SandboxError
from kfleet.sandbox.servers.children import LOOPBACK, Child, ReservedPort, die_with_parent
from kfleet.sandbox.servers.credentials import build_kubeconfig, write_key_pair
from kfleet.sandbox.waiting import eventually, together

START_SECONDS = 120

# etcd has no authentication, so it listens on sockets in our private folder, not on a port.
# It takes a socket's file name from the URL's host and port.
ETCD_SOCKET = "etcd.sock:0"
_ETCD_PEER_URL = "unix://etcd-peer.sock:0"
ETCD_DATA = "etcd-data"
_FRONT_PROXY = "front-proxy-client"

# Several control planes share a few cores: memory is traded for CPU, and no spare thread spins.
_GO_VARIABLES = {
    "GOGC": "400",
    "GOMEMLIMIT": "1GiB",
    "GOMAXPROCS": str(max(1, (os.cpu_count() or 1) // 2)),
}

_CONTROLLERS = ("job", "cronjob", "garbagecollector", "ttl-after-finished", "namespace")
_UNUSED_APIS = ("autoscaling/v1", "autoscaling/v2", "certificates.k8s.io/v1")
# Each of these waits for a controller that does not run here.
_UNUSED_ADMISSION = ("ServiceAccount", "TaintNodesByCondition", "StorageObjectInUseProtection")


class ControlPlane:
    """The three programs of one cluster, with their files in `folder`."""

    client: Client
    """An administrator's client, from `start` on."""

    def __init__(self, name: str, folder: Path, programs: Path) -> None:
        self.name = name
        self.folder = folder
        self.programs = programs
        self.kubeconfig = folder / "kubeconfig"
        self.certificate_file = folder / "server.crt"
        self.key_file = folder / "server.key"
        self.proxy_certificate_file = folder / "front-proxy.crt"
        self.proxy_key_file = folder / "front-proxy.key"
        self.has_front_proxy = True
        """Without one, the API server cannot tell an aggregated API who is asking."""
        self.port = ReservedPort()
        self.etcd = Child("etcd", folder)
        self.api_server = Child("kube-apiserver", folder)
        self.controller_manager = Child("kube-controller-manager", folder)
        self._token = secrets.token_hex(16)

    def build_kubeconfig(self, *, token: str = "", port: int = 0) -> Json:
        """Builds a kubeconfig. By default it is the administrator's, with no proxy between."""
        server = f"https://{LOOPBACK}:{port or self.port.number}"
        return build_kubeconfig(self.name, server, self.certificate_file, token or self._token)

    async def start(self) -> None:
        """Starts all but the controller manager, which is best started once the CRDs exist."""
        self.folder.mkdir(mode=0o700, parents=True)
        write_key_pair(self.certificate_file, self.key_file, self.name)
        write_key_pair(self.proxy_certificate_file, self.proxy_key_file, _FRONT_PROXY)
        (self.folder / "tokens.csv").write_text(f"{self._token},admin,admin,system:masters\n")
        self.kubeconfig.touch(0o600)
        self.kubeconfig.write_text(yaml.safe_dump(self.build_kubeconfig()))
        await self.start_etcd()
        await self.start_api_server()
        self.client = await connect(self.kubeconfig)

    async def stop(self) -> None:
        # Nothing here is worth keeping, and an API server takes up to a minute to drain.
        await together(self.controller_manager.kill(), self.api_server.kill(), self.etcd.kill())
        if hasattr(self, "client"):
            await self.client.close()
        self.port.release()
        shutil.rmtree(self.folder / ETCD_DATA, ignore_errors=True)

    async def start_api_server(self) -> None:
        front_proxy = (
            f"--requestheader-client-ca-file={self.proxy_certificate_file.name}",
            f"--requestheader-allowed-names={_FRONT_PROXY}",
            "--requestheader-username-headers=X-Remote-User",
            "--requestheader-group-headers=X-Remote-Group",
            "--requestheader-extra-headers-prefix=X-Remote-Extra-",
            f"--proxy-client-cert-file={self.proxy_certificate_file.name}",
            f"--proxy-client-key-file={self.proxy_key_file.name}",
        )
        await self._spawn(
            self.api_server,
            f"--etcd-servers=unix://{ETCD_SOCKET}",
            f"--bind-address={LOOPBACK}",
            f"--advertise-address={LOOPBACK}",
            f"--secure-port={self.port.number}",
            f"--tls-cert-file={self.certificate_file.name}",
            f"--tls-private-key-file={self.key_file.name}",
            f"--service-account-key-file={self.key_file.name}",
            f"--service-account-signing-key-file={self.key_file.name}",
            f"--service-account-issuer=https://{self.port.address}",
            f"--kubelet-client-certificate={self.certificate_file.name}",
            f"--client-ca-file={self.certificate_file.name}",
            f"--kubelet-client-key={self.key_file.name}",
            *(front_proxy if self.has_front_proxy else ()),
            "--service-cluster-ip-range=10.96.0.0/24",
            "--token-auth-file=tokens.csv",
            "--authorization-mode=RBAC",
            "--endpoint-reconciler-type=none",
            "--enable-priority-and-fairness=false",
            "--profiling=false",
            # This etcd is too old for watch lists, and the fake kubelet speaks no SPDY.
            "--feature-gates=WatchList=false,TranslateStreamCloseWebsocketRequests=false",
            f"--runtime-config={','.join(f'{api}=false' for api in _UNUSED_APIS)}",
            f"--disable-admission-plugins={','.join(_UNUSED_ADMISSION)}",
        )
        await wait_until_ready(
            self.api_server,
            f"https://{self.port.address}/readyz",
            context_for(Tls(self.certificate_file)),
        )

    async def restart_api_server(self) -> None:
        await self.api_server.kill()
        await self.start_api_server()

    async def restart_controller_manager(self) -> None:
        """Starts or restarts it. Its garbage collector then sees new CRDs at once, not in 30 s."""
        await self.controller_manager.kill()
        await self._spawn(
            self.controller_manager,
            f"--kubeconfig={self.kubeconfig.name}",
            f"--controllers={','.join(_CONTROLLERS)}",
            "--secure-port=0",
            "--leader-elect=false",
            "--profiling=false",
            "--kube-api-qps=1000",
            "--kube-api-burst=1000",
        )

    async def kubectl(self, *arguments: str | Path, stdin: str = "") -> str:
        """Returns what kubectl prints, or raises SandboxError with its error output."""
        process = await asyncio.create_subprocess_exec(
            self.programs / "kubectl",
            f"--kubeconfig={self.kubeconfig}",
            f"--cache-dir={self.folder / 'kubectl-cache'}",
            *arguments,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
            preexec_fn=die_with_parent(),
        )
        output, complaint = await process.communicate(stdin.encode())
        if process.returncode:
            raise SandboxError(f"kubectl failed on {self.name}: {complaint.decode().strip()}")
        return output.decode()

    async def start_etcd(self) -> None:
        (self.folder / ETCD_SOCKET).unlink(missing_ok=True)
        await self._spawn(
            self.etcd,
            f"--data-dir={ETCD_DATA}",
            f"--listen-client-urls=unix://{ETCD_SOCKET}",
            f"--advertise-client-urls=unix://{ETCD_SOCKET}",
            f"--listen-peer-urls={_ETCD_PEER_URL}",
            f"--initial-advertise-peer-urls={_ETCD_PEER_URL}",
            f"--initial-cluster=default={_ETCD_PEER_URL}",
            "--heartbeat-interval=50",
            "--election-timeout=250",
            "--enable-grpc-gateway=false",
            "--unsafe-no-fsync",
        )

        def listening() -> bool:
            self.etcd.check_running()
            return (self.folder / ETCD_SOCKET).exists()

        await eventually(listening, timeout=START_SECONDS, what=f"etcd of {self.name}")

    async def _spawn(self, child: Child, *flags: str) -> None:
        variables = {name: os.environ.get(name, value) for name, value in _GO_VARIABLES.items()}
        await child.spawn([self.programs / child.name, *flags], variables)


async def wait_until_ready(child: Child, url: str, tls: ssl.SSLContext | bool = True) -> None:
    """Waits for a 200 from `url`, and gives up at once if the child ends."""
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=5)) as session:

        async def problem() -> str:
            child.check_running()
            try:
                async with session.get(url, ssl=tls) as response:
                    return "" if response.ok else f"{response.status} {await response.text()}"
            except (aiohttp.ClientError, TimeoutError) as error:
                return repr(error)

        what = f"{child.name} to be ready (see {child.log_file})"
        await eventually(problem, lambda found: not found, timeout=START_SECONDS, what=what)
