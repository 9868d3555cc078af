"""Each script must mean to us what it meant to a real Slurm; `record.py` asked it."""

import json
import posixpath
import re

import pytest

from dispatcher.api.formats.indexes import parse_indexes
from kfleet.client.batch.values import format_time
from kfleet.client.errors import KfleetError
from tests.unit.slurm.record import ANSWERS, SCRIPTS
from tests.unit.slurm.support import request

SLURM = json.loads(ANSWERS.read_text())
NAMES = sorted(each.name for each in SCRIPTS.iterdir())
ACCEPTED = [name for name in NAMES if "refused" not in SLURM[name]]


def mebibytes(text):
    return int(text[:-1] or 0) * 1024 ** "MGT".find(text[-1]) if text != "0" else 0


def gpus(text):
    model, count = re.fullmatch(r"gres:gpu(?::([a-z]\w*))?(?::(\d+))?", text).groups()
    return model or "", int(count or 1)


@pytest.mark.parametrize(
    "saved", [bytes, lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n")]
)
@pytest.mark.parametrize("name", ACCEPTED)
def test_a_script_asks_for_what_slurm_says(name, saved):
    ours, slurm = request(saved((SCRIPTS / name).read_bytes()), name=name), SLURM[name]
    settings, layout = ours.settings, ours.layout
    seconds = settings.get("time")
    assert ours.name == slurm["JobName"]
    assert settings.get("partition", "batch") == slurm["Partition"]
    assert (format_time(seconds, full=True) if seconds else "UNLIMITED") == slurm["TimeLimit"]
    assert layout.nodes == int(slurm["NumNodes"].partition("-")[0])
    assert layout.tasks == int(slurm["NumTasks"])
    assert settings.get("cpus-per-task", 1) == int(slurm["CPUs/Task"])
    assert settings.get("ntasks-per-node", 0) == int(slurm["NtasksPerN:B:S:C"].partition(":")[0])
    assert settings.get("mem", 0) == mebibytes(slurm.get("MinMemoryNode", "0"))
    assert settings.get("mem-per-cpu", 0) == mebibytes(slurm.get("MinMemoryCPU", "0"))
    assert settings.get("mem-per-gpu", 0) == gpus(slurm.get("MemPerTres", "gres:gpu:0"))[1]
    assert settings.get("cpus-per-gpu", 0) == gpus(slurm.get("CpusPerTres", "gres:gpu:0"))[1]

    factors = {"TresPerNode": layout.nodes, "TresPerTask": layout.tasks, "TresPerJob": 1}
    field = next(filter(slurm.__contains__, factors), None)
    model, count = gpus(slurm[field]) if field else ("", 0)
    assert layout.gpus.model == model
    assert layout.gpus.count * layout.nodes == count * factors.get(field, 0)

    array = settings.get("array")
    listed = slurm.get("ArrayTaskId", "").partition("%")[0]
    assert list(array.task_ids if array else ()) == parse_indexes(listed)
    assert (array.throttle if array else 0) == int(slurm.get("ArrayTaskThrottle", 0))

    assert settings.get("chdir", "/") == slurm["WorkDir"]
    # scontrol fills in only these patterns.
    shown = {"%j": slurm["JobId"], "%A": slurm["JobId"], "%a": "4294967294", "%u": "root"}
    default = "slurm-%A_%a.out" if array else "slurm-%j.out"
    output = settings.get("output", default)
    files = {"StdOut": output, "StdErr": settings.get("error", output)}
    for field, file in (files | {"StdIn": settings.get("input", "/dev/null")}).items():
        filled = re.sub("%[jAau]", lambda found: shown[found[0]], file.replace("%x", ours.name))
        assert posixpath.join(slurm["WorkDir"], filled) == slurm[field].replace("//", "/")


@pytest.mark.parametrize("name", sorted(set(NAMES) - set(ACCEPTED)))
def test_what_slurm_refuses_is_refused_with_its_line(name):
    text = (SCRIPTS / name).read_text()
    last_directive = 1 if "shebang" in name else text.count("#SBATCH") + 1
    with pytest.raises(KfleetError, match=f"^{name}, line {last_directive}: "):
        request(text, name=name)


def test_slurm_was_asked_about_enough_scripts():
    assert len(ACCEPTED) >= 30
