"""Every suggested command reaches the same job, and a member may run it or is told who may."""

import re
from contextvars import copy_context
from pathlib import Path

import pytest

from dispatcher.api import keys
from dispatcher.api.reasons.advice import ADVICE
from kfleet.client.hints import remember_cluster
from kfleet.client.jobs.summary import summarize
from kfleet.client.jobs.why.explain import Evidence, explain
from tests.unit.client.jobs.test_why import CAUSES
from tests.unit.client.objects import NOW, job

COMMAND = re.compile(r"\b(?:kubectl|kfleet(?= (?!runs|agent\b))) (?P<rest>[^;\n]*)")
FOR_MEMBERS = re.compile(
    r"(priority|logs|why|list|cancel|submit|scontrol|scancel|resubmit) "
    r"|-n \S+ annotate (--overwrite )?(job|jobset|pytorchjob) "
)
WITHOUT_NAMESPACE = ("cluster ", "doctor")


def check(line):
    for command in COMMAND.finditer(line):
        rest = command["rest"]
        assert re.search(r"(-n|--namespace) team\b", rest) or rest.startswith(WITHOUT_NAMESPACE), (
            line
        )
        assert FOR_MEMBERS.match(rest) or "administrator" in line, line


@pytest.mark.parametrize("cause", CAUSES)
def test_the_commands_in_why_name_the_namespace_and_who_may_run_them(cause):
    for line in explain(CAUSES[cause][0], NOW).lines():
        check(line)


def test_so_do_those_of_every_rule_of_advice():
    for text in ADVICE.values():
        check(text.format(*"ab", priority="kfleet priority train X -n team"))


def test_a_held_job_is_released_by_its_number_in_its_namespace():
    held = job()
    held["metadata"]["annotations"][keys.HOLD] = "user"
    held["metadata"]["labels"][keys.JOB_NUMBER] = "12"
    answer = explain(Evidence(summarize(held, None)), NOW)
    assert answer.advice == ["Release it: kfleet scontrol release 12 --namespace team"]


def test_a_command_repeats_the_cluster_that_the_user_chose():
    def suggested():
        remember_cluster(Path("/my files/config"), "lab")
        return summarize(job(), None).hint("why")

    assert copy_context().run(suggested) == (
        "kfleet why train -n team --kubeconfig '/my files/config' --context lab"
    )
