import random
import re
import shlex
import time

import pytest

from dispatcher.api import keys
from dispatcher.api.formats.indexes import format_indexes, parse_indexes
from dispatcher.api.formats.names import DNS_LABEL
from kfleet.client.batch import values
from kfleet.client.batch.manifest import warnings_for
from kfleet.client.batch.options import SBATCH
from kfleet.client.batch.script import MAX_SCRIPT_BYTES
from kfleet.client.errors import KfleetError
from kfleet.client.submit.drafts import main_container, numbered, object_name, read_submission_info
from kfleet.client.submit.options import parse_slurm_time
from tests.unit.slurm.support import base_job, draft, request

SHELL = "#!/bin/sh\n"


def test_the_command_line_wins_over_variables_and_those_over_the_script():
    script = f"{SHELL}#SBATCH -J script -p script -t 1 --mem=1G\n"
    environment = {"SBATCH_JOB_NAME": "variable", "SBATCH_PARTITION": "variable"}
    asked = request(script, "-J line --mem-per-cpu=3 -c2", environment=environment)
    assert [asked.settings.get(name) for name in ("job-name", "partition", "time")] == [
        *("line", "variable", 60)
    ]
    assert asked.layout.memory_mib == 6


@pytest.mark.parametrize(
    ("options", "tasks_on", "requests"),
    [
        ("", (1,), {"cpu": "1"}),
        ("-n8 -c2 --mem-per-cpu=1G", (8,), {"cpu": "16", "memory": "16384Mi"}),
        ("-n5 --ntasks-per-node=2 --mem-per-task=10", (2, 2, 1), {"cpu": "2", "memory": "20Mi"}),
        ("-N2 -n4 --gpus-per-task=2", (2, 2), {"cpu": "2", "nvidia.com/gpu": "4"}),
        (
            "-N2 -G4 --cpus-per-gpu=3 --mem-per-gpu=5 --tmp=1G",
            (1, 1),
            {"cpu": "6", "memory": "10Mi", "nvidia.com/gpu": "2", "ephemeral-storage": "1024Mi"},
        ),
    ],
)
def test_each_node_is_a_pod_with_what_its_tasks_need(options, tasks_on, requests):
    job = draft(SHELL, options).job
    assert request(SHELL, options).layout.tasks_on == tasks_on
    assert job["spec"]["parallelism"] == len(tasks_on)
    assert main_container(job)["resources"]["requests"] == requests
    assert keys.MIN_PARALLELISM not in job["metadata"]["annotations"]


def test_a_gpu_type_is_a_flavor():
    assert draft(SHELL, "--gres=gpu:A100:2").job["metadata"]["annotations"][keys.FLAVOR] == "a100"


def test_an_array_is_one_job_that_is_no_gang():
    job, owned = numbered(draft(SHELL, "--array=1-10000%50"), 3)
    spec = job["spec"]
    assert (spec["completions"], spec["parallelism"], spec["backoffLimitPerIndex"]) == (
        10_000,
        50,
        0,
    )
    assert job["metadata"]["annotations"][keys.MIN_PARALLELISM] == "1"
    assert [kind.name for kind, _ in owned] == ["ConfigMap"]


@pytest.mark.parametrize(
    ("options", "spread"), [("-a 1-3", "true"), ("-a 1-3 --no-spread", None), ("-N2", None)]
)
def test_only_an_array_asks_to_be_spread(options, spread):
    assert draft(SHELL, options).job["metadata"]["annotations"].get(keys.SPREAD) == spread


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--overcommit", "--overcommit: cannot be honoured"),
        ("-C 'a100*2'", "--constraint=a100*2: must name flavors"),
        ("--mem=0", "--mem=0: means all of a node's memory"),
        ("--gres=scratch:10", "--gres=scratch:10: only one gpu"),
        ("-N2 --gpus=3", "--gpus=3: must divide evenly"),
        ("--gres=gpu:2 --gpus-per-node=1", "--gpus-per-node=1: disagrees"),
        ("-N2 -a 1-3", "--array=1-3: cannot be honoured with more than one node"),
        ("-a 0-999999999", "--array=0-999999999: it lists more than the limit of 20000"),
        ("-d singleton", "--dependency=singleton: the type 'singleton' is not supported"),
        ("-d afterok:1,afterany:2?afterok:3", "not both"),
        ("-o %q.out", "--output=%q.out: %q is none of"),
        ("--export=a-b=1", "not a variable's name"),
        ("-N1 -n9 --ntasks-per-node=2", "--ntasks=9: is more than 1 nodes of 2 tasks"),
        ("--ntask-per-node=2", 'Did you mean "--ntasks-per-node"'),
    ],
)
def test_an_error_gives_the_line_and_the_option(line, message):
    with pytest.raises(KfleetError, match=f"^job.sh, line 3: .*{re.escape(message)}"):
        request(f"{SHELL}\n#SBATCH {line}\n")


def test_input_beyond_a_limit_is_refused_at_once():
    start = time.process_time()
    with pytest.raises(KfleetError, match="512 KiB"):
        request(SHELL + "#" * MAX_SCRIPT_BYTES)
    with pytest.raises(KfleetError, match="limit of 20000"):
        request(SHELL, "-a " + ",".join(["0-19999"] * 5000))
    with pytest.raises(KfleetError, match="1000 KiB"):
        draft(SHELL, arguments=["x" * 1024] * 1024)
    assert time.process_time() - start < 1


def test_warnings_name_what_has_no_effect_and_what_would_vanish():
    script = f"{SHELL}#SBATCH -A lab -o /tmp/o -e /data/e\nsbatch next.sh $RATE $HOME $KEPT\n"
    environment = dict.fromkeys(("RATE", "HOME", "KEPT"), "1")
    asked = request(script, "--export=KEPT", environment=environment)
    assert list(warnings_for(base_job(claim="c"), asked)) == [
        "job.sh, line 2: --account=lab: has no effect: "
        "kfleet counts usage by queue, and keeps no other accounting",
        "the working directory of the image is on no persistent volume, and vanishes with the pod",
        "job.sh, line 2: --output=/tmp/o: is on no persistent volume, and vanishes with the pod; "
        "kfleet logs has the output too",
        "job.sh, line 3: there is no sbatch inside a job",
        "the job has its image's environment; to pass yours on, add --export=RATE",
    ]
    assert not list(warnings_for(base_job(claim="c"), request(SHELL, "-D /data/run -o out")))


def test_any_job_name_is_kept_and_gives_a_valid_host_name():
    chance = random.Random(1)
    for _ in range(300):
        name = "".join(chance.choices("aZ9-_. /é测'$\n", k=chance.randint(1, 80)))
        host = f"{object_name(name, 10**12)}-19999"
        assert re.fullmatch(DNS_LABEL, host)
        assert host[0].isalpha()
        assert len(host) <= 57
        assert read_submission_info(draft(SHELL, shlex.join(["-J", name])).job).name == name


def test_every_spelling_of_a_directive_means_the_same():
    chance = random.Random(2)
    short = {option.name: option.short for option in SBATCH}
    for _ in range(300):
        wanted = {
            "job-name": chance.choice(["a b", "x#y", "é", "-v", "a=b"]),
            "cpus-per-task": str(chance.randint(1, 64)),
            "output": chance.choice(["%j.out", "a dir/o"]),
        }
        script = SHELL
        for name, value in chance.sample(list(wanted.items()), 3):
            quote, gap = chance.choice("'\""), chance.choice([" ", "\t", " \t "])
            start = chance.choice(
                [f"--{name}=", f"--{name}{gap}", f"-{short[name]}", f"-{short[name]}{gap}"]
            )
            script += "#SBATCH" if script.endswith("\n") else ""
            script += f"{gap}{start}{quote}{value}{quote}"
            script += chance.choice(["", "\n", " # -c 99\n", "\r\n##SBATCH -c 99\n\n"])
        settings = request(f"{script}\ntrue\n#SBATCH -c 99\n").settings
        assert {name: str(settings.get(name)) for name in wanted} == wanted


def test_no_directive_ends_in_anything_but_a_job_or_a_clear_error():
    chance = random.Random(3)
    pieces = [*"0123456789-:,%=?_ '\"\\#[]@G", "gpu", "afterok", "²", "9" * 30]
    outcomes = set()
    for _ in range(3000):
        option = chance.choice(SBATCH)
        value = "".join(chance.choices(pieces, k=chance.randint(0, 5)))
        try:
            draft(f"{SHELL}#SBATCH --{option.name}={value}\n")
            outcomes.add("accepted")
        except KfleetError as error:
            outcomes.add(str(error).partition(": ")[0])
    assert outcomes == {"accepted", "job.sh, line 2"}


def test_times_and_index_lists_read_back_as_they_are_shown():
    chance = random.Random(4)
    for _ in range(500):
        seconds = 60 * chance.randint(1, 100_000)
        assert parse_slurm_time(values.format_time(seconds, full=chance.random() < 0.5)) == seconds
        numbers = sorted(chance.sample(range(40), chance.randint(0, 30)))
        assert parse_indexes(format_indexes(numbers, steps=chance.random() < 0.5)) == numbers
