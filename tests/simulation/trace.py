"""Turns writes into lines that a person can follow."""

from functools import partial

import orjson

from dispatcher.api.objects import merge_diff, name_of, uid_of

_NOISE = ("resourceVersion", "generation", "schedulingStats", "podSetAssignments", "apiVersion")
_LONGEST = 420


def follow(cluster, kinds):
    for kind in kinds:
        cluster.watchers[kind].append(partial(_changed, cluster))


def request(sent):
    target = sent.arguments[1:3]
    name = name_of(target[0]) if sent.verb == "create" else target[-1]
    return f"{sent.verb} {sent.kind.name} {name} on {sent.connection.server.name}"


def _changed(cluster, old, new):
    obj = new or old
    what = "created" if old is None else "removed" if new is None else _difference(old, new)
    subject = f"{cluster.name}: {obj['kind']} {name_of(obj)} ({uid_of(obj)})"
    cluster.loop.say(cluster.writer, f"{subject} {what}"[:_LONGEST])


def _difference(old, new):
    return ", ".join(_changes(old, merge_diff(old, new)))


def _changes(old, patch):
    for name, value in patch.items():
        before = old.get(name) if isinstance(old, dict) else None
        if name in _NOISE:
            continue
        if name in ("conditions", "admissionChecks") and value:
            fresh = (each for each in value if each not in (before or ()))
            yield from (_state(each) for each in fresh if each.get("type") != "kfleet.io/History")
        elif name == "ownerReferences" and value:
            yield f"owner={value[0]['uid']}"
        elif isinstance(value, dict):
            yield from _changes(before, value)
        else:
            yield f"{name}={orjson.dumps(value).decode()}"


def _state(entry):
    if "state" in entry:
        return f"check={entry['state']} {entry['message']!r}"
    if entry["type"] == "kfleet.io/Placement":
        return f"{entry['reason']} " + entry["message"].replace('"', "")
    return f"{entry['type']}={entry['status']} {entry.get('reason', '')}".rstrip()
