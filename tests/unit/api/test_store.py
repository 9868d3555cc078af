from random import Random

import pytest

from dispatcher.api.kinds import JOB, POD
from dispatcher.api.objects import editable
from dispatcher.api.store import ClusterView, Stored, by_namespace, count_parses


def by_tag(obj):
    return obj["tags"]


def build(namespace, name, tags=()):
    metadata = {"namespace": namespace, "name": name, "uid": "u", "resourceVersion": "1"}
    return {"metadata": metadata, "tags": list(tags)}


def test_an_index_agrees_with_a_scan_whenever_it_was_first_used():
    for seed in range(50):
        random, view, expected = Random(seed), ClusterView(), {}
        for _ in range(60):
            key = random.choice("mn"), random.choice("abcd")
            if random.random() < 0.3:
                assert bool(view.store(POD).remove(key)) == bool(expected.pop(key, None))
            else:
                expected[key] = build(*key, random.choices("xyz", k=random.randrange(4)))
                view.store(POD).put(Stored(expected[key]))
            if random.random() < 0.3:
                index, value = random.choice(((by_tag, "x"), (by_tag, "y"), (by_namespace, "m")))
                wanted = [obj for obj in expected.values() if value in index(obj)]
                assert sorted(view.find(POD, index, value), key=str) == sorted(wanted, key=str)
        assert sorted(view.all(POD), key=str) == sorted(expected.values(), key=str)


def test_readers_share_a_version_and_edit_only_their_own_copies():
    view = ClusterView()
    view.store(POD).put(Stored(build("n", "a")))
    editable(view.get(POD, "n", "a"))["tags"].append("x")
    assert view.get(POD, "n", "a") == build("n", "a")
    assert view.get(POD, "n", "a") is view.all(POD)[0] is view.find(POD, by_namespace, "n")[0]
    assert count_parses() == 1


@pytest.mark.parametrize(("count", "size"), [(600, 1), (10, 20_000)])
def test_only_recently_read_versions_stay_parsed(count, size):
    versions = [Stored(build("n", str(number), ["x" * size])) for number in range(count)]
    for stored in (*versions, versions[-1], versions[0]):
        stored.load()
    assert count_parses() == count + 1


def test_the_test_suite_notices_an_edit_to_a_shared_object(shared_objects):
    Stored(build("n", "a")).load()["tags"].append("x")
    assert shared_objects.take_edits() == ["n/a: {'tags': ['x']}"]


def test_a_peek_is_parsed_once_for_each_version():
    view = ClusterView()
    assert view.peek(POD, "n", "a") is None
    for tags in ("x", "y"):
        view.store(POD).put(Stored(build("n", "a", tags)))
        assert view.peek(POD, "n", "a") == build("n", "a", tags)
        assert view.peek(POD, "n", "a") is view.peek(POD, "n", "a")


def test_managed_fields_are_not_kept():
    obj = build("n", "a")
    obj["metadata"]["managedFields"] = [{"manager": "kubectl"}]
    assert Stored(obj).load() == build("n", "a")


def test_a_kind_that_nobody_watches_is_empty_and_unsynced():
    view = ClusterView()
    assert (view.synced(JOB), view.all(JOB), view.get(JOB, "n", "a")) == (False, [], None)
