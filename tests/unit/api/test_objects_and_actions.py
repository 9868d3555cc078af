from random import Random

from dispatcher.api import actions
from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.objects import clone, controller_of, merge_diff


def merge_patch(target, patch):
    """RFC 7386."""
    if not isinstance(patch, dict):
        return patch
    result = dict(target) if isinstance(target, dict) else {}
    for name, value in patch.items():
        if value is None:
            result.pop(name, None)
        else:
            result[name] = merge_patch(result.get(name), value)
    return result


def random_map(random, depth=3):
    def value():
        if depth and random.random() < 0.4:
            return random_map(random, depth - 1)
        return random.choice((0, 2, "", "x", [], [2], [{"a": 2}], {}))

    return {name: value() for name in "abc" if random.random() < 0.6}


def stored(**parts):
    metadata = {"namespace": "n", "name": "w", "uid": "u", "resourceVersion": "7"}
    return {"metadata": metadata, "spec": {"active": True}, **parts}


def test_a_diff_turns_the_old_object_into_the_new_and_is_empty_only_if_they_are_equal():
    random = Random(1)
    for _ in range(3000):
        old, new = random_map(random), random_map(random)
        patch = merge_diff(old, new)
        assert merge_patch(old, patch) == new
        assert bool(patch) == (old != new)


def test_null_and_absent_are_the_same_to_a_diff():
    assert merge_diff({"a": None}, {}) == merge_diff({}, {"a": None}) == {}
    assert merge_diff({"a": 1}, {"a": None}) == {"a": None}


def test_an_update_is_a_compare_and_swap_that_leaves_the_status_out():
    old = stored(status={"clusterName": "a"})
    new = clone(old) | {"spec": {"active": False}, "status": {}}
    new["metadata"]["labels"] = {"a": "b"}
    metadata = {"labels": {"a": "b"}, "resourceVersion": "7"}
    patch = {"spec": {"active": False}, "metadata": metadata}
    assert actions.update(WORKLOAD, old, new) == [actions.Patch(WORKLOAD, "n", "w", patch)]


def test_a_status_update_clears_what_has_gone_and_leaves_the_rest_out():
    old, new = stored(status={"clusterName": "a"}), stored(spec={})
    patch = {"status": {"clusterName": None}, "metadata": {"resourceVersion": "7"}}
    assert actions.update_status(WORKLOAD, old, new) == [
        actions.Patch(WORKLOAD, "n", "w", patch, "status")
    ]


def test_nothing_is_written_when_nothing_changes():
    assert actions.update(WORKLOAD, stored(), stored(status={"clusterName": "a"})) == []
    assert actions.update_status(WORKLOAD, stored(), stored(status={})) == []


def test_a_delete_names_the_very_object():
    assert actions.delete(WORKLOAD, stored()) == actions.Delete(WORKLOAD, "n", "w", "u")
    assert actions.delete(WORKLOAD, stored(), if_unchanged=True).resource_version == "7"


def test_only_a_controlling_owner_is_the_controller():
    owners = [{"name": "a"}, {"name": "b", "controller": True}]
    assert controller_of({"metadata": {"ownerReferences": owners}})["name"] == "b"
    assert controller_of({"metadata": {"ownerReferences": owners[:1]}}) is None
