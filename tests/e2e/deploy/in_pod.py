"""Runs `kfleet` with a pod's own host name and ports, each mapped to one on loopback."""

import json
import os
import socket

from aiohttp import web

from kfleet.main import main

PORTS = json.loads(os.environ["POD_PORTS"])
POD_IP = "127.0.0.1"
listen = web.TCPSite.__init__


def listen_on_loopback(site, runner, host=None, port=None, **options):
    assert host in (None, POD_IP), f"nothing outside the pod could reach {host}"
    listen(site, runner, "127.0.0.1", PORTS[str(port)], **options)


web.TCPSite.__init__ = listen_on_loopback
socket.gethostname = lambda: os.environ["HOSTNAME"]
main()
