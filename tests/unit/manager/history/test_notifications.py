"""Which messages a job gets, where they may go, and their delivery to real servers."""

import asyncio
import logging

import pytest

from dispatcher.api import keys
from dispatcher.api.metadata.notify import parse_destinations
from manager.archive.history.database import notices
from manager.archive.history.notifications import (
    Message,
    NoRouteError,
    deliver,
    message_for,
    url_for,
)
from tests.mailboxes import chat_server, mail_server
from tests.unit.manager.history.support import HOUR, NOON, ended, new_job, placed, workload_of

SETTINGS = {
    "mail": "mailto://smtp.example.org",
    "mail-domains": "example.org, lab.example.org",
    "default": "json://everyone",
    "ops": "json://ops",
    "vision.team": "json://vision",
}


def due(books):
    return books.ask(notices.list_due, books.now)


@pytest.mark.parametrize(
    ("events", "succeeded", "states"),
    [
        ("start,end,fail", False, ["Running", "Failed"]),
        ("fail", True, []),
        ("end", True, ["Succeeded"]),
    ],
)
def test_an_array_gets_one_message_for_each_event_however_often_it_is_seen(
    books, events, succeeded, states
):
    books.now = NOON + 2 * HOUR
    job = new_job(pods=50, annotations={keys.NOTIFY: events})
    workload = placed(workload_of(job), "cloud", NOON)
    sent = []
    for seen in (
        job,
        job,
        ended(job, NOON + HOUR, succeeded),
        job,
        ended(job, NOON + HOUR, succeeded),
    ):
        books.see(seen, workload)
        for notice in due(books):
            sent.append(notice)
            with books.ledger() as ledger:
                notices.reschedule(ledger.connection, notice, None)
    assert [notice.state for notice in sent] == states
    for notice in sent[-1:]:
        assert "on worker cloud.\nTime since its start: 1:00:00" in message_for(notice).body


def test_a_job_that_ended_days_before_it_was_taken_in_gets_no_message(books):
    books.see(ended(new_job(annotations={keys.NOTIFY: "end"}), NOON))
    assert due(books) == []


@pytest.mark.parametrize(
    ("user", "destination", "url"),
    [
        ("ada", "a+b@Lab.Example.org", "mailto://smtp.example.org?to=a%2Bb%40Lab.Example.org"),
        ("ada@example.org", "", "mailto://smtp.example.org?to=ada%40example.org"),
        ("ada@example.com", "", "json://everyone"),
        ("x&smtp=elsewhere@example.org", "", "json://everyone"),
        ("ada", "team", "json://vision"),
        ("ada", "ops", "json://ops"),
    ],
)
def test_a_destination_leads_where_the_administrator_has_said(user, destination, url):
    assert url_for(SETTINGS, "vision", user, destination) == url


@pytest.mark.parametrize(
    "destination",
    ["ada@example.com", "ada@example.org.example.com", "mail", "mail-domains", "team"],
)
def test_nothing_goes_anywhere_else(destination):
    with pytest.raises(NoRouteError, match="no administrator"):
        url_for(SETTINGS, "speech", "ada", destination)


@pytest.mark.parametrize(
    "text", ["json://example.org/x", "vision.team", "a@example.org\nBcc: b", "a@b&smtp=c", "a,"]
)
def test_a_job_cannot_name_a_server_or_another_teams_channel(text):
    with pytest.raises(ValueError, match="must list"):
        parse_destinations(text)


async def test_messages_reach_a_mail_server_and_a_webhook_and_no_url_is_logged(caplog):
    caplog.set_level(logging.DEBUG, "apprise")
    message = Message("Job fit has failed", "Exit code: 7")
    async with mail_server() as mail, chat_server() as chat:
        url = url_for(SETTINGS | {"mail": mail.url}, "vision", "", "ada+jobs@example.org")
        chat.refusals = 1
        outcomes = [
            await asyncio.to_thread(deliver, to, message) for to in (url, chat.url, chat.url)
        ]
    assert outcomes == [True, False, True]
    [(recipients, letter)] = mail.received
    assert (recipients, letter["Subject"]) == (["ada+jobs@example.org"], message.title)
    assert message.body in letter.get_body(("plain", "html")).get_content()
    assert [(one["title"], one["message"]) for one in chat.received] == [
        (message.title, message.body)
    ]
    assert not [record for record in caplog.records if record.name.startswith("apprise")]
    with pytest.raises(NoRouteError, match="not one of Apprise's"):
        deliver("nonsense", message)
