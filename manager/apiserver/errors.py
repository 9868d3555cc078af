"""Refusals, in the form that kubectl and the command show."""

from collections.abc import Iterator
from contextlib import contextmanager

from dispatcher.api.runs import WORKER_UNAVAILABLE
from dispatcher.kube.errors import ApiError


def bad_request(message: str) -> ApiError:
    return ApiError(400, "BadRequest", message)


def not_found(message: str) -> ApiError:
    return ApiError(404, "NotFound", message)


def worker_unavailable(worker: str, cause: str) -> ApiError:
    return ApiError(503, WORKER_UNAVAILABLE, f"worker {worker} cannot be asked: {cause}")


@contextmanager
def asking(worker: str) -> Iterator[None]:
    """A worker's refusal of the manager must not look like the manager's refusal of the user."""
    try:
        yield
    except ApiError as error:
        if error.status in (400, 404, 422):
            raise
        if error.status == 403:
            cause = f"the manager's role there lacks a right ({error.message.partition(':')[0]})"
            raise ApiError(500, "InternalError", f"on worker {worker}, {cause}") from None
        raise worker_unavailable(worker, error.message) from None
