"""Stops a manager's fenced jobs when that manager's Lease expires. Start with `leases`."""
