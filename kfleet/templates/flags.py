"""The flags of `kfleet submit` for profiles and sweeps. Most names are kjob's."""

from dataclasses import dataclass
from typing import Annotated

from kfleet.jobs.flags import option


@dataclass(frozen=True)
class TemplateFlags:
    profile: Annotated[
        str, option("--profile", "NAME", "Start from this ApplicationProfile.", "-p")
    ] = ""
    cmd: Annotated[str, option("--cmd", "LINE", "The command as one string of words.")] = ""
    each: Annotated[
        list[str] | None, option("--each", "NAME=VALUES", "A task for each of a,b,c or 1..5.")
    ] = None
    each_row: Annotated[str, option("--each-row", "FILE", "A task for each row of a CSV file.")] = (
        ""
    )
    pod_labels: Annotated[
        list[str] | None, option("--pod-template-label", "KEY=VALUE", "A label for the pods.")
    ] = None
    pod_annotations: Annotated[
        list[str] | None,
        option("--pod-template-annotation", "KEY=VALUE", "An annotation for the pods."),
    ] = None
