"""What sbatch says of a script's lines at submission."""

import asyncio
import sys

import pytest

from kfleet.client.batch.advice import check_steps, script_warnings
from kfleet.client.batch.options import STEP
from kfleet.client.batch.script import load_script
from kfleet.client.errors import KfleetError
from tests.unit.slurm.support import draft, local_pods, request


def script(body, shebang="#!/bin/bash"):
    return load_script("job.sh", f"{shebang}\n{body}\n".encode())


@pytest.mark.parametrize(
    ("body", "warning"),
    [
        (
            "set -e\n#SBATCH -a 1-9\n#SBATCH -c2",
            "lines 3, 4: #SBATCH has no effect after the first",
        ),
        ("  #SBATCH -c2\ntrue", "line 2: this is only a comment"),
        ("module purge\nmodule load python && run", "line 3: module fails unless"),
        ("if true; then\n  srun --pty bash\nfi", "line 3: srun: --pty: cannot be honoured"),
    ],
)
def test_a_line_that_would_not_work_gets_a_warning(body, warning):
    [found] = script_warnings(script(body))
    assert found.startswith(f"job.sh, {warning}")


@pytest.mark.parametrize(
    "text",
    [
        script("cat >next.sh <<'END'\n#SBATCH -c2\nmodule load x\nsrun --pty sh\nEND\ntrue"),
        script("##SBATCH -c2\n# SBATCH -c2\necho # module load x"),
        script('srun -lu -n$N --time="$T" -t 5 --$FLAG train --pty'),
        script("srun $OPTIONS --pty\nsrun -n $(nproc) -K1 a --x11 | tee 'it"),
        script("srun = 1\nmodule = 'load'", "#!/usr/bin/env python3"),
    ],
)
def test_a_script_that_would_work_gets_none(text):
    check_steps(text)
    assert not list(script_warnings(text))


def test_a_step_that_would_be_refused_is_refused_at_submission():
    with pytest.raises(KfleetError, match=r"line 2: srun: --mpi=pmix.*line 4: srun: .* --bcast"):
        check_steps(script("srun -n2 \\\n  --mpi=pmix a.out\nsrun --bcast a.out"))


def test_every_problem_with_the_options_is_named_at_once():
    lines = "#SBATCH --frob 1\n#SBATCH --licenses=a --mem=lots\n#SBATCH --overcommit -J fine\n"
    with pytest.raises(KfleetError) as raised:
        request(f"#!/bin/sh\n{lines}")
    for part in ("2: there is no option --frob", "3: --licenses=a", "3: --mem=lots", "4: --overc"):
        assert f"job.sh, line {part}" in str(raised.value)


@pytest.mark.skipif(sys.platform != "linux", reason="the launcher runs on Linux")
async def test_the_launcher_takes_the_options_that_sbatch_lets_through(folder):
    values = {"mpi": "none", "export": "ALL", "chdir": ".", "input": "/dev/null", "relative": "0"}
    values |= {"nodelist": "job-7-0", "open-mode": "append"}
    values["error"] = "/dev/null"
    words = []
    for option in (option for option in STEP if not option.refused and option.name != "output"):
        for form in (f"--{option.name}", *([f"-{option.short}"] if option.short else [])):
            words += [form, values.get(option.name, "1")] if option.takes == "value" else [form]
    body = f"#!/bin/sh\nsrun {' '.join(words)} -lu echo ran 2>/dev/null\n"
    [(pod, lines)] = local_pods(draft(body), folder)
    assert (await asyncio.wait_for(pod.run(), 30), lines) == (0, ["0: ran"])


@pytest.mark.skipif(sys.platform != "linux", reason="the launcher runs on Linux")
async def test_a_steps_own_file_is_not_copied_to_the_scripts(folder):
    body = "#!/bin/sh\necho before\nsrun -o both echo step\n"
    options = "-D /data -o both --open-mode=append"
    [(pod, lines)] = local_pods(draft(body, options, claim="data"), folder)
    assert (await pod.run(), sorted(lines)) == (0, ["before", "step"])
    assert sorted((folder / "claims/team/data/both").read_text().split()) == ["before", "step"]


@pytest.mark.full
@pytest.mark.skipif(sys.platform != "linux", reason="the launcher runs on Linux")
async def test_a_step_ends_at_its_own_time_limit_and_the_script_goes_on(folder):
    [(pod, lines)] = local_pods(draft("#!/bin/sh\nsrun -t 0:01 sleep 600\necho $?\n"), folder)
    assert await pod.run() == 0
    assert lines[-2:] == ["*** STEP 7.0 CANCELLED DUE TO TIME LIMIT ***", "143"]
