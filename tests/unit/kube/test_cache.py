import random

import pytest

from dispatcher.api.formats.selectors import selector_matches
from dispatcher.api.objects import clone, key_of
from dispatcher.api.store import Store, Stored
from dispatcher.controller.cache import Cache, is_removed, parse_selector, version_of
from tests.unit.kube.server import job

KEY = ("ns", "a")
DELETING = {"deletionTimestamp": "2026-01-01T00:00:00Z"}


def finish_list(cache, version, *objects):
    cache.finish_list({key_of(obj): Stored(clone(obj)) for obj in objects}, version)


def cache_of(version, *objects, **scope):
    cache = Cache(Store(), **scope)
    cache.begin_list()
    finish_list(cache, version, *objects)
    return cache


def versions(cache):
    return {stored.key[1]: int(stored.resource_version) for stored in cache.store}


def test_a_late_event_does_not_undo_a_write():
    cache = cache_of(8, job("a", 8))
    cache.written(job("a", 10))
    cache.watched("MODIFIED", job("a", 9))
    assert versions(cache) == {"a": 10}


def test_a_late_answer_does_not_bring_back_what_the_watch_saw_deleted():
    cache = cache_of(1, job("a", 1))
    cache.watched("DELETED", job("a", 3))
    cache.written(job("a", 2))
    assert versions(cache) == {}


def test_removing_the_last_finalizer_removes_the_object_for_good():
    cache = cache_of(1, job("a", 1, finalizers=["f"]))
    cache.written(job("a", 2, **DELETING))
    cache.watched("MODIFIED", job("a", 2, finalizers=["f"], **DELETING))
    assert versions(cache) == {}
    cache.watched("DELETED", job("a", 3))
    cache.watched("ADDED", job("a", 4, uid="second"))
    assert versions(cache) == {"a": 4}


@pytest.mark.parametrize(
    "obj",
    [
        job("a", 1),
        job("a", 1, finalizers=["f"], **DELETING),
        job("a", 1, deletionGracePeriodSeconds=30, **DELETING),
        job("a", 1, **DELETING) | {"kind": "Namespace", "spec": {"finalizers": ["kubernetes"]}},
    ],
)
def test_an_object_that_is_still_terminating_is_not_removed(obj):
    assert not is_removed(obj)


def test_a_list_that_began_before_a_write_does_not_undo_it():
    before = [job("a", 1), job("b", 2)]
    cache = cache_of(2, *before)
    cache.begin_list()
    cache.removed(KEY, "a")
    cache.written(job("b", 4))
    cache.written(job("c", 5))
    finish_list(cache, 2, *before)
    assert versions(cache) == {"b": 4, "c": 5}


def test_a_list_from_a_restored_server_replaces_everything():
    cache = cache_of(90, job("a", 80), job("b", 90))
    cache.removed(KEY, "a")
    cache.begin_list()
    finish_list(cache, 5, job("a", 5))
    assert (versions(cache), cache.position) == ({"a": 5}, 5)


def test_handlers_see_a_whole_list_and_a_new_uid_as_a_deletion():
    cache, heard = cache_of(3, job("a", 1), job("b", 2), job("same", 3)), []
    cache.handlers.append(lambda old, new: heard.append((old and old.uid, new and new.uid)))
    cache.handlers.append(lambda *_: heard.append(versions(cache)))
    cache.begin_list()
    finish_list(cache, 6, job("a", 6, uid="second"), job("same", 3))
    assert heard[::2] == [("b", None), ("a", None), (None, "second")]
    assert heard[1::2] == [{"a": 6, "same": 3}] * 3


def test_a_metadata_cache_keeps_the_kind_of_what_was_written_and_none_of_its_content():
    cache = cache_of(1, metadata_only=True)
    cache.written({**job("a", 2), "apiVersion": "v1", "kind": "Secret", "data": {"key": "dg=="}})
    [stored] = cache.store
    assert list(stored.load()) == ["apiVersion", "kind", "metadata"]


def test_a_write_outside_the_selector_or_namespace_is_not_cached():
    ours = {"labels": {"origin": "us"}}
    cache = cache_of(1, job("a", 1, **ours), labels="origin=us", namespace="ns")
    cache.written(job("b", 2))
    cache.written(job("c", 3, namespace="other", **ours))
    cache.written(job("a", 5))
    cache.watched("MODIFIED", job("a", 4, **ours))
    assert versions(cache) == {}
    cache.written(job("a", 6, **ours))
    cache.watched("DELETED", job("a", 5, **ours))
    assert versions(cache) == {"a": 6}


@pytest.mark.parametrize(
    ("text", "matches"),
    [
        ("", True),
        ("x.io/a=1, b==2", True),
        ("x.io/a!=1", False),
        ("b,!c", True),
        ("c", False),
        ("b in (1, 2),c notin (3)", True),
        ("b=", False),
    ],
)
def test_selectors_are_read_as_the_server_reads_them(text, matches):
    assert selector_matches(parse_selector(text), {"x.io/a": "1", "b": "2"}) == matches


class Race:
    """One key on a server whose events, answers and lists all arrive late."""

    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.cache = cache_of(0)
        self.stored, self.listing, self.events, self.answers = None, None, [], []
        self.version = self.floor = 0
        self.gone = set()

    def write(self):
        self.version += 1
        if self.stored and self.chance.random() < 0.4:
            event = ("DELETED", job("a", self.version, self.stored["metadata"]["uid"]))
            self.stored = None
        else:
            uid = self.stored["metadata"]["uid"] if self.stored else f"uid{self.version}"
            self.stored = job("a", self.version, uid)
            event = ("MODIFIED", self.stored)
        self.events.append(event)
        if self.chance.random() < 0.7:
            self.answers.append(event)

    def answer(self):
        if self.answers:
            event_type, obj = self.answers.pop(self.chance.randrange(len(self.answers)))
            if event_type == "DELETED":
                self.cache.removed(KEY, obj["metadata"]["uid"])
                self.gone.add(obj["metadata"]["uid"])
            else:
                self.cache.written(clone(obj))
                self.floor = max(self.floor, version_of(obj))

    def follow(self):
        if self.listing:
            finish_list(self.cache, *self.listing)
            self.listing = None
        elif self.events:
            self.cache.watched(*clone(self.events.pop(0)))

    def relist(self):
        self.cache.begin_list()
        self.listing, self.events = (self.version, *filter(None, [self.stored])), []


def test_the_cache_never_goes_back_and_ends_up_true():
    for seed in range(3000):
        race = Race(seed)
        steps = [race.write, race.answer, race.follow, race.relist]
        for step in race.chance.choices(steps, [4, 4, 3, 1], k=30):
            step()
            if cached := race.cache.store.get(KEY):
                assert int(cached.resource_version) >= race.floor, seed
                assert cached.uid not in race.gone, seed
                race.floor = int(cached.resource_version)
        while race.events or race.listing:
            race.follow()
        assert versions(race.cache) == ({"a": version_of(race.stored)} if race.stored else {}), seed


@pytest.mark.parametrize(
    ("version", "listed", "is_restore"),
    [
        (20, [job("a", 8)], False),
        (30, [job("a", 25), job("b", 21)], False),
        (30, [], False),
        (19, [job("a", 8)], True),
        (1_000_000, [job("a", 5)], True),
        (1_000_000, [job("a", 8), job("deleted", 3)], True),
    ],
)
def test_only_a_restore_contradicts_what_was_reported(version, listed, is_restore):
    cache = cache_of(20, job("a", 8))
    cache.begin_list()
    found = {key_of(obj): Stored(clone(obj)) for obj in listed}
    assert cache.is_contradicted_by(found, version) == is_restore


def test_a_deletion_that_was_left_half_done_is_no_restore():
    cache = cache_of(8, job("a", 8))
    cache.written(job("a", 9, **DELETING))
    cache.watched("MODIFIED", job("a", 9, **DELETING))
    cache.begin_list()
    assert not cache.is_contradicted_by({KEY: Stored(job("a", 9, **DELETING))}, 12)
