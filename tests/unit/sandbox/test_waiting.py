from dispatcher.api.workloads import has_quota
from kfleet.sandbox.waiting import eventually


async def test_an_object_that_is_not_there_yet_is_waited_for():
    reserved = {"status": {"conditions": [{"type": "QuotaReserved", "status": "True"}]}}
    answers = iter([None, reserved])
    assert await eventually(lambda: next(answers), has_quota) is reserved
