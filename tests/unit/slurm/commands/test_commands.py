"""Each command must answer as a real Slurm did; `record.py` asked it."""

import json
import re
import shlex
import sys

import pytest

from dispatcher.api import keys
from kfleet.cli.options import Connection
from kfleet.main import run
from tests.unit.slurm.commands import cases
from tests.unit.slurm.commands.cases import lines_of
from tests.unit.slurm.commands.fleet import Cluster
from tests.unit.slurm.commands.record import ANSWERS
from tests.unit.slurm.support import draft, local_pods

SLURM = json.loads(ANSWERS.read_text())
FAILURE = "Container main for pod a/b failed with exit code 3 matching FailJob rule at index 2"
STATUSES = {
    "done": {"succeeded": 1, "conditions": [{"type": "Complete"}]},
    "broken": {"conditions": [{"type": "Failed", "message": FAILURE}]},
    "stopped": {"active": 0},
    "train": {"active": 2, "ready": 2},
    "sweep": {"active": 2, "ready": 2},
}
# These name the machine or a node, or count priorities and what a node gives beyond the request.
OTHER_KEYS = {"UserId", "Priority", "NodeList", "BatchHost", "TRES", "Command", "EligibleTime"}
OTHER_VARIABLES = re.compile(
    "SLURM(D_NODENAME|_(.*NODELIST|CLUSTER_NAME|JOB_(ACCOUNT|USER|UID|GID)|.*JOB_?ID|TASK_PID"
    "|SUBMIT_.*))"
)
NOT_SET = re.compile("SLURM_(NODE_ALIASES|PRIO_PROCESS|TOPOLOGY_.*|WORKING_CLUSTER|JOB_GPUS)")


@pytest.fixture
def cluster(monkeypatch):
    made = Cluster()
    monkeypatch.setattr(Connection, "open", lambda self: made.open())
    monkeypatch.setattr("os.getuid", lambda: 0)
    monkeypatch.setenv("LOGNAME", "root")
    monkeypatch.setenv("SBATCH_IMAGE", "ubuntu")
    monkeypatch.setenv("SBATCH_PARTITION", "batch")
    return made


@pytest.fixture
def ask(cluster, capsys):
    def answer(line, numbers):
        code = run(shlex.split(line.format(**numbers)))
        return code, *capsys.readouterr()

    return answer


@pytest.fixture
def scene(cluster, ask):
    numbers = SLURM["numbers"]
    for name, (options, command) in cases.SCENE.items():
        status = STATUSES.get(name, {})
        job = cluster.submit(numbers[name], options.format(**numbers), command, **status)
        if name == "stopped":
            job["metadata"]["annotations"][keys.CANCELLED] = job["status"]["startTime"]
            job["spec"]["suspend"] = True
    return lambda line: ask(line, numbers)


def timeless(text):
    text = re.sub(r"\d{4}-\d\d-\d\dT[\d:]{8}", "YYYY-MM-DDThh:mm:ss", text)
    return re.sub(r"\b(00:00|0):[0-5]\d\b", r"\1:ss", text)


def keys_in(text):
    first = timeless(text).partition("\n\n")[0]
    pairs = re.findall(r"(?<!\S)([A-Z][\w/:]*)=(\S*)", first)
    return {key: value for key, value in pairs if key not in OTHER_KEYS}


@pytest.mark.parametrize("line", lines_of(cases.SAME))
def test_the_output_is_slurms(scene, line):
    code, output, complaint = scene(line)
    assert (code, SLURM[line]["code"], complaint) == (0, 0, "")
    order = list if re.search(" -S -| --sort", line) else sorted
    ours, slurms = (order(timeless(text).splitlines()) for text in (output, SLURM[line]["output"]))
    # Only a queue named default, or the only one, is the default.
    assert ours == [text.replace("batch*", "batch ") for text in slurms]


@pytest.mark.parametrize("line", lines_of(cases.SAME_JOBS))
def test_the_same_jobs_are_listed(scene, line):
    code, output, _ = scene(line)
    ours, slurms = (re.findall(r"(?m)^ *(\d\S*)", text) for text in (output, SLURM[line]["output"]))
    assert (code, sorted(ours)) == (0, sorted(slurms))
    assert ours


@pytest.mark.parametrize("line", lines_of(cases.SAME_KEYS))
def test_a_job_is_shown_with_slurms_keys_and_values(scene, line):
    code, output, _ = scene(line)
    ours, slurms = keys_in(output), keys_in(SLURM[line]["output"])
    shared = ours.keys() & slurms.keys()
    assert (code, {key: ours[key] for key in shared}) == (0, {key: slurms[key] for key in shared})
    assert ours.keys() - shared <= {"Worker", "Comment"}


@pytest.mark.parametrize("line", lines_of(cases.ACCEPTED))
def test_a_flag_for_the_display_is_never_fatal(scene, line):
    code, output, complaint = scene(line)
    assert (code, SLURM[line]["code"]) == (0, 0), complaint
    assert output


@pytest.mark.parametrize("line", lines_of(cases.FAILING))
def test_what_fails_in_slurm_fails_with_a_message(scene, line):
    code, output, complaint = scene(line)
    assert SLURM[line]["code"]
    assert (bool(code), output, len(complaint.splitlines())) == (True, "", 1), complaint


@pytest.mark.parametrize("case", lines_of(cases.REFUSED))
def test_the_rest_is_refused_by_name(scene, case):
    name, _, line = case.partition(": ")
    code, output, complaint = scene(line)
    assert (SLURM[line]["code"], bool(code), output) == (0, True, "")
    assert name in complaint


def change_held_jobs(cluster, ask, line):
    numbers = SLURM[line]["numbers"]
    for name, options in cases.CANCELLED.items():
        cluster.submit(numbers[name], f"-H --mem=1G -t 60 {options}")
    code, _, complaint = ask(line, numbers)
    assert (code, SLURM[line]["code"]) == (0, 0), complaint
    return numbers


@pytest.mark.parametrize("line", lines_of(cases.CANCELS))
def test_scancel_leaves_the_jobs_that_slurm_leaves(cluster, ask, line):
    numbers = change_held_jobs(cluster, ask, line)
    assert sorted(ask("squeue -h -r -o %i", numbers)[1].split()) == sorted(SLURM[line]["left"])


@pytest.mark.parametrize("line", lines_of(cases.UPDATES))
def test_scontrol_update_changes_what_it_changes_in_slurm(cluster, ask, line):
    numbers = change_held_jobs(cluster, ask, line)
    shown = ask("scontrol show job {c}" if "{c}" in line else "scontrol show job {a}", numbers)[1]
    ours, slurms = keys_in(shown), keys_in(SLURM[line]["shown"].replace("(unfulfilled)", ""))
    changed = {key.lower() for key in re.findall(r"(\w+)=", line)} | {"arraytaskid", "jobstate"}
    assert {key: value for key, value in ours.items() if key.lower() in changed} == {
        key: value for key, value in slurms.items() if key.lower() in changed
    }


def comparable(variables):
    kept = (name for name in variables if not NOT_SET.fullmatch(name))
    return {name: "set" if OTHER_VARIABLES.fullmatch(name) else variables[name] for name in kept}


@pytest.mark.parametrize("options", lines_of(cases.ENVIRONMENTS))
def test_a_job_gets_the_variables_that_its_options_give_in_slurm(options):
    lines = draft("#!/bin/sh\n", options, name="wrap").files["environment"].decode().splitlines()
    ours = dict(shlex.split(line)[1].split("=", 1) for line in lines)
    if "-p gpu" in options:
        ours["SLURM_JOB_PARTITION"] = "gpu"
    of_the_launcher = set(SLURM["-J plain"]) - set(PLAIN) | {
        "SLURM_ARRAY_JOB_ID",
        "SLURM_ARRAY_TASK_ID",
    }
    slurms = {name: value for name, value in SLURM[options].items() if name not in of_the_launcher}
    assert comparable(ours) == comparable(slurms)


PLAIN = re.findall(r"export (\w+)=", draft("#!/bin/sh\n").files["environment"].decode())


@pytest.mark.skipif(sys.platform != "linux", reason="the launcher runs on Linux")
async def test_the_launcher_adds_the_rest_of_slurms_variables(tmp_path):
    [(pod, lines)] = local_pods(draft("#!/bin/sh\nenv | grep ^SLURM\n", "-J plain"), tmp_path)
    assert await pod.run() == 0
    ours, slurms = comparable(dict(line.split("=", 1) for line in lines)), SLURM["-J plain"]
    assert {name: ours.get(name) for name in comparable(slurms)} == comparable(slurms)


def test_a_step_is_never_taken_for_its_job(scene):
    code, output, complaint = scene("sacct -n -j {done}.0")
    assert (code, output, "only jobs and tasks are on record" in complaint) == (0, "", True)
    assert scene("scancel {train}.0")[0] == 2
    assert scene("squeue -h -j {train} -o %T")[1] == "RUNNING\n"
