"""Kubernetes timestamps. Inside kfleet a moment is a float of seconds since the Unix epoch."""

from datetime import UTC, datetime
from functools import lru_cache


def format_time(moment: float) -> str:
    return _format_second(int(moment))


@lru_cache(maxsize=256)
def _format_second(second: int) -> str:
    return datetime.fromtimestamp(second, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def format_micro_time(moment: float) -> str:
    """A Lease's times need exactly six fractional digits."""
    return datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def parse_time(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()
