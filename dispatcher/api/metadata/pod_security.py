"""The Pod Security level that a namespace's labels enforce."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

ENFORCE = "pod-security.kubernetes.io/enforce"
ENFORCE_VERSION = "pod-security.kubernetes.io/enforce-version"
PRIVILEGED, BASELINE, RESTRICTED = LEVELS = ("privileged", "baseline", "restricted")
"""From the most permissive to the strictest."""

_LATEST = "latest"


@dataclass(frozen=True, slots=True)
class PodSecurity:
    level: str
    minor: int | None = None
    """The Kubernetes 1.x release whose rules apply. None stands for the cluster's own."""

    @staticmethod
    def of(labels: Mapping[str, str]) -> "PodSecurity":
        """Like Kubernetes, this reads a level that it does not know as the strictest."""
        level = labels.get(ENFORCE, PRIVILEGED)
        version = re.fullmatch(r"v1\.([0-9]{1,4})", labels.get(ENFORCE_VERSION, ""))
        return PodSecurity(
            level if level in LEVELS else RESTRICTED, int(version[1]) if version else None
        )

    def __str__(self) -> str:
        return self.level if self.minor is None else f"{self.level}:{self.version}"

    @property
    def strictness(self) -> int:
        return LEVELS.index(self.level)

    @property
    def version(self) -> str:
        return _LATEST if self.minor is None else f"v1.{self.minor}"

    def labels_to_reach(self, wanted: "PodSecurity") -> dict[str, str]:
        """The labels that make a namespace at least as strict as `wanted`. Empty if it is."""
        if wanted.level == PRIVILEGED or self.strictness > wanted.strictness:
            return {}
        labels = {ENFORCE: wanted.level} if self.level != wanted.level else {}
        if self.minor is not None and (wanted.minor is None or self.minor < wanted.minor):
            labels[ENFORCE_VERSION] = wanted.version
        return labels
