"""The manager's part in the history: no job leaves etcd before the archive has recorded it.

With an archive installed, the write that gives a Workload its finalizer also gives it
`kfleet.io/record`. Just before the write that removes the first, the manager reports the job to the
archive. If the archive confirms, that write removes both, so a job costs no write of its own.

Otherwise `kfleet.io/record` stays alone, and the same write saves the job in an annotation. Such a
Workload holds no quota and delays nothing. It is released when the archive is back, or after a day.
"""
