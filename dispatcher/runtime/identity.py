"""The name under which a replica holds its Lease."""

import socket
import uuid
from hashlib import sha256
from pathlib import Path

from dispatcher.runtime.options import Address


def replica_identity(listen: Address) -> str:
    """The same for a process that replaces a crashed one, which then leads again without a wait.

    A replica holds its `--listen` port for as long as it runs. So no two live processes share a
    running kernel, a network namespace and that address.
    """
    try:
        kernel = Path("/proc/sys/kernel/random/boot_id").read_text()
        place = f"{kernel} {Path('/proc/self/ns/net').readlink()} {listen}"
    except OSError:
        place = str(uuid.uuid4())
    return f"{socket.gethostname()}_{sha256(place.encode()).hexdigest()[:16]}"
