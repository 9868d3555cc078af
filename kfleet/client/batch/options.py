"""Every option of sbatch and srun: honoured, ignored with a warning, or refused."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from dispatcher.api.formats.dependency import Dependency, parse_dependency
from dispatcher.api.metadata.values import one_of
from kfleet.client.batch import values
from kfleet.client.batch.arguments import Option, flag
from kfleet.client.batch.mail import MAIL_OPTIONS
from kfleet.client.batch.moments import parse_moment
from kfleet.client.batch.workers import parse_constraint
from kfleet.client.submit.options import parse_slurm_time

MEMORY_OPTIONS = ("mem", "mem-per-cpu", "mem-per-gpu", "mem-per-task")
_WITH_A_VARIABLE = frozenset({"container", "exclusive", "overcommit", "reservation"})


def _only(*harmless: str, why: str) -> Callable[[str], str]:
    """Returns a parser that accepts only these values, and refuses any other with `why`."""

    def parse(text: str) -> str:
        if text.lower() not in harmless:
            raise ValueError(f"cannot be honoured: {why}")
        return text

    return parse


def _dependency(text: str) -> Dependency | None:
    return parse_dependency(text) if text else None


def _pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not (key and equals):
        raise ValueError("must be KEY=VALUE")
    return key, value


def several(names: str, **fields: str) -> list[Option]:
    """Declares several options that share `fields`, from their names separated by spaces.

    `name=` takes a value, `name?` may take one, and `m/name` also has the short form `-m`.
    """
    options = []
    for entry in names.split():
        short, _, name = entry.rpartition("/")
        option = Option(name.rstrip("=?"), short, **fields)  # type: ignore[arg-type]
        if not name.endswith("="):
            option = replace(option, takes="optional" if name.endswith("?") else "nothing")
        if option.name in _WITH_A_VARIABLE:
            option = replace(option, variable=option.name.upper().replace("-", "_"))
        options.append(option)
    return options


_COUNT, _MEMORY, _GPUS = values.parse_count, values.parse_memory, values.parse_gpus
_PATTERN = values.parse_pattern

_HONOURED = [
    Option("profile", help="The ApplicationProfile to start from.", variable="PROFILE"),
    Option("image", help="The container image.", variable="IMAGE"),
    Option("init-image", help="kfleet's image, which brings the launcher.", variable="INIT_IMAGE"),
    Option("upload", help="Send this folder, and start the job in it.", variable="UPLOAD"),
    Option("job-name", "J", help="Default: the script's name.", variable="JOB_NAME"),
    Option("partition", "p", help="The LocalQueue.", variable="PARTITION", aliases=("localqueue",)),
    Option("priority", help="A WorkloadPriorityClass."),
    Option("time", "t", parse_slurm_time, help="The limit for each task.", variable="TIMELIMIT"),
    Option("nodes", "N", values.parse_nodes, help="How many pods."),
    Option("ntasks", "n", _COUNT, help="How many tasks srun starts."),
    Option("ntasks-per-node", "", _COUNT, help="Tasks in each pod.", aliases=("tasks-per-node",)),
    Option("ntasks-per-gpu", "", _COUNT, help="Tasks for each GPU."),
    Option("cpus-per-task", "c", _COUNT, help="CPUs for each task."),
    Option("cpus-per-gpu", "", _COUNT, help="CPUs for each GPU.", variable="CPUS_PER_GPU"),
    Option("mincpus", "", _COUNT, help="The fewest CPUs on a node."),
    Option("mem", "", _MEMORY, help="Memory for each node: 512, 16G.", variable="MEM_PER_NODE"),
    Option("mem-per-cpu", "", _MEMORY, help="Memory for each CPU.", variable="MEM_PER_CPU"),
    Option("mem-per-gpu", "", _MEMORY, help="Memory for each GPU.", variable="MEM_PER_GPU"),
    Option("mem-per-task", "", _MEMORY, help="Memory for each task."),
    Option("tmp", "", _MEMORY, help="Ephemeral storage for each node."),
    Option("gres", "", values.parse_gres, help="gpu[:type][:n] on each node.", variable="GRES"),
    Option("gpus", "G", _GPUS, help="[type:]n in all.", variable="GPUS"),
    Option("gpus-per-node", "", _GPUS, help="[type:]n on each node.", variable="GPUS_PER_NODE"),
    Option("gpus-per-task", "", _GPUS, help="[type:]n for each task.", variable="GPUS_PER_TASK"),
    Option("output", "o", _PATTERN, help="A file for the output.", variable="OUTPUT"),
    Option("error", "e", _PATTERN, help="A file for the errors.", variable="ERROR"),
    Option("input", "i", _PATTERN, help="A file to read.", variable="INPUT"),
    Option(
        "open-mode",
        "",
        one_of("append", "truncate"),
        help="append or truncate.",
        variable="OPEN_MODE",
    ),
    Option("chdir", "D", help="The working directory, in the pod.", aliases=("workdir",)),
    Option("export", "", values.parse_export, help="NAME,NAME=value", variable="EXPORT"),
    Option("signal", "", values.parse_signal, help="[B:]SIGNAL[@SECONDS]", variable="SIGNAL"),
    Option("dependency", "d", _dependency, help="afterok:N, afterany:N or afternotok:N."),
    Option("kill-on-invalid-dep", "", one_of("yes", "no"), help="yes cancels such a job."),
    Option("begin", "b", partial(parse_moment, past=False), help="Such as 18:00 or now+1hour."),
    flag("no-requeue", help="Cancel the job if it is evicted.", variable="NO_REQUEUE"),
    Option(
        "constraint",
        "C",
        parse_constraint,
        help="Flavors, or workers' labels.",
        variable="CONSTRAINT",
    ),
    Option("nodelist", "w", values.parse_hosts, help="Only on these workers."),
    Option("exclude", "x", values.parse_hosts, help="Not on these workers."),
    Option("clusters", "M", values.parse_hosts, variable="CLUSTERS", aliases=("cluster",)),
    Option("comment", help="A note that squeue and sacct can show."),
    flag("hold", "H", help="Wait for scontrol release."),
    Option("pod-template-label", "", _pair, help="KEY=VALUE; may be repeated."),
    Option("pod-template-annotation", "", _pair, help="KEY=VALUE; may be repeated."),
    flag("quiet", "Q", help="Print no warnings."),
    flag(
        "test-only",
        help="Check it and estimate its start, but submit nothing.",
        aliases=("dry-run",),
    ),
]
# kfleet always behaves as these options ask.
_ALREADY_THE_DEFAULT = [
    flag("requeue"),
    flag("ignore-pbs"),
    flag("use-min-nodes"),
    Option("wait-all-nodes", "", one_of("0", "1")),
    Option(
        "distribution",
        "m",
        _only("block", "block:block", why="each node always gets consecutive ranks"),
    ),
]
_IGNORED = [
    Option(
        "account",
        "A",
        variable="ACCOUNT",
        ignored="kfleet counts usage by queue, and keeps no other accounting",
    ),
    *several(
        "wckey= acctg-freq=",
        ignored="kfleet counts usage by queue, and keeps no other accounting",
    ),
    Option(
        "qos",
        "q",
        variable="QOS",
        ignored="a job's limits and priority come from its queue and --priority",
    ),
    *several(
        "nice? time-min=", ignored="jobs start in the order that their queue and --priority give"
    ),
    *several(
        "hint= threads-per-core= ntasks-per-core= cpu-freq= gpu-freq= mem-bind= gpu-bind= "
        "gres-flags= s/oversubscribe contiguous switches= spread-job prefer=",
        ignored="the node decides where and how fast a pod runs",
    ),
    *several("exclusive?", ignored="a job has the CPUs and memory that it asks for, not a node"),
    *several("propagate?", ignored="the job has its container's limits"),
    *several("v/verbose", ignored="see kfleet why"),
    *several("get-user-env?", ignored="the job has its image's environment"),
]
_REFUSED = [
    *several(
        "F/nodefile= reservation= cluster-constraint= network=",
        refused="choose a queue, or use --constraint or --nodelist",
    ),
    *several("O/overcommit", refused="ask for CPUs and memory instead"),
    *several(
        "sockets-per-node= cores-per-socket= ntasks-per-socket= gpus-per-socket= "
        "B/extra-node-info= S/core-spec= thread-spec=",
        refused="use --ntasks-per-node, --cpus-per-task and --gpus-per-node",
    ),
    *several("deadline=", refused="a job starts when its quota is free"),
    *several("k/no-kill?", refused="a job ends when one of its nodes fails"),
    *several("uid= gid= mcs-label=", refused="it is set by the profile or the image"),
    *several("container=", refused="use --image"),
    *several("export-file=", refused="use --export"),
    *several(
        "L/licenses= bb= bbf= power= reboot delay-boot= batch=",
        refused="kfleet has no such feature",
    ),
]
_FILES = [
    Option("outputs", help="A path to keep when the job ends; may be repeated.", is_ours=True),
    Option("checkpoint", help="A path to save, and put back after a move.", is_ours=True),
    Option("checkpoint-every", help="How often it is saved, as in 5m.", is_ours=True),
    Option("job-input", help="JOB[:PATH], whose outputs go in inputs/JOB.", is_ours=True),
]
_SHARED = [*_HONOURED, *_FILES, *MAIL_OPTIONS, *_ALREADY_THE_DEFAULT, *_IGNORED, *_REFUSED]

SBATCH = [
    Option("array", "a", values.parse_array, help="0-9, 1,4,7, 0-99:3%10", variable="ARRAY_INX"),
    flag("no-spread", help="Run all of an array's tasks on one worker.", variable="NO_SPREAD"),
    Option("wrap", help="A command line to run in place of a script."),
    flag("parsable", help="Print only the job's number."),
    flag("wait", "W", help="Exit with the job's code when it has ended.", variable="WAIT"),
    *_SHARED,
]
SRUN = [
    flag("label", "l", help="Start each line with its task's rank."),
    flag("unbuffered", "u"),
    Option("mpi", "", _only("none", why="there is no PMI server")),
    flag("pty", help="Give the command a terminal, and end the job when it exits."),
    *several("x11?", refused="a job has no display"),
    *several("cpu-bind= cpu_bind=", ignored="the node decides where a pod runs"),
    *several("exact overlap E/preserve-env X/disable-status"),
    *_SHARED,
]
STEP = [
    *several(
        "n/ntasks= N/nodes= c/cpus-per-task= ntasks-per-node= tasks-per-node= gpus-per-task= "
        "r/relative= w/nodelist= o/output= e/error= i/input= D/chdir= export= open-mode= "
        "l/label O/overcommit s/oversubscribe overlap K/kill-on-bad-exit? u/unbuffered Q/quiet "
        "v/verbose exclusive? exact E/preserve-env X/disable-status J/job-name= jobid= "
        "p/partition= A/account= q/qos= C/constraint= W/wait= mem= mem-per-cpu= mem-per-gpu= "
        "gres= gres-flags= G/gpus= gpus-per-node= cpus-per-gpu= cpu-bind= cpu_bind= mem-bind= "
        "gpu-bind= hint= m/distribution= threads-per-core= ntasks-per-core= cpu-freq= gpu-freq="
    ),
    Option("time", "t", parse_slurm_time),
    Option("mpi", "", _only("none", why="there is no PMI server")),
    *several("pty x11?", refused="a job has no terminal"),
    *several("multi-prog het-group= x/exclude= ntasks-per-gpu=", refused="a step cannot do this"),
]
"""The options of srun inside a job, which the launcher's `srun.sh` reads."""
