"""`kfleet why`."""

import time
from dataclasses import asdict

from kfleet.cli.app import command, new_app
from kfleet.cli.jobs.arguments import JobName
from kfleet.cli.options import Connection, Format, Output
from kfleet.cli.output import print_document
from kfleet.cli.text import say
from kfleet.client.formatting import qualified_name

app = new_app()


@command(app, "kfleet why train-x7k2p")
async def why(connection: Connection, job: JobName, output: Output = None) -> None:
    """Say why a job waits, does not start or has failed, and what would help."""
    from kfleet.client.history.explain import add_real_use, explain_deleted
    from kfleet.client.history.lookup import find_live_or_recorded
    from kfleet.client.jobs.lookup import require_queued
    from kfleet.client.jobs.why.evidence import gather_evidence
    from kfleet.client.jobs.why.explain import explain
    from kfleet.client.staleness import warning_if_stale

    async with connection.open() as session, warning_if_stale(session):
        found = await find_live_or_recorded(session, job)
        if found.record:
            answer = await explain_deleted(session, found.record, time.time())
        else:
            require_queued(found)
            evidence = await gather_evidence(session, found)
            found, answer = evidence.job, explain(evidence, time.time())
            await add_real_use(session, found, answer, time.time())
    if output in (Format.JSON, Format.YAML):
        print_document(found.to_json() | {"why": asdict(answer)}, output)
    elif output is Format.NAME:
        say(qualified_name(found.job))
    else:
        for number, line in enumerate(answer.lines()):
            say(line, None if number else "bold")
