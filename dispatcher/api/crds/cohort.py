"""Cohort."""

from dispatcher.api.crds.base import AGE, Column, Model, Resource
from dispatcher.api.crds.common import ObjectName
from dispatcher.api.crds.quotas import FairSharing, FairSharingStatus, ResourceGroups
from dispatcher.api.kinds import COHORT


class CohortSpec(Model):
    parent_name: ObjectName | None = None
    """The cohort above this one. Its Cohort object need not exist."""
    resource_groups: ResourceGroups = None
    """Quota added to that of the members, and limits on the whole subtree."""
    fair_sharing: FairSharing | None = None
    """This subtree's claim on its parent's idle quota."""


class CohortStatus(Model):
    fair_sharing: FairSharingStatus | None = None


class Cohort(Resource):
    """A node in the tree through which ClusterQueues share quota."""

    spec: CohortSpec | None = None
    status: CohortStatus | None = None

    api_kind = COHORT
    short_names = ("co",)
    columns = (Column("Parent", ".spec.parentName"), AGE)
