import pytest

from dispatcher.api import keys
from dispatcher.multicluster.clusters.agent_report import AgentReport, encode_report, read_report


def heartbeat(text):
    return {"metadata": {"annotations": {keys.ADMITS: text}}}


@pytest.mark.parametrize(
    "report",
    [None, AgentReport(), AgentReport((), ()), AgentReport(("a.io/",), ("batch/job",), True)],
)
def test_a_report_is_read_as_it_was_written(report):
    assert read_report(heartbeat(encode_report(report))) == report


@pytest.mark.parametrize(
    "text",
    [
        "yes",
        "[]",
        "{}",
        '{"uncounted": null}',
        '{"uncounted": "cpu"}',
        '{"uncounted": [], "frameworks": 1}',
        '{"uncounted": [], "frameworks": "batch/job"}',
    ],
)
def test_a_malformed_report_counts_as_absent(text):
    assert read_report(heartbeat(text)) is None


def test_an_agent_of_the_first_release_does_not_answer_about_nodes():
    assert not read_report(heartbeat('{"uncounted": []}')).answers_about_nodes
