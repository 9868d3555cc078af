"""HTTP to one API server, with kubectl's rules for TLS, proxies, redirects and retries.

Start with `transport.py`, which puts the other modules together.
"""
