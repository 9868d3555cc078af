"""`kfleet demo`: a short story of jobs racing across a sandbox fleet."""
