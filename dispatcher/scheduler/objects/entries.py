"""Where a Workload stands with admission: holding quota, in line, held back, or out of it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from dispatcher.api import keys
from dispatcher.api.conditions import is_true
from dispatcher.api.objects import Json, annotations_of, key_of
from dispatcher.api.workloads import checks_of, is_admitted, is_dispatched
from dispatcher.scheduler import model
from dispatcher.scheduler.objects.catalog import Catalog
from dispatcher.scheduler.objects.checks import dispatch_mismatch
from dispatcher.scheduler.objects.ledger import Entry
from dispatcher.scheduler.objects.pod_cost import RequestError
from dispatcher.scheduler.objects.pod_set_reader import PodSetReader
from dispatcher.scheduler.objects.read_workloads import read_counts, read_workload
from dispatcher.scheduler.objects.settings import AdmissionSettings
from dispatcher.scheduler.objects.writes import INADMISSIBLE, Explanation


def holder_entry(
    reader: PodSetReader,
    key: model.Key,
    workload: Json,
    earlier: model.Workload | None,
    sequence: int,
    settings: AdmissionSettings,
) -> Entry:
    """It is charged what its admission says, even if its templates would be refused today."""
    pod_sets: Sequence[model.PodSet] = read_counts(workload)
    if earlier is not None and len(earlier.pod_sets) == len(pod_sets):
        # Templates are immutable while quota is held, and dear to read.
        pod_sets = [
            replace(known, count=present.count, reclaimable=present.reclaimable)
            for known, present in zip(earlier.pod_sets, pod_sets, strict=True)
        ]
    else:
        with suppress(RequestError):
            pod_sets = reader.read(workload)
    holder = read_workload(key, workload, pod_sets, sequence, settings)
    if earlier is not None and earlier.admission and holder.admission:
        # A condition's time is in whole seconds, too coarse to tell which victim is the newest.
        admission = replace(holder.admission, reserved_at=earlier.admission.reserved_at)
        holder = replace(holder, admission=admission)
    return Entry(
        holder,
        admitted=is_admitted(workload),
        starting=not is_true(workload, "PodsReady") and not is_dispatched(workload),
        checks=tuple(check["name"] for check in checks_of(workload)),
    )


def waiting_entry(
    reader: PodSetReader,
    catalog: Catalog,
    key: model.Key,
    workload: Json,
    sequence: int,
    settings: AdmissionSettings,
) -> Entry:
    obstacle = _obstacle(catalog, workload)
    try:
        pod_sets = reader.read(workload)
    except RequestError as error:
        pod_sets, obstacle = (), str(error)
    return Entry(
        read_workload(key, workload, pod_sets, sequence, settings),
        held=Explanation(INADMISSIBLE, obstacle) if obstacle else None,
    )


def _obstacle(catalog: Catalog, workload: Json) -> str:
    if missing := annotations_of(workload).get(keys.MISSING_PRIORITY_CLASS):
        return f"Priority class {missing} does not exist"
    local_queue = model.Key(key_of(workload)[0], workload["spec"].get("queueName") or "")
    checks = catalog.checks.get(catalog.cluster_queue_behind(local_queue))
    return dispatch_mismatch(workload, checks) if checks else ""
