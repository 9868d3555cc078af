"""The library under every verb of the `kfleet` command.

It prints nothing, asks nothing and does not import typer. A function takes a `Session` and typed
arguments, returns its result, and raises `KfleetError`. Warnings and progress go to the session's
`notify` callback. Start with `session.py`; `jobs` is for researchers, `admin` for administrators.
"""
