"""`kfleet submit`."""

import shlex
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kfleet.cli.app import command, new_app
from kfleet.cli.jobs.flags import PodFlags, QueueFlags, TemplateFlags, parse_pairs
from kfleet.cli.options import Connection, DryRun, Output
from kfleet.cli.output import report
from kfleet.cli.text import note
from kfleet.client.errors import usage_error
from kfleet.client.formatting import qualified_name

if TYPE_CHECKING:
    from kfleet.client.submit.manifest import Document
    from kfleet.client.submit.request import JobRequest

app = new_app()


@command(
    app,
    "kfleet submit --image pytorch/pytorch --gpu a100:2 --queue research -- python train.py",
    "kfleet submit --image python:3.11 --upload . --follow -- python train.py",
    "kfleet submit --image busybox --follow -- echo hello",
    "kfleet submit --profile pytorch --each lr=0.1,0.01 --each seed=1..5 -- python train.py",
    "kfleet submit --image pytorch/pytorch --gpu 1 -it -- bash",
    "kfleet submit -f job.yaml --prefer region=eu --wait",
)
async def submit(
    connection: Connection,
    queueing: QueueFlags,
    pod: PodFlags,
    template: TemplateFlags,
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="COMMAND", help="Follows --. Default: the image's command."),
    ] = None,
    files: Annotated[
        list[str] | None,
        typer.Option(
            "--filename",
            "-f",
            metavar="FILE",
            help="A manifest, or a folder of them; - is standard input.",
        ),
    ] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Wait, and exit with its result.")] = False,
    follow: Annotated[bool, typer.Option("--follow", help="As --wait, showing its logs.")] = False,
    download: Annotated[
        Path | None,
        typer.Option("--download", metavar="FOLDER", help="As --wait, then download its outputs."),
    ] = None,
    stdin: Annotated[
        bool, typer.Option("--stdin", "-i", help="Attach to it, and end it when you leave.")
    ] = False,
    tty: Annotated[bool, typer.Option("--tty", "-it", help="As -i, with a terminal.")] = False,
    dry_run: DryRun = False,
    output: Output = None,
) -> int:
    """Queue a job, from flags or from a manifest."""
    from kfleet.cli.jobs.results import print_logs_until_ended, report_results
    from kfleet.client.jobs.summary import summarize_created
    from kfleet.client.staleness import warning_while_stale
    from kfleet.client.submit.create import submit_documents
    from kfleet.client.submit.request import submit_job

    wait = wait or download is not None
    if dry_run and (wait or follow):
        raise usage_error("--dry-run creates nothing to wait for")
    if download and not (queueing.outputs or files or template.profile):
        raise usage_error("--download needs --outputs, which names what the job leaves behind")
    if follow and output:
        raise usage_error("--follow prints the job's logs, so it takes no -o")
    if files and template != TemplateFlags():
        raise usage_error("a manifest says what to run, so -f takes no profile, sweep or --cmd")
    if files and (words or pod != PodFlags()):
        raise usage_error(
            "a manifest says what to run, so -f takes no command, image, resources or counts"
        )
    documents = await _read_documents(connection, files) if files else []
    request = None if files else _build_request(pod, queueing, template, words or ())
    if stdin or tty:
        from kfleet.cli.jobs.interactive import submit_interactive

        if request is None or wait or follow or dry_run or output:
            raise usage_error(
                "an interactive job takes no -f, -o, --wait, --follow, --download or --dry-run"
            )
        return await submit_interactive(connection, request, tty=tty)
    async with connection.open() as session:
        if request:
            created = [await submit_job(session, request, dry_run=dry_run)]
        else:
            created = await submit_documents(
                session, documents, queueing.options(), dry_run=dry_run
            )
        for obj in created:
            if follow:  # Standard output is then for the job's own output.
                note(f"{qualified_name(obj)} created")
            else:
                report(obj, "created", output, dry_run=dry_run)
        if not (wait or follow):
            return 0
        jobs = summarize_created(created)
        async with warning_while_stale(session):
            if follow:
                jobs = [
                    await print_logs_until_ended(session, job, is_one_of_several=len(jobs) > 1)
                    for job in jobs
                ]
            exit_code = await report_results(session, jobs)
        if download is None:
            return exit_code
        from kfleet.cli.jobs.download import download_results

        # A job that failed has outputs too, and its own exit code comes first.
        failure = await download_results(session, jobs, download)
        return exit_code or failure


async def _read_documents(connection: Connection, paths: Sequence[str]) -> list["Document"]:
    from kfleet.client.jobs.kinds import learn_declared_kinds
    from kfleet.client.submit.create import jobs_among
    from kfleet.client.submit.manifest import UnknownKindError, parse_manifest, read_manifests

    documents = []
    for path in paths:
        read = partial(read_manifests, path, note)
        if path == "-":
            read = partial(parse_manifest, _read_input(path), "standard input", note)
        try:
            documents += read()
        except UnknownKindError:
            async with connection.open() as session:
                await learn_declared_kinds(session.client)
            documents += read()
    if not jobs_among(documents):
        raise usage_error(f"there is no job in {', '.join(paths)}")
    return documents


def _build_request(
    pod: PodFlags, queueing: QueueFlags, template: TemplateFlags, words: Sequence[str]
) -> "JobRequest":
    from kfleet.client.submit.request import JobRequest
    from kfleet.client.submit.sweep import parse_each, parse_table

    if template.cmd and words:
        raise usage_error("give the command either with --cmd or after --, not both")
    try:
        words = words or shlex.split(template.cmd)
    except ValueError as error:
        raise usage_error(f"--cmd: {str(error).lower()}") from None
    file = template.each_row
    axes = [parse_table(_read_input(file), file)] if file else []
    axes += map(parse_each, template.each or ())
    return JobRequest(
        pod.options(),
        words,
        queueing.options(),
        profile=template.profile,
        axes=axes,
        spread=not template.no_spread,
        pod_labels=parse_pairs("--pod-template-label", template.pod_labels),
        pod_annotations=parse_pairs("--pod-template-annotation", template.pod_annotations),
    )


def _read_input(path: str) -> bytes:
    """Reads a file, or standard input if the path is `-`."""
    from kfleet.client.submit.manifest import MAX_BYTES, read_file

    return sys.stdin.buffer.read(MAX_BYTES + 1) if path == "-" else read_file(path)
