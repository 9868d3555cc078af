"""Gives an undeclared claim a home: the worker where a job first mounts it for writing.

The home is written before the write that names the job's winner. So a job that has run on a claim
has always set or followed its home, and of two first writers one fails to create it and follows it.
If the first writer turns out never to have started, its home is deleted again. Any later writer
prevents that, by first clearing the home's `workload_uid` with a compare-and-swap.
"""

from dataclasses import replace

from dispatcher.api.actions import Create, delete, update
from dispatcher.api.kinds import NAMESPACE, WORKLOAD
from dispatcher.api.metadata.claims import (
    CLAIM_HOME,
    Home,
    build_home,
    declaration,
    declaring_objects,
    home_name,
    read_home,
)
from dispatcher.api.objects import editable
from dispatcher.api.types import ConfigMap
from dispatcher.integrations.references import mounted_storage, written_storage
from dispatcher.multicluster.core.dispatch import Dispatch, templates_of
from dispatcher.multicluster.core.steps import Step, confirm_current
from dispatcher.multicluster.core.view import DispatchView


def generated_claims(dispatch: Dispatch) -> list[str]:
    job, job_kind = dispatch.job, dispatch.job_kind
    return list(job_kind.generated_claims(job)) if job and job_kind else []


def written_by(dispatch: Dispatch) -> list[str]:
    """Returns the claims and host paths that the job writes."""
    return [*written_storage(templates_of(dispatch.workload)), *generated_claims(dispatch)]


def homes_of(view: DispatchView, dispatch: Dispatch) -> dict[str, Home | None]:
    """Returns the home, if any, of each undeclared claim that the job mounts, sorted by name."""
    generated = generated_claims(dispatch)
    mounted = {*mounted_storage(templates_of(dispatch.workload)), *generated}
    if not mounted:
        return {}
    namespace, queue = dispatch.key[0], dispatch.workload["spec"].get("queueName", "")
    sources = declaring_objects(view.manager, namespace, dispatch.job, queue)
    return {
        claim: view.manager.read(CLAIM_HOME, *_key(view, namespace, claim), read_home)
        for claim in sorted(mounted)
        if claim in generated or not (claim.startswith("/") or declaration(claim, sources))
    }


def set_homes(view: DispatchView, dispatch: Dispatch, winner: str) -> list[Step]:
    """Returns the writes of homes that must succeed before this worker is recorded as winner."""
    namespace, steps = dispatch.key[0], list[Step]()
    written, generated = written_by(dispatch), generated_claims(dispatch)
    for claim, home in homes_of(view, dispatch).items():
        if claim not in written or (home and home.worker != winner):
            continue
        if home is None:
            origin = "generated" if claim in generated else "written"
            home = Home(namespace, claim, winner, origin, dispatch.uid, dispatch.placement.attempt)
        elif home.workload_uid != dispatch.uid:
            home = replace(home, workload_uid="")
        if stored := view.manager.get(CLAIM_HOME, *_key(view, namespace, claim)):
            edited = editable(stored)
            edited["data"] = home.to_data()
            steps += update(CLAIM_HOME, stored, edited)
        else:
            owner = view.manager.peek(NAMESPACE, "", namespace)
            steps.append(Create(CLAIM_HOME, build_home(home, view.settings.namespace, owner)))
    return steps


def release_unused(view: DispatchView, dispatch: Dispatch) -> list[Step]:
    """Deletes the homes that this job set on a worker where it never started."""
    placement = dispatch.placement
    if placement.winner or placement.home:
        return []
    unused = [
        stored
        for stored in view.manager.find(CLAIM_HOME, _by_first_writer, dispatch.uid)
        if (home := read_home(stored))
        # The write that names that worker may yet land, for as long as it is nominated.
        and not (home.attempt == placement.attempt and home.worker in placement.nominated)
        # Only for the last attempt does the record show that the job never started.
        and home.attempt >= placement.attempt - 1
    ]
    if not unused:
        return []
    deletions = (delete(CLAIM_HOME, stored, if_unchanged=True) for stored in unused)
    return [confirm_current(WORKLOAD, dispatch.key, dispatch.workload), *deletions]


def _key(view: DispatchView, namespace: str, claim: str) -> tuple[str, str]:
    return view.settings.namespace, home_name(namespace, claim)


def _by_first_writer(config_map: ConfigMap) -> tuple[str, ...]:
    home = read_home(config_map)
    return (home.workload_uid,) if home and home.workload_uid else ()
