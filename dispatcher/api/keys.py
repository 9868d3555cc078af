"""Labels, annotations, finalizers and well-known values. All of them are stored in clusters."""

SYSTEM_NAMESPACE = "kueue-system"
SECRET_SENDER_ROLE = "kfleet-manager-secrets"
REMOTE_ACCOUNT = "kfleet-remote"
REMOTE_JOBS_ROLE = "kfleet-remote-jobs"

# Kueue's vocabulary.
CLUSTER_QUEUE_NAME = "kueue.x-k8s.io/cluster-queue-name"
DISPATCH_CONTROLLER = "kueue.x-k8s.io/multikueue"
IN_USE_FINALIZER = "kueue.x-k8s.io/resource-in-use"
JOB_UID = "kueue.x-k8s.io/job-uid"
LOCAL_QUEUE_NAME = "kueue.x-k8s.io/local-queue-name"
MAX_EXECUTION_SECONDS = "kueue.x-k8s.io/max-exec-time-seconds"
MIN_PARALLELISM = "kueue.x-k8s.io/job-min-parallelism"
COMPLETIONS_EQUAL_PARALLELISM = "kueue.x-k8s.io/job-completions-equal-parallelism"
ORIGIN = "kueue.x-k8s.io/multikueue-origin"
PREBUILT_WORKLOAD = "kueue.x-k8s.io/prebuilt-workload-name"
PRIORITY_CLASS = "kueue.x-k8s.io/priority-class"
PROVISIONING_CONTROLLER = "kueue.x-k8s.io/provisioning-request"
QUEUE_NAME = "kueue.x-k8s.io/queue-name"

# Plain Pods: Kueue's gate and its keys for pod groups, and on a copy, the UID of the user's Pod.
ADMISSION_GATE = "kueue.x-k8s.io/admission"
POD_GROUP = "kueue.x-k8s.io/pod-group-name"
POD_GROUP_FAST_ADMISSION = "kueue.x-k8s.io/pod-group-fast-admission"
POD_GROUP_SERVING = "kueue.x-k8s.io/pod-group-serving"
POD_GROUP_SIZE = "kueue.x-k8s.io/pod-group-total-count"
RETRIABLE_IN_GROUP = "kueue.x-k8s.io/retriable-in-group"
ROLE_HASH = "kueue.x-k8s.io/role-hash"
MEMBER = "kfleet.io/member"

# Topology: what a pod template asks for, and what marks the pods that are placed.
PREFERRED_TOPOLOGY = "kueue.x-k8s.io/podset-preferred-topology"
REQUIRED_TOPOLOGY = "kueue.x-k8s.io/podset-required-topology"
UNCONSTRAINED_TOPOLOGY = "kueue.x-k8s.io/podset-unconstrained-topology"
POD_INDEX_OFFSET = "kueue.x-k8s.io/pod-index-offset"
POD_SET_GROUP = "kueue.x-k8s.io/podset-group-name"
SLICE_CONSTRAINTS = "kueue.x-k8s.io/podset-slice-required-topology-constraints"
SLICE_SIZE = "kueue.x-k8s.io/podset-slice-size"
SLICE_TOPOLOGY = "kueue.x-k8s.io/podset-slice-required-topology"
POD_SET = "kueue.x-k8s.io/podset"
POD_WORKLOAD = "kueue.x-k8s.io/workload"
TOPOLOGY_GATE = "kueue.x-k8s.io/topology"

# Provisioning: what a job passes to the autoscaler, what marks our requests, and what pods get.
PROVISIONING_PARAMETER = "provreq.kueue.x-k8s.io/"
MANAGED = "kueue.x-k8s.io/managed"
CONSUMES_REQUEST = "autoscaling.x-k8s.io/consume-provisioning-request"
PROVISIONING_CLASS = "autoscaling.x-k8s.io/provisioning-class-name"

# Kubernetes' own.
COMPLETION_INDEX = "batch.kubernetes.io/job-completion-index"
HOSTNAME = "kubernetes.io/hostname"

# Set by users and administrators.
ON_DISRUPTION = "kfleet.io/on-disruption"
RESTART_POD, RESTART_JOB = "restart-pod", "restart-job"
ON_MOVE = "kfleet.io/on-move"
ON_WORKER_LOSS = "kfleet.io/on-worker-loss"
RELEASE = "kfleet.io/release"

# Placement: on a job, a Namespace, a queue, a MultiKueueConfig and a MultiKueueCluster, in turn.
FLAVOR = "kfleet.io/flavor"
PREFERRED_WORKERS = "kfleet.io/preferred-workers"
REQUIRED_WORKERS = "kfleet.io/required-workers"
SPILL_AFTER = "kfleet.io/spill-after"
ALLOWED_WORKERS = "kfleet.io/allowed-workers"
SAME_FLAVOR = "kfleet.io/same-flavor"
STRATEGY = "kfleet.io/strategy"
STRATEGY_STEP = "kfleet.io/strategy-step"
STRATEGY_WAIT = "kfleet.io/strategy-wait"
WORKER_SELECTOR = "kfleet.io/worker-selector"
CORDON = "kfleet.io/cordon"
DRAIN = "kfleet.io/drain"
PRICES = "kfleet.io/prices"

# Spread arrays: on the Job, on all that is part of a chunk, and then on a chunk's own objects.
SPREAD = "kfleet.io/spread"
ARRAY_UID = "kfleet.io/array-uid"
CHUNK = "kfleet.io/chunk"
CHUNK_CLOSING = "kfleet.io/chunk-closing"
CHUNK_WIDTH = "kfleet.io/chunk-width"
QUEUED_AT = "kfleet.io/queued-at"
TOO_SLOW = "kfleet.io/too-slow"

# A team's policy, on its Namespace.
DEFAULT_QUEUE = "kfleet.io/default-queue"
ALLOWED_PRIORITY_CLASSES = "kfleet.io/allowed-priority-classes"
ALLOWED_POD_PRIORITY_CLASSES = "kfleet.io/allowed-pod-priority-classes"
USER_MAX_RUNNING = "kfleet.io/user-max-running"
USER_MAX_WAITING = "kfleet.io/user-max-waiting"

# Set by kfleet, for users to read.
SUBMITTER = "kfleet.io/submitter"
ATTEMPT = "kfleet.io/attempt"
CLUSTER = "kfleet.io/cluster"
MISSING_PRIORITY_CLASS = "kfleet.io/missing-priority-class"
INSTALLED = "kfleet.io/installed"

# These control propagation: on a ConfigMap or Secret, a MultiKueueCluster, and a job, in turn.
TRAVEL = "kfleet.io/travel"
UNTRUSTED = "kfleet.io/untrusted"
LEAVE_STORAGE = "kfleet.io/leave-storage"
SCRATCH_STORAGE = "kfleet.io/scratch-storage"
SERVICE = "kfleet.io/service"
SHARED_STORAGE = "kfleet.io/shared-storage"

# What is moved in and out of a job's pods, and the label and annotation of the pods themselves.
CHANGED_OUTPUTS = "kfleet.io/changed-outputs"
CHECKPOINT = "kfleet.io/checkpoint"
CHECKPOINT_EVERY = "kfleet.io/checkpoint-every"
INPUTS = "kfleet.io/inputs"
OUTPUTS = "kfleet.io/outputs"
FILES = "kfleet.io/files"

# Set-up on demand, and quota stated once with what it last knew of each worker.
SET_UP_QUEUE = "kfleet.io/set-up-queue"
QUOTA_FACTOR = "kfleet.io/quota-factor"
QUOTA_SHARE = "kfleet.io/quota-share"
WORKER_QUOTAS = "kfleet.io/worker-quotas"
REMAINDER = "kfleet.io/remainder"

# On a ClusterQueue: for how long its jobs run before they may be preempted.
MIN_RUN_TIME = "kfleet.io/min-run-time"
# On a ClusterQueue: the time limit of a job that states none, and the longest that one may state.
DEFAULT_TIME_LIMIT = "kfleet.io/default-time-limit"
MAX_TIME_LIMIT = "kfleet.io/max-time-limit"

# On a worker: a Namespace that is open to the fleet, and a RoleBinding in one that has no label.
ALLOW_JOBS = "kfleet.io/allow-jobs"
ALLOWED_BY_LOCAL_QUEUE = "kfleet.io/allowed-by-local-queue"

# What `kfleet cluster add` leaves on a worker's Secret, and on its MultiKueueCluster.
RENEW_TOKEN_EVERY = "kfleet.io/renew-token-every"
WORKER_ID = "kfleet.io/worker-id"

# Written by sbatch, scancel and their like, and by the controller that serves them.
AWAITED_FINALIZER = "kfleet.io/awaited"
BEGIN = "kfleet.io/begin"
CANCEL_ON = "kfleet.io/cancel-on"
CANCELLED = "kfleet.io/cancelled"
CANCELLED_INDEXES = "kfleet.io/cancelled-indexes"
DEPENDENCY = "kfleet.io/dependency"
DEPENDENCY_STATE = "kfleet.io/dependency-state"
EXPORTS_FROM = "kfleet.io/exports-from"
HOLD = "kfleet.io/hold"
INTERRUPTED = "kfleet.io/interrupted"
JOB_NUMBER = "kfleet.io/job-number"
SECRET_CHECK = "kfleet.io/secret-check"
SUBMISSION = "kfleet.io/submission"
TASK_IDS = "kfleet.io/task-ids"

# What the life cycle remembers, on a job and on its Workload.
ADDED_AT_START = "kfleet.io/added-at-start"
DELETED_PODS = "kfleet.io/deleted-pods"
FITS_A_WORKER = "kfleet.io/fits-a-worker"
JOB_SPEC = "kfleet.io/job-spec"
POD_JOB_UID = "kfleet.io/job-uid"
POD_SELECTOR = "kfleet.io/pod-selector"
PRIORITY_SOURCE = "kfleet.io/priority-source"
RUNTIME = "kfleet.io/runtime"
STOPPED_RUN = "kfleet.io/stopped-run"
STORAGE_WORKER = "kfleet.io/storage-worker"

# The archive: on a job, the ID of its uploaded folder; on a Namespace, what it may store, and
# from when on it sees what an earlier namespace of its name has left.
UPLOAD = "kfleet.io/upload"
ARCHIVE_QUOTA = "kfleet.io/archive-quota"
ARCHIVE_SINCE = "kfleet.io/archive-since"

# The user API: when it was last registered, and the job whose log's tail release 0.1.0 kept.
REGISTERED = "kfleet.io/registered"
STANDBY_FOR = "kfleet.io/standby-for"
TAIL_OF = "kfleet.io/tail-of"

# Reaching into pods: on an interactive job, and on the manager's role on a worker.
ATTENDED = "kfleet.io/attended"
WITHHELD = "kfleet.io/withheld"
# The history: what a job asks to be told of, and what keeps objects until they are recorded.
NOTIFY = "kfleet.io/notify"
NOTIFY_TO = "kfleet.io/notify-to"
RECORD_FINALIZER = "kfleet.io/record"
SUBMITTED_WITH = "kfleet.io/submitted-with"
UNRECORDED_JOB = "kfleet.io/unrecorded-job"

# Mirror pods: what asks for them, what marks a remote pod and its mirror, and a virtual Node.
MIRROR_PODS = "kfleet.io/mirror-pods"
MIRROR_OF = "kfleet.io/mirror-of"
MIRROR = "kfleet.io/mirror"
REMOTE_UID = "kfleet.io/remote-uid"
VIRTUAL_NODE = "kfleet.io/virtual-node"

# What one version of an object holds that the other cannot.
V1BETA1_FIELDS = "kfleet.io/v1beta1-fields"
V1BETA2_FIELDS = "kfleet.io/v1beta2-fields"

# The protocol between the manager and its workers.
CARGO = "kfleet.io/cargo"
ADMITS = "kfleet.io/admits"
DEVICES = "kfleet.io/devices"
COPY_UID = "kfleet.io/copy-uid"
FENCE_EPOCH = "kfleet.io/fence-epoch"
MANAGER_ID = "kfleet.io/manager-id"
LIMITS = "kfleet.io/limits"
NODE_ANSWERS = "kfleet.io/node-answers"
NODE_QUESTIONS = "kfleet.io/node-questions"
PLACEMENT_FINALIZER = "kfleet.io/placement"
PROGRESS = "kfleet.io/progress"
REJECTED = "kfleet.io/rejected"
REWRITTEN = "kfleet.io/rewritten"
RESTORES = "kfleet.io/restores"
VERSION = "kfleet.io/version"
WORKER = "kfleet.io/worker"
WORKLOAD_NAME = "kfleet.io/workload-name"
WORKLOAD_UID = "kfleet.io/workload-uid"
