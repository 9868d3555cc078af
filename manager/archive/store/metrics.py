"""The store's metrics."""

import math

from prometheus_client import Counter, Gauge

USED = Gauge("kfleet_archive_used_bytes", "What a namespace stores in the archive.", ["team"])
QUOTA = Gauge("kfleet_archive_quota_bytes", "What a namespace may store there.", ["team"])
ROOM = Gauge("kfleet_archive_room_bytes", "What the archive's disk can still take.")
ROOM.set(math.inf)
WRITTEN = Counter("kfleet_archive_written_bytes", "Bytes written to the store.")
READ = Counter("kfleet_archive_read_bytes", "Bytes of files read from the store.")
COLLECTED = Counter("kfleet_archive_collected_bytes", "Bytes that garbage collection has freed.")
REFUSED = Counter("kfleet_archive_refused_writes", "Writes refused for lack of room.", ["reason"])
DAMAGED = Counter("kfleet_archive_damaged_blocks", "Stored blocks that failed their checksum.")
