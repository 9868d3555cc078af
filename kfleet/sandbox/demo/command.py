"""`kfleet demo`."""

from kfleet.cli.app import command, new_app
from kfleet.sandbox.options import ProgramsOption

app = new_app()


@command(app, "kfleet demo")
def demo(programs: ProgramsOption = None) -> None:
    """Run a few Jobs across a manager and three workers on this machine, checking each step."""
    import asyncio

    from kfleet.sandbox.demo.runner import run_demo
    from kfleet.sandbox.programs import find_programs
    from kfleet.sandbox.waiting import run_until_interrupted

    run_until_interrupted(run_demo(asyncio.run(find_programs(programs))))
