"""The Pod Security Standards, applied to a pod template.

Kubernetes enforces them only on pods, and a dispatched job makes none on the manager. For a
template it only warns, and at the namespace's `warn` level, so its answer cannot be used instead.
An end-to-end test compares these rules with the API server's.
"""

from collections.abc import Iterator

from dispatcher.api.metadata.pod_security import PRIVILEGED, RESTRICTED
from dispatcher.api.objects import Json
from dispatcher.api.types import PodTemplateSpec
from dispatcher.integrations.operated import read

_CAPABILITIES = frozenset(
    {
        *("AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD"),
        *("NET_BIND_SERVICE", "SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT"),
    }
)
_VOLUME_TYPES = frozenset(
    {
        *("configMap", "csi", "downwardAPI", "emptyDir", "ephemeral", "image"),
        *("persistentVolumeClaim", "projected", "secret"),
    }
)
_PROFILES = ("RuntimeDefault", "Localhost")
_APP_ARMOR = "container.apparmor.security.beta.kubernetes.io/"
_SECCOMP = "seccomp.security.alpha.kubernetes.io/"
_HANDLERS = (
    ("livenessProbe",),
    ("readinessProbe",),
    ("startupProbe",),
    ("lifecycle", "postStart"),
    ("lifecycle", "preStop"),
)

# Each allowed value, with the minor version of Kubernetes that first allowed it.
_SELINUX_TYPES = {
    "container_t": 0,
    "container_init_t": 0,
    "container_kvm_t": 0,
    "container_engine_t": 31,
}
_SYSCTLS = {
    "kernel.shm_rmid_forced": 0,
    "net.ipv4.ip_local_port_range": 0,
    "net.ipv4.ip_unprivileged_port_start": 0,
    "net.ipv4.ping_group_range": 0,
    "net.ipv4.tcp_syncookies": 0,
    "net.ipv4.ip_local_reserved_ports": 27,
    "net.ipv4.tcp_fin_timeout": 29,
    "net.ipv4.tcp_keepalive_intvl": 29,
    "net.ipv4.tcp_keepalive_probes": 29,
    "net.ipv4.tcp_keepalive_time": 29,
    "net.ipv4.tcp_rmem": 32,
    "net.ipv4.tcp_wmem": 32,
}


def violations(template: PodTemplateSpec, level: str, minor: int) -> list[str]:
    """What `level` forbids in the template, by the rules of Kubernetes 1.`minor`."""
    if level == PRIVILEGED:
        return []
    spec = read(template, "spec")
    # From 1.35 a pod in a user namespace may be root in it, and at `baseline` may unmask /proc.
    remapped = minor >= 35 and spec.get("hostUsers") is False
    found = [*_host_access(spec, minor), *_profile_annotations(template, minor)]
    for owner, holder in [("the pod", spec), *_containers(spec)]:
        context = read(holder, "securityContext")
        problems = list(_privileges(context, minor))
        unmasked = context.get("procMount") not in (None, "Default")
        if unmasked and (level == RESTRICTED or not remapped):
            problems.append("must not set securityContext.procMount")
        if level == RESTRICTED and not remapped:
            problems += _root_user(context, minor)
        found += [f"{owner} {problem}" for problem in problems]
    if level == RESTRICTED:
        found += _restrictions(spec, minor, remapped)
    return list(dict.fromkeys(found))


def _containers(spec: Json) -> list[tuple[str, Json]]:
    return [
        (f'container "{container.get("name")}"', container)
        for group in ("initContainers", "containers", "ephemeralContainers")
        for container in spec.get(group) or ()
    ]


def _host_access(spec: Json, minor: int) -> Iterator[str]:
    for field in ("hostNetwork", "hostPID", "hostIPC"):
        if spec.get(field):
            yield f"the pod must not set {field}"
    for volume in spec.get("volumes") or ():
        if volume.get("hostPath") is not None:
            yield f'volume "{volume.get("name")}" must not be a hostPath'
    for owner, container in _containers(spec):
        if any(port.get("hostPort") for port in container.get("ports") or ()):
            yield f"{owner} must not set a hostPort"
        for path in _HANDLERS if minor >= 34 else ():
            if any(read(container, *path, way).get("host") for way in ("httpGet", "tcpSocket")):
                yield f"{owner} must not set a host in {'.'.join(path)}"


def _profile_annotations(template: PodTemplateSpec, minor: int) -> Iterator[str]:
    for key, value in read(template, "metadata", "annotations").items():
        if key.startswith(_APP_ARMOR):
            allowed = value in ("", "runtime/default")
        elif minor < 19 and key.removeprefix("container.").startswith(_SECCOMP):
            allowed = value in ("runtime/default", "docker/default")
        else:
            continue
        if not (allowed or value.startswith("localhost/")):
            yield f"annotation {key} must be runtime/default or localhost/PROFILE"


def _privileges(context: Json, minor: int) -> Iterator[str]:
    """What `baseline` forbids in the security context of a pod or of a container."""
    if context.get("privileged"):
        yield "must not set securityContext.privileged"
    if read(context, "windowsOptions").get("hostProcess"):
        yield "must not set securityContext.windowsOptions.hostProcess"
    if added := set(read(context, "capabilities").get("add") or ()) - _CAPABILITIES:
        yield f"must not add {', '.join(sorted(added))} to securityContext.capabilities"
    for field in ("appArmorProfile", "seccompProfile") if minor >= 19 else ("appArmorProfile",):
        if read(context, field).get("type") not in (None, *_PROFILES):
            yield f"must set securityContext.{field}.type to {' or '.join(_PROFILES)}"
    for field, value in read(context, "seLinuxOptions").items():
        known_type = field == "type" and _SELINUX_TYPES.get(value, minor + 1) <= minor
        if value and field != "level" and not known_type:
            yield f'must not set securityContext.seLinuxOptions.{field} to "{value}"'
    for sysctl in context.get("sysctls") or ():
        if _SYSCTLS.get(sysctl.get("name"), minor + 1) > minor:
            yield f"must not set the sysctl {sysctl.get('name')}"


def _root_user(context: Json, minor: int) -> Iterator[str]:
    if context.get("runAsNonRoot") is False:
        yield "must set securityContext.runAsNonRoot to true"
    if minor >= 23 and context.get("runAsUser") == 0:
        yield "must not set securityContext.runAsUser to 0"


def _restrictions(spec: Json, minor: int, remapped: bool) -> Iterator[str]:
    """What `restricted` demands beyond `baseline`."""
    for volume in spec.get("volumes") or ():
        types = {field for field, value in volume.items() if value is not None}
        for forbidden in sorted(types - _VOLUME_TYPES - {"name", "hostPath"}):
            yield f'volume "{volume.get("name")}" must not be of type {forbidden}'
    of_pod = read(spec, "securityContext")
    windows = minor >= 25 and read(spec, "os").get("name") == "windows"
    for owner, container in _containers(spec):
        context = read(container, "securityContext")
        must = f"{owner} must set securityContext"
        if not (remapped or context.get("runAsNonRoot") or of_pod.get("runAsNonRoot")):
            yield f"{must}.runAsNonRoot to true"
        if windows:
            continue
        if minor >= 8 and context.get("allowPrivilegeEscalation") is not False:
            yield f"{must}.allowPrivilegeEscalation to false"
        if minor >= 19 and not (context.get("seccompProfile") or of_pod.get("seccompProfile")):
            yield f"{must}.seccompProfile.type to {' or '.join(_PROFILES)}"
        capabilities = read(context, "capabilities")
        if minor >= 22 and "ALL" not in (capabilities.get("drop") or ()):
            yield f'{must}.capabilities.drop to ["ALL"]'
        if minor >= 22 and set(capabilities.get("add") or ()) - {"NET_BIND_SERVICE"}:
            yield f"{owner} may add only NET_BIND_SERVICE to securityContext.capabilities"
