"""Submits jobs.

There are two ways in: `request.submit_job` for a job described by options, which may use a profile
or a sweep, and `create.submit_documents` for manifests. Sweeps and batch scripts get a job number:
`drafts` builds their objects, and `numbering` creates them.
"""
