"""The shell scripts that run a batch script inside its pod, with a static busybox for tools.

Stored jobs name `python -m kfleet.slurm.launcher` as their init container's command, so this
package must keep its name. Start reading at `start.sh`.
"""
