"""A real S3 server on loopback: conda-forge's SeaweedFS, fetched into the cache once."""

import json
from contextlib import asynccontextmanager, suppress

import aiohttp

from kfleet.sandbox.programs import cache_folder, fetch_once
from kfleet.sandbox.servers.children import LOOPBACK, Child, ReservedPort
from kfleet.sandbox.waiting import eventually

BUCKET = "archive"
SECRET_KEY = "not-a-real-secret"

_PREFIX = cache_folder() / "seaweedfs"


class S3Server(Child):
    def __init__(self, folder):
        super().__init__("seaweedfs", folder)
        servers = ("master", "volume", "filer", "s3")
        self.ports = {f"{s}.{p}": ReservedPort() for s in servers for p in ("port", "port.grpc")}
        # With its credentials stated, the client never looks for a cloud's metadata service.
        self.variables = {
            "AWS_ENDPOINT": f"http://{self.ports['s3.port'].address}",
            "AWS_ALLOW_HTTP": "true",
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": "archive",
            "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
            "NO_PROXY": LOOPBACK,
            "no_proxy": LOOPBACK,
        }

    async def start(self):
        programs = await fetch_once(_PREFIX, ("seaweedfs",), ("weed",), "try again later")
        folder = self.log_file.parent
        keys = [{"accessKey": "archive", "secretKey": SECRET_KEY}]
        identity = {"name": "archive", "credentials": keys, "actions": ["Admin"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        command = [
            *(programs / "weed", "server", f"-dir={folder}", "-s3", "-s3.config=s3.json"),
            *(f"-ip={LOOPBACK}", f"-ip.bind={LOOPBACK}", "-master.telemetry=false"),
            *("-s3.port.iceberg=0", "-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"),
            *("-master.volumeSizeLimitMB=1024", "-volume.max=32", "-volume.minFreeSpace=100MiB"),
            *(f"-{flag}={port.number}" for flag, port in self.ports.items()),
        ]
        await self.spawn(command, {})
        await eventually(self._has_bucket, timeout=90, what="the S3 server to start")

    async def _has_bucket(self):
        self.check_running()
        filer = f"http://{self.ports['filer.port'].address}/buckets/{BUCKET}"
        with suppress(aiohttp.ClientError):
            async with aiohttp.ClientSession() as http:
                async with http.put(f"{filer}/started", data=b"yes", raise_for_status=True):
                    pass
                async with http.get(self.variables["AWS_ENDPOINT"]):
                    return True
        return False


@asynccontextmanager
async def s3_server(folder):
    server = S3Server(folder)
    try:
        await server.start()
        yield server
    finally:
        await server.kill()
        for port in server.ports.values():
            port.release()
