"""Records in `answers.json` what a real Slurm answers to each command of `cases.py`.

Run it as `python -m tests.unit.slurm.commands.record`, as root, with SLURM_CONF naming a test
cluster that has never run a job. It needs slurmdbd, with `AccountingStoreFlags=job_comment` and
`AccountingStorageTRES=gres/gpu`; `SelectTypeParameters=CR_Core`; the partitions batch (the default)
and gpu; and the nodes n1 and n2, each with 32 CPUs, 256000 MB, `gpu:a100:8` and the feature a100.
"""

import json
import os
import shlex
import subprocess
import tempfile
import time
from pathlib import Path

from tests.unit.slurm.commands import cases

ANSWERS = Path(__file__).with_name("answers.json")
DIRECTORY = "/tmp/slurm-cases"


def _run(line, **numbers):
    words = shlex.split(line.format(**numbers))
    done = subprocess.run(words, capture_output=True, text=True, cwd=DIRECTORY, timeout=60)
    return {"code": done.returncode, "output": done.stdout}


def _submit(options, command, **numbers):
    line = f"sbatch --parsable {options} --wrap {shlex.quote(command)}"
    return int(_run(line, **numbers)["output"])


def _wait_for(line, text, **numbers):
    while text not in _run(line, **numbers)["output"]:
        time.sleep(0.5)


def _environment(options):
    with tempfile.NamedTemporaryFile("r") as file:
        _submit(f"{options} -o {file.name}", "env | grep ^SLURM | sort; echo end")
        _wait_for(f"cat {file.name}", "\nend\n")
        lines = file.read().splitlines()[:-1]
    pairs = (line.split("=", 1) for line in lines)
    variables = {name: value for name, value in pairs if name != "SLURM_CONF"}
    return variables | {"SLURM_SUBMIT_HOST": "login"}


def _on_held_jobs(line):
    held = cases.CANCELLED.items()
    numbers = {name: _submit(f"-H --mem=1G -t 60 {options}", "true") for name, options in held}
    answer = {"numbers": numbers, "code": _run(line, **numbers)["code"]}
    answer["left"] = _run("squeue -h -r -n a,b,c -o %i")["output"].split()
    answer["shown"] = _run(
        "scontrol show job {c}" if "{c}" in line else "scontrol show job {a}", **numbers
    )["output"]
    _run("scancel {a} {b} {c}", **numbers)
    return answer


def record():
    Path(DIRECTORY).mkdir(exist_ok=True)
    _run("sacctmgr -i add account lab")
    _run("sacctmgr -i add user root account=lab")
    _wait_for("scontrol show assoc_mgr flags=assoc", "Account=lab UserName=root")
    numbers = {}
    for name, (options, command) in cases.SCENE.items():
        numbers[name] = _submit(options, command, **numbers)
    _wait_for("squeue -h -j {sweep}_2 -o %T", "RUNNING", **numbers)
    _run("scancel {stopped}", **numbers)
    _wait_for("sacct -Xn -j {stopped} -o state", "CANCELLED", **numbers)
    _wait_for("sacct -XnP -j {sweep} -o jobid", "[3-9", **numbers)
    _wait_for("sacct -XnP -j {sweep} -o jobid", "_2", **numbers)
    groups = (cases.SAME, cases.SAME_JOBS, cases.SAME_KEYS, cases.ACCEPTED, cases.FAILING)
    lines = [line for group in groups for line in cases.lines_of(group)]
    lines += [line.partition(": ")[2] for line in cases.lines_of(cases.REFUSED)]
    answers = {"version": _run("sbatch -V")["output"].strip(), "numbers": numbers}
    answers |= {line: _run(line, **numbers) for line in lines}
    for line in cases.lines_of(cases.ACCEPTED):
        # Only the exit code is compared, and the rest describes the machine.
        del answers[line]["output"]
    _run("scancel -u root")
    changing = [*cases.lines_of(cases.CANCELS), *cases.lines_of(cases.UPDATES)]
    answers |= {line: _on_held_jobs(line) for line in changing}
    for line in cases.lines_of(cases.CANCELS):
        del answers[line]["shown"]
    return answers | {line: _environment(line) for line in cases.lines_of(cases.ENVIRONMENTS)}


if __name__ == "__main__":
    assert "SLURM_CONF" in os.environ, "Set SLURM_CONF to a test cluster's configuration."
    entries = (f" {json.dumps(line)}: {json.dumps(answer)}" for line, answer in record().items())
    ANSWERS.write_text("{\n" + ",\n".join(entries) + "\n}\n")
