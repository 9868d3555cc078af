"""The archive's history: records of jobs, deleted ones too, and what they used."""
