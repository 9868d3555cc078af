"""The launcher as plain local processes, on loopback: with the sandbox's tools and with busybox."""

import asyncio
import base64
import sys
from dataclasses import replace

import pytest

from kfleet.sandbox.waiting import eventually
from tests.unit.slurm.support import draft, local_pods

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the launcher runs on Linux")

NASTY = """a b 'c' "d" $(touch pwned) `touch pwned` ; \\ * $HOME é"""


def data(folder):
    return folder / "claims" / "team" / "data"


async def run(folder, drafted):
    pods = local_pods(drafted, folder)
    codes = await asyncio.wait_for(asyncio.gather(*(pod.run() for pod, _ in pods)), 30)
    return codes, [lines for _, lines in pods]


def in_seconds(drafted, seconds):
    """Slurm's shortest limit is a minute."""
    settings = drafted.files["settings"] + f"time_limit={seconds}\n".encode()
    return replace(drafted, files=drafted.files | {"settings": settings})


async def test_names_arguments_and_variables_stay_text(folder):
    script = '#!/bin/sh\nprintf "%s\\n" "$1" "$2" "$SLURM_JOB_NAME" "$name"\n'
    script += "srun printf '%s\\n' \"$1\"\nsrun printenv name\nls\nexit 3\n"
    environment = {"name": NASTY, "SBATCH_JOB_NAME": NASTY}
    drafted = draft(script, "--export=name", arguments=[NASTY, ""], environment=environment)
    assert await run(folder, drafted) == ([3], [[NASTY, "", NASTY, NASTY, NASTY, NASTY]])


async def test_a_script_runs_under_its_own_shebang_whatever_saved_it(folder):
    script = "\ufeff#!/usr/bin/env python3\r\n#SBATCH -c 2\r\nimport os\r\n"
    script += "print('größe', os.environ['SLURM_CPUS_PER_TASK'])\r\n"
    assert await run(folder, draft(script, name="my job.py")) == ([0], [["größe 2"]])


async def test_array_tasks_get_their_ids_and_files_and_the_log_has_it_all(folder):
    script = (
        "#!/bin/sh\necho $SLURM_ARRAY_JOB_ID $SLURM_ARRAY_TASK_ID $SLURM_JOB_ID\necho oops >&2\n"
    )
    options = "-a 3,10-20:10 -J 'a b' -D /data -o logs/%x-%A_%3a%%.out -e %j.err"
    codes, logs = await run(folder, draft(script, options, claim="data"))
    assert codes == [0, 0, 0]
    assert [sorted(log) for log in logs] == [
        [f"7 {ids}", "oops"] for ids in ("3 7", "10 8", "20 9")
    ]
    assert (data(folder) / "logs" / "a b-7_010%.out").read_text() == "7 10 8\n"
    assert (data(folder) / "9.err").read_text() == "oops\n"


async def test_input_is_read_and_the_default_file_is_written_on_a_volume(folder):
    data(folder).mkdir(parents=True)
    (data(folder) / "in").write_text("fed\n")
    drafted = draft("#!/bin/sh\nsrun cat\n", "-i in", claim="data", directory="/data")
    assert await run(folder, drafted) == ([0], [["fed"]])
    assert (data(folder) / "slurm-7.out").read_text() == "fed\n"


async def test_a_missing_working_directory_fails_the_job_before_the_script(folder):
    codes, [log] = await run(folder, draft("#!/bin/sh\necho ran\n", "-D nowhere"))
    assert codes == [1]
    assert "nowhere" in log[0]
    assert "ran" not in log


async def test_srun_starts_every_rank_on_its_node_with_the_scripts_environment(folder):
    script = """#!/bin/bash
echo once $SLURM_NTASKS $SLURM_TASKS_PER_NODE $(scontrol show hostnames $SLURM_JOB_NODELIST)
export step="it's set"
srun -l sh -c 'echo $SLURM_NODEID $SLURM_LOCALID $HOSTNAME $step' | sort
srun -N1 -n1 -r1 sh -c 'head -c 70000 /dev/zero; echo far >&2; exit 5' | wc -c
echo ${PIPESTATUS[0]}
srun -n9 true
"""
    codes, [log, other] = await run(folder, draft(script, "-N2 -n3"))
    assert (codes, other) == ([1, 0], [])
    assert log == [
        "once 3 2,1 job-7-0.job-7 job-7-1.job-7",
        "0: 0 0 job-7-0 it's set",
        "1: 0 1 job-7-0 it's set",
        "2: 1 0 job-7-1 it's set",
        "far",
        "srun: error: job-7-1.job-7: task 0: Exited with exit code 5",
        "70000",
        "5",
        "srun: error: the job's 2 x 2 CPUs cannot hold this step",
    ]


async def test_steps_side_by_side_share_out_the_cpus_and_wait_for_them(folder):
    script = """#!/bin/sh
for i in 1 2 3; do
    srun -n1 --exclusive sh -c 'mkdir busy-$HOSTNAME && echo $HOSTNAME >>seen || exit
        until [ $(sort -u seen | wc -l) = 2 ]; do sleep 0.1; done; rmdir busy-$HOSTNAME' &
done
wait
wc -l <seen
"""
    codes, [log, _] = await run(folder, draft(script, "-N2 -D /data", claim="data"))
    assert (codes, log) == ([0, 0], ["3"])


async def test_one_failed_rank_ends_the_others_when_asked(folder):
    script = "#!/bin/sh\nsrun -K sh -c '[ $SLURM_PROCID = 1 ] && exit 2; sleep 600' 2>/dev/null\n"
    assert (await run(folder, draft(script, "-N2")))[0] == [137, 0]


async def test_a_node_runs_nothing_that_is_not_signed(folder):
    script = "#!/bin/sh\necho up\nuntil [ -e go ]; do sleep 0.1; done\n"
    pods = local_pods(draft(script, "-N2 -D /data", claim="data"), folder)
    running = asyncio.gather(*(pod.run() for pod, _ in pods))
    await eventually(lambda: pods[0][1])
    address = (folder / "hosts" / "team" / "job-7-1.job-7").read_text().strip()
    request = base64.b64encode(f"touch {folder}/pwned".encode())
    challenges = set()
    for signature in (b"0" * 64, b""):
        reader, writer = await asyncio.open_connection(address, 16818)
        challenges.add(await reader.readline())
        writer.write(signature + b" " + request + b"\n")
        assert await reader.read() == b""
        writer.close()
    (data(folder) / "go").touch()
    assert await running == [0, 0]
    assert len(challenges) == 2
    assert not (folder / "pwned").exists()


async def test_the_script_is_warned_and_then_stopped_at_its_time_limit(folder):
    script = "#!/bin/bash\ntrap 'echo warned' INT\nwhile :; do sleep 600 & wait; done\n"
    codes, [log] = await run(folder, in_seconds(draft(script, "-t 1 --signal=B:INT@1"), 3))
    assert (codes, log) == ([124], ["warned", "*** JOB 7 CANCELLED DUE TO TIME LIMIT ***"])


async def test_on_eviction_every_rank_gets_time_to_save_its_work(folder):
    task = 'trap "sleep 0.5; touch saved-$SLURM_PROCID; exit" TERM; echo up; sleep 600 & wait'
    script = f"#!/bin/sh\nsrun sh -c '{task}'\n"
    pods = local_pods(draft(script, "-N2 -D /data", claim="data"), folder)
    running = asyncio.gather(*(pod.run() for pod, _ in pods))
    await eventually(lambda: pods[0][1] == ["up", "up"])
    for pod, _ in pods:
        pod.terminate()
    assert (await asyncio.wait_for(running, 30))[0] == 143
    assert sorted(each.name for each in data(folder).glob("saved-*")) == ["saved-0", "saved-1"]


async def test_an_interrupted_script_does_not_succeed_even_if_it_exits_with_zero(folder):
    script = "#!/bin/sh\ntrap 'exit 0' TERM\necho up\nsleep 600 & wait\n"
    [(pod, lines)] = local_pods(draft(script), folder)
    running = asyncio.create_task(pod.run())
    await eventually(lambda: lines == ["up"])
    pod.terminate()
    assert await asyncio.wait_for(running, 30) == 143


async def test_the_first_node_does_not_end_by_itself_after_another_was_stopped(folder):
    script = "#!/bin/sh\nsrun -n1 -w $(scontrol show hostnames | tail -n 1) "
    script += "sh -c 'echo up; exec sleep 600'\necho done\n"
    (first, lines), (second, _) = local_pods(draft(script, "-N2"), folder)
    running = [asyncio.create_task(pod.run()) for pod in (first, second)]
    await eventually(lambda: lines == ["up"])
    second.terminate()
    await eventually(lambda: "done" in lines)
    ended, _ = await asyncio.wait(running[:1], timeout=1)
    assert not ended
    first.terminate()
    assert await asyncio.wait_for(asyncio.gather(*running), 10) == [143, 143]


async def test_a_step_takes_its_nodes_gpus_variables_and_files_from_its_options(folder):
    script = """#!/bin/sh
srun --gpus-per-task=2 --export=ALL,mode=fast -o 'rank-%t.%s' \
    sh -c 'echo $CUDA_VISIBLE_DEVICES $mode'
srun -n1 -w $(scontrol show hostnames | tail -n 1) printenv HOSTNAME >where
srun --pty sh 2>refusal
"""
    codes, _ = await run(folder, draft(script, "-N2 -n4 -D /data", claim="data"))
    written = {each.name: each.read_text() for each in data(folder).glob("[rw]*")}
    assert codes == [1, 0]
    assert written == {
        **{f"rank-{rank}.0": f"{gpus} fast\n" for rank, gpus in enumerate(["0,1", "2,3"] * 2)},
        "where": "job-7-1\n",
        "refusal": "srun: error: --pty: cannot be honoured inside a job\n",
    }


async def test_the_warning_signal_reaches_the_tasks_on_every_node(folder):
    task = 'trap "echo warned; exit 0" USR1; sleep 600 & wait'
    drafted = draft(f"#!/bin/sh\nsrun sh -c '{task}'\n", "-N2 -t 2 --signal=USR1@60")
    assert await run(folder, in_seconds(drafted, 64)) == ([0, 0], [["warned", "warned"], []])
