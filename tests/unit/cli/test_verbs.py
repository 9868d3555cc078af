"""What holds for every verb, with no cluster."""

import os
import shutil
import subprocess
import sys

import orjson
import pytest

from dispatcher import __version__
from kfleet.cli import reference
from kfleet.cli.candidates import candidates
from kfleet.cli.registry import VERBS
from kfleet.main import run
from tests.reference import REPOSITORY

SLOW_TO_IMPORT = {"aiohttp", "kubernetes_asyncio", "pydantic", "rich", "cryptography", "structlog"}
HELP_OF_ALL = """
import contextlib, io, sys
from kfleet.main import run
for verb in sys.argv[1:]:
    with contextlib.redirect_stdout(io.StringIO()):
        assert run([*verb.split(), "--help"]) == 0
    print(verb, *{name.partition(".")[0] for name in sys.modules})
"""


def test_the_command_reference_is_what_the_code_gives():
    assert reference.PAGE.read_text() == reference.render(), "Run python -m kfleet.cli.reference"


def test_every_verb_shows_an_example_of_itself():
    assert not [
        name
        for name, command in reference.commands()
        if not any(f"kfleet {name}" in example for example in reference.examples_of(command))
    ]


def test_no_help_waits_for_a_large_library():
    ran = subprocess.run(
        [sys.executable, "-c", HELP_OF_ALL, *VERBS, *dict(reference.commands())],
        cwd=REPOSITORY,
        capture_output=True,
        text=True,
        check=True,
    )
    for verb, *modules in map(str.split, ran.stdout.splitlines()):
        assert not SLOW_TO_IMPORT.intersection(modules), verb


@pytest.mark.parametrize(
    ("arguments", "code", "complaint"),
    [
        ("lsit", 2, 'Did you mean "list"?'),
        ("list -o table", 2, "--output"),
        ("list -n Team_A", 2, "cannot be a namespace"),
        ("list --kubeconfig /absent", 5, "cannot read the kubeconfig /absent"),
        ("submit", 2, "Give --image"),
        ("submit -f /absent", 2, "cannot read /absent"),
        ("submit -f job.yaml --gpu 1", 2, "a manifest says what to run"),
        ("submit --image a --dry-run --wait", 2, "nothing to wait for"),
        ("submit --image a --dry-run=server --wait", 2, "nothing to wait for"),
        ("submit --image a --dry-run=client --wait", 2, "nothing to wait for"),
        ("submit --image a --dry-run=none", 2, "does not take a value"),
        ("-A list", 2, "-A cannot come before the verb. Put it after list."),
        ("wait a --timeout 5", 2, "--timeout must be a duration"),
    ],
)
def test_a_mistake_gets_one_line_and_its_exit_code(arguments, code, complaint, capsys):
    assert run(arguments.split()) == code
    [line] = capsys.readouterr().err.splitlines()
    assert complaint in line


@pytest.mark.parametrize(
    "arguments", ["submit --image a -- kubectl --dry-run=client", "sbatch job.sh --dry-run=client"]
)
def test_a_jobs_own_dry_run_flag_stays_as_typed(arguments, monkeypatch):
    monkeypatch.setattr("kfleet.main._invoke", lambda _command, _name, passed: passed)
    assert run(arguments.split()) == arguments.split()[1:]


@pytest.mark.parametrize("encode", [orjson.dumps, str.encode], ids=["body", "path"])
def test_an_argument_that_is_not_utf_8_is_a_usage_error(encode, monkeypatch, capsys):
    monkeypatch.setattr("kfleet.main._invoke", lambda _command, _name, passed: encode(passed[0]))
    assert run(["why", os.fsdecode(b"caf\xe9")]) == 2
    assert capsys.readouterr().err == "kfleet: an argument is not UTF-8. Check your locale.\n"


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["wh"], ["why"]),
        (["-n", "team", "subm"], ["submit"]),
        (["logs", "a", "--fo"], ["--follow"]),
        (["list", "-o", ""], ["json", "name", "wide", "yaml"]),
        (["submit", "--on-move", "=", "rest"], ["restart"]),
        (["sandbox", ""], ["down", "up"]),
        (["submit", "-f", ""], []),
        (["submit", "--", "--"], []),
        (["why", "a", ""], []),
        (["nonsense", ""], []),
    ],
)
def test_completion_offers_what_may_come_next(words, expected):
    assert candidates(words) == expected


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_the_bash_script_completes_contexts(tmp_path):
    kubeconfig = tmp_path / "config"
    kubeconfig.write_text("contexts: [{name: one}, {name: 'two; x'}]")
    script = f"""
        kfleet() {{ {sys.executable} -m kfleet "$@"; }}
        source <(kfleet completion bash)
        COMP_WORDS=(kfleet list --context ""); COMP_CWORD=3; _kfleet
        printf '%s\\n' "${{COMPREPLY[@]}}"
    """
    env = os.environ | {"KUBECONFIG": str(kubeconfig)}
    ran = subprocess.run(
        ["bash", "-c", script], cwd=REPOSITORY, env=env, capture_output=True, text=True, check=True
    )
    assert ran.stdout.splitlines() == ["one", r"two\;\ x"]


def test_slurms_commands_know_the_version_in_a_checkout_too(capsys):
    assert run(["sbatch", "-V"]) == 0
    assert capsys.readouterr().out == f"kfleet {__version__}\n"
