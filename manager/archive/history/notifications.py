"""Sends the messages that jobs ask for, through Apprise.

A job never names a server. It names a channel, or a mail address, and the Secret
`kfleet-notifications` that an administrator keeps says where each of those leads.
"""

import asyncio
import base64
import logging
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import quote

import structlog
from prometheus_client import Counter

from dispatcher.api.actions import RecordEvent
from dispatcher.api.kinds import SECRET
from dispatcher.api.metadata.notify import NOTIFICATIONS_SECRET, is_address
from dispatcher.api.reports.records import CANCELLED, DEACTIVATED, FAILED, RUNNING, SUCCEEDED
from dispatcher.server.process import Process
from dispatcher.tasks import backoff
from manager.archive.history.database import notices
from manager.archive.history.database.connection import DatabaseError
from manager.archive.history.database.ledger import Ledger
from manager.archive.history.database.notices import Notice
from manager.archive.history.making.jobs import Observation
from manager.archive.history.reader import Reader
from manager.archive.history.writer import Writer

MAIL, MAIL_DOMAINS, DEFAULT = "mail", "mail-domains", "default"

_SENT = Counter("kfleet_notifications", "Messages about jobs, by outcome.", ["result"])
_MAX_TRIES = 12
_CHECK_INTERVAL = 10.0
_HAPPENED = {
    RUNNING: "has started",
    SUCCEEDED: "has succeeded",
    FAILED: "has failed",
    CANCELLED: "was cancelled",
    DEACTIVATED: "was taken out of its queue",
}

_log = structlog.get_logger()


class NoRouteError(Exception):
    """A destination leads nowhere. The message is for the job's user."""


@dataclass(frozen=True, slots=True)
class Message:
    title: str
    body: str


def url_for(settings: Mapping[str, str], namespace: str, user: str, destination: str) -> str:
    """Returns the Apprise URL of a destination. `settings` is the content of the Secret."""
    if not destination:
        destination = user if _may_mail(settings, user) else DEFAULT
        if destination == DEFAULT and not {DEFAULT, f"{namespace}.{DEFAULT}"} & settings.keys():
            raise NoRouteError("it names no address or channel, and there is no default one")
    if not is_address(destination):
        is_channel = destination not in (MAIL, MAIL_DOMAINS)
        url = settings.get(f"{namespace}.{destination}") or settings.get(destination)
        if not (is_channel and url):
            raise NoRouteError(f'no administrator has set up the channel "{destination}"')
        return url
    if not settings.get(MAIL):
        raise NoRouteError("no administrator has named a mail server")
    if not _may_mail(settings, destination):
        raise NoRouteError(f"no administrator has allowed mail to {destination.partition('@')[2]}")
    return (
        f"{settings[MAIL]}{'&' if '?' in settings[MAIL] else '?'}to={quote(destination, safe='')}"
    )


def _may_mail(settings: Mapping[str, str], address: str) -> bool:
    domains = settings.get(MAIL_DOMAINS, "").lower().replace(",", " ").split()
    is_allowed = address.partition("@")[2].lower() in domains
    return bool(settings.get(MAIL)) and is_address(address) and is_allowed


def message_for(notice: Notice) -> Message:
    """It holds no free text of a job or a worker, which a chat could take for markup or a call."""
    job = notice.job
    number = f" ({job.number})" if job.number else ""
    title = f"Job {job.name}{number} in {job.namespace} {_HAPPENED[notice.state]}"
    lines = [f"{title}{f' on worker {job.worker}' if job.worker else ''}."]
    if notice.state == FAILED and job.exit_code:
        lines.append(f"Exit code: {job.exit_code}")
    if notice.state != RUNNING and job.started is not None and job.ended is not None:
        minutes, seconds = divmod(max(0, round(job.ended - job.started)), 60)
        lines.append(f"Time since its start: {minutes // 60}:{minutes % 60:02}:{seconds:02}")
    verb = "why" if notice.state in (FAILED, DEACTIVATED) else "logs"
    lines.append(f"See: kfleet {verb} {job.reference} -n {job.namespace}")
    return Message(title, "\n".join(lines))


def deliver(url: str, message: Message) -> bool:
    """Blocks. Returns whether the server has taken the message."""
    logging.getLogger("apprise").disabled = True  # Its lines can hold the URL's token.
    import apprise  # It takes a third of a second, which an archive with no such job is spared.

    sender = apprise.Apprise()
    if not sender.add(url):
        raise NoRouteError("the URL that an administrator has set for it is not one of Apprise's")
    text = apprise.NotifyFormat.TEXT
    return bool(sender.notify(body=message.body, title=message.title, body_format=text))


class Notifier:
    def __init__(self, process: Process, reader: Reader, writer: Writer) -> None:
        self._process = process
        self._reader = reader
        self._writer = writer
        self._wake = asyncio.Event()
        process.cluster.watch(SECRET, namespace=process.namespace)

    def on_recorded(self, seen: Observation) -> None:
        if seen.subscription:
            self._writer.submit(lambda _: None).add_done_callback(lambda _: self._wake.set())

    async def run(self) -> None:
        while True:
            self._wake.clear()
            with suppress(DatabaseError):
                while due := await self._reader.read(lambda db: notices.list_due(db, time.time())):
                    await self._send_all(due, self._read_settings())
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wake.wait(), _CHECK_INTERVAL)

    def problem_of(self, namespace: str, user: str, destination: str) -> str:
        """Why no message would be sent there, or else an empty string."""
        try:
            url_for(self._read_settings(), namespace, user, destination)
        except NoRouteError as error:
            return str(error)
        return ""

    def _read_settings(self) -> dict[str, str]:
        secret = self._process.cluster.view.get(
            SECRET, self._process.namespace, NOTIFICATIONS_SECRET
        )
        entries = (secret.get("data") or {}) if secret else {}
        return {
            name: base64.b64decode(value).decode("utf-8-sig", errors="replace").strip()
            for name, value in entries.items()
        }

    async def _send_all(self, due: list[Notice], settings: Mapping[str, str]) -> None:
        """A server that has just failed is not asked again for each of its other messages."""
        failing: set[str] = set()
        for notice in due:
            job, retry_at = notice.job, None
            try:
                url = url_for(settings, job.namespace, job.user, notice.destination)
                if url not in failing and await asyncio.to_thread(
                    deliver, url, message_for(notice)
                ):
                    _SENT.labels("sent").inc()
                elif notice.tries + 1 < _MAX_TRIES:
                    failing.add(url)
                    retry_at = time.time() + backoff(notice.tries + 1, 5.0, 3600.0)
                else:
                    raise NoRouteError("its server has not taken it in several hours")
            except NoRouteError as error:
                self._give_up(notice, str(error))
            await self._reschedule(notice, retry_at)

    async def _reschedule(self, notice: Notice, due: float | None) -> None:
        def change(ledger: Ledger) -> None:
            notices.reschedule(ledger.connection, notice, due)

        await self._writer.commit(change)

    def _give_up(self, notice: Notice, cause: str) -> None:
        job = notice.job
        _SENT.labels("failed").inc()
        _log.warning("a message was not sent", namespace=job.namespace, job=job.name, cause=cause)
        message = f"The message that the job {_HAPPENED[notice.state]} was not sent: {cause}"
        for job_kind in self._process.job_kinds:
            if job_kind.kind.name == job.kind:
                subject = job_kind.kind, job.namespace, job.name, job.uid
                self._process.cluster.record(RecordEvent(*subject, "NotNotified", message, True))
