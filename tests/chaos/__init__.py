"""Many Jobs on real API servers under a seeded schedule of faults: `make chaos`."""
