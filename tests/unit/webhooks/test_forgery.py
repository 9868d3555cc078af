import pytest

from dispatcher.integrations.registry import JOB_KINDS
from dispatcher.webhooks.forgery import reserved_key_webhooks
from dispatcher.webhooks.job_edits import _OWN_ANNOTATIONS
from dispatcher.webhooks.webhook import Refusal, Review


@pytest.mark.parametrize("key", _OWN_ANNOTATIONS)
async def test_a_user_cannot_set_an_annotation_that_exempts_an_edit_from_review(key):
    [webhook] = reserved_key_webhooks([JOB_KINDS["batch/job"]])
    assert f"'{key}'" in webhook.match_conditions[0]
    edit = Review("UPDATE", {"metadata": {"annotations": {key: "1"}}}, old={"metadata": {}})
    with pytest.raises(Refusal, match=rf"annotations\[{key}\]: only kfleet may write"):
        await webhook.handle(edit)
