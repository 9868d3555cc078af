import subprocess
import sys
from pathlib import Path

import pytest

from dispatcher.server.errors import FatalError
from dispatcher.server.options import parse_listen, parse_webhook_url
from dispatcher.server.replica import require_managed_by
from dispatcher.webhooks.endpoint import Address
from kfleet.cli.registry import VERBS, load_verb
from kfleet.main import run

FLAGS = {"--kubeconfig", "--config", "--listen", "--install", "--webhook-url", "--no-admission"}
FLAGS |= {"--webhook-port", "--user-api-port"}


@pytest.fixture(autouse=True)
def _keep_signal_handlers(monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)


@pytest.mark.parametrize("arguments", [["--help"], ["manager", "--help"]])
def test_help_imports_nothing_heavy(arguments):
    script = f"import sys, kfleet.main as m; m.run({arguments}); print(*sys.modules)"
    repository = Path(__file__).parents[3]
    output = subprocess.check_output([sys.executable, "-c", script], cwd=repository, text=True)
    assert "Usage: kfleet" in output
    assert not {"aiohttp", "pydantic", "rich", "kubernetes_asyncio"} & set(output.split())


@pytest.mark.parametrize("verb", VERBS)
def test_every_verb_has_help(verb, capsys):
    assert run([verb, "--help"]) == 0
    assert f"kfleet {verb}" in capsys.readouterr().out


@pytest.mark.parametrize("verb", ["manager", "agent"])
def test_a_process_has_exactly_the_documented_flags(verb):
    command = load_verb(verb)
    assert {flag for parameter in command.params for flag in parameter.opts} == FLAGS


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["managr"], 2, "managr"),
        (["agent", "--instal"], 2, "--instal"),
        (["agent", "--listen", "8081"], 1, "--listen must be HOST:PORT"),
        (["agent", "--webhook-port", "0"], 2, "--webhook-port"),
        (["agent", "--webhook-port=1", "--webhook-url=https://a:2"], 1, "already names a port"),
        (["agent", "--user-api-port", "9444"], 1, "only the manager"),
        (["agent", "--config", "absent.yaml"], 1, "absent.yaml: No such file"),
        (["agent", "--config", "misspelt.yaml"], 1, "misspelt.yaml: unknown key namespac;"),
    ],
)
def test_an_error_is_one_line(arguments, status, cause, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    header = "apiVersion: config.kueue.x-k8s.io/v1beta2\nkind: Configuration\n"
    Path("misspelt.yaml").write_text(f"{header}namespac: a")
    assert run([*arguments, "--kubeconfig", "absent"]) == status
    [line] = capsys.readouterr().err.splitlines()
    assert line.startswith("kfleet: ")
    assert cause in line


def test_addresses_are_read_in_each_form():
    assert parse_listen(":8081") == Address("", 8081)
    assert str(parse_listen("[::1]:80")) == "[::1]:80"
    assert parse_webhook_url("https://Host.example:9443/") == Address("host.example", 9443)


@pytest.mark.parametrize(
    "url",
    [
        "http://a:1",
        "a:1",
        "https://a",
        "https://:1",
        "https://a:0",
        "https://a:65536",
        "https://a:1/hooks",
        "https://user:secret@a:1",
        "https://0.0.0.0:1",
    ],
)
def test_a_url_that_cannot_be_served_and_called_is_refused(url):
    with pytest.raises(FatalError, match="--webhook-url") as caught:
        parse_webhook_url(url)
    assert "secret" not in str(caught.value)


def test_the_manager_refuses_a_cluster_that_drops_managed_by():
    require_managed_by((1, 32))
    require_managed_by((2, 0))
    with pytest.raises(FatalError, match=r"1\.32 or later, and this cluster runs 1\.31"):
        require_managed_by((1, 31))
