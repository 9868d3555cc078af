"""Controllers that publish the state of the fleet on the manager: status, quota, heartbeat."""
