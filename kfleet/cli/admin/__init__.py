"""The administrators' verbs. Each imports the library only when it runs, so `--help` is quick."""
