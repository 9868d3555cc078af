"""Jobs from an administrator's profiles, and sweeps over their arguments."""
