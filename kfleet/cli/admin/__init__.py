"""The flags of each verb. They import the rest only when they run, so `--help` is quick."""
