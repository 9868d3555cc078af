import orjson
import pytest

from dispatcher.kube.errors import from_answer


def not_found(**fields):
    status = {"kind": "Status", "code": 404, "reason": "NotFound", "message": "any", **fields}
    return orjson.dumps(status)


@pytest.mark.parametrize(
    ("body", "absent", "unserved", "namespace_missing"),
    [
        (not_found(details={"name": "a", "kind": "jobs"}), True, False, False),
        (not_found(details={"name": "a", "kind": "namespaces"}), True, False, True),
        (not_found(details={}), True, True, False),
        (not_found(), True, False, False),
        (b"404 page not found\n", True, True, False),
        (b"<html>A proxy found nothing</html>", False, False, False),
    ],
)
def test_a_404_is_classified_by_its_status_and_not_its_message(
    body, absent, unserved, namespace_missing
):
    error = from_answer(404, body, "")
    found = (error.is_absent, error.is_unserved, error.is_namespace_missing)
    assert found == (absent, unserved, namespace_missing)
