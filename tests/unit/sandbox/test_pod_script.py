import math

import pytest

from kfleet.sandbox.fake_kubelet import pod_script
from kfleet.sandbox.fake_kubelet.pod_script import EXIT_CODE, RUN_SECONDS, read_script


def pod(annotations=None, index=None, **container):
    annotations = dict(annotations or {})
    if index is not None:
        annotations["batch.kubernetes.io/job-completion-index"] = str(index)
    containers = [{"name": "main", "image": "busybox", **container}]
    return {"metadata": {"annotations": annotations}, "spec": {"containers": containers}}


@pytest.mark.parametrize(
    ("container", "seconds", "exit_code"),
    [
        ({}, 0, 0),
        ({"command": ["sleep", "5"]}, 5, 0),
        ({"command": ["/bin/sleep"], "args": ["100s"]}, 100, 0),
        ({"command": ["/bin/sh"], "args": ["-c", "sleep 60"]}, 60, 0),
        ({"command": ["sh", "-c", "sleep 1m && echo half; sleep .5; exit 3"]}, 60.5, 3),
        ({"command": ["sh", "-c", "exit 1"]}, 0, 1),
        ({"command": ["sh", "-c", "test -f x || exit 1"]}, 0, 0),
        ({"command": ["sleep", "infinity"]}, math.inf, 0),
        ({"command": ["train", "--no-sleep", "5"]}, 0, 0),
        ({"image": "example.com:5000/tools/sleep:v1", "args": ["30s"]}, 30, 0),
        ({"image": "agnhost", "args": ["pause"]}, math.inf, 0),
    ],
)
def test_a_command_gives_the_time_and_the_exit_code(container, seconds, exit_code):
    script = read_script(pod(**container))
    assert (script.run_seconds, script.exit_code) == (seconds, exit_code)


@pytest.mark.parametrize(("index", "seconds"), [(None, 5), (0, math.inf), (1, 5), (3, 120)])
def test_an_annotation_overrides_the_command_for_each_index(index, seconds):
    annotated = pod({RUN_SECONDS: "5, 0=forever, 3=2m"}, index, command=["sleep", "9"])
    assert read_script(annotated).run_seconds == seconds


@pytest.mark.parametrize(
    ("key", "value"),
    [(RUN_SECONDS, "-1"), (RUN_SECONDS, "nan"), (RUN_SECONDS, "x=1"), (EXIT_CODE, "256")],
)
def test_a_bad_annotation_is_named(key, value):
    script = read_script(pod({key: value}))
    assert script.exit_code == 128 and key in script.error


def test_each_echo_is_a_line_after_the_sleeps_before_it():
    script = "echo 'a;  b' c; sleep 2 && echo pod $JOB_COMPLETION_INDEX; echo \"it's\"; exit 1"
    container = {"name": "main", "command": ["sh", "-c", script]}
    metadata = {"annotations": {"batch.kubernetes.io/job-completion-index": "3"}}
    fake = read_script({"metadata": metadata, "spec": {"containers": [container]}})
    assert fake.output == ((0, "main", "a;  b c"), (2, "main", "pod 3"), (2, "main", "it's"))


def test_a_long_script_is_searched_for_sleeps_only_twice(monkeypatch):
    """Once for each echo, it held up the kubelet of every cluster for many seconds."""
    searched, slept = [], pod_script._slept
    monkeypatch.setattr(pod_script, "_slept", lambda text: searched.append(text) or slept(text))
    script = "".join(f"echo line {number}; sleep 1\n" for number in range(6000))
    container = {"name": "main", "command": ["sh", "-c", script]}
    output = pod_script.read_script({"metadata": {}, "spec": {"containers": [container]}}).output
    assert output == tuple((number, "main", f"line {number}") for number in range(6000))
    assert sum(map(len, searched)) < 3 * len(script)
