import random
from fractions import Fraction

import pytest

from dispatcher.scheduler.objects.read.charges import transform
from dispatcher.scheduler.objects.read.pod_requests import pod_requests
from dispatcher.scheduler.objects.read.template_schema import RequestError
from dispatcher.scheduler.objects.settings import AdmissionSettings, Transformation


def container(request=None, limit=None, *, sidecar=False, resource="cpu"):
    given = {"requests": request, "limits": limit}
    resources = {side: {resource: value} for side, value in given.items() if value is not None}
    return {"name": "c", "resources": resources} | ({"restartPolicy": "Always"} if sidecar else {})


def pod(*containers, init=(), **fields):
    return {"containers": list(containers), "initContainers": list(init), **fields}


def limit_range(kind="Container", **fields):
    return {"type": kind} | {name: {"cpu": value} for name, value in fields.items()}


@pytest.mark.parametrize(
    ("spec", "cpus"),
    [
        (pod(container("100m"), container("0.2")), "3/10"),
        (pod(container(1), init=[container(1, sidecar=True)]), 2),
        (pod(container(1), init=[container(3), container(2)]), 3),
        (pod(container(1), init=[container(2, sidecar=True), container(3)]), 5),
        (pod(container(1), init=[container(4), container(2, sidecar=True)]), 4),
        (pod(container(limit=4)), 4),
        (pod(container(0, limit=4)), 0),
        (pod(container(1), resources={"requests": {"cpu": 3}}), 3),
        (pod(container(1), resources={"limits": {"cpu": 3}}), 1),
        (pod(container(), resources={"limits": {"cpu": 3}}), 3),
        (pod(container(1), resources={"requests": {"cpu": 3}}, overhead={"cpu": "500m"}), "7/2"),
    ],
)
def test_a_pod_costs_what_the_scheduler_would_count(spec, cpus):
    assert pod_requests(spec) == {"cpu": Fraction(cpus)}


def test_a_pod_level_request_never_replaces_that_for_a_device():
    spec = pod(container(2, resource="a.b/gpu"), resources={"requests": {"a.b/gpu": 0}})
    assert pod_requests(spec) == {"a.b/gpu": 2}


def test_the_pods_own_overhead_goes_before_that_of_its_runtime_class():
    assert pod_requests(pod(container(1)), (), {"cpu": 2}) == {"cpu": 3}
    assert pod_requests(pod(container(1), overhead={"cpu": 1}), (), {"cpu": 2}) == {"cpu": 2}


def test_a_containers_limit_goes_before_the_first_default_request():
    defaults = [limit_range(defaultRequest=1), limit_range(defaultRequest=2)]
    assert pod_requests(pod(container(limit=4), container()), defaults) == {"cpu": 5}


@pytest.mark.parametrize(
    ("spec", "bounds", "naming"),
    [
        (pod(container(10), container(-9)), [], r"requests\[cpu\] is negative"),
        (pod(container(1), overhead={"cpu": "-1"}), [], r"overhead\[cpu\] is negative"),
        (pod(container("1KB")), [], "'1KB' is not a quantity"),
        (pod(container([1])), [], "is not a quantity"),
        (pod(container(3, limit=2)), [], "above its limit of 2"),
        (pod(container(3)), [limit_range(default=2)], "above its limit of 2"),
        (pod(container(3)), [limit_range(max=9), limit_range(max=2)], "maximum of 2"),
        (pod(container("1m")), [limit_range(min="10m")], "minimum of 10m"),
        (pod(container(2), container(2)), [limit_range("Pod", max=3)], "the pod requests 4"),
        (pod(container(1, limit=3)), [limit_range(maxLimitRequestRatio=2)], "2 times"),
    ],
)
def test_a_pod_that_could_never_run_is_refused_with_the_cause(spec, bounds, naming):
    with pytest.raises(RequestError, match=naming):
        pod_requests(spec, bounds)


def test_the_cost_is_the_peak_of_a_pods_life():
    chance = random.Random(1)
    for _ in range(300):
        initial = [(chance.randrange(9), chance.random() < 0.5) for _ in range(chance.randrange(5))]
        main = [chance.randrange(5) for _ in range(chance.randint(1, 3))]
        moments = [
            cpus + sum(other for other, stays in initial[:started] if stays)
            for started, (cpus, _) in enumerate([*initial, (sum(main), False)])
        ]
        spec = pod(*map(container, main), init=[container(c, sidecar=s) for c, s in initial])
        assert pod_requests(spec) == {"cpu": max(moments)}


def test_transformations_replace_retain_multiply_and_give_no_credit():
    rules = {
        "cpu": Transformation({"credits": Fraction(1), "memory": Fraction(-5)}),
        "slice": Transformation({"credits": Fraction(1, 2)}, retain=False, multiply_by="gpu"),
    }
    requests = {"cpu": 2, "slice": 3, "gpu": 4, "memory": 7}
    assert transform(requests, AdmissionSettings(transformations=rules)) == {
        "cpu": 2,
        "gpu": 4,
        "memory": 7,
        "credits": 8,
    }
