"""What is remembered of a token, and for how long. The e2e test has the real reviews."""

import asyncio

import orjson
import pytest

from dispatcher.api.config import Configuration
from dispatcher.kube.errors import ApiError
from dispatcher.server.metrics import endpoint
from dispatcher.server.metrics.endpoint import TokenAuthorizer


class Reviews:
    def __init__(self):
        self.now = 0.0
        self.readers = {"reader"}
        self.tokens = []
        self.error = None
        self.answering = asyncio.Event()
        self.answering.set()
        self.authorizer = TokenAuthorizer(self, lambda: self.now)

    async def request(self, method, path, *, body, **_):
        await self.answering.wait()
        if self.error:
            raise self.error
        spec = body["spec"]
        if body["kind"] == "SubjectAccessReview":
            return orjson.dumps({"status": {"allowed": spec["groups"][0] in self.readers}})
        self.tokens.append(token := spec["token"])
        user = {"username": "someone", "groups": [token]}
        return orjson.dumps({"status": {"authenticated": "bad" not in token, "user": user}})

    async def status(self, token):
        return (await self.authorizer.judge(f"Bearer {token}")).status


@pytest.fixture
def reviews():
    return Reviews()


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer ", "Basic YTpi", "Bearer \udcff"])
async def test_what_is_no_bearer_token_costs_no_request(reviews, header):
    assert (await reviews.authorizer.judge(header)).status == 401 and not reviews.tokens


async def test_a_right_ends_within_a_minute_and_begins_within_seconds(reviews):
    assert [await reviews.status(each) for each in ("reader", "other", "bad")] == [200, 403, 401]
    reviews.readers = {"other"}
    assert [await reviews.status(each) for each in ("reader", "other")] == [200, 403]
    reviews.now = 5
    assert [await reviews.status(each) for each in ("reader", "other")] == [200, 200]
    reviews.now = 60
    assert await reviews.status("reader") == 403


async def test_memory_is_bounded_and_bad_tokens_push_out_no_good_one(reviews):
    bad = [f"bad{number}" for number in range(endpoint.MAX_REMEMBERED + 1)]
    for token in ("reader", *bad, "reader", bad[-1], bad[0]):
        await reviews.status(token)
    assert reviews.tokens == ["reader", *bad, bad[0]]


async def test_a_failed_review_serves_nothing_and_is_not_remembered(reviews):
    reviews.error = ApiError(0, "Unreachable", "no answer")
    assert await reviews.status("reader") == 503
    reviews.error = None
    assert await reviews.status("reader") == 200


async def test_few_reviews_run_at_once_and_a_known_reader_needs_none(reviews):
    await reviews.status("reader")
    reviews.answering.clear()
    most = endpoint.MAX_REVIEWS
    slow = asyncio.gather(*(reviews.status(f"bad{number}") for number in range(most)))
    await asyncio.sleep(0)
    assert [await reviews.status(each) for each in ("other", "reader")] == [429, 200]
    reviews.answering.set()
    assert await slow == [401] * most and await reviews.status("other") == 403


@pytest.mark.parametrize("metrics", [{}, {"bindAddress": "0"}, {"bindAddress": 0}])
def test_no_port_is_opened_unless_it_is_asked_for(metrics):
    assert not Configuration.model_validate({"metrics": metrics}).metrics.bind_address
