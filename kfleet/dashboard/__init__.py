"""`kfleet dashboard`: a live, read-only page, served on loopback with the user's credentials.

Start at `command`. `feed` watches the cluster and updates the `board`, which all pages share.
`server` accepts each page's WebSocket, and a `viewer` sends it the changes. `static` is the page.
"""
