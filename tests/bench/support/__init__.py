"""What the benchmarks share: the systems under test, load, meters and reports."""
