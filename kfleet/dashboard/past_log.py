"""Gives the History page the end of a job's log, whether or not the job still exists."""

from aiohttp import web
from pydantic import BaseModel, Field, ValidationError

from dispatcher.api.objects import Json
from kfleet.client.errors import usage_error
from kfleet.client.history.lookup import summarize_recorded
from kfleet.client.history.records import read_record
from kfleet.client.jobs.logs.reader import LogOptions, LogReader
from kfleet.client.session import Session
from kfleet.dashboard.unsent_log import UnsentLog
from kfleet.dashboard.viewer import LOG_TAIL


class _Asked(BaseModel):
    namespace: str = Field(min_length=1)
    uid: str = Field(min_length=1)
    attempt: int = Field(0, ge=0)
    index: int | None = Field(None, ge=0)


async def read_log(session: Session, request: web.Request) -> Json:
    try:
        asked = _Asked.model_validate(dict(request.query))
    except ValidationError:
        raise usage_error("the attempt and the index must be whole numbers") from None
    if (recorded := await read_record(session, asked.namespace, asked.uid)) is None:
        raise usage_error("the history has no such job")
    options = LogOptions("", asked.attempt, asked.index, tail=LOG_TAIL, mention_flags=False)
    log = UnsentLog()
    await LogReader(session, summarize_recorded(recorded), options, log.write, log.tell).read()
    return log.take()
