"""Conversion between the served versions of Kueue's API, on raw objects."""

from dispatcher.api.objects import Json, clone


def convert(obj: Json, to_api_version: str) -> Json:
    if obj["apiVersion"] != to_api_version:
        raise ValueError(f"cannot convert {obj['apiVersion']} to {to_api_version}")
    return clone(obj)
