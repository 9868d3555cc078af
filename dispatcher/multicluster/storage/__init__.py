"""Keeps jobs with the volumes that they use, which exist on one worker only. Start with `ties`."""
