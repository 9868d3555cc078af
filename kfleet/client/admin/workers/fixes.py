"""What to do about each reason for which a worker is not Active."""

from kfleet.client.admin.installation import install_command

_AGAIN = "kfleet cluster add {name} --context CONTEXT"
_MANAGER_DOWN = "Check that the manager runs: kfleet doctor"
_FIXES = {
    "MissingKubeconfig": f"Store its credentials again: {_AGAIN}",
    "BadKubeconfig": f"Correct its Secret, or have a new one made: {_AGAIN}",
    "UnsafeKubeconfig": f"Allow that under kfleet.workers, or use a token instead: {_AGAIN}",
    "UnsupportedSource": f"Register it with a kubeconfig: {_AGAIN}",
    "Unreachable": f"If it is up, give an address that the manager reaches: {_AGAIN} --address URL",
    "TLSFailed": f"Give the address, and the name or authority of its certificate: {_AGAIN} "
    "--address URL --tls-server-name HOST --certificate-authority FILE",
    "Unauthorized": f"Give the manager a new token: {_AGAIN}",
    "ExecFailed": "Run the plugin by hand in the manager's container, to see why it fails.",
    "Forbidden": f"Restore its role: {_AGAIN}",
    "MissingAPI": "Install the agent there: {install}",
    "Throttled": "Give kfleet-remote a FlowSchema with more room on that worker.",
    "WatchFailing": "Check that nothing between the manager and it buffers or cuts long requests.",
    "UnsupportedVersion": "Upgrade Kubernetes there.",
    "InternalError": "Read the manager's log, and report the bug.",
    "Connecting": "Wait a few seconds, then look again.",
}


def add_again(name: str) -> str:
    """The `cluster add` command for this worker, which repairs its set-up when it is repeated."""
    return _AGAIN.format(name=name)


def connection_fix(name: str, reason: str) -> str:
    install = install_command("agent", "CONTEXT")
    return _FIXES.get(reason, _MANAGER_DOWN).format(name=name, install=install)
