"""Real control planes on loopback, for the demo, the tests and the benchmarks."""
