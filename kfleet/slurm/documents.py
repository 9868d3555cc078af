"""What `--json` and `--yaml` print: the common fields of Slurm's own documents, by their names."""

from collections.abc import Sequence

from dispatcher.api.objects import Json
from kfleet.cli.options import Format
from kfleet.cli.output import print_document
from kfleet.client.batch.arguments import Settings
from kfleet.client.batch.records import Record
from kfleet.client.batch.users import short_owner
from kfleet.slurm.fields import cpus_of, node_list


def wants_document(settings: Settings) -> bool:
    return "json" in settings or "yaml" in settings


def print_items(settings: Settings, name: str, items: Sequence[Json]) -> None:
    print_document({name: items, "errors": []}, Format.YAML if "yaml" in settings else Format.JSON)


def job_document(record: Record, *, accounting: bool) -> Json:
    times = (record.summary.created, record.start, record.end)
    submitted, start, end = (int(moment or 0) for moment in times)
    task = record.tasks[0] if len(record.tasks) == 1 else None
    array = record.number if record.tasks else 0
    common = {
        "job_id": record.raw_id,
        "name": record.info.name,
        "account": record.account,
        "partition": record.summary.queue,
        "cluster": record.worker,
        "nodes": node_list(record),
        "qos": record.qos,
    }
    if accounting:
        return common | {
            "user": short_owner(record.job),
            "array": {"job_id": array, "task_id": task},
            "state": {"current": record.base_state, "reason": record.reason},
            "exit_code": {"return_code": record.exit_code},
            "time": {"submission": submitted, "start": start, "end": end}
            | {"elapsed": int(record.elapsed), "limit": record.info.seconds // 60 or None},
            "working_directory": record.info.directory,
        }
    return common | {
        "user_name": short_owner(record.job),
        "array_job_id": array,
        "array_task_id": task,
        "array_task_string": record.task_text if task is None else "",
        "job_state": record.state,
        "state_reason": record.reason,
        "exit_code": record.exit_code,
        "submit_time": submitted,
        "start_time": start,
        "end_time": end,
        "time_limit": record.info.seconds // 60 or None,
        "node_count": record.nodes,
        "cpus": cpus_of(record),
        "comment": record.info.comment,
        "current_working_directory": record.info.directory,
    }
