"""The verbs for researchers, one module each. They parse flags, call `kfleet.client`, and print.

A verb imports the library only when it runs, so that `--help` stays quick.
"""
