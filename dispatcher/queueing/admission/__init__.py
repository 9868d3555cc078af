"""The controllers that run the scheduler and write its results. Start with `cycle`."""
