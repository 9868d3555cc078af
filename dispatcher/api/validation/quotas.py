"""Quantities, resource groups and weights."""

from fractions import Fraction

from dispatcher.api.formats.findings import Finding, Findings, quoted
from dispatcher.api.formats.names import check_key
from dispatcher.api.formats.quantity import MAX_AMOUNT, QuantityError, parse_quantity, to_amount
from dispatcher.api.objects import ReadOnlyJson
from dispatcher.api.types import FlavorQuotas

_MAX_FLAVORS_OR_RESOURCES = 256
_MAX_QUOTAS_IN_GROUP = 512
_NANO = Fraction(1, 10**9)


def check_quantity(resource: str, quantity: object, field: str) -> Findings:
    try:
        value = parse_quantity(str(quantity))
    except QuantityError as error:
        yield Finding(field, str(error))
        return
    if value < 0:
        yield Finding(field, f"{quoted(quantity)} must not be negative")
    elif to_amount(resource, value) == MAX_AMOUNT:
        unit = " thousandths of a CPU" if resource == "cpu" else ""
        yield Finding(field, f"{quoted(quantity)} is too large: it must be below 2^63-1{unit}")


def check_weight(spec: ReadOnlyJson) -> Findings:
    field = "spec.fairSharing.weight"
    weight = (spec.get("fairSharing") or {}).get("weight", 1)
    findings = list(check_quantity("", weight, field))
    yield from findings
    if not findings and parse_quantity(weight) == _NANO:
        yield Finding(field, f"{quoted(weight)} must be 0, or more than 1n")


def check_resource_groups(
    spec: ReadOnlyJson, *, parent_field: str, lends_only_its_own: bool
) -> Findings:
    """`parent_field` names the cohort above. A Cohort also lends its members' quota."""
    groups = spec.get("resourceGroups") or ()
    for part in ("coveredResources", "flavors"):
        if (total := sum(len(group[part]) for group in groups)) > _MAX_FLAVORS_OR_RESOURCES:
            yield Finding(
                "spec.resourceGroups",
                f"has {total} {part} in all; the limit is {_MAX_FLAVORS_OR_RESOURCES}",
            )
            return
    resources: dict[str, str] = {}
    flavors: dict[str, str] = {}
    for index, group in enumerate(groups):
        at = f"spec.resourceGroups[{index}]"
        if (
            total := sum(len(flavor["resources"]) for flavor in group["flavors"])
        ) > _MAX_QUOTAS_IN_GROUP:
            yield Finding(at, f"has {total} quotas in all; the limit is {_MAX_QUOTAS_IN_GROUP}")
            continue
        for position, resource in enumerate(group["coveredResources"]):
            field = f"{at}.coveredResources[{position}]"
            yield from check_key(resource, field)
            yield from _check_first_use(resource, field, resources)
        for position, flavor in enumerate(group["flavors"]):
            field = f"{at}.flavors[{position}]"
            yield from _check_first_use(flavor["name"], f"{field}.name", flavors)
            yield from _check_coverage(flavor, group["coveredResources"], f"{field}.resources")
            for number, quota in enumerate(flavor["resources"]):
                quota_field = f"{field}.resources[{number}]"
                yield from _check_quota(quota, quota_field, lends_only_its_own)
                if not spec.get(parent_field):
                    yield from _check_no_limits(quota, quota_field, parent_field)


def _check_first_use(name: str, field: str, seen: dict[str, str]) -> Findings:
    if (first := seen.setdefault(name, field)) != field:
        yield Finding(field, f"{quoted(name)} is already listed at {first}")


def _check_coverage(flavor: FlavorQuotas, covered: list[str], field: str) -> Findings:
    if [quota["name"] for quota in flavor["resources"]] != covered:
        yield Finding(
            field,
            f"must list exactly the coveredResources, in their order: {quoted(', '.join(covered))}",
        )


def _check_quota(quota: ReadOnlyJson, field: str, lends_only_its_own: bool) -> Findings:
    findings = [
        finding
        for name in ("nominalQuota", "borrowingLimit", "lendingLimit")
        if name in quota
        for finding in check_quantity(quota["name"], quota[name], f"{field}.{name}")
    ]
    yield from findings
    lent, nominal = quota.get("lendingLimit", 0), quota["nominalQuota"]
    if lends_only_its_own and not findings and parse_quantity(lent) > parse_quantity(nominal):
        yield Finding(
            f"{field}.lendingLimit", f"{quoted(lent)} is above the nominalQuota, {quoted(nominal)}"
        )


def _check_no_limits(quota: ReadOnlyJson, field: str, parent_field: str) -> Findings:
    for name in ("borrowingLimit", "lendingLimit"):
        if name in quota:
            yield Finding(
                f"{field}.{name}",
                f"needs a cohort to share with; set spec.{parent_field} or remove the limit",
            )
