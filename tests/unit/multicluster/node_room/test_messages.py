import random

import orjson
import pytest

from dispatcher.api import keys
from dispatcher.multicluster.node_room import messages
from dispatcher.multicluster.node_room.messages import Answers, read_answers, read_questions
from dispatcher.scheduler.fleet.model import NodeRoom, NodeUsage
from dispatcher.scheduler.model import Key
from tests.unit.multicluster.node_room.support import question


def lease(value):
    text = value if isinstance(value, str) else orjson.dumps(value).decode()
    return {"metadata": {"annotations": {keys.NODE_QUESTIONS: text, keys.NODE_ANSWERS: text}}}


def test_questions_are_read_as_they_were_written():
    asked = [question(1), question(1, ("spot",)), question(2, nodeSelector={"a": "b"})]
    read = read_questions(lease(messages.encode_questions(7, asked)))
    assert (read.serial, read.by_id) == (7, {each.id: each for each in asked})
    assert len(read.by_id) == 3


@pytest.mark.parametrize(
    "value",
    [
        "",
        "[]",
        {"serial": 1},
        {"pods": {"a": None}},
        {"serial": "1", "pods": {"a": None}},
        {"serial": 1, "pods": {"a" * 17: None}},
        {"serial": 1, "pods": dict.fromkeys("abcdefghi")},
    ],
)
def test_a_malformed_annotation_counts_as_absent(value):
    assert (read_questions(lease(value)), read_answers(lease(value))) == (None, None)


@pytest.mark.parametrize(
    "entry",
    [
        1,
        {},
        {"pod": {"cpu": 1}},
        {"pod": {"cpu": "1"}, "nodes": []},
        {"pod": {}, "nodes": [[{}]]},
        {"pod": {}, "nodes": [[{}, {"a/b": 1}]]},
        question(1).record | {"flavors": "spot"},
        question(1, padding="x" * messages.MAX_QUESTION_BYTES).record,
    ],
)
def test_a_malformed_entry_leaves_the_others_readable(entry):
    both = lease({"serial": 1, "pods": {"bad": entry, "good": None}})
    assert read_questions(both).by_id == {"bad": None, "good": None}
    assert read_answers(both).by_id == {"good": None}


@pytest.mark.parametrize("seed", range(8))
def test_answers_stay_within_their_size_by_losing_nodes(seed):
    rng = random.Random(seed)

    def node():
        jobs = (Key("team", f"job-{rng.random()}") for _ in range(rng.randint(0, 8)))
        return NodeUsage({"cpu": rng.randint(-9, 9)}, {job: {"cpu": 1} for job in jobs})

    rooms = {
        f"q{number}": NodeRoom({"cpu": 1}, tuple(node() for _ in range(rng.choice([0, 3, 700]))))
        for number in range(rng.randint(1, messages.MAX_QUESTIONS))
    }
    text = messages.encode_answers(Answers(1, rooms))
    assert len(text.encode()) <= messages.MAX_ANSWERS_BYTES
    read = read_answers(lease(text)).by_id
    for name, room in rooms.items():
        assert read[name].nodes[:20] == room.nodes[:20]
