"""The manager's questions about nodes and the agent's answers, in two annotations of one Lease.

Each manager has a Lease of its own on a worker, which it creates with its first question. Each side
writes only its own annotation, so neither needs a compare-and-swap. The answers repeat the serial
of the questions, and the manager raises that serial to demand new answers.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

import orjson

from dispatcher.api import keys
from dispatcher.api.formats.shapes import has_shape, parse_json
from dispatcher.api.objects import Json, annotations_of
from dispatcher.api.types import Lease, PodSpec
from dispatcher.multicluster.fencing.fence import lease_name
from dispatcher.scheduler.fleet.model import NodeRoom, NodeUsage
from dispatcher.scheduler.model import Key

# An object's annotations may take 256 KiB in all.
MAX_QUESTIONS = 8
MAX_QUESTION_BYTES = 8 * 1024
MAX_ANSWERS_BYTES = 128 * 1024

_ID_LENGTH = 16
_ENVELOPE = {"serial": int, "pods": dict}
_ENVELOPE_BYTES = 1024
_QUESTION = {"namespace": str, "queue": str, "flavors": [str], "pod": dict}
_AMOUNTS = {str: int}
_ANSWER = {"pod": _AMOUNTS, "nodes": [(_AMOUNTS, {str: _AMOUNTS})]}


@dataclass(frozen=True)
class Question:
    """On which nodes could this pod run? Jobs with the same largest pod share one question."""

    namespace: str
    queue: str
    """The ClusterQueue on the worker, whose flavors select nodes."""
    flavors: tuple[str, ...]
    """The flavors that the job requires."""
    pod: PodSpec
    """Only the fields that decide where it fits. The agent checks their types."""

    @property
    def record(self) -> Json:
        flavors = list(self.flavors)
        return {
            "namespace": self.namespace,
            "queue": self.queue,
            "flavors": flavors,
            "pod": self.pod,
        }

    @cached_property
    def encoded(self) -> bytes:
        return orjson.dumps(self.record, option=orjson.OPT_SORT_KEYS)

    @cached_property
    def id(self) -> str:
        return sha256(self.encoded).hexdigest()[:_ID_LENGTH]


@dataclass(frozen=True, slots=True)
class Questions:
    serial: int
    by_id: Mapping[str, Question | None]
    """None stands for a question that could not be read."""


@dataclass(frozen=True, slots=True)
class Answers:
    serial: int
    by_id: Mapping[str, NodeRoom | None]
    """None means that the present nodes do not tell, so that quota alone decides."""

    def cover(self, questions: Questions) -> bool:
        return self.serial == questions.serial and questions.by_id.keys() <= self.by_id.keys()


def questions_lease(manager_id: str, worker: str) -> str:
    """Names the Lease. One cluster may be registered under two names, and each gets its own.

    It begins like the fencing Lease, because a worker confines the manager to such names.
    """
    return f"{lease_name(manager_id)}-nodes-{sha256(worker.encode()).hexdigest()[:8]}"


def encode_questions(serial: int, questions: Iterable[Question]) -> str:
    record = {"serial": serial, "pods": {question.id: question.record for question in questions}}
    return orjson.dumps(record, option=orjson.OPT_SORT_KEYS).decode()


def read_questions(lease: Lease) -> Questions | None:
    """Returns None if the Lease has no questions, or they are malformed or too many."""
    record = _read_envelope(lease, keys.NODE_QUESTIONS)
    if record is None:
        return None
    return Questions(record["serial"], {name: _question(q) for name, q in record["pods"].items()})


def encode_answers(answers: Answers) -> str:
    """Each answer gets an equal share of the space, and loses its last nodes if it needs more."""
    share = (MAX_ANSWERS_BYTES - _ENVELOPE_BYTES) // max(len(answers.by_id), 1)
    pods = {name: room and _answer_record(room, share) for name, room in answers.by_id.items()}
    return orjson.dumps(
        {"serial": answers.serial, "pods": pods}, option=orjson.OPT_SORT_KEYS
    ).decode()


def read_answers(lease: Lease) -> Answers | None:
    """Leaves out a malformed answer, which then counts as one that has not come."""
    record = _read_envelope(lease, keys.NODE_ANSWERS)
    if record is None:
        return None
    rooms: dict[str, NodeRoom | None] = {}
    for name, answer in record["pods"].items():
        if answer is None:
            rooms[name] = None
        elif has_shape(answer, _ANSWER) and _ANSWER.keys() <= answer.keys():
            rooms[name] = NodeRoom(answer["pod"], tuple(_node(*node) for node in answer["nodes"]))
    return Answers(record["serial"], rooms)


def _read_envelope(lease: Lease, annotation: str) -> Json | None:
    record: Json | None = parse_json(annotations_of(lease).get(annotation, ""), _ENVELOPE)
    if record is None or not _ENVELOPE.keys() <= record.keys():
        return None
    names = record["pods"]
    is_bounded = 0 < len(names) <= MAX_QUESTIONS and all(
        len(name) <= _ID_LENGTH and name.isascii() and name.isalnum() for name in names
    )
    return record if is_bounded else None


def _question(record: Json) -> Question | None:
    if not (has_shape(record, _QUESTION) and _QUESTION.keys() <= record.keys()):
        return None
    try:
        if len(orjson.dumps(record)) > MAX_QUESTION_BYTES:
            return None
    except orjson.JSONEncodeError:
        return None  # orjson reads deeper nesting than it writes.
    return Question(record["namespace"], record["queue"], tuple(record["flavors"]), record["pod"])


def _answer_record(room: NodeRoom, space: int) -> Json | None:
    """Returns None if there are nodes, but none is small enough to be described."""
    nodes: list[object] = []
    record = {"pod": room.pod, "nodes": nodes}
    space -= len(orjson.dumps(record))
    for node in room.nodes:
        described = [node.free, {str(key): used for key, used in node.used_by.items()}]
        if (size := len(orjson.dumps(described)) + 1) <= space:
            nodes.append(described)
            space -= size
    return record if space >= 0 and (nodes or not room.nodes) else None


def _node(free: Mapping[str, int], used_by: Mapping[str, Mapping[str, int]]) -> NodeUsage:
    return NodeUsage(free, {Key(*name.partition("/")[::2]): used for name, used in used_by.items()})
