"""What all verbs share: options, the connection, output and errors.

`--help` must be quick, so nothing here imports the network libraries until a verb connects.
"""
