"""kfleet's admission webhooks, and the HTTP server that answers them.

Start with `webhook.py`: a webhook is a value that holds its match rules and its handler. `jobs`,
`job_edits`, `policy`, `forgery`, `objects`, `keys` and `managed_fields` each build some, and a
process's wiring lists those that it serves. `server` answers the API server's reviews, and
`configurations` builds the objects that register the webhooks.
"""
