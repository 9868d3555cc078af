"""`kfleet dashboard`: a live, read-only page, served on loopback with the user's credentials."""
