"""The scheduling cycle. Start with `loop.py`, which runs `rounds.py` for one cohort tree."""
