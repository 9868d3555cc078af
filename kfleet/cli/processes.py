"""`kfleet manager` and `kfleet agent`, which share their flags, and `kfleet archive`."""

import signal
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from dispatcher.server.errors import FatalError
from dispatcher.server.options import Options, Role, parse_host, parse_listen, parse_webhook_url
from dispatcher.webhooks.endpoint import Address
from kfleet.cli.app import format_examples
from kfleet.cli.registry import VERBS


def _process_verb(role: Role, wiring_module: str) -> typer.Typer:
    """`wiring_module` has the process's `setup`, and is imported only when the process starts."""
    app = typer.Typer(add_completion=False, rich_markup_mode=None)

    example = f"kfleet {role} --install --webhook-url https://127.0.0.1:9443"

    @app.command(help=VERBS[role][1], epilog=format_examples(example))
    def start(
        kubeconfig: Annotated[
            Path | None,
            typer.Option(
                metavar="FILE",
                help="This cluster. Default: $KUBECONFIG, ~/.kube/config or the pod's own.",
            ),
        ] = None,
        config: Annotated[
            Path | None,
            typer.Option(metavar="FILE", help="A Kueue Configuration, v1beta1 or v1beta2."),
        ] = None,
        listen: Annotated[
            str,
            typer.Option(metavar="HOST:PORT", help="Where to serve /healthz, /readyz, /metrics."),
        ] = "127.0.0.1:8081",
        install: Annotated[
            bool,
            typer.Option("--install", help="Apply the namespace, CRDs and webhooks at start."),
        ] = False,
        webhook_url: Annotated[
            str | None,
            typer.Option(
                metavar="https://HOST:PORT",
                help="Outside the cluster: serve the webhooks at this address.",
            ),
        ] = None,
        webhook_port: Annotated[
            int | None,
            typer.Option(
                metavar="PORT",
                min=1,
                max=65535,
                help="In a pod: the webhooks' port. Default: 9443.",
            ),
        ] = None,
        user_api_port: Annotated[
            int | None,
            typer.Option(
                metavar="PORT",
                min=1,
                max=65535,
                hidden=role != "manager",
                help="The aggregated API's port. Default: 9444, or a free one with --webhook-url.",
            ),
        ] = None,
        no_admission: Annotated[
            bool,
            typer.Option("--no-admission", help="Leave admission to a Kueue in this cluster."),
        ] = False,
    ) -> None:
        # Until the event loop takes this over there is nothing to clean up.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        options = Options(
            role=role,
            kubeconfig=kubeconfig,
            config=config,
            listen=parse_listen(listen),
            install=install,
            webhook_address=None if webhook_url is None else parse_webhook_url(webhook_url),
            admission=not no_admission,
            webhook_port=webhook_port,
            user_api_port=user_api_port,
        )
        from dispatcher.server.main import run_process

        run_process(options, import_module(wiring_module).setup)

    return app


manager_app = _process_verb("manager", "manager.main")
agent_app = _process_verb("agent", "worker_agent.main")
archive_app = typer.Typer(add_completion=False, rich_markup_mode=None)


@archive_app.command(
    help=VERBS["archive"][1], epilog=format_examples("kfleet archive --folder /var/lib/kfleet")
)
def archive(
    folder: Annotated[
        Path,
        typer.Option(metavar="DIR", help="Where to keep what is not in an object store."),
    ],
    kubeconfig: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="The manager's cluster. Default: $KUBECONFIG, ~/.kube/config or the pod's own.",
        ),
    ] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The manager's configuration file.")
    ] = None,
    listen: Annotated[
        str, typer.Option(metavar="HOST:PORT", help="Where to serve /healthz, /readyz, /metrics.")
    ] = "127.0.0.1:8082",
    address: Annotated[
        str, typer.Option(metavar="HOST", help="The address at which the manager reaches it.")
    ] = "127.0.0.1",
    port: Annotated[
        int,
        typer.Option(
            "--port",
            metavar="PORT",
            min=0,
            max=65535,
            help="The port at that address. 0 takes any that is free.",
        ),
    ] = 0,
) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    options = Options("archive", parse_listen(listen), kubeconfig, config)
    served = Address(parse_host(address, "--address"), port)
    if find_spec("obstore") is None:
        raise FatalError("the archive needs more libraries: pip install 'kfleet[archive]'")
    from dispatcher.server.main import run_until_signalled
    from manager.archive.replica import ArchiveOptions, ArchiveReplica

    own = ArchiveOptions(folder, options.listen, served)
    run_until_signalled(options, lambda process: ArchiveReplica(own, process).run())
