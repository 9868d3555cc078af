# Made by `make generate`. Do not edit.
# __init__.py explains these types, and deploy/generate/object_types.py writes them.
# fmt: off
# ruff: noqa

from collections.abc import Mapping, Sequence
from typing import Any, Generic, TypeAlias, TypeVar

from typing_extensions import ReadOnly, TypedDict

_T = TypeVar("_T")

Quantity: TypeAlias = int | str

class Editable(TypedDict, Generic[_T], total=False):
    _mutable: ReadOnly[_T]

class EditableObject(TypedDict, Generic[_T], total=False):
    _mutable: ReadOnly[_T]
    apiVersion: ReadOnly[str]
    kind: ReadOnly[str]
    metadata: ReadOnly[ObjectMeta]

class HasMetadata(TypedDict, total=False):
    metadata: ReadOnly[ObjectMeta]

class HasMutableMetadata(TypedDict, total=False):
    metadata: MutableObjectMeta

class HasStatus(TypedDict, Generic[_T], total=False):
    status: ReadOnly[_T]

class _Conditions(TypedDict, total=False):
    conditions: ReadOnly[Sequence[StatusCondition]]

class _MutableConditions(TypedDict, total=False):
    conditions: list[MutableStatusCondition]

HasConditions: TypeAlias = HasStatus[_Conditions]
HasMutableConditions: TypeAlias = HasStatus[_MutableConditions]

class Object(TypedDict, total=False):
    _mutable: ReadOnly[MutableObject]
    apiVersion: ReadOnly[str]
    kind: ReadOnly[str]
    metadata: ReadOnly[ObjectMeta]

class MutableObject(TypedDict, total=False):
    _mutable: ReadOnly[MutableObject]
    apiVersion: str
    kind: str
    metadata: MutableObjectMeta

class AnyJob(TypedDict, total=False):
    _mutable: ReadOnly[MutableAnyJob]
    apiVersion: ReadOnly[str]
    kind: ReadOnly[str]
    metadata: ReadOnly[ObjectMeta]
    spec: ReadOnly[Any]
    status: ReadOnly[Any]

class MutableAnyJob(TypedDict, total=False):
    _mutable: ReadOnly[MutableAnyJob]
    apiVersion: str
    kind: str
    metadata: MutableObjectMeta
    spec: Any
    status: Any

class ObjectMeta(TypedDict, total=False):
    _mutable: ReadOnly[MutableObjectMeta]
    name: ReadOnly[str]
    generateName: ReadOnly[str]
    namespace: ReadOnly[str]
    uid: ReadOnly[str]
    resourceVersion: ReadOnly[str]
    generation: ReadOnly[int]
    creationTimestamp: ReadOnly[str]
    deletionTimestamp: ReadOnly[str]
    deletionGracePeriodSeconds: ReadOnly[int]
    labels: ReadOnly[Mapping[str, str]]
    annotations: ReadOnly[Mapping[str, str]]
    finalizers: ReadOnly[Sequence[str]]
    ownerReferences: ReadOnly[Sequence[OwnerReference]]
    managedFields: ReadOnly[Sequence[Mapping[str, Any]]]

class MutableObjectMeta(TypedDict, total=False):
    _mutable: ReadOnly[MutableObjectMeta]
    name: str
    generateName: str
    namespace: str
    uid: str
    resourceVersion: str
    generation: int
    creationTimestamp: str
    deletionTimestamp: str
    deletionGracePeriodSeconds: int
    labels: dict[str, str]
    annotations: dict[str, str]
    finalizers: list[str]
    ownerReferences: list[MutableOwnerReference]
    managedFields: list[dict[str, Any]]

class OwnerReference(TypedDict, total=False):
    _mutable: ReadOnly[MutableOwnerReference]
    apiVersion: ReadOnly[str]
    kind: ReadOnly[str]
    name: ReadOnly[str]
    uid: ReadOnly[str]
    controller: ReadOnly[bool]
    blockOwnerDeletion: ReadOnly[bool]

class MutableOwnerReference(TypedDict, total=False):
    _mutable: ReadOnly[MutableOwnerReference]
    apiVersion: str
    kind: str
    name: str
    uid: str
    controller: bool
    blockOwnerDeletion: bool

class ObjectReference(TypedDict, total=False):
    _mutable: ReadOnly[MutableObjectReference]
    apiVersion: ReadOnly[str]
    kind: ReadOnly[str]
    namespace: ReadOnly[str]
    name: ReadOnly[str]
    uid: ReadOnly[str]
    resourceVersion: ReadOnly[str]
    fieldPath: ReadOnly[str]

class MutableObjectReference(TypedDict, total=False):
    _mutable: ReadOnly[MutableObjectReference]
    apiVersion: str
    kind: str
    namespace: str
    name: str
    uid: str
    resourceVersion: str
    fieldPath: str

class LocalObjectReference(TypedDict, total=False):
    _mutable: ReadOnly[MutableLocalObjectReference]
    name: ReadOnly[str]

class MutableLocalObjectReference(TypedDict, total=False):
    _mutable: ReadOnly[MutableLocalObjectReference]
    name: str

class StatusCondition(TypedDict, total=False):
    _mutable: ReadOnly[MutableStatusCondition]
    type: ReadOnly[str]
    status: ReadOnly[str]
    reason: ReadOnly[str]
    message: ReadOnly[str]
    lastTransitionTime: ReadOnly[str]
    lastProbeTime: ReadOnly[str]
    observedGeneration: ReadOnly[int]

class MutableStatusCondition(TypedDict, total=False):
    _mutable: ReadOnly[MutableStatusCondition]
    type: str
    status: str
    reason: str
    message: str
    lastTransitionTime: str
    lastProbeTime: str
    observedGeneration: int

class Job(TypedDict, total=False):
    _mutable: ReadOnly[MutableJob]
    apiVersion: ReadOnly[str]
    kind: ReadOnly[str]
    metadata: ReadOnly[ObjectMeta]
    spec: ReadOnly[JobSpec]
    status: ReadOnly[JobStatus]

class MutableJob(TypedDict, total=False):
    _mutable: ReadOnly[MutableJob]
    apiVersion: str
    kind: str
    metadata: MutableObjectMeta
    spec: MutableJobSpec
    status: MutableJobStatus

class JobSpec(TypedDict, total=False):
    _mutable: ReadOnly[MutableJobSpec]
    template: ReadOnly[PodTemplateSpec]
    parallelism: ReadOnly[int]
    completions: ReadOnly[int]
    completionMode: ReadOnly[str]
    suspend: ReadOnly[bool]
    managedBy: ReadOnly[str]
    selector: ReadOnly[LabelSelector]
    manualSelector: ReadOnly[bool]
    activeDeadlineSeconds: ReadOnly[int]
    backoffLimit: ReadOnly[int]
    backoffLimitPerIndex: ReadOnly[int]
    maxFailedIndexes: ReadOnly[int]
    podFailurePolicy: ReadOnly[Mapping[str, Any]]
    podReplacementPolicy: ReadOnly[str]
    successPolicy: ReadOnly[Mapping[str, Any]]
    ttlSecondsAfterFinished: ReadOnly[int]

class MutableJobSpec(TypedDict, total=False):
    _mutable: ReadOnly[MutableJobSpec]
    template: MutablePodTemplateSpec
    parallelism: int
    completions: int
    completionMode: str
    suspend: bool
    managedBy: str
    selector: MutableLabelSelector
    manualSelector: bool
    activeDeadlineSeconds: int
    backoffLimit: int
    backoffLimitPerIndex: int
    maxFailedIndexes: int
    podFailurePolicy: dict[str, Any]
    podReplacementPolicy: str
    successPolicy: dict[str, Any]
    ttlSecondsAfterFinished: int

class JobStatus(TypedDict, total=False):
    _mutable: ReadOnly[MutableJobStatus]
    conditions: ReadOnly[Sequence[StatusCondition]]
    startTime: ReadOnly[str]
    completionTime: ReadOnly[str]
    active: ReadOnly[int]
    ready: ReadOnly[int]
    terminating: ReadOnly[int]
    succeeded: ReadOnly[int]
    failed: ReadOnly[int]
    completedIndexes: ReadOnly[str]
    failedIndexes: ReadOnly[str]
    uncountedTerminatedPods: ReadOnly[Mapping[str, Sequence[str]]]

class MutableJobStatus(TypedDict, total=False):
    _mutable: ReadOnly[MutableJobStatus]
    conditions: list[MutableStatusCondition]
    startTime: str
    completionTime: str
    active: int
    ready: int
    terminating: int
    succeeded: int
    failed: int
    completedIndexes: str
    failedIndexes: str
    uncountedTerminatedPods: dict[str, list[str]]

class Pod(TypedDict, total=False):
    _mutable: ReadOnly[MutablePod]
    apiVersion: ReadOnly[str]
    kind: ReadOnly[str]
    metadata: ReadOnly[ObjectMeta]
    spec: ReadOnly[PodSpec]
    status: ReadOnly[PodStatus]

class MutablePod(TypedDict, total=False):
    _mutable: ReadOnly[MutablePod]
    apiVersion: str
    kind: str
    metadata: MutableObjectMeta
    spec: MutablePodSpec
    status: MutablePodStatus

class PodTemplate(TypedDict, total=False):
    _mutable: ReadOnly[MutablePodTemplate]
    apiVersion: ReadOnly[str]
    kind: ReadOnly[str]
    metadata: ReadOnly[ObjectMeta]
    template: ReadOnly[PodTemplateSpec]

class MutablePodTemplate(TypedDict, total=False):
    _mutable: ReadOnly[MutablePodTemplate]
    apiVersion: str
    kind: str
    metadata: MutableObjectMeta
    template: MutablePodTemplateSpec

class PodTemplateSpec(TypedDict, total=False):
    _mutable: ReadOnly[MutablePodTemplateSpec]
    metadata: ReadOnly[ObjectMeta]
    spec: ReadOnly[PodSpec]

class MutablePodTemplateSpec(TypedDict, total=False):
    _mutable: ReadOnly[MutablePodTemplateSpec]
    metadata: MutableObjectMeta
    spec: MutablePodSpec

class PodSpec(TypedDict, total=False):
    _mutable: ReadOnly[MutablePodSpec]
    containers: ReadOnly[Sequence[Container]]
    initContainers: ReadOnly[Sequence[Container]]
    ephemeralContainers: ReadOnly[Sequence[Container]]
    volumes: ReadOnly[Sequence[Mapping[str, Any]]]
    resources: ReadOnly[ResourceRequirements]
    resourceClaims: ReadOnly[Sequence[Mapping[str, Any]]]
    overhead: ReadOnly[Mapping[str, Quantity]]
    restartPolicy: ReadOnly[str]
    activeDeadlineSeconds: ReadOnly[int]
    terminationGracePeriodSeconds: ReadOnly[int]
    nodeName: ReadOnly[str]
    nodeSelector: ReadOnly[Mapping[str, str]]
    affinity: ReadOnly[Mapping[str, Any]]
    tolerations: ReadOnly[Sequence[Toleration]]
    topologySpreadConstraints: ReadOnly[Sequence[Mapping[str, Any]]]
    schedulerName: ReadOnly[str]
    schedulingGates: ReadOnly[Sequence[LocalObjectReference]]
    priority: ReadOnly[int]
    priorityClassName: ReadOnly[str]
    runtimeClassName: ReadOnly[str]
    serviceAccount: ReadOnly[str]
    serviceAccountName: ReadOnly[str]
    automountServiceAccountToken: ReadOnly[bool]
    imagePullSecrets: ReadOnly[Sequence[LocalObjectReference]]
    securityContext: ReadOnly[Mapping[str, Any]]
    hostname: ReadOnly[str]
    subdomain: ReadOnly[str]
    dnsConfig: ReadOnly[Mapping[str, Any]]
    hostNetwork: ReadOnly[bool]
    hostPID: ReadOnly[bool]
    hostIPC: ReadOnly[bool]
    hostUsers: ReadOnly[bool]
    os: ReadOnly[Mapping[str, Any]]

class MutablePodSpec(TypedDict, total=False):
    _mutable: ReadOnly[MutablePodSpec]
    containers: list[MutableContainer]
    initContainers: list[MutableContainer]
    ephemeralContainers: list[MutableContainer]
    volumes: list[dict[str, Any]]
    resources: MutableResourceRequirements
    resourceClaims: list[dict[str, Any]]
    overhead: dict[str, Quantity]
    restartPolicy: str
    activeDeadlineSeconds: int
    terminationGracePeriodSeconds: int
    nodeName: str
    nodeSelector: dict[str, str]
    affinity: dict[str, Any]
    tolerations: list[MutableToleration]
    topologySpreadConstraints: list[dict[str, Any]]
    schedulerName: str
    schedulingGates: list[MutableLocalObjectReference]
    priority: int
    priorityClassName: str
    runtimeClassName: str
    serviceAccount: str
    serviceAccountName: str
    automountServiceAccountToken: bool
    imagePullSecrets: list[MutableLocalObjectReference]
    securityContext: dict[str, Any]
    hostname: str
    subdomain: str
    dnsConfig: dict[str, Any]
    hostNetwork: bool
    hostPID: bool
    hostIPC: bool
    hostUsers: bool
    os: dict[str, Any]

class Container(TypedDict, total=False):
    _mutable: ReadOnly[MutableContainer]
    name: ReadOnly[str]
    image: ReadOnly[str]
    imagePullPolicy: ReadOnly[str]
    command: ReadOnly[Sequence[str]]
    args: ReadOnly[Sequence[str]]
    workingDir: ReadOnly[str]
    env: ReadOnly[Sequence[EnvVar]]
    envFrom: ReadOnly[Sequence[Mapping[str, Any]]]
    ports: ReadOnly[Sequence[Mapping[str, Any]]]
    resources: ReadOnly[ResourceRequirements]
    restartPolicy: ReadOnly[str]
    volumeMounts: ReadOnly[Sequence[VolumeMount]]
    volumeDevices: ReadOnly[Sequence[VolumeMount]]
    securityContext: ReadOnly[Mapping[str, Any]]
    lifecycle: ReadOnly[Mapping[str, Any]]
    stdin: ReadOnly[bool]
    tty: ReadOnly[bool]
    terminationMessagePolicy: ReadOnly[str]

class MutableContainer(TypedDict, total=False):
    _mutable: ReadOnly[MutableContainer]
    name: str
    image: str
    imagePullPolicy: str
    command: list[str]
    args: list[str]
    workingDir: str
    env: list[MutableEnvVar]
    envFrom: list[dict[str, Any]]
    ports: list[dict[str, Any]]
    resources: MutableResourceRequirements
    restartPolicy: str
    volumeMounts: list[MutableVolumeMount]
    volumeDevices: list[MutableVolumeMount]
    securityContext: dict[str, Any]
    lifecycle: dict[str, Any]
    stdin: bool
    tty: bool
    terminationMessagePolicy: str

class EnvVar(TypedDict, total=False):
    _mutable: ReadOnly[MutableEnvVar]
    name: ReadOnly[str]
    value: ReadOnly[str]
    valueFrom: ReadOnly[Mapping[str, Any]]

class MutableEnvVar(TypedDict, total=False):
    _mutable: ReadOnly[MutableEnvVar]
    name: str
    value: str
    valueFrom: dict[str, Any]

class VolumeMount(TypedDict, total=False):
    _mutable: ReadOnly[MutableVolumeMount]
    name: ReadOnly[str]
    mountPath: ReadOnly[str]
    subPath: ReadOnly[str]
    readOnly: ReadOnly[bool]

class MutableVolumeMount(TypedDict, total=False):
    _mutable: ReadOnly[MutableVolumeMount]
    name: str
    mountPath: str
    subPath: str
    readOnly: bool

class ResourceRequirements(TypedDict, total=False):
    _mutable: ReadOnly[MutableResourceRequirements]
    requests: ReadOnly[Mapping[str, Quantity]]
    limits: ReadOnly[Mapping[str, Quantity]]
    claims: ReadOnly[Sequence[Mapping[str, Any]]]

class MutableResourceRequirements(TypedDict, total=False):
    _mutable: ReadOnly[MutableResourceRequirements]
    requests: dict[str, Quantity]
    limits: dict[str, Quantity]
    claims: list[dict[str, Any]]

class PodStatus(TypedDict, total=False):
    _mutable: ReadOnly[MutablePodStatus]
    phase: ReadOnly[str]
    reason: ReadOnly[str]
    message: ReadOnly[str]
    conditions: ReadOnly[Sequence[StatusCondition]]
    startTime: ReadOnly[str]
    podIP: ReadOnly[str]
    hostIP: ReadOnly[str]
    nominatedNodeName: ReadOnly[str]
    containerStatuses: ReadOnly[Sequence[ContainerStatus]]
    initContainerStatuses: ReadOnly[Sequence[ContainerStatus]]
    resourceClaimStatuses: ReadOnly[Sequence[Mapping[str, Any]]]

class MutablePodStatus(TypedDict, total=False):
    _mutable: ReadOnly[MutablePodStatus]
    phase: str
    reason: str
    message: str
    conditions: list[MutableStatusCondition]
    startTime: str
    podIP: str
    hostIP: str
    nominatedNodeName: str
    containerStatuses: list[MutableContainerStatus]
    initContainerStatuses: list[MutableContainerStatus]
    resourceClaimStatuses: list[dict[str, Any]]

class ContainerStatus(TypedDict, total=False):
    _mutable: ReadOnly[MutableContainerStatus]
    name: ReadOnly[str]
    image: ReadOnly[str]
    imageID: ReadOnly[str]
    ready: ReadOnly[bool]
    started: ReadOnly[bool]
    restartCount: ReadOnly[int]
    state: ReadOnly[ContainerState]
    lastState: ReadOnly[ContainerState]

class MutableContainerStatus(TypedDict, total=False):
    _mutable: ReadOnly[MutableContainerStatus]
    name: str
    image: str
    imageID: str
    ready: bool
    started: bool
    restartCount: int
    state: MutableContainerState
    lastState: MutableContainerState

class ContainerState(TypedDict, total=False):
    _mutable: ReadOnly[MutableContainerState]
    waiting: ReadOnly[ContainerStateDetails]
    running: ReadOnly[ContainerStateDetails]
    terminated: ReadOnly[ContainerStateDetails]

class MutableContainerState(TypedDict, total=False):
    _mutable: ReadOnly[MutableContainerState]
    waiting: MutableContainerStateDetails
    running: MutableContainerStateDetails
    terminated: MutableContainerStateDetails

class ContainerStateDetails(TypedDict, total=False):
    _mutable: ReadOnly[MutableContainerStateDetails]
    reason: ReadOnly[str]
    message: ReadOnly[str]
    exitCode: ReadOnly[int]
    signal: ReadOnly[int]
    startedAt: ReadOnly[str]
    finishedAt: ReadOnly[str]

class MutableContainerStateDetails(TypedDict, total=False):
    _mutable: ReadOnly[MutableContainerStateDetails]
    reason: str
    message: str
    exitCode: int
    signal: int
    startedAt: str
    finishedAt: str

class Node(TypedDict, total=False):
    _mutable: ReadOnly[MutableNode]
    apiVersion: ReadOnly[str]
    kind: ReadOnly[str]
    metadata: ReadOnly[ObjectMeta]
    spec: ReadOnly[NodeSpec]
    status: ReadOnly[NodeStatus]

class MutableNode(TypedDict, total=False):
    _mutable: ReadOnly[MutableNode]
    apiVersion: str
    kind: str
    metadata: MutableObjectMeta
    spec: MutableNodeSpec
    status: MutableNodeStatus

class NodeSpec(TypedDict, total=False):
    _mutable: ReadOnly[MutableNodeSpec]
    taints: ReadOnly[Sequence[Taint]]
    unschedulable: ReadOnly[bool]

class MutableNodeSpec(TypedDict, total=False):
    _mutable: ReadOnly[MutableNodeSpec]
    taints: list[MutableTaint]
    unschedulable: bool

class NodeStatus(TypedDict, total=False):
    _mutable: ReadOnly[MutableNodeStatus]
    conditions: ReadOnly[Sequence[StatusCondition]]
    allocatable: ReadOnly[Mapping[str, Quantity]]
    capacity: ReadOnly[Mapping[str, Quantity]]

class MutableNodeStatus(TypedDict, total=False):
    _mutable: ReadOnly[MutableNodeStatus]
    conditions: list[MutableStatusCondition]
    allocatable: dict[str, Quantity]
    capacity: dict[str, Quantity]

class Namespace(TypedDict, total=False):
    _mutable: ReadOnly[MutableNamespace]
    apiVersion: ReadOnly[str]
    kind: ReadOnly[str]
    metadata: ReadOnly[ObjectMeta]
    spec: ReadOnly[Mapping[str, Any]]
    status: ReadOnly[NamespaceStatus]

class MutableNamespace(TypedDict, total=False):
    _mutable: ReadOnly[MutableNamespace]
    apiVersion: str
    kind: str
    metadata: MutableObjectMeta
    spec: dict[str, Any]
    status: MutableNamespaceStatus

class NamespaceStatus(TypedDict, total=False):
    _mutable: ReadOnly[MutableNamespaceStatus]
    phase: ReadOnly[str]
    conditions: ReadOnly[Sequence[StatusCondition]]

class MutableNamespaceStatus(TypedDict, total=False):
    _mutable: ReadOnly[MutableNamespaceStatus]
    phase: str
    conditions: list[MutableStatusCondition]

class LimitRange(TypedDict, total=False):
    _mutable: ReadOnly[MutableLimitRange]
    apiVersion: ReadOnly[str]
    kind: ReadOnly[str]
    metadata: ReadOnly[ObjectMeta]
    spec: ReadOnly[LimitRangeSpec]

class MutableLimitRange(TypedDict, total=False):
    _mutable: ReadOnly[MutableLimitRange]
    apiVersion: str
    kind: str
    metadata: MutableObjectMeta
    spec: MutableLimitRangeSpec

class LimitRangeSpec(TypedDict, total=False):
    _mutable: ReadOnly[MutableLimitRangeSpec]
    limits: ReadOnly[Sequence[LimitRangeItem]]

class MutableLimitRangeSpec(TypedDict, total=False):
    _mutable: ReadOnly[MutableLimitRangeSpec]
    limits: list[MutableLimitRangeItem]

class LimitRangeItem(TypedDict, total=False):
    _mutable: ReadOnly[MutableLimitRangeItem]
    type: ReadOnly[str]
    default: ReadOnly[Mapping[str, Quantity]]
    defaultRequest: ReadOnly[Mapping[str, Quantity]]
    min: ReadOnly[Mapping[str, Quantity]]
    max: ReadOnly[Mapping[str, Quantity]]
    maxLimitRequestRatio: ReadOnly[Mapping[str, Quantity]]

class MutableLimitRangeItem(TypedDict, total=False):
    _mutable: ReadOnly[MutableLimitRangeItem]
    type: str
    default: dict[str, Quantity]
    defaultRequest: dict[str, Quantity]
    min: dict[str, Quantity]
    max: dict[str, Quantity]
    maxLimitRequestRatio: dict[str, Quantity]

class PriorityClass(TypedDict, total=False):
    _mutable: ReadOnly[MutablePriorityClass]
    apiVersion: ReadOnly[str]
    kind: ReadOnly[str]
    metadata: ReadOnly[ObjectMeta]
    value: ReadOnly[int]
    globalDefault: ReadOnly[bool]
    description: ReadOnly[str]
    preemptionPolicy: ReadOnly[str]

class MutablePriorityClass(TypedDict, total=False):
    _mutable: ReadOnly[MutablePriorityClass]
    apiVersion: str
    kind: str
    metadata: MutableObjectMeta
    value: int
    globalDefault: bool
    description: str
    preemptionPolicy: str

class RuntimeClass(TypedDict, total=False):
    _mutable: ReadOnly[MutableRuntimeClass]
    apiVersion: ReadOnly[str]
    kind: ReadOnly[str]
    metadata: ReadOnly[ObjectMeta]
    handler: ReadOnly[str]
    overhead: ReadOnly[Mapping[str, Any]]
    scheduling: ReadOnly[Mapping[str, Any]]

class MutableRuntimeClass(TypedDict, total=False):
    _mutable: ReadOnly[MutableRuntimeClass]
    apiVersion: str
    kind: str
    metadata: MutableObjectMeta
    handler: str
    overhead: dict[str, Any]
    scheduling: dict[str, Any]

class ConfigMap(TypedDict, total=False):
    _mutable: ReadOnly[MutableConfigMap]
    apiVersion: ReadOnly[str]
    kind: ReadOnly[str]
    metadata: ReadOnly[ObjectMeta]
    data: ReadOnly[Mapping[str, str]]
    binaryData: ReadOnly[Mapping[str, str]]
    immutable: ReadOnly[bool]

class MutableConfigMap(TypedDict, total=False):
    _mutable: ReadOnly[MutableConfigMap]
    apiVersion: str
    kind: str
    metadata: MutableObjectMeta
    data: dict[str, str]
    binaryData: dict[str, str]
    immutable: bool

class Secret(TypedDict, total=False):
    _mutable: ReadOnly[MutableSecret]
    apiVersion: ReadOnly[str]
    kind: ReadOnly[str]
    metadata: ReadOnly[ObjectMeta]
    type: ReadOnly[str]
    data: ReadOnly[Mapping[str, str]]
    stringData: ReadOnly[Mapping[str, str]]
    immutable: ReadOnly[bool]

class MutableSecret(TypedDict, total=False):
    _mutable: ReadOnly[MutableSecret]
    apiVersion: str
    kind: str
    metadata: MutableObjectMeta
    type: str
    data: dict[str, str]
    stringData: dict[str, str]
    immutable: bool

class ServiceAccount(TypedDict, total=False):
    _mutable: ReadOnly[MutableServiceAccount]
    apiVersion: ReadOnly[str]
    kind: ReadOnly[str]
    metadata: ReadOnly[ObjectMeta]
    imagePullSecrets: ReadOnly[Sequence[LocalObjectReference]]
    automountServiceAccountToken: ReadOnly[bool]

class MutableServiceAccount(TypedDict, total=False):
    _mutable: ReadOnly[MutableServiceAccount]
    apiVersion: str
    kind: str
    metadata: MutableObjectMeta
    imagePullSecrets: list[MutableLocalObjectReference]
    automountServiceAccountToken: bool

class Service(TypedDict, total=False):
    _mutable: ReadOnly[MutableService]
    apiVersion: ReadOnly[str]
    kind: ReadOnly[str]
    metadata: ReadOnly[ObjectMeta]
    spec: ReadOnly[Mapping[str, Any]]
    status: ReadOnly[Mapping[str, Any]]

class MutableService(TypedDict, total=False):
    _mutable: ReadOnly[MutableService]
    apiVersion: str
    kind: str
    metadata: MutableObjectMeta
    spec: dict[str, Any]
    status: dict[str, Any]

class PersistentVolumeClaim(TypedDict, total=False):
    _mutable: ReadOnly[MutablePersistentVolumeClaim]
    apiVersion: ReadOnly[str]
    kind: ReadOnly[str]
    metadata: ReadOnly[ObjectMeta]
    spec: ReadOnly[Mapping[str, Any]]
    status: ReadOnly[Mapping[str, Any]]

class MutablePersistentVolumeClaim(TypedDict, total=False):
    _mutable: ReadOnly[MutablePersistentVolumeClaim]
    apiVersion: str
    kind: str
    metadata: MutableObjectMeta
    spec: dict[str, Any]
    status: dict[str, Any]

class ClusterRole(TypedDict, total=False):
    _mutable: ReadOnly[MutableClusterRole]
    apiVersion: ReadOnly[str]
    kind: ReadOnly[str]
    metadata: ReadOnly[ObjectMeta]
    rules: ReadOnly[Sequence[PolicyRule]]

class MutableClusterRole(TypedDict, total=False):
    _mutable: ReadOnly[MutableClusterRole]
    apiVersion: str
    kind: str
    metadata: MutableObjectMeta
    rules: list[MutablePolicyRule]

class PolicyRule(TypedDict, total=False):
    _mutable: ReadOnly[MutablePolicyRule]
    apiGroups: ReadOnly[Sequence[str]]
    resources: ReadOnly[Sequence[str]]
    resourceNames: ReadOnly[Sequence[str]]
    nonResourceURLs: ReadOnly[Sequence[str]]
    verbs: ReadOnly[Sequence[str]]

class MutablePolicyRule(TypedDict, total=False):
    _mutable: ReadOnly[MutablePolicyRule]
    apiGroups: list[str]
    resources: list[str]
    resourceNames: list[str]
    nonResourceURLs: list[str]
    verbs: list[str]

class RoleBinding(TypedDict, total=False):
    _mutable: ReadOnly[MutableRoleBinding]
    apiVersion: ReadOnly[str]
    kind: ReadOnly[str]
    metadata: ReadOnly[ObjectMeta]
    roleRef: ReadOnly[RoleRef]
    subjects: ReadOnly[Sequence[Subject]]

class MutableRoleBinding(TypedDict, total=False):
    _mutable: ReadOnly[MutableRoleBinding]
    apiVersion: str
    kind: str
    metadata: MutableObjectMeta
    roleRef: MutableRoleRef
    subjects: list[MutableSubject]

class RoleRef(TypedDict, total=False):
    _mutable: ReadOnly[MutableRoleRef]
    apiGroup: ReadOnly[str]
    kind: ReadOnly[str]
    name: ReadOnly[str]

class MutableRoleRef(TypedDict, total=False):
    _mutable: ReadOnly[MutableRoleRef]
    apiGroup: str
    kind: str
    name: str

class Subject(TypedDict, total=False):
    _mutable: ReadOnly[MutableSubject]
    apiGroup: ReadOnly[str]
    kind: ReadOnly[str]
    namespace: ReadOnly[str]
    name: ReadOnly[str]

class MutableSubject(TypedDict, total=False):
    _mutable: ReadOnly[MutableSubject]
    apiGroup: str
    kind: str
    namespace: str
    name: str

class APIService(TypedDict, total=False):
    _mutable: ReadOnly[MutableAPIService]
    apiVersion: ReadOnly[str]
    kind: ReadOnly[str]
    metadata: ReadOnly[ObjectMeta]
    spec: ReadOnly[Mapping[str, Any]]
    status: ReadOnly[APIServiceStatus]

class MutableAPIService(TypedDict, total=False):
    _mutable: ReadOnly[MutableAPIService]
    apiVersion: str
    kind: str
    metadata: MutableObjectMeta
    spec: dict[str, Any]
    status: MutableAPIServiceStatus

class APIServiceStatus(TypedDict, total=False):
    _mutable: ReadOnly[MutableAPIServiceStatus]
    conditions: ReadOnly[Sequence[StatusCondition]]

class MutableAPIServiceStatus(TypedDict, total=False):
    _mutable: ReadOnly[MutableAPIServiceStatus]
    conditions: list[MutableStatusCondition]

class Lease(TypedDict, total=False):
    _mutable: ReadOnly[MutableLease]
    apiVersion: ReadOnly[str]
    kind: ReadOnly[str]
    metadata: ReadOnly[ObjectMeta]
    spec: ReadOnly[LeaseSpec]

class MutableLease(TypedDict, total=False):
    _mutable: ReadOnly[MutableLease]
    apiVersion: str
    kind: str
    metadata: MutableObjectMeta
    spec: MutableLeaseSpec

class LeaseSpec(TypedDict, total=False):
    _mutable: ReadOnly[MutableLeaseSpec]
    holderIdentity: ReadOnly[str]
    leaseDurationSeconds: ReadOnly[int]
    leaseTransitions: ReadOnly[int]
    acquireTime: ReadOnly[str]
    renewTime: ReadOnly[str]

class MutableLeaseSpec(TypedDict, total=False):
    _mutable: ReadOnly[MutableLeaseSpec]
    holderIdentity: str
    leaseDurationSeconds: int
    leaseTransitions: int
    acquireTime: str
    renewTime: str

class Event(TypedDict, total=False):
    _mutable: ReadOnly[MutableEvent]
    apiVersion: ReadOnly[str]
    kind: ReadOnly[str]
    metadata: ReadOnly[ObjectMeta]
    involvedObject: ReadOnly[ObjectReference]
    type: ReadOnly[str]
    reason: ReadOnly[str]
    message: ReadOnly[str]
    count: ReadOnly[int]
    firstTimestamp: ReadOnly[str]
    lastTimestamp: ReadOnly[str]
    eventTime: ReadOnly[str]
    series: ReadOnly[Mapping[str, Any]]
    source: ReadOnly[Mapping[str, str]]
    reportingComponent: ReadOnly[str]

class MutableEvent(TypedDict, total=False):
    _mutable: ReadOnly[MutableEvent]
    apiVersion: str
    kind: str
    metadata: MutableObjectMeta
    involvedObject: MutableObjectReference
    type: str
    reason: str
    message: str
    count: int
    firstTimestamp: str
    lastTimestamp: str
    eventTime: str
    series: dict[str, Any]
    source: dict[str, str]
    reportingComponent: str

class ProvisioningRequest(TypedDict, total=False):
    _mutable: ReadOnly[MutableProvisioningRequest]
    apiVersion: ReadOnly[str]
    kind: ReadOnly[str]
    metadata: ReadOnly[ObjectMeta]
    spec: ReadOnly[Mapping[str, Any]]
    status: ReadOnly[ProvisioningRequestStatus]

class MutableProvisioningRequest(TypedDict, total=False):
    _mutable: ReadOnly[MutableProvisioningRequest]
    apiVersion: str
    kind: str
    metadata: MutableObjectMeta
    spec: dict[str, Any]
    status: MutableProvisioningRequestStatus

class ProvisioningRequestStatus(TypedDict, total=False):
    _mutable: ReadOnly[MutableProvisioningRequestStatus]
    conditions: ReadOnly[Sequence[StatusCondition]]
    provisioningClassDetails: ReadOnly[Mapping[str, str]]

class MutableProvisioningRequestStatus(TypedDict, total=False):
    _mutable: ReadOnly[MutableProvisioningRequestStatus]
    conditions: list[MutableStatusCondition]
    provisioningClassDetails: dict[str, str]

class ParametersReference(TypedDict, total=False):
    _mutable: ReadOnly[MutableParametersReference]
    apiGroup: ReadOnly[str]
    kind: ReadOnly[str]
    name: ReadOnly[str]

class MutableParametersReference(TypedDict, total=False):
    _mutable: ReadOnly[MutableParametersReference]
    apiGroup: str
    kind: str
    name: str

class AdmissionCheckSpec(TypedDict, total=False):
    _mutable: ReadOnly[MutableAdmissionCheckSpec]
    controllerName: ReadOnly[str]
    parameters: ReadOnly[ParametersReference]

class MutableAdmissionCheckSpec(TypedDict, total=False):
    _mutable: ReadOnly[MutableAdmissionCheckSpec]
    controllerName: str
    parameters: MutableParametersReference

class ConditionsStatus(TypedDict, total=False):
    _mutable: ReadOnly[MutableConditionsStatus]
    conditions: ReadOnly[Sequence[StatusCondition]]

class MutableConditionsStatus(TypedDict, total=False):
    _mutable: ReadOnly[MutableConditionsStatus]
    conditions: list[MutableStatusCondition]

class AdmissionCheck(TypedDict, total=False):
    _mutable: ReadOnly[MutableAdmissionCheck]
    apiVersion: ReadOnly[str]
    kind: ReadOnly[str]
    metadata: ReadOnly[ObjectMeta]
    spec: ReadOnly[AdmissionCheckSpec]
    status: ReadOnly[ConditionsStatus]

class MutableAdmissionCheck(TypedDict, total=False):
    _mutable: ReadOnly[MutableAdmissionCheck]
    apiVersion: str
    kind: str
    metadata: MutableObjectMeta
    spec: MutableAdmissionCheckSpec
    status: MutableConditionsStatus

class ResourceQuota(TypedDict, total=False):
    _mutable: ReadOnly[MutableResourceQuota]
    name: ReadOnly[str]
    nominalQuota: ReadOnly[int | str]
    borrowingLimit: ReadOnly[int | str]
    lendingLimit: ReadOnly[int | str]

class MutableResourceQuota(TypedDict, total=False):
    _mutable: ReadOnly[MutableResourceQuota]
    name: str
    nominalQuota: int | str
    borrowingLimit: int | str
    lendingLimit: int | str

class FlavorQuotas(TypedDict, total=False):
    _mutable: ReadOnly[MutableFlavorQuotas]
    name: ReadOnly[str]
    resources: ReadOnly[Sequence[ResourceQuota]]

class MutableFlavorQuotas(TypedDict, total=False):
    _mutable: ReadOnly[MutableFlavorQuotas]
    name: str
    resources: list[MutableResourceQuota]

class ResourceGroup(TypedDict, total=False):
    _mutable: ReadOnly[MutableResourceGroup]
    coveredResources: ReadOnly[Sequence[str]]
    flavors: ReadOnly[Sequence[FlavorQuotas]]

class MutableResourceGroup(TypedDict, total=False):
    _mutable: ReadOnly[MutableResourceGroup]
    coveredResources: list[str]
    flavors: list[MutableFlavorQuotas]

class LabelRequirement(TypedDict, total=False):
    _mutable: ReadOnly[MutableLabelRequirement]
    key: ReadOnly[str]
    operator: ReadOnly[str]
    values: ReadOnly[Sequence[str]]

class MutableLabelRequirement(TypedDict, total=False):
    _mutable: ReadOnly[MutableLabelRequirement]
    key: str
    operator: str
    values: list[str]

class LabelSelector(TypedDict, total=False):
    _mutable: ReadOnly[MutableLabelSelector]
    matchLabels: ReadOnly[Mapping[str, str]]
    matchExpressions: ReadOnly[Sequence[LabelRequirement]]

class MutableLabelSelector(TypedDict, total=False):
    _mutable: ReadOnly[MutableLabelSelector]
    matchLabels: dict[str, str]
    matchExpressions: list[MutableLabelRequirement]

class FlavorFungibility(TypedDict, total=False):
    _mutable: ReadOnly[MutableFlavorFungibility]
    whenCanBorrow: ReadOnly[str]
    whenCanPreempt: ReadOnly[str]
    preference: ReadOnly[str]

class MutableFlavorFungibility(TypedDict, total=False):
    _mutable: ReadOnly[MutableFlavorFungibility]
    whenCanBorrow: str
    whenCanPreempt: str
    preference: str

class BorrowWithinCohort(TypedDict, total=False):
    _mutable: ReadOnly[MutableBorrowWithinCohort]
    policy: ReadOnly[str]
    maxPriorityThreshold: ReadOnly[int]

class MutableBorrowWithinCohort(TypedDict, total=False):
    _mutable: ReadOnly[MutableBorrowWithinCohort]
    policy: str
    maxPriorityThreshold: int

class Preemption(TypedDict, total=False):
    _mutable: ReadOnly[MutablePreemption]
    withinClusterQueue: ReadOnly[str]
    reclaimWithinCohort: ReadOnly[str]
    borrowWithinCohort: ReadOnly[BorrowWithinCohort]

class MutablePreemption(TypedDict, total=False):
    _mutable: ReadOnly[MutablePreemption]
    withinClusterQueue: str
    reclaimWithinCohort: str
    borrowWithinCohort: MutableBorrowWithinCohort

class AdmissionCheckRule(TypedDict, total=False):
    _mutable: ReadOnly[MutableAdmissionCheckRule]
    name: ReadOnly[str]
    onFlavors: ReadOnly[Sequence[str]]

class MutableAdmissionCheckRule(TypedDict, total=False):
    _mutable: ReadOnly[MutableAdmissionCheckRule]
    name: str
    onFlavors: list[str]

class AdmissionChecksStrategy(TypedDict, total=False):
    _mutable: ReadOnly[MutableAdmissionChecksStrategy]
    admissionChecks: ReadOnly[Sequence[AdmissionCheckRule]]

class MutableAdmissionChecksStrategy(TypedDict, total=False):
    _mutable: ReadOnly[MutableAdmissionChecksStrategy]
    admissionChecks: list[MutableAdmissionCheckRule]

class FairSharing(TypedDict, total=False):
    _mutable: ReadOnly[MutableFairSharing]
    weight: ReadOnly[int | str]

class MutableFairSharing(TypedDict, total=False):
    _mutable: ReadOnly[MutableFairSharing]
    weight: int | str

class AdmissionScope(TypedDict, total=False):
    _mutable: ReadOnly[MutableAdmissionScope]
    admissionMode: ReadOnly[str]

class MutableAdmissionScope(TypedDict, total=False):
    _mutable: ReadOnly[MutableAdmissionScope]
    admissionMode: str

class MigrationConstraints(TypedDict, total=False):
    _mutable: ReadOnly[MutableMigrationConstraints]
    lastAcceptableFlavorName: ReadOnly[str]

class MutableMigrationConstraints(TypedDict, total=False):
    _mutable: ReadOnly[MutableMigrationConstraints]
    lastAcceptableFlavorName: str

class Migration(TypedDict, total=False):
    _mutable: ReadOnly[MutableMigration]
    mode: ReadOnly[str]
    constraints: ReadOnly[MigrationConstraints]

class MutableMigration(TypedDict, total=False):
    _mutable: ReadOnly[MutableMigration]
    mode: str
    constraints: MutableMigrationConstraints

class ConcurrentAdmissionPolicy(TypedDict, total=False):
    _mutable: ReadOnly[MutableConcurrentAdmissionPolicy]
    migration: ReadOnly[Migration]

class MutableConcurrentAdmissionPolicy(TypedDict, total=False):
    _mutable: ReadOnly[MutableConcurrentAdmissionPolicy]
    migration: MutableMigration

class ClusterQueueSpec(TypedDict, total=False):
    _mutable: ReadOnly[MutableClusterQueueSpec]
    resourceGroups: ReadOnly[Sequence[ResourceGroup]]
    cohortName: ReadOnly[str]
    queueingStrategy: ReadOnly[str]
    namespaceSelector: ReadOnly[LabelSelector]
    flavorFungibility: ReadOnly[FlavorFungibility]
    preemption: ReadOnly[Preemption]
    admissionChecksStrategy: ReadOnly[AdmissionChecksStrategy]
    stopPolicy: ReadOnly[str]
    fairSharing: ReadOnly[FairSharing]
    admissionScope: ReadOnly[AdmissionScope]
    concurrentAdmissionPolicy: ReadOnly[ConcurrentAdmissionPolicy]

class MutableClusterQueueSpec(TypedDict, total=False):
    _mutable: ReadOnly[MutableClusterQueueSpec]
    resourceGroups: list[MutableResourceGroup]
    cohortName: str
    queueingStrategy: str
    namespaceSelector: MutableLabelSelector
    flavorFungibility: MutableFlavorFungibility
    preemption: MutablePreemption
    admissionChecksStrategy: MutableAdmissionChecksStrategy
    stopPolicy: str
    fairSharing: MutableFairSharing
    admissionScope: MutableAdmissionScope
    concurrentAdmissionPolicy: MutableConcurrentAdmissionPolicy

class ResourceUsage(TypedDict, total=False):
    _mutable: ReadOnly[MutableResourceUsage]
    name: ReadOnly[str]
    total: ReadOnly[int | str]
    borrowed: ReadOnly[int | str]

class MutableResourceUsage(TypedDict, total=False):
    _mutable: ReadOnly[MutableResourceUsage]
    name: str
    total: int | str
    borrowed: int | str

class FlavorUsage(TypedDict, total=False):
    _mutable: ReadOnly[MutableFlavorUsage]
    name: ReadOnly[str]
    resources: ReadOnly[Sequence[ResourceUsage]]

class MutableFlavorUsage(TypedDict, total=False):
    _mutable: ReadOnly[MutableFlavorUsage]
    name: str
    resources: list[MutableResourceUsage]

class FairSharingStatus(TypedDict, total=False):
    _mutable: ReadOnly[MutableFairSharingStatus]
    weightedShare: ReadOnly[int]

class MutableFairSharingStatus(TypedDict, total=False):
    _mutable: ReadOnly[MutableFairSharingStatus]
    weightedShare: int

class ClusterQueueStatus(TypedDict, total=False):
    _mutable: ReadOnly[MutableClusterQueueStatus]
    conditions: ReadOnly[Sequence[StatusCondition]]
    pendingWorkloads: ReadOnly[int]
    reservingWorkloads: ReadOnly[int]
    admittedWorkloads: ReadOnly[int]
    flavorsReservation: ReadOnly[Sequence[FlavorUsage]]
    flavorsUsage: ReadOnly[Sequence[FlavorUsage]]
    fairSharing: ReadOnly[FairSharingStatus]

class MutableClusterQueueStatus(TypedDict, total=False):
    _mutable: ReadOnly[MutableClusterQueueStatus]
    conditions: list[MutableStatusCondition]
    pendingWorkloads: int
    reservingWorkloads: int
    admittedWorkloads: int
    flavorsReservation: list[MutableFlavorUsage]
    flavorsUsage: list[MutableFlavorUsage]
    fairSharing: MutableFairSharingStatus

class ClusterQueue(TypedDict, total=False):
    _mutable: ReadOnly[MutableClusterQueue]
    apiVersion: ReadOnly[str]
    kind: ReadOnly[str]
    metadata: ReadOnly[ObjectMeta]
    spec: ReadOnly[ClusterQueueSpec]
    status: ReadOnly[ClusterQueueStatus]

class MutableClusterQueue(TypedDict, total=False):
    _mutable: ReadOnly[MutableClusterQueue]
    apiVersion: str
    kind: str
    metadata: MutableObjectMeta
    spec: MutableClusterQueueSpec
    status: MutableClusterQueueStatus

class CohortSpec(TypedDict, total=False):
    _mutable: ReadOnly[MutableCohortSpec]
    parentName: ReadOnly[str]
    resourceGroups: ReadOnly[Sequence[ResourceGroup]]
    fairSharing: ReadOnly[FairSharing]

class MutableCohortSpec(TypedDict, total=False):
    _mutable: ReadOnly[MutableCohortSpec]
    parentName: str
    resourceGroups: list[MutableResourceGroup]
    fairSharing: MutableFairSharing

class CohortStatus(TypedDict, total=False):
    _mutable: ReadOnly[MutableCohortStatus]
    fairSharing: ReadOnly[FairSharingStatus]

class MutableCohortStatus(TypedDict, total=False):
    _mutable: ReadOnly[MutableCohortStatus]
    fairSharing: MutableFairSharingStatus

class Cohort(TypedDict, total=False):
    _mutable: ReadOnly[MutableCohort]
    apiVersion: ReadOnly[str]
    kind: ReadOnly[str]
    metadata: ReadOnly[ObjectMeta]
    spec: ReadOnly[CohortSpec]
    status: ReadOnly[CohortStatus]

class MutableCohort(TypedDict, total=False):
    _mutable: ReadOnly[MutableCohort]
    apiVersion: str
    kind: str
    metadata: MutableObjectMeta
    spec: MutableCohortSpec
    status: MutableCohortStatus

class LocalQueueSpec(TypedDict, total=False):
    _mutable: ReadOnly[MutableLocalQueueSpec]
    clusterQueue: ReadOnly[str]
    stopPolicy: ReadOnly[str]
    fairSharing: ReadOnly[FairSharing]

class MutableLocalQueueSpec(TypedDict, total=False):
    _mutable: ReadOnly[MutableLocalQueueSpec]
    clusterQueue: str
    stopPolicy: str
    fairSharing: MutableFairSharing

class LocalResourceUsage(TypedDict, total=False):
    _mutable: ReadOnly[MutableLocalResourceUsage]
    name: ReadOnly[str]
    total: ReadOnly[int | str]

class MutableLocalResourceUsage(TypedDict, total=False):
    _mutable: ReadOnly[MutableLocalResourceUsage]
    name: str
    total: int | str

class LocalFlavorUsage(TypedDict, total=False):
    _mutable: ReadOnly[MutableLocalFlavorUsage]
    name: ReadOnly[str]
    resources: ReadOnly[Sequence[LocalResourceUsage]]

class MutableLocalFlavorUsage(TypedDict, total=False):
    _mutable: ReadOnly[MutableLocalFlavorUsage]
    name: str
    resources: list[MutableLocalResourceUsage]

class UsageHistory(TypedDict, total=False):
    _mutable: ReadOnly[MutableUsageHistory]
    consumedResources: ReadOnly[Mapping[str, int | str]]
    lastUpdate: ReadOnly[str]

class MutableUsageHistory(TypedDict, total=False):
    _mutable: ReadOnly[MutableUsageHistory]
    consumedResources: dict[str, int | str]
    lastUpdate: str

class LocalFairSharingStatus(TypedDict, total=False):
    _mutable: ReadOnly[MutableLocalFairSharingStatus]
    weightedShare: ReadOnly[int]
    admissionFairSharingStatus: ReadOnly[UsageHistory]

class MutableLocalFairSharingStatus(TypedDict, total=False):
    _mutable: ReadOnly[MutableLocalFairSharingStatus]
    weightedShare: int
    admissionFairSharingStatus: MutableUsageHistory

class LocalQueueStatus(TypedDict, total=False):
    _mutable: ReadOnly[MutableLocalQueueStatus]
    conditions: ReadOnly[Sequence[StatusCondition]]
    pendingWorkloads: ReadOnly[int]
    reservingWorkloads: ReadOnly[int]
    admittedWorkloads: ReadOnly[int]
    flavorsReservation: ReadOnly[Sequence[LocalFlavorUsage]]
    flavorsUsage: ReadOnly[Sequence[LocalFlavorUsage]]
    fairSharing: ReadOnly[LocalFairSharingStatus]

class MutableLocalQueueStatus(TypedDict, total=False):
    _mutable: ReadOnly[MutableLocalQueueStatus]
    conditions: list[MutableStatusCondition]
    pendingWorkloads: int
    reservingWorkloads: int
    admittedWorkloads: int
    flavorsReservation: list[MutableLocalFlavorUsage]
    flavorsUsage: list[MutableLocalFlavorUsage]
    fairSharing: MutableLocalFairSharingStatus

class LocalQueue(TypedDict, total=False):
    _mutable: ReadOnly[MutableLocalQueue]
    apiVersion: ReadOnly[str]
    kind: ReadOnly[str]
    metadata: ReadOnly[ObjectMeta]
    spec: ReadOnly[LocalQueueSpec]
    status: ReadOnly[LocalQueueStatus]

class MutableLocalQueue(TypedDict, total=False):
    _mutable: ReadOnly[MutableLocalQueue]
    apiVersion: str
    kind: str
    metadata: MutableObjectMeta
    spec: MutableLocalQueueSpec
    status: MutableLocalQueueStatus

class KubeConfig(TypedDict, total=False):
    _mutable: ReadOnly[MutableKubeConfig]
    locationType: ReadOnly[str]
    location: ReadOnly[str]

class MutableKubeConfig(TypedDict, total=False):
    _mutable: ReadOnly[MutableKubeConfig]
    locationType: str
    location: str

class ClusterProfileReference(TypedDict, total=False):
    _mutable: ReadOnly[MutableClusterProfileReference]
    name: ReadOnly[str]

class MutableClusterProfileReference(TypedDict, total=False):
    _mutable: ReadOnly[MutableClusterProfileReference]
    name: str

class ClusterSource(TypedDict, total=False):
    _mutable: ReadOnly[MutableClusterSource]
    kubeConfig: ReadOnly[KubeConfig]
    clusterProfileRef: ReadOnly[ClusterProfileReference]

class MutableClusterSource(TypedDict, total=False):
    _mutable: ReadOnly[MutableClusterSource]
    kubeConfig: MutableKubeConfig
    clusterProfileRef: MutableClusterProfileReference

class MultiKueueClusterSpec(TypedDict, total=False):
    _mutable: ReadOnly[MutableMultiKueueClusterSpec]
    clusterSource: ReadOnly[ClusterSource]

class MutableMultiKueueClusterSpec(TypedDict, total=False):
    _mutable: ReadOnly[MutableMultiKueueClusterSpec]
    clusterSource: MutableClusterSource

class MultiKueueCluster(TypedDict, total=False):
    _mutable: ReadOnly[MutableMultiKueueCluster]
    apiVersion: ReadOnly[str]
    kind: ReadOnly[str]
    metadata: ReadOnly[ObjectMeta]
    spec: ReadOnly[MultiKueueClusterSpec]
    status: ReadOnly[ConditionsStatus]

class MutableMultiKueueCluster(TypedDict, total=False):
    _mutable: ReadOnly[MutableMultiKueueCluster]
    apiVersion: str
    kind: str
    metadata: MutableObjectMeta
    spec: MutableMultiKueueClusterSpec
    status: MutableConditionsStatus

class MultiKueueConfigSpec(TypedDict, total=False):
    _mutable: ReadOnly[MutableMultiKueueConfigSpec]
    clusters: ReadOnly[Sequence[str]]
    quotaManagement: ReadOnly[str]

class MutableMultiKueueConfigSpec(TypedDict, total=False):
    _mutable: ReadOnly[MutableMultiKueueConfigSpec]
    clusters: list[str]
    quotaManagement: str

class MultiKueueConfig(TypedDict, total=False):
    _mutable: ReadOnly[MutableMultiKueueConfig]
    apiVersion: ReadOnly[str]
    kind: ReadOnly[str]
    metadata: ReadOnly[ObjectMeta]
    spec: ReadOnly[MultiKueueConfigSpec]

class MutableMultiKueueConfig(TypedDict, total=False):
    _mutable: ReadOnly[MutableMultiKueueConfig]
    apiVersion: str
    kind: str
    metadata: MutableObjectMeta
    spec: MutableMultiKueueConfigSpec

class RetryStrategy(TypedDict, total=False):
    _mutable: ReadOnly[MutableRetryStrategy]
    backoffLimitCount: ReadOnly[int]
    backoffBaseSeconds: ReadOnly[int]
    backoffMaxSeconds: ReadOnly[int]

class MutableRetryStrategy(TypedDict, total=False):
    _mutable: ReadOnly[MutableRetryStrategy]
    backoffLimitCount: int
    backoffBaseSeconds: int
    backoffMaxSeconds: int

class NodeSelectorUpdate(TypedDict, total=False):
    _mutable: ReadOnly[MutableNodeSelectorUpdate]
    key: ReadOnly[str]
    valueFromProvisioningClassDetail: ReadOnly[str]

class MutableNodeSelectorUpdate(TypedDict, total=False):
    _mutable: ReadOnly[MutableNodeSelectorUpdate]
    key: str
    valueFromProvisioningClassDetail: str

class PodSetUpdates(TypedDict, total=False):
    _mutable: ReadOnly[MutablePodSetUpdates]
    nodeSelector: ReadOnly[Sequence[NodeSelectorUpdate]]

class MutablePodSetUpdates(TypedDict, total=False):
    _mutable: ReadOnly[MutablePodSetUpdates]
    nodeSelector: list[MutableNodeSelectorUpdate]

class ProvisioningRequestConfigSpec(TypedDict, total=False):
    _mutable: ReadOnly[MutableProvisioningRequestConfigSpec]
    provisioningClassName: ReadOnly[str]
    parameters: ReadOnly[Mapping[str, str]]
    managedResources: ReadOnly[Sequence[str]]
    retryStrategy: ReadOnly[RetryStrategy]
    podSetUpdates: ReadOnly[PodSetUpdates]
    podSetMergePolicy: ReadOnly[str]

class MutableProvisioningRequestConfigSpec(TypedDict, total=False):
    _mutable: ReadOnly[MutableProvisioningRequestConfigSpec]
    provisioningClassName: str
    parameters: dict[str, str]
    managedResources: list[str]
    retryStrategy: MutableRetryStrategy
    podSetUpdates: MutablePodSetUpdates
    podSetMergePolicy: str

class ProvisioningRequestConfig(TypedDict, total=False):
    _mutable: ReadOnly[MutableProvisioningRequestConfig]
    apiVersion: ReadOnly[str]
    kind: ReadOnly[str]
    metadata: ReadOnly[ObjectMeta]
    spec: ReadOnly[ProvisioningRequestConfigSpec]

class MutableProvisioningRequestConfig(TypedDict, total=False):
    _mutable: ReadOnly[MutableProvisioningRequestConfig]
    apiVersion: str
    kind: str
    metadata: MutableObjectMeta
    spec: MutableProvisioningRequestConfigSpec

class Taint(TypedDict, total=False):
    _mutable: ReadOnly[MutableTaint]
    key: ReadOnly[str]
    value: ReadOnly[str]
    effect: ReadOnly[str]
    timeAdded: ReadOnly[str]

class MutableTaint(TypedDict, total=False):
    _mutable: ReadOnly[MutableTaint]
    key: str
    value: str
    effect: str
    timeAdded: str

class Toleration(TypedDict, total=False):
    _mutable: ReadOnly[MutableToleration]
    key: ReadOnly[str]
    operator: ReadOnly[str]
    value: ReadOnly[str]
    effect: ReadOnly[str]
    tolerationSeconds: ReadOnly[int]

class MutableToleration(TypedDict, total=False):
    _mutable: ReadOnly[MutableToleration]
    key: str
    operator: str
    value: str
    effect: str
    tolerationSeconds: int

class ResourceFlavorSpec(TypedDict, total=False):
    _mutable: ReadOnly[MutableResourceFlavorSpec]
    nodeLabels: ReadOnly[Mapping[str, str]]
    nodeTaints: ReadOnly[Sequence[Taint]]
    tolerations: ReadOnly[Sequence[Toleration]]
    topologyName: ReadOnly[str]

class MutableResourceFlavorSpec(TypedDict, total=False):
    _mutable: ReadOnly[MutableResourceFlavorSpec]
    nodeLabels: dict[str, str]
    nodeTaints: list[MutableTaint]
    tolerations: list[MutableToleration]
    topologyName: str

class ResourceFlavor(TypedDict, total=False):
    _mutable: ReadOnly[MutableResourceFlavor]
    apiVersion: ReadOnly[str]
    kind: ReadOnly[str]
    metadata: ReadOnly[ObjectMeta]
    spec: ReadOnly[ResourceFlavorSpec]

class MutableResourceFlavor(TypedDict, total=False):
    _mutable: ReadOnly[MutableResourceFlavor]
    apiVersion: str
    kind: str
    metadata: MutableObjectMeta
    spec: MutableResourceFlavorSpec

class TopologyLevel(TypedDict, total=False):
    _mutable: ReadOnly[MutableTopologyLevel]
    nodeLabel: ReadOnly[str]

class MutableTopologyLevel(TypedDict, total=False):
    _mutable: ReadOnly[MutableTopologyLevel]
    nodeLabel: str

class TopologySpec(TypedDict, total=False):
    _mutable: ReadOnly[MutableTopologySpec]
    levels: ReadOnly[Sequence[TopologyLevel]]

class MutableTopologySpec(TypedDict, total=False):
    _mutable: ReadOnly[MutableTopologySpec]
    levels: list[MutableTopologyLevel]

class Topology(TypedDict, total=False):
    _mutable: ReadOnly[MutableTopology]
    apiVersion: ReadOnly[str]
    kind: ReadOnly[str]
    metadata: ReadOnly[ObjectMeta]
    spec: ReadOnly[TopologySpec]

class MutableTopology(TypedDict, total=False):
    _mutable: ReadOnly[MutableTopology]
    apiVersion: str
    kind: str
    metadata: MutableObjectMeta
    spec: MutableTopologySpec

class SliceConstraint(TypedDict, total=False):
    _mutable: ReadOnly[MutableSliceConstraint]
    topology: ReadOnly[str]
    size: ReadOnly[int]

class MutableSliceConstraint(TypedDict, total=False):
    _mutable: ReadOnly[MutableSliceConstraint]
    topology: str
    size: int

class TopologyRequest(TypedDict, total=False):
    _mutable: ReadOnly[MutableTopologyRequest]
    required: ReadOnly[str]
    preferred: ReadOnly[str]
    unconstrained: ReadOnly[bool]
    podIndexLabel: ReadOnly[str]
    subGroupIndexLabel: ReadOnly[str]
    subGroupCount: ReadOnly[int]
    podSetGroupName: ReadOnly[str]
    podSetSliceRequiredTopology: ReadOnly[str]
    podSetSliceSize: ReadOnly[int]
    podsetSliceRequiredTopologyConstraints: ReadOnly[Sequence[SliceConstraint]]

class MutableTopologyRequest(TypedDict, total=False):
    _mutable: ReadOnly[MutableTopologyRequest]
    required: str
    preferred: str
    unconstrained: bool
    podIndexLabel: str
    subGroupIndexLabel: str
    subGroupCount: int
    podSetGroupName: str
    podSetSliceRequiredTopology: str
    podSetSliceSize: int
    podsetSliceRequiredTopologyConstraints: list[MutableSliceConstraint]

class PodSet(TypedDict, total=False):
    _mutable: ReadOnly[MutablePodSet]
    name: ReadOnly[str]
    count: ReadOnly[int]
    minCount: ReadOnly[int]
    template: ReadOnly[PodTemplateSpec]
    topologyRequest: ReadOnly[TopologyRequest]

class MutablePodSet(TypedDict, total=False):
    _mutable: ReadOnly[MutablePodSet]
    name: str
    count: int
    minCount: int
    template: MutablePodTemplateSpec
    topologyRequest: MutableTopologyRequest

class PriorityClassReference(TypedDict, total=False):
    _mutable: ReadOnly[MutablePriorityClassReference]
    group: ReadOnly[str]
    kind: ReadOnly[str]
    name: ReadOnly[str]

class MutablePriorityClassReference(TypedDict, total=False):
    _mutable: ReadOnly[MutablePriorityClassReference]
    group: str
    kind: str
    name: str

class PreemptionGate(TypedDict, total=False):
    _mutable: ReadOnly[MutablePreemptionGate]
    name: ReadOnly[str]

class MutablePreemptionGate(TypedDict, total=False):
    _mutable: ReadOnly[MutablePreemptionGate]
    name: str

class WorkloadSpec(TypedDict, total=False):
    _mutable: ReadOnly[MutableWorkloadSpec]
    podSets: ReadOnly[Sequence[PodSet]]
    queueName: ReadOnly[str]
    priority: ReadOnly[int]
    priorityClassRef: ReadOnly[PriorityClassReference]
    active: ReadOnly[bool]
    maximumExecutionTimeSeconds: ReadOnly[int]
    preemptionGates: ReadOnly[Sequence[PreemptionGate]]

class MutableWorkloadSpec(TypedDict, total=False):
    _mutable: ReadOnly[MutableWorkloadSpec]
    podSets: list[MutablePodSet]
    queueName: str
    priority: int
    priorityClassRef: MutablePriorityClassReference
    active: bool
    maximumExecutionTimeSeconds: int
    preemptionGates: list[MutablePreemptionGate]

class DomainNames(TypedDict, total=False):
    _mutable: ReadOnly[MutableDomainNames]
    prefix: ReadOnly[str]
    roots: ReadOnly[Sequence[str]]
    suffix: ReadOnly[str]

class MutableDomainNames(TypedDict, total=False):
    _mutable: ReadOnly[MutableDomainNames]
    prefix: str
    roots: list[str]
    suffix: str

class LevelValues(TypedDict, total=False):
    _mutable: ReadOnly[MutableLevelValues]
    universal: ReadOnly[str]
    individual: ReadOnly[DomainNames]

class MutableLevelValues(TypedDict, total=False):
    _mutable: ReadOnly[MutableLevelValues]
    universal: str
    individual: MutableDomainNames

class PodCounts(TypedDict, total=False):
    _mutable: ReadOnly[MutablePodCounts]
    universal: ReadOnly[int]
    individual: ReadOnly[Sequence[int]]

class MutablePodCounts(TypedDict, total=False):
    _mutable: ReadOnly[MutablePodCounts]
    universal: int
    individual: list[int]

class TopologySlice(TypedDict, total=False):
    _mutable: ReadOnly[MutableTopologySlice]
    domainCount: ReadOnly[int]
    valuesPerLevel: ReadOnly[Sequence[LevelValues]]
    podCounts: ReadOnly[PodCounts]

class MutableTopologySlice(TypedDict, total=False):
    _mutable: ReadOnly[MutableTopologySlice]
    domainCount: int
    valuesPerLevel: list[MutableLevelValues]
    podCounts: MutablePodCounts

class TopologyAssignment(TypedDict, total=False):
    _mutable: ReadOnly[MutableTopologyAssignment]
    levels: ReadOnly[Sequence[str]]
    slices: ReadOnly[Sequence[TopologySlice]]

class MutableTopologyAssignment(TypedDict, total=False):
    _mutable: ReadOnly[MutableTopologyAssignment]
    levels: list[str]
    slices: list[MutableTopologySlice]

class PodSetAssignment(TypedDict, total=False):
    _mutable: ReadOnly[MutablePodSetAssignment]
    name: ReadOnly[str]
    count: ReadOnly[int]
    flavors: ReadOnly[Mapping[str, str]]
    resourceUsage: ReadOnly[Mapping[str, int | str]]
    topologyAssignment: ReadOnly[TopologyAssignment]
    delayedTopologyRequest: ReadOnly[str]

class MutablePodSetAssignment(TypedDict, total=False):
    _mutable: ReadOnly[MutablePodSetAssignment]
    name: str
    count: int
    flavors: dict[str, str]
    resourceUsage: dict[str, int | str]
    topologyAssignment: MutableTopologyAssignment
    delayedTopologyRequest: str

class Admission(TypedDict, total=False):
    _mutable: ReadOnly[MutableAdmission]
    clusterQueue: ReadOnly[str]
    podSetAssignments: ReadOnly[Sequence[PodSetAssignment]]

class MutableAdmission(TypedDict, total=False):
    _mutable: ReadOnly[MutableAdmission]
    clusterQueue: str
    podSetAssignments: list[MutablePodSetAssignment]

class PodSetUpdate(TypedDict, total=False):
    _mutable: ReadOnly[MutablePodSetUpdate]
    name: ReadOnly[str]
    labels: ReadOnly[Mapping[str, str]]
    annotations: ReadOnly[Mapping[str, str]]
    nodeSelector: ReadOnly[Mapping[str, str]]
    tolerations: ReadOnly[Sequence[Toleration]]

class MutablePodSetUpdate(TypedDict, total=False):
    _mutable: ReadOnly[MutablePodSetUpdate]
    name: str
    labels: dict[str, str]
    annotations: dict[str, str]
    nodeSelector: dict[str, str]
    tolerations: list[MutableToleration]

class AdmissionCheckState(TypedDict, total=False):
    _mutable: ReadOnly[MutableAdmissionCheckState]
    name: ReadOnly[str]
    state: ReadOnly[str]
    message: ReadOnly[str]
    lastTransitionTime: ReadOnly[str]
    requeueAfterSeconds: ReadOnly[int]
    retryCount: ReadOnly[int]
    podSetUpdates: ReadOnly[Sequence[PodSetUpdate]]

class MutableAdmissionCheckState(TypedDict, total=False):
    _mutable: ReadOnly[MutableAdmissionCheckState]
    name: str
    state: str
    message: str
    lastTransitionTime: str
    requeueAfterSeconds: int
    retryCount: int
    podSetUpdates: list[MutablePodSetUpdate]

class RequeueState(TypedDict, total=False):
    _mutable: ReadOnly[MutableRequeueState]
    count: ReadOnly[int]
    requeueAt: ReadOnly[str]

class MutableRequeueState(TypedDict, total=False):
    _mutable: ReadOnly[MutableRequeueState]
    count: int
    requeueAt: str

class ReclaimablePods(TypedDict, total=False):
    _mutable: ReadOnly[MutableReclaimablePods]
    name: ReadOnly[str]
    count: ReadOnly[int]

class MutableReclaimablePods(TypedDict, total=False):
    _mutable: ReadOnly[MutableReclaimablePods]
    name: str
    count: int

class PodSetRequest(TypedDict, total=False):
    _mutable: ReadOnly[MutablePodSetRequest]
    name: ReadOnly[str]
    resources: ReadOnly[Mapping[str, int | str]]

class MutablePodSetRequest(TypedDict, total=False):
    _mutable: ReadOnly[MutablePodSetRequest]
    name: str
    resources: dict[str, int | str]

class EvictionCount(TypedDict, total=False):
    _mutable: ReadOnly[MutableEvictionCount]
    reason: ReadOnly[str]
    underlyingCause: ReadOnly[str]
    count: ReadOnly[int]

class MutableEvictionCount(TypedDict, total=False):
    _mutable: ReadOnly[MutableEvictionCount]
    reason: str
    underlyingCause: str
    count: int

class SchedulingStats(TypedDict, total=False):
    _mutable: ReadOnly[MutableSchedulingStats]
    evictions: ReadOnly[Sequence[EvictionCount]]

class MutableSchedulingStats(TypedDict, total=False):
    _mutable: ReadOnly[MutableSchedulingStats]
    evictions: list[MutableEvictionCount]

class UnhealthyNode(TypedDict, total=False):
    _mutable: ReadOnly[MutableUnhealthyNode]
    name: ReadOnly[str]

class MutableUnhealthyNode(TypedDict, total=False):
    _mutable: ReadOnly[MutableUnhealthyNode]
    name: str

class PreemptionGateState(TypedDict, total=False):
    _mutable: ReadOnly[MutablePreemptionGateState]
    name: ReadOnly[str]
    position: ReadOnly[str]
    lastTransitionTime: ReadOnly[str]

class MutablePreemptionGateState(TypedDict, total=False):
    _mutable: ReadOnly[MutablePreemptionGateState]
    name: str
    position: str
    lastTransitionTime: str

class WorkloadStatus(TypedDict, total=False):
    _mutable: ReadOnly[MutableWorkloadStatus]
    conditions: ReadOnly[Sequence[StatusCondition]]
    admission: ReadOnly[Admission]
    admissionChecks: ReadOnly[Sequence[AdmissionCheckState]]
    requeueState: ReadOnly[RequeueState]
    reclaimablePods: ReadOnly[Sequence[ReclaimablePods]]
    resourceRequests: ReadOnly[Sequence[PodSetRequest]]
    accumulatedPastExecutionTimeSeconds: ReadOnly[int]
    schedulingStats: ReadOnly[SchedulingStats]
    nominatedClusterNames: ReadOnly[Sequence[str]]
    clusterName: ReadOnly[str]
    unhealthyNodes: ReadOnly[Sequence[UnhealthyNode]]
    preemptionGates: ReadOnly[Sequence[PreemptionGateState]]

class MutableWorkloadStatus(TypedDict, total=False):
    _mutable: ReadOnly[MutableWorkloadStatus]
    conditions: list[MutableStatusCondition]
    admission: MutableAdmission
    admissionChecks: list[MutableAdmissionCheckState]
    requeueState: MutableRequeueState
    reclaimablePods: list[MutableReclaimablePods]
    resourceRequests: list[MutablePodSetRequest]
    accumulatedPastExecutionTimeSeconds: int
    schedulingStats: MutableSchedulingStats
    nominatedClusterNames: list[str]
    clusterName: str
    unhealthyNodes: list[MutableUnhealthyNode]
    preemptionGates: list[MutablePreemptionGateState]

class Workload(TypedDict, total=False):
    _mutable: ReadOnly[MutableWorkload]
    apiVersion: ReadOnly[str]
    kind: ReadOnly[str]
    metadata: ReadOnly[ObjectMeta]
    spec: ReadOnly[WorkloadSpec]
    status: ReadOnly[WorkloadStatus]

class MutableWorkload(TypedDict, total=False):
    _mutable: ReadOnly[MutableWorkload]
    apiVersion: str
    kind: str
    metadata: MutableObjectMeta
    spec: MutableWorkloadSpec
    status: MutableWorkloadStatus

class WorkloadPriorityClass(TypedDict, total=False):
    _mutable: ReadOnly[MutableWorkloadPriorityClass]
    apiVersion: ReadOnly[str]
    kind: ReadOnly[str]
    metadata: ReadOnly[ObjectMeta]
    value: ReadOnly[int]
    description: ReadOnly[str]

class MutableWorkloadPriorityClass(TypedDict, total=False):
    _mutable: ReadOnly[MutableWorkloadPriorityClass]
    apiVersion: str
    kind: str
    metadata: MutableObjectMeta
    value: int
    description: str

class SupportedMode(TypedDict, total=False):
    _mutable: ReadOnly[MutableSupportedMode]
    name: ReadOnly[str]
    template: ReadOnly[str]
    requiredFlags: ReadOnly[Sequence[str]]

class MutableSupportedMode(TypedDict, total=False):
    _mutable: ReadOnly[MutableSupportedMode]
    name: str
    template: str
    requiredFlags: list[str]

class ApplicationProfileSpec(TypedDict, total=False):
    _mutable: ReadOnly[MutableApplicationProfileSpec]
    supportedModes: ReadOnly[Sequence[SupportedMode]]
    volumeBundles: ReadOnly[Sequence[str]]

class MutableApplicationProfileSpec(TypedDict, total=False):
    _mutable: ReadOnly[MutableApplicationProfileSpec]
    supportedModes: list[MutableSupportedMode]
    volumeBundles: list[str]

class ApplicationProfile(TypedDict, total=False):
    _mutable: ReadOnly[MutableApplicationProfile]
    apiVersion: ReadOnly[str]
    kind: ReadOnly[str]
    metadata: ReadOnly[ObjectMeta]
    spec: ReadOnly[ApplicationProfileSpec]

class MutableApplicationProfile(TypedDict, total=False):
    _mutable: ReadOnly[MutableApplicationProfile]
    apiVersion: str
    kind: str
    metadata: MutableObjectMeta
    spec: MutableApplicationProfileSpec

class JobTemplateSpec(TypedDict, total=False):
    _mutable: ReadOnly[MutableJobTemplateSpec]
    metadata: ReadOnly[Mapping[str, Any]]
    spec: ReadOnly[Mapping[str, Any]]

class MutableJobTemplateSpec(TypedDict, total=False):
    _mutable: ReadOnly[MutableJobTemplateSpec]
    metadata: dict[str, Any]
    spec: dict[str, Any]

class JobTemplate(TypedDict, total=False):
    _mutable: ReadOnly[MutableJobTemplate]
    apiVersion: ReadOnly[str]
    kind: ReadOnly[str]
    metadata: ReadOnly[ObjectMeta]
    template: ReadOnly[JobTemplateSpec]

class MutableJobTemplate(TypedDict, total=False):
    _mutable: ReadOnly[MutableJobTemplate]
    apiVersion: str
    kind: str
    metadata: MutableObjectMeta
    template: MutableJobTemplateSpec

class VolumeBundleSpec(TypedDict, total=False):
    _mutable: ReadOnly[MutableVolumeBundleSpec]
    volumes: ReadOnly[Sequence[Mapping[str, Any]]]
    containerVolumeMounts: ReadOnly[Sequence[Mapping[str, Any]]]
    envVars: ReadOnly[Sequence[Mapping[str, Any]]]

class MutableVolumeBundleSpec(TypedDict, total=False):
    _mutable: ReadOnly[MutableVolumeBundleSpec]
    volumes: list[dict[str, Any]]
    containerVolumeMounts: list[dict[str, Any]]
    envVars: list[dict[str, Any]]

class VolumeBundle(TypedDict, total=False):
    _mutable: ReadOnly[MutableVolumeBundle]
    apiVersion: ReadOnly[str]
    kind: ReadOnly[str]
    metadata: ReadOnly[ObjectMeta]
    spec: ReadOnly[VolumeBundleSpec]

class MutableVolumeBundle(TypedDict, total=False):
    _mutable: ReadOnly[MutableVolumeBundle]
    apiVersion: str
    kind: str
    metadata: MutableObjectMeta
    spec: MutableVolumeBundleSpec

class BudgetSpec(TypedDict, total=False):
    _mutable: ReadOnly[MutableBudgetSpec]
    team: ReadOnly[str]
    worker: ReadOnly[str]
    period: ReadOnly[str]
    resources: ReadOnly[Mapping[str, str]]
    cost: ReadOnly[float]
    defaultTimeLimit: ReadOnly[str]

class MutableBudgetSpec(TypedDict, total=False):
    _mutable: ReadOnly[MutableBudgetSpec]
    team: str
    worker: str
    period: str
    resources: dict[str, str]
    cost: float
    defaultTimeLimit: str

class BudgetRecord(TypedDict, total=False):
    _mutable: ReadOnly[MutableBudgetRecord]
    periodStart: ReadOnly[str]
    used: ReadOnly[Mapping[str, float]]

class MutableBudgetRecord(TypedDict, total=False):
    _mutable: ReadOnly[MutableBudgetRecord]
    periodStart: str
    used: dict[str, float]

class BudgetStatus(TypedDict, total=False):
    _mutable: ReadOnly[MutableBudgetStatus]
    periodStart: ReadOnly[str]
    countedUntil: ReadOnly[str]
    used: ReadOnly[Mapping[str, float]]
    committed: ReadOnly[Mapping[str, float]]
    recorded: ReadOnly[BudgetRecord]
    summary: ReadOnly[str]
    conditions: ReadOnly[Sequence[StatusCondition]]

class MutableBudgetStatus(TypedDict, total=False):
    _mutable: ReadOnly[MutableBudgetStatus]
    periodStart: str
    countedUntil: str
    used: dict[str, float]
    committed: dict[str, float]
    recorded: MutableBudgetRecord
    summary: str
    conditions: list[MutableStatusCondition]

class Budget(TypedDict, total=False):
    _mutable: ReadOnly[MutableBudget]
    apiVersion: ReadOnly[str]
    kind: ReadOnly[str]
    metadata: ReadOnly[ObjectMeta]
    spec: ReadOnly[BudgetSpec]
    status: ReadOnly[BudgetStatus]

class MutableBudget(TypedDict, total=False):
    _mutable: ReadOnly[MutableBudget]
    apiVersion: str
    kind: str
    metadata: MutableObjectMeta
    spec: MutableBudgetSpec
    status: MutableBudgetStatus

class PodRole(TypedDict, total=False):
    _mutable: ReadOnly[MutablePodRole]
    name: ReadOnly[str]
    count: ReadOnly[int]
    template: ReadOnly[Mapping[str, Any]]

class MutablePodRole(TypedDict, total=False):
    _mutable: ReadOnly[MutablePodRole]
    name: str
    count: int
    template: dict[str, Any]

class PodJobSpec(TypedDict, total=False):
    _mutable: ReadOnly[MutablePodJobSpec]
    roles: ReadOnly[Sequence[PodRole]]
    podUid: ReadOnly[str]
    serving: ReadOnly[bool]
    suspend: ReadOnly[bool]
    managedBy: ReadOnly[str]

class MutablePodJobSpec(TypedDict, total=False):
    _mutable: ReadOnly[MutablePodJobSpec]
    roles: list[MutablePodRole]
    podUid: str
    serving: bool
    suspend: bool
    managedBy: str

class PodRecord(TypedDict, total=False):
    _mutable: ReadOnly[MutablePodRecord]
    member: ReadOnly[str]
    name: ReadOnly[str]
    uid: ReadOnly[str]
    role: ReadOnly[str]
    phase: ReadOnly[str]
    exitCode: ReadOnly[int]
    final: ReadOnly[bool]

class MutablePodRecord(TypedDict, total=False):
    _mutable: ReadOnly[MutablePodRecord]
    member: str
    name: str
    uid: str
    role: str
    phase: str
    exitCode: int
    final: bool

class PodJobStatus(TypedDict, total=False):
    _mutable: ReadOnly[MutablePodJobStatus]
    conditions: ReadOnly[Sequence[StatusCondition]]
    active: ReadOnly[int]
    ready: ReadOnly[int]
    pods: ReadOnly[Sequence[PodRecord]]

class MutablePodJobStatus(TypedDict, total=False):
    _mutable: ReadOnly[MutablePodJobStatus]
    conditions: list[MutableStatusCondition]
    active: int
    ready: int
    pods: list[MutablePodRecord]

class PodJob(TypedDict, total=False):
    _mutable: ReadOnly[MutablePodJob]
    apiVersion: ReadOnly[str]
    kind: ReadOnly[str]
    metadata: ReadOnly[ObjectMeta]
    spec: ReadOnly[PodJobSpec]
    status: ReadOnly[PodJobStatus]

class MutablePodJob(TypedDict, total=False):
    _mutable: ReadOnly[MutablePodJob]
    apiVersion: str
    kind: str
    metadata: MutableObjectMeta
    spec: MutablePodJobSpec
    status: MutablePodJobStatus
