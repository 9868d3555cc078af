"""Quota that stands for "no limit" is shown in words."""

from dispatcher.api.formats.quantity import parse_amount
from dispatcher.api.reports.fleet_view import Share, WorkerView, describe_usage
from kfleet.client.admin.quota import readable_amount
from kfleet.client.batch.partitions import Partition
from kfleet.slurm.partition_fields import FIELDS

SHARES = {
    resource: Share(0, parse_amount(resource, quota))
    for resource, quota in {"cpu": "1P", "memory": "1Ei", "nvidia.com/gpu": "1E"}.items()
}


def test_in_the_table_of_quota_and_of_workers():
    assert {readable_amount(name, share.quota) for name, share in SHARES.items()} == {"unlimited"}
    assert readable_amount("memory", parse_amount("memory", "4Pi")) == "4Pi"
    assert describe_usage(WorkerView(flavors={"any": SHARES})).count("0/unlimited") == 3


def test_in_sinfo():
    row = Partition("main", True, True, "gpu", "idle", resources=SHARES)
    shown = [field.read(row) for field in FIELDS if field.letter in ("C", "c", "m", "G")]
    assert shown == ["0/inf/0/inf", "inf", "inf", "gpu:inf"]
