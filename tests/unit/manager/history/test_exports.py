"""The history keeps a job's script, and never the values of `sbatch --export`."""

from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

from dispatcher.api.kinds import CONFIG_MAP
from dispatcher.api.metadata.exports import INLINE_EXPORTS, without_exports
from kfleet.client import resubmission
from kfleet.client.batch.manifest import assignments
from kfleet.client.errors import KfleetError
from kfleet.client.submit import drafts
from tests.unit.slurm.support import draft

SCRIPT = "#!/bin/sh\necho hello\n"


def submitted(drafted):
    job, owned = drafts.numbered(drafted, 7)
    return job, dict(owned)[CONFIG_MAP]


@pytest.mark.parametrize("name", ["TOKEN", "SLURM_JWT"])
@pytest.mark.parametrize("value", ["hunter2", "it's\nhunter2", "hunter2\udcff"])
def test_values_in_the_config_map_are_left_out(name, value):
    plain = draft(SCRIPT)
    exporting = drafts.Draft(plain.job, plain.files, assignments("export ", {name: value}))
    _, config_map = submitted(exporting.without_secret())
    assert b"hunter2" in drafts.files_of(config_map)["environment"]
    kept = drafts.files_of(without_exports(config_map))
    assert kept == plain.files | {"environment": INLINE_EXPORTS}


def test_the_unmarked_values_of_the_first_release_are_left_out():
    config_map = {"data": {"environment": "export SLURM_NNODES=1\nexport TOKEN=hunter2\n"}}
    assert drafts.files_of(without_exports(config_map)) == {"environment": INLINE_EXPORTS}


@pytest.mark.parametrize("options", ["", "--export=A=1", "--array=1-3", '-N2 -n3 -J "it\'s é"'])
def test_other_files_are_kept_whole(options):
    drafted = draft(SCRIPT, options)
    drafted.files["environment"] += b"unset SLURM_GPUS SLURM_GPUS_ON_NODE\n"
    _, config_map = submitted(drafted)
    assert drafts.files_of(without_exports(config_map)) == drafts.files_of(config_map)


async def test_resubmit_says_what_a_deleted_job_lacks(monkeypatch):
    job, config_map = submitted(draft(SCRIPT, "--export=A=1").without_secret())
    kept = AsyncMock(return_value=without_exports(config_map))
    monkeypatch.setattr(resubmission, "read_files", kept)
    with pytest.raises(KfleetError, match="values of --export were in the ConfigMap"):
        await resubmission._draft_again(None, SimpleNamespace(job=job, is_gone=True), job, [])
