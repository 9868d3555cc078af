"""Records in `slurm_answers.json` what a real Slurm makes of each script.

Run it as `python -m tests.unit.slurm.record`, with SLURM_CONF naming a test cluster that has the
partitions batch, gpu and short, and 8 nodes with `gpu:a100` and `gpu:v100`. No slurmd is needed.
"""

import json
import os
import re
import subprocess
from pathlib import Path

SCRIPTS = Path(__file__).with_name("scripts")
ANSWERS = Path(__file__).with_name("slurm_answers.json")

_KEPT = re.compile(
    "JobName|Partition|TimeLimit|Num(Nodes|Tasks)|CPUs/Task|NtasksPerN:B:S:C|MinMemory.*|"
    "(Mem|Cpus)?(Tres)?Per(Tres|Node|Job|Task)|ArrayTask(Id|Throttle)|Std.*|WorkDir"
)


def _run(*command):
    variables = {**os.environ, "SLURM_BITSTR_LEN": "0"}
    return subprocess.run(command, capture_output=True, text=True, cwd="/", env=variables)


def answer(script):
    submitted = _run("sbatch", "--hold", "--parsable", script)
    if submitted.returncode:
        return {"refused": submitted.stderr.replace(f"{SCRIPTS}/", "").splitlines()[0]}
    number = submitted.stdout.strip()
    shown = _run("scontrol", "show", "job", number).stdout
    _run("scancel", number)
    fields = dict(re.findall(r"(?:^| )([A-Z][\w/:]+)=(.*?)(?= [A-Z][\w/:]+=| *$)", shown, re.M))
    return {"JobId": number} | {name: fields[name] for name in fields if _KEPT.fullmatch(name)}


if __name__ == "__main__":
    assert "SLURM_CONF" in os.environ, "Set SLURM_CONF to a test cluster's configuration."
    answers = {script.name: answer(script) for script in sorted(SCRIPTS.iterdir())}
    lines = [
        f" {json.dumps(name)}: {json.dumps(found, ensure_ascii=False)}"
        for name, found in {"version": _run("sbatch", "-V").stdout.strip(), **answers}.items()
    ]
    ANSWERS.write_text("{\n" + ",\n".join(lines) + "\n}\n")
