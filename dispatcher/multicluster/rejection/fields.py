"""Finds the fields of a job that an API server drops.

An API server silently drops a field that is newer than it is, or whose feature gate is off. The
same goes for a field that an older CRD lacks. The fields in `_ESTABLISHED` are on by default in
every supported version, so a job that uses no others needs no check. A name that is missing from
that list only costs the jobs that use it a dry run.
"""

from collections.abc import Iterator

from dispatcher.api.types import AnyJob

_JOB = """
    activeDeadlineSeconds backoffLimit backoffLimitPerIndex completionMode completions
    manualSelector maxFailedIndexes parallelism podReplacementPolicy selector suspend template
    podFailurePolicy rules action onExitCodes onPodConditions containerName status type
    metadata spec name namespace matchExpressions matchFields key operator value values
"""
_NEVER_SENT = "managedBy ttlSecondsAfterFinished"
_POD = """
    affinity nodeAffinity nodeSelectorTerms preference weight podAffinity podAntiAffinity
    requiredDuringSchedulingIgnoredDuringExecution preferredDuringSchedulingIgnoredDuringExecution
    podAffinityTerm labelSelector namespaces namespaceSelector topologyKey tolerations effect
    tolerationSeconds topologySpreadConstraints maxSkew whenUnsatisfiable schedulingGates
    automountServiceAccountToken serviceAccount serviceAccountName imagePullSecrets dnsPolicy
    dnsConfig nameservers searches enableServiceLinks hostAliases hostnames ip hostIPC hostNetwork
    hostPID hostname subdomain setHostnameAsFQDN nodeName priority priorityClassName
    preemptionPolicy restartPolicy runtimeClassName schedulerName shareProcessNamespace
    terminationGracePeriodSeconds securityContext fsGroup fsGroupChangePolicy runAsGroup
    runAsNonRoot runAsUser seccompProfile localhostProfile supplementalGroups sysctls
"""
_CONTAINER = """
    containers initContainers args command image imagePullPolicy workingDir stdin stdinOnce tty
    env envFrom valueFrom fieldRef fieldPath apiVersion resourceFieldRef resource divisor prefix
    configMapKeyRef secretKeyRef configMapRef secretRef optional resources ports containerPort
    hostPort protocol livenessProbe readinessProbe startupProbe exec httpGet tcpSocket port path
    scheme httpHeaders failureThreshold successThreshold initialDelaySeconds periodSeconds
    timeoutSeconds lifecycle postStart preStop terminationMessagePath terminationMessagePolicy
    allowPrivilegeEscalation capabilities add drop privileged readOnlyRootFilesystem
    volumeMounts mountPath mountPropagation readOnly subPath subPathExpr volumeDevices devicePath
"""
_VOLUME = """
    volumes configMap secret secretName items mode defaultMode downwardAPI emptyDir medium sizeLimit
    hostPath nfs server persistentVolumeClaim claimName projected sources serviceAccountToken
    audience expirationSeconds csi driver fsType nodePublishSecretRef
"""
_OPERATORS = """
    replicatedJobs replicas failurePolicy maxRestarts network enableDNSHostnames
    pytorchReplicaSpecs Master Worker nprocPerNode runPolicy cleanPodPolicy
"""
_ESTABLISHED = frozenset(f"{_JOB} {_NEVER_SENT} {_POD} {_CONTAINER} {_VOLUME} {_OPERATORS}".split())
# Established names that were later used again in another place, each with its parent.
_NEWER_PLACES = {("spec", "resources"), ("volumes", "image"), ("containers", "restartPolicy")}
# The keys of these maps are the user's own.
_FREE_FORM = frozenset(
    (
        *("annotations", "labels", "matchLabels", "nodeSelector"),
        *("limits", "overhead", "requests", "volumeAttributes"),
    )
)
# A job means the same without these. The manager's API server may have added them as defaults.
_DEFAULTS = {
    "groupName": "default",
    "hostUsers": True,
    "procMount": "Default",
    "restartStrategy": "Recreate",
}


def uses_newer_fields(job: AnyJob) -> bool:
    return any(_newer_fields(job["spec"], "spec", "spec"))


def dropped_fields(sent: AnyJob, stored: AnyJob) -> list[str]:
    """The paths of the newer fields that `stored` lacks. A path stands for all below it too."""
    kept = set(_newer_fields(stored["spec"], "spec", "spec"))
    dropped: list[str] = []
    for path in _newer_fields(sent["spec"], "spec", "spec"):
        if path not in kept and not any(
            f"{path}.".startswith(_below(parent)) for parent in dropped
        ):
            dropped.append(path)
    return dropped


def _below(path: str) -> tuple[str, str]:
    return f"{path}.", f"{path}["


def _newer_fields(value: object, parent: str, path: str) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            if isinstance(item, dict):
                # A webhook may add items, so they are told apart by name and not by position.
                yield from _newer_fields(item, parent, f"{path}[{item.get('name', '')}]")
    elif isinstance(value, dict):
        for name, child in value.items():
            if name in _FREE_FORM:
                continue
            is_newer = name not in _ESTABLISHED or (parent, name) in _NEWER_PLACES
            if is_newer and child not in (None, "", {}, [], _DEFAULTS.get(name)):
                yield f"{path}.{name}"
            if child and isinstance(child, (dict, list)):
                yield from _newer_fields(child, name, f"{path}.{name}")
