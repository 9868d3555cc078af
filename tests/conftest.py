"""Fails any test, the simulation included, in which an object read from a cache is edited."""

import orjson
import pytest

from dispatcher.api.objects import key_of, merge_diff
from dispatcher.api.store import Stored, forget_parsed
from dispatcher.integrations.registry import declare_kinds

_MAX_REMEMBERED = 5000


class SharedObjects:
    """Remembers the objects that caches have handed out, each with the JSON that it should have."""

    def __init__(self):
        self._read = {}
        self._edits = []

    def add(self, obj, raw):
        if len(self._read) >= _MAX_REMEMBERED:
            self._edits = self.take_edits()
        self._read[id(obj)] = obj, raw

    def take_edits(self):
        """Describes each edited object, with the patch that was applied to it."""
        read, edits, self._read, self._edits = self._read, self._edits, {}, []
        for obj, raw in read.values():
            if orjson.dumps(obj) != raw:
                original = orjson.loads(raw)
                edits.append(f"{'/'.join(key_of(original))}: {merge_diff(original, obj)}")
        return edits


@pytest.fixture(autouse=True)
def _no_declared_kinds_left():
    yield
    declare_kinds(())


@pytest.fixture(autouse=True)
def shared_objects():
    shared, load = SharedObjects(), Stored.load

    def load_and_remember(stored):
        obj = load(stored)
        shared.add(obj, stored.raw)
        return obj

    forget_parsed()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Stored, "load", load_and_remember)
        yield shared
    edits = shared.take_edits()
    assert not edits, f"cached objects were edited without `editable`: {edits[:3]}"
