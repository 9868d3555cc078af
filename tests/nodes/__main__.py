"""Starts, enters, tests and stops the fleet of real nodes. The Makefile calls this."""

import argparse
import sys

from kfleet.sandbox.errors import SandboxError
from kfleet.sandbox.waiting import run_until_interrupted
from tests.nodes.harness import downloads, supervisor

_USAGE = """\
The fleet is up, and the manager is the current context. For example:
    make nodes-shell ARGS='kfleet submit --image busybox --cpu 100m --follow -- echo hello'
Stop it with: make nodes-down"""


async def download(_arguments):
    await downloads.download()


async def up(_arguments):
    await downloads.download()
    if supervisor.running() is None:
        await supervisor.start(outlive_us=True)
    status = await supervisor.run_inside(sys.executable, "-m", "tests.nodes.harness.fleet")
    if not status:
        print(_USAGE)
    return status


async def shell(arguments):
    return await supervisor.run_inside(*(arguments or ["bash"]))


async def test(arguments):
    await downloads.download()
    if any(argument.startswith("-m") for argument in arguments):
        await downloads.install_clients()
    async with supervisor.nodes():
        tests = "--override-ini=testpaths=tests/nodes"
        return await supervisor.run_inside(sys.executable, "-m", "pytest", tests, *arguments)


async def down(_arguments):
    await supervisor.stop()


def main():
    verbs = {verb.__name__: verb for verb in (download, up, shell, test, down)}
    parser = argparse.ArgumentParser(prog="python -m tests.nodes", description=__doc__)
    parser.add_argument(
        "--if-possible", action="store_true", help="succeed where real nodes cannot run"
    )
    parser.add_argument("verb", choices=verbs)
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    if obstacle := supervisor.obstacle():
        print(f"Real nodes are left out, because {obstacle}.", file=sys.stderr)
        return 0 if options.if_possible else 1
    try:
        return run_until_interrupted(verbs[options.verb](options.arguments))
    except SandboxError as error:
        return str(error)
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
