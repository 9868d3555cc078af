import pytest

from tests.certificates import INTERMEDIATE, ROOT, SERVER, sign
from tests.unit.kube.like_kubectl.conftest import kfleet_error, version
from tests.unit.kube.server import serving
from tests.unit.multicluster.clusters.kubeconfigs import encoded


@pytest.mark.parametrize(
    ("authority", "chain", "is_trusted"),
    [
        pytest.param(INTERMEDIATE, [], True, id="intermediate"),
        pytest.param(INTERMEDIATE, [INTERMEDIATE, ROOT], True, id="intermediate-whole-chain"),
        pytest.param(ROOT, [INTERMEDIATE], True, id="root"),
        pytest.param(SERVER, [], True, id="the-server-itself"),
        pytest.param(ROOT, [], False, id="root-without-chain"),
        pytest.param(
            sign("other", ROOT, authority=True), [INTERMEDIATE, ROOT], False, id="sibling"
        ),
    ],
)
async def test_any_certificate_of_the_chain_can_be_the_authority(
    client_error, configure, tmp_path, authority, chain, is_trusted
):
    async with serving(SERVER.server_context(tmp_path, *chain)) as server:
        server.otherwise = version
        configure({"server": server.url, "certificate-authority-data": encoded(authority.pem)})
        error = await client_error()
    assert error == "" if is_trusted else "certificate" in error
    assert len(server.requests) == is_trusted


async def test_a_pods_authority_may_be_an_intermediate(server, tmp_path, monkeypatch):
    (tmp_path / "token").write_text("of-the-pod")
    (tmp_path / "ca.crt").write_bytes(INTERMEDIATE.pem)
    monkeypatch.setattr("dispatcher.kube.connect._SERVICE_ACCOUNT", tmp_path)
    monkeypatch.delenv("KUBECONFIG")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", server.url.rpartition(":")[2])
    assert await kfleet_error() == ""
