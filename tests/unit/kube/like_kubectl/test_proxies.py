import asyncio
import os

import pytest
import uvloop
from yarl import URL

from dispatcher.kube.connect import connect
from dispatcher.kube.errors import ApiError
from dispatcher.kube.http.proxies import choose_proxy
from tests.certificates import ROOT, sign
from tests.unit.kube.like_kubectl.conftest import kfleet_error
from tests.unit.kube.like_kubectl.proxy_servers import proxying
from tests.unit.kube.server import streaming
from tests.unit.multicluster.clusters.kubeconfigs import encoded

# Loopback addresses are never proxied. These two are, and still nothing leaves the machine: 0.0.0.0
# leads to loopback, and a label of 64 characters does not fit in a DNS query.
ADDRESS = "0.0.0.0"
NAME = f"{'a' * 64}.corp.test"


@pytest.fixture
def port(server):
    return URL(server.url).port


@pytest.mark.parametrize(
    ("protocol", "setting", "value", "login"),
    [
        ("http", "HTTPS_PROXY", "{}", ""),
        ("http", "https_proxy", "http://{}/", ""),
        ("http", "HTTPS_PROXY", "me:p%40ss@{}", "me:p@ss"),
        ("http", "HTTPS_PROXY", "https://{}", ""),
        ("http", "proxy-url", "http://{}", ""),
        ("socks5", "HTTPS_PROXY", "socks5://{}", ""),
        ("socks5", "HTTPS_PROXY", "socks5h://{}", ""),
        ("socks5", "proxy-url", "socks5://me:p%40ss@{}", "me:p@ss"),
    ],
)
async def test_a_server_is_reached_through_its_proxy(
    client_error, configure, server, port, tls, monkeypatch, protocol, setting, value, login
):
    async with proxying(protocol, server, tls if value.startswith("https:") else None) as proxy:
        cluster = {"server": f"https://{ADDRESS}:{port}"}
        if setting == "proxy-url":
            cluster[setting] = value.format(proxy.address)
            monkeypatch.setenv("NO_PROXY", "*")
        else:
            monkeypatch.setenv(setting, value.format(proxy.address))
        configure(cluster)
        assert await client_error() == ""
    assert proxy.seen == [(ADDRESS, port, login)]


@pytest.mark.parametrize("protocol", ["http", "socks5"])
async def test_the_proxy_resolves_the_name_and_the_certificate_is_still_checked(
    client_error, configure, server, protocol
):
    async with proxying(protocol, server) as proxy:
        cluster = {
            "server": "https://api.corp.test:6443",
            "proxy-url": f"{protocol}://{proxy.address}",
        }
        configure(cluster | {"tls-server-name": "localhost"})
        assert await client_error() == ""
        assert proxy.seen == [("api.corp.test", 6443, "")]

        configure(cluster | {"tls-server-name": "another.test"})
        assert "certificate" in await client_error()
        stranger = encoded(sign("other", ROOT, authority=True).pem)
        configure(
            cluster | {"tls-server-name": "localhost", "certificate-authority-data": stranger}
        )
        assert "certificate" in await client_error()
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("host", "no_proxy", "is_proxied"),
    [
        (NAME, "", True),
        (NAME, "*", False),
        (NAME, "other.test, *", False),
        (NAME, "*.corp.test", False),
        (NAME, ".corp.test", False),
        (NAME, "CORP.test", False),
        (NAME, "orp.test", True),
        (NAME, "*orp.test", True),
        (NAME, f".{NAME}", True),
        (NAME, f"*.{NAME}", True),
        (NAME, f"{NAME}:{{port}}", False),
        (NAME, f"{NAME}:1", True),
        (NAME, "*.corp.test:{port}", False),
        (NAME, "other.test corp.test", True),
        (NAME, ":{port},,https://corp.test,0.0.0.0/0", True),
        (ADDRESS, "0.0.0.0", False),
        (ADDRESS, "0.0.0.0:{port}", False),
        (ADDRESS, "0.0.0.0:1", True),
        (ADDRESS, "10.0.0.0/8 , 0.0.0.9/8", False),
        (ADDRESS, "10.0.0.0/8,::/0,::1,[::1]:{port}", True),
        ("127.0.0.1", "", False),
        ("localhost", "", False),
    ],
)
async def test_no_proxy_means_what_it_means_to_kubectl(
    kubectl_error, configure, server, port, monkeypatch, host, no_proxy, is_proxied
):
    url = f"https://{host}:{port}"
    configure({"server": url, "tls-server-name": "localhost"})
    async with proxying("http", server) as proxy:
        monkeypatch.setenv("HTTPS_PROXY", proxy.address)
        monkeypatch.setenv("NO_PROXY", no_proxy.format(port=port))
        await kubectl_error()
    assert bool(proxy.seen) == is_proxied
    assert bool(choose_proxy(URL(url), None, os.environ)) == is_proxied


@pytest.mark.parametrize("no_proxy", ["fd00::1", "fd00::/64", "[fd00:0::1]:443"])
def test_an_ipv6_server_can_be_exempt(no_proxy):
    environment = {"HTTPS_PROXY": "proxy:3128", "no_proxy": no_proxy}
    assert choose_proxy(URL("https://[fd00::1]"), None, environment) is None
    assert choose_proxy(URL("https://[fd01::1]"), None, environment) == URL("http://proxy:3128")


async def test_the_upper_case_variables_win(client_error, configure, server, port, monkeypatch):
    configure({"server": f"https://{ADDRESS}:{port}"})
    async with proxying("http", server) as upper, proxying("http", server) as lower:
        variables = {"HTTPS_PROXY": upper.address, "https_proxy": lower.address}
        for name, value in (variables | {"NO_PROXY": "other.test", "no_proxy": "*"}).items():
            monkeypatch.setenv(name, value)
        assert await client_error() == ""
    assert (len(upper.seen), len(lower.seen)) == (1, 0)


async def test_a_socks_proxy_works_on_the_event_loop_of_the_processes(configure, server):
    async def watch_through_a_reset():
        async with await connect(None) as client, client.stream("/watch") as chunks:
            assert await anext(chunks) == b"first"
            await client.reset_connections()
            with pytest.raises(ApiError, match="the connection broke"):
                await anext(chunks)
            assert await client.version() == (1, 34)

    async with proxying("socks5", server) as proxy:
        cluster = {"server": f"https://{ADDRESS}", "tls-server-name": "localhost"}
        configure(cluster | {"proxy-url": f"socks5://{proxy.address}"})
        server.script = [streaming(b"first")]
        await asyncio.to_thread(uvloop.run, watch_through_a_reset())
    assert len(proxy.seen) == 2


async def test_a_failing_socks_proxy_is_named_without_its_password(configure, server):
    async with proxying("socks5", server) as proxy:
        proxy.refuses = True
        configure({"proxy-url": f"socks5://me:s3cr3t@{proxy.address}"})
        refused = await kfleet_error()
    assert refused == f"the SOCKS proxy {proxy.address} failed: Connection not allowed by ruleset"
    assert await kfleet_error() == f"cannot connect to the SOCKS proxy {proxy.address}"


async def test_a_write_that_a_socks_proxy_refuses_is_known_to_have_had_no_effect(configure, server):
    async with proxying("socks5", server) as proxy:
        proxy.refuses = True
        configure({"proxy-url": f"socks5://{proxy.address}"})
        async with await connect(None) as client:
            with pytest.raises(ApiError) as failed:
                await client.request("POST", "/jobs", body={})
    assert failed.value.had_no_effect


@pytest.mark.parametrize("value", ["ftp://me:s3cr3t@proxy", "me:s3cr3t@proxy:port", "http://"])
async def test_a_malformed_proxy_is_named_without_its_value(configure, port, monkeypatch, value):
    configure({"server": f"https://{ADDRESS}:{port}"})
    monkeypatch.setenv("HTTPS_PROXY", value)
    error = await kfleet_error()
    assert "HTTPS_PROXY is not HOST:PORT" in error
    assert "s3cr3t" not in error
