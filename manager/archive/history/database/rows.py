"""Converts between records and the rows that hold them."""

from dataclasses import fields
from typing import Any

import orjson
import zstandard
from sqlalchemy import RowMapping

from dispatcher.api.objects import Json, ReadOnlyJson
from dispatcher.api.reports.records import AttemptRecord, JobRecord, PodRecord
from manager.archive.history.database.schema import NOT_ENDED

_JOB = [item.name for item in fields(JobRecord)]
_ATTEMPT = [item.name for item in fields(AttemptRecord)]
_POD = [item.name for item in fields(PodRecord) if item.name not in ("worker", "attempt")]


def job_from(row: RowMapping) -> JobRecord:
    values = {name: row[name] for name in _JOB}
    if values["ended"] == NOT_ENDED:
        del values["ended"]
    return JobRecord(**values)


def job_row(job: JobRecord) -> dict[str, Any]:
    return vars(job) | {"ended": NOT_ENDED if job.ended is None else job.ended}


def attempt_from(row: RowMapping) -> AttemptRecord:
    return AttemptRecord(**{name: row[name] for name in _ATTEMPT})


def pod_from(row: RowMapping, worker: str, attempt: int) -> PodRecord:
    return PodRecord(**{name: row[name] for name in _POD}, worker=worker, attempt=attempt)


def pod_row(pod: PodRecord) -> dict[str, Any]:
    return {name: getattr(pod, name) for name in _POD}


def pack(document: ReadOnlyJson) -> bytes:
    return zstandard.compress(orjson.dumps(document))


def unpack(packed: bytes) -> Json:
    document: Json = orjson.loads(zstandard.decompress(packed))
    return document
