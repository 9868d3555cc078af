"""What `sbatch`, the manager and the archive agree on about a job's exported values."""

import base64
import re

from dispatcher.api.objects import Json
from dispatcher.api.types import ConfigMap

# The answers to `kfleet.io/secret-check`. Any other says why a Secret would not reach the job.
SENT = "sent"
"""The manager may read the Secret, so it can send it to a worker and copy it."""
IN_PLACE = "in-place"
"""The job runs on the cluster that has the Secret, which kfleet may not read."""

# Lines of the shell script `environment` in the job's ConfigMap.
READ_EXPORTS = b'. "$KFLEET_EXPORTS/values"\n'
"""The values are in the Secret."""
INLINE_EXPORTS = b"# The values of --export follow, unless this is the history's copy.\n"
"""The values are in the script itself."""

_OWN_LINES = re.compile(
    rb"""(?:export SLURM_\w+=(?:[^\s'"]|'[^']*'|"'")*+\n|unset(?: SLURM_\w+)+\n|%b)*+"""
    % re.escape(READ_EXPORTS)
)


def exports_name(job_name: str) -> str:
    return f"{job_name}-exports"


def without_exports(files: ConfigMap) -> Json:
    """Returns the content of a job's ConfigMap as the history may keep it.

    An `environment` with any line but kfleet's own is replaced by `INLINE_EXPORTS`. That also
    covers the jobs of release 0.1.0, which did not mark the values.
    """
    text, binary = dict(files.get("data") or {}), dict(files.get("binaryData") or {})
    script = text.get("environment", "").encode() + base64.b64decode(binary.get("environment", ""))
    if not _OWN_LINES.fullmatch(script):
        binary.pop("environment", None)
        text["environment"] = INLINE_EXPORTS.decode()
    return {"data": text, "binaryData": binary}
