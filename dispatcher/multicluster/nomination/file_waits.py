"""Says why a job's files cannot be moved yet. Until they can, it is parked and holds no quota."""

from collections.abc import Hashable

from dispatcher.api.kinds import WORKLOAD
from dispatcher.api.metadata.files import has_files, has_outputs
from dispatcher.api.objects import Key, uid_of
from dispatcher.api.reasons import Code
from dispatcher.api.types import AnyJob, Workload
from dispatcher.api.workloads import is_finished
from dispatcher.jobframework.files.plan import Source, awaited_sources
from dispatcher.jobframework.job.holds import is_cancelled
from dispatcher.multicluster.core.dispatch import Dispatch
from dispatcher.multicluster.core.view import DispatchView

WAITS_FOR_FILES = "WaitsForFiles"


def why_files_wait(view: DispatchView, dispatch: Dispatch) -> str:
    """Returns an empty string if the job has no files, or may run now."""
    if dispatch.job is None or not has_files(dispatch.job):
        return ""
    return why_inputs_wait(view, dispatch.workload) or (
        view.archive_problem and Code.ARCHIVE_UNAVAILABLE(detail=view.archive_problem)
    )


def why_inputs_wait(view: DispatchView, workload: Workload) -> str:
    """A source that has been deleted holds nothing up: the archive knows how far it got."""
    waiting = ""
    for source in awaited_sources(workload):
        job = _find(view, workload["metadata"]["namespace"], source)
        job_kind = view.settings.job_kind_of(job)
        if job is None or job_kind is None:
            continue
        outcome = job_kind.outcome(job)
        if outcome is None and not is_cancelled(job):
            waiting = waiting or Code.INPUT_UNFINISHED(job=source.job)
        elif not (outcome and outcome.succeeded):
            ending = "has failed" if outcome else "was cancelled"
            return Code.INPUT_FAILED(job=source.job, ending=ending)
    return waiting


def file_constraints(dispatch: Dispatch) -> Hashable:
    """Jobs for which this is equal wait for their files at the same times."""
    if dispatch.job is None or not has_files(dispatch.job):
        return None
    return tuple(source.uid for source in awaited_sources(dispatch.workload))


def awaiting(view: DispatchView, old: AnyJob | None, new: AnyJob | None) -> list[Key]:
    """Returns the Workloads that wait for a job, if this change ends or deletes it."""
    if old is None or not has_outputs(old) or not (job_kind := view.settings.job_kind_of(old)):
        return []
    if new and (job_kind.outcome(old), is_cancelled(old)) == (
        job_kind.outcome(new),
        is_cancelled(new),
    ):
        return []
    return view.manager.store(WORKLOAD).keys_in(_by_source, uid_of(old))


def _by_source(workload: Workload) -> list[str]:
    return [] if is_finished(workload) else [source.uid for source in awaited_sources(workload)]


def _find(view: DispatchView, namespace: str, source: Source) -> AnyJob | None:
    for job_kind in view.settings.job_kinds:
        job: AnyJob | None = view.manager.get(job_kind.kind, namespace, source.name)
        if job and uid_of(job) == source.uid:
            return job
    return None
