"""Conversion between v1beta1 and v1beta2, on raw objects."""

from dispatcher.api.conversion.objects import V1BETA1, V1BETA2, convert

__all__ = ["V1BETA1", "V1BETA2", "convert"]
