"""`kfleet doctor`. `gather` reads the clusters into `facts`, which pure functions check."""
