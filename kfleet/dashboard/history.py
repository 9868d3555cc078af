"""Answers the requests of the pages History and Usage, with the user's own rights."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import asdict, replace
from functools import partial

import orjson
from aiohttp import web

from dispatcher.api.objects import Json
from dispatcher.kube.errors import ApiError
from kfleet.client.errors import KfleetError, from_api_error, usage_error
from kfleet.client.history import filters
from kfleet.client.history.explain import explain_record
from kfleet.client.history.records import RecordFilter, list_records, read_pods, read_record
from kfleet.client.history.usage import UsageFilter, figures_of, read_usage, total_of
from kfleet.client.session import Session
from kfleet.dashboard.outputs import has_outputs, list_outputs, send_output
from kfleet.dashboard.past_log import read_log

_Handler = Callable[[web.Request], Awaitable[Json]]

PAGE = 200

_FIELDS = (
    "name",
    "namespace",
    "queue",
    "worker",
    "state",
    "kind",
    "user",
    "label",
    "since",
    "until",
)
_MAX_SHOWN = 5000


def parse_filter(text: str, now: float) -> tuple[str, RecordFilter]:
    """Reads the filter as the table of live jobs does. Returns a namespace too, if it names one."""
    values: dict[str, list[str]] = {name: [] for name in _FIELDS}
    words = []
    for word in text.split():
        name, colon, value = word.partition(":")
        if not (colon and name.lower() in values):
            words.append(word)
        elif value:
            values[name.lower()].append(value)
    last = {name: given[-1] if given else "" for name, given in values.items()}
    return last["namespace"].lower(), RecordFilter(
        since=filters.parse_moment("since:", last["since"], now),
        until=filters.parse_moment("until:", last["until"], now),
        states=filters.parse_states(values["state"]),
        users=values["user"],
        queues=[name.lower() for name in values["queue"]],
        workers=[name.lower() for name in values["worker"]],
        kinds=values["kind"],
        name=last["name"].lower(),
        selector=",".join(values["label"]),
        words=words,
    )


class HistoryPages:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._namespace = session.scope(not session.namespace_given)

    def routes(self) -> list[web.RouteDef]:
        handlers: dict[str, _Handler] = {
            "history": self._list,
            "job": self._job,
            "log": partial(read_log, self._session),
            "outputs": partial(list_outputs, self._session),
            "usage": self._usage,
        }
        return [
            web.get("/{token}/api/output", partial(send_output, self._session)),
            *(
                web.get(f"/{{token}}/api/{name}", partial(self._answer, one))
                for name, one in handlers.items()
            ),
        ]

    async def _answer(self, handler: _Handler, request: web.Request) -> web.Response:
        """A failure is part of the answer, as the page shows it in place of its content."""
        try:
            answer = await handler(request)
        except ApiError as error:
            answer = {"problem": str(from_api_error(error, self._session.client.server))}
        except KfleetError as error:
            answer = {"problem": str(error)}
        return web.Response(body=orjson.dumps(answer), content_type="application/json")

    async def _list(self, request: web.Request) -> Json:
        namespace, wanted = parse_filter(request.query.get("filter", ""), time.time())
        pages = request.query.get("pages", "1")
        limit = min(
            PAGE * max(1, int(pages) if pages.isdecimal() and len(pages) < 4 else 1), _MAX_SHOWN
        )
        found = await list_records(self._session, namespace or self._namespace, wanted, limit + 1)
        return {"jobs": [one.job.to_json() for one in found[:limit]], "more": len(found) > limit}

    async def _job(self, request: web.Request) -> Json:
        namespace, uid = request.query.get("namespace", ""), request.query.get("uid", "")
        recorded = namespace and uid and await read_record(self._session, namespace, uid)
        if not recorded:
            raise usage_error("the history has no such job")
        pods = await read_pods(self._session, namespace, uid)
        why = explain_record(recorded, pods, time.time())
        outputs = recorded.manifest is None or has_outputs(recorded.manifest)
        return {"job": recorded.job.to_json() | {"hasOutputs": outputs}, "why": asdict(why)}

    async def _usage(self, request: web.Request) -> Json:
        since = filters.parse_day("since", request.query.get("since", "30d"), time.time())
        step = "month" if request.query.get("step") == "month" else "day"
        wanted = UsageFilter(since)
        answer: Json = {"since": since and since.isoformat()}
        for grouping in ("team", "worker"):
            rows = await read_usage(
                self._session, self._namespace, replace(wanted, by=(grouping, step))
            )
            names = dict.fromkeys(row.group[grouping] for row in rows)
            own = {name: [row for row in rows if row.group[grouping] == name] for name in names}
            answer[grouping] = [
                {
                    "name": name,
                    "total": figures_of(total_of(its_rows)),
                    "steps": {row.group[step]: figures_of(row) for row in its_rows},
                }
                for name, its_rows in own.items()
            ]
        return answer
