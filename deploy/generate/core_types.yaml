# The fields of Kubernetes' own kinds that kfleet uses. object_types.py makes TypedDicts of them.
# A type with `apiVersion` and no `kind` is a whole object, and gets `kind` and `metadata` too.
# `Json` is a part that is not typed.
# After an edit, run `make generate`, or only `python -m deploy.generate.object_types`.

# Any kind.
Object:
  apiVersion: str
AnyJob:
  apiVersion: str
  spec: Any
  status: Any
ObjectMeta:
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
  ownerReferences: list[OwnerReference]
  managedFields: list[Json]
OwnerReference:
  apiVersion: str
  kind: str
  name: str
  uid: str
  controller: bool
  blockOwnerDeletion: bool
ObjectReference:
  apiVersion: str
  kind: str
  namespace: str
  name: str
  uid: str
  resourceVersion: str
  fieldPath: str
LocalObjectReference:
  name: str
StatusCondition:
  type: str
  status: str
  reason: str
  message: str
  lastTransitionTime: str
  lastProbeTime: str
  observedGeneration: int

# Jobs.
Job:
  apiVersion: str
  spec: JobSpec
  status: JobStatus
JobSpec:
  template: PodTemplateSpec
  parallelism: int
  completions: int
  completionMode: str
  suspend: bool
  managedBy: str
  selector: LabelSelector
  manualSelector: bool
  activeDeadlineSeconds: int
  backoffLimit: int
  backoffLimitPerIndex: int
  maxFailedIndexes: int
  podFailurePolicy: Json
  podReplacementPolicy: str
  successPolicy: Json
  ttlSecondsAfterFinished: int
JobStatus:
  conditions: list[StatusCondition]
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

# Pods.
Pod:
  apiVersion: str
  spec: PodSpec
  status: PodStatus
PodTemplate:
  apiVersion: str
  template: PodTemplateSpec
PodTemplateSpec:
  metadata: ObjectMeta
  spec: PodSpec
PodSpec:
  containers: list[Container]
  initContainers: list[Container]
  ephemeralContainers: list[Container]
  volumes: list[Json]
  resources: ResourceRequirements
  resourceClaims: list[Json]
  overhead: dict[str, Quantity]
  restartPolicy: str
  activeDeadlineSeconds: int
  terminationGracePeriodSeconds: int
  nodeName: str
  nodeSelector: dict[str, str]
  affinity: Json
  tolerations: list[Toleration]
  topologySpreadConstraints: list[Json]
  schedulerName: str
  schedulingGates: list[LocalObjectReference]
  priority: int
  priorityClassName: str
  runtimeClassName: str
  serviceAccount: str
  serviceAccountName: str
  automountServiceAccountToken: bool
  imagePullSecrets: list[LocalObjectReference]
  securityContext: Json
  hostname: str
  subdomain: str
  dnsConfig: Json
  hostNetwork: bool
  hostPID: bool
  hostIPC: bool
  hostUsers: bool
  os: Json
Container:
  name: str
  image: str
  imagePullPolicy: str
  command: list[str]
  args: list[str]
  workingDir: str
  env: list[EnvVar]
  envFrom: list[Json]
  ports: list[Json]
  resources: ResourceRequirements
  restartPolicy: str
  volumeMounts: list[VolumeMount]
  volumeDevices: list[VolumeMount]
  securityContext: Json
  lifecycle: Json
  stdin: bool
  tty: bool
  terminationMessagePolicy: str
EnvVar:
  name: str
  value: str
  valueFrom: Json
VolumeMount:
  name: str
  mountPath: str
  subPath: str
  readOnly: bool
ResourceRequirements:
  requests: dict[str, Quantity]
  limits: dict[str, Quantity]
  claims: list[Json]
PodStatus:
  phase: str
  reason: str
  message: str
  conditions: list[StatusCondition]
  startTime: str
  podIP: str
  hostIP: str
  nominatedNodeName: str
  containerStatuses: list[ContainerStatus]
  initContainerStatuses: list[ContainerStatus]
  resourceClaimStatuses: list[Json]
ContainerStatus:
  name: str
  image: str
  imageID: str
  ready: bool
  started: bool
  restartCount: int
  state: ContainerState
  lastState: ContainerState
ContainerState:
  waiting: ContainerStateDetails
  running: ContainerStateDetails
  terminated: ContainerStateDetails
ContainerStateDetails:
  reason: str
  message: str
  exitCode: int
  signal: int
  startedAt: str
  finishedAt: str

# Nodes and namespaces.
Node:
  apiVersion: str
  spec: NodeSpec
  status: NodeStatus
NodeSpec:
  taints: list[Taint]
  unschedulable: bool
NodeStatus:
  conditions: list[StatusCondition]
  allocatable: dict[str, Quantity]
  capacity: dict[str, Quantity]
Namespace:
  apiVersion: str
  spec: Json
  status: NamespaceStatus
NamespaceStatus:
  phase: str
  conditions: list[StatusCondition]
LimitRange:
  apiVersion: str
  spec: LimitRangeSpec
LimitRangeSpec:
  limits: list[LimitRangeItem]
LimitRangeItem:
  type: str
  default: dict[str, Quantity]
  defaultRequest: dict[str, Quantity]
  min: dict[str, Quantity]
  max: dict[str, Quantity]
  maxLimitRequestRatio: dict[str, Quantity]
PriorityClass:
  apiVersion: str
  value: int
  globalDefault: bool
  description: str
  preemptionPolicy: str
RuntimeClass:
  apiVersion: str
  handler: str
  overhead: Json
  scheduling: Json

# What pods refer to.
ConfigMap:
  apiVersion: str
  data: dict[str, str]
  binaryData: dict[str, str]
  immutable: bool
Secret:
  apiVersion: str
  type: str
  data: dict[str, str]
  stringData: dict[str, str]
  immutable: bool
ServiceAccount:
  apiVersion: str
  imagePullSecrets: list[LocalObjectReference]
  automountServiceAccountToken: bool
Service:
  apiVersion: str
  spec: Json
  status: Json
PersistentVolumeClaim:
  apiVersion: str
  spec: Json
  status: Json

# Access control and API extensions.
ClusterRole:
  apiVersion: str
  rules: list[PolicyRule]
PolicyRule:
  apiGroups: list[str]
  resources: list[str]
  resourceNames: list[str]
  nonResourceURLs: list[str]
  verbs: list[str]
# A ClusterRoleBinding has the same fields.
RoleBinding:
  apiVersion: str
  roleRef: RoleRef
  subjects: list[Subject]
RoleRef:
  apiGroup: str
  kind: str
  name: str
Subject:
  apiGroup: str
  kind: str
  namespace: str
  name: str
APIService:
  apiVersion: str
  spec: Json
  status: APIServiceStatus
APIServiceStatus:
  conditions: list[StatusCondition]

# Coordination and reporting.
Lease:
  apiVersion: str
  spec: LeaseSpec
LeaseSpec:
  holderIdentity: str
  leaseDurationSeconds: int
  leaseTransitions: int
  acquireTime: str
  renewTime: str
Event:
  apiVersion: str
  involvedObject: ObjectReference
  type: str
  reason: str
  message: str
  count: int
  firstTimestamp: str
  lastTimestamp: str
  eventTime: str
  series: Json
  source: dict[str, str]
  reportingComponent: str
ProvisioningRequest:
  apiVersion: str
  spec: Json
  status: ProvisioningRequestStatus
ProvisioningRequestStatus:
  conditions: list[StatusCondition]
  provisioningClassDetails: dict[str, str]
