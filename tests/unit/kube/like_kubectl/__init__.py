"""kubectl and kfleet make the same request to a scripted server, and must fare alike."""
