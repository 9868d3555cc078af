from random import Random

from dispatcher.api.kinds import JOB, POD
from dispatcher.api.store import ClusterView, Stored, by_namespace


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


def test_editing_what_was_read_leaves_the_cache_alone():
    view = ClusterView()
    view.store(POD).put(Stored(build("n", "a")))
    view.get(POD, "n", "a")["tags"].append("x")
    assert view.get(POD, "n", "a") == build("n", "a")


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
