# `make generate` makes values.schema.json and docs/reference/chart-values.md from this file. A comment that
# begins with two dashes describes the value below it.

# -- `manager` on the cluster that users submit to, `agent` on a worker.
role: manager
# -- `false` leaves admission to a Kueue in the same cluster (`--no-admission`).
admission: true

image:
  # -- Where you pushed the image. None is published.
  repository: kfleet
  # -- Empty for the chart's own version.
  tag: ""
  # -- `Always`, `IfNotPresent` or `Never`.
  pullPolicy: IfNotPresent
  # -- Names of image-pull Secrets.
  pullSecrets: []

# -- The [configuration file](configuration.md), less its header and `namespace`. Set `config.waitForPodsReady` to `null` to turn that off.
config:
  waitForPodsReady:
    timeout: 30m
  integrations:
    frameworks:
      - batch/job
      - jobset.x-k8s.io/jobset
      - kubeflow.org/jaxjob
      - kubeflow.org/mpijob
      - kubeflow.org/paddlejob
      - kubeflow.org/pytorchjob
      - kubeflow.org/tfjob
      - kubeflow.org/xgboostjob
      - pod
      - ray.io/raycluster
      - ray.io/rayjob
      - trainer.kubeflow.org/trainjob
  metrics:
    bindAddress: ":8443"
    enableClusterQueueResources: true

crds:
  # -- Creates and updates the CRDs of `kueue.x-k8s.io`. `false` leaves Kueue's own alone.
  kueue: true
  # -- Creates and updates the CRDs of job templates, in `kjobctl.x-k8s.io`.
  kjob: true

# -- Namespaces whose labelled Secrets the manager may read, and send to workers. Each must exist.
secretNamespaces: []

archive:
  # -- Runs [the archive](../operators/archive.md) beside a manager. It is left out if there is no storage for it.
  enabled: true
  # -- The StorageClass of its claim. Empty for the cluster's default.
  storageClass: ""
  # -- The size of that claim. Empty for `100Gi`, or for the size that the claim has already.
  size: ""
  # -- A claim of your own, in place of the chart's.
  existingClaim: ""
  # -- The group that is given the volume's files. `0` leaves that to the cluster, as OpenShift requires.
  fsGroup: 65532
  # -- A Secret whose keys become its environment variables: the credentials of `config.kfleet.archive.store`.
  storeSecret: ""
  # -- A Secret whose key `url` names a PostgreSQL database. With an object store too, it needs no claim.
  databaseSecret: ""
  # -- The number of its pods. One serves, and the others stand by. More than one needs both of those.
  replicas: 1
  # -- Its container's requests and limits.
  resources:
    requests:
      cpu: 100m
      memory: 256Mi
    limits:
      memory: 2Gi
  # -- Its environment variables, in addition to `env`. It shares the manager's volumes and scheduling too.
  env: []
  # -- Annotations of its service account, in addition to `serviceAccountAnnotations`.
  serviceAccountAnnotations: {}

monitoring:
  # -- Service accounts that may read the [metrics](../operators/monitoring.md), each as `namespace/name`.
  readers: []
  # -- Makes a ServiceMonitor. Needs the Prometheus Operator.
  serviceMonitor: false
  # -- Makes a PrometheusRule with the alerts. Needs the Prometheus Operator.
  alerts: false
  # -- Puts the dashboard in a ConfigMap that Grafana's sidecar finds.
  dashboard: false
  # -- Labels to add to the ServiceMonitor, the alerts and the dashboard, so that your Prometheus selects them.
  labels: {}

certManager:
  # -- Has cert-manager issue the serving certificate. Otherwise kfleet makes and renews its own.
  enabled: false
  # -- An issuer that fills in `ca.crt`. Empty for an authority that the chart has cert-manager make.
  issuerRef: {}

virtualNodes:
  # -- Gives each worker a [virtual Node](../operators/virtual-nodes.md), so that jobs can have mirror pods on the manager. Some managed clusters do not allow such Nodes.
  enabled: false
  # -- Where the leader answers for those Nodes' kubelets. The API server must be able to reach it.
  port: 10250
  # -- The most mirror pods of one job.
  maxPodsPerJob: 256
  # -- For an API server that verifies kubelets' certificates: their signer, such as `kubernetes.io/kubelet-serving`.
  signerName: ""
  # -- A mounted file with the authority of the API server's certificate for kubelets, if that is not the cluster's client authority.
  clientCAFile: ""

ports:
  # -- Where the pods serve the webhooks. The API server must be able to reach it.
  webhooks: 9443
  # -- Where the manager's pods serve the [aggregated API](../operators/aggregated-api.md). The API server must be able to reach it.
  userAPI: 9444
  # -- Where the pods serve `/healthz` and `/readyz`. The metrics' port is in `config.metrics.bindAddress`.
  probes: 8081
# -- Runs the pods in their nodes' network, for an API server that [cannot reach pods](../operators/install.md#networks).
hostNetwork: false

# -- The number of pods. One leads, and all serve the webhooks. With two or more there is a disruption budget.
replicas: 2
# -- The container's requests and limits. Memory grows with the number of jobs.
resources:
  requests:
    cpu: 500m
    memory: 512Mi
  limits:
    memory: 2Gi
# -- An existing PriorityClass. Empty for `kfleet-system`, which the chart makes: it is above any job's, and never preempts.
priorityClassName: ""
# -- The pods' node selector.
nodeSelector: {}
# -- The pods' tolerations.
tolerations: []
# -- The pods' affinity. They are spread over nodes without it too.
affinity: {}
# -- Labels the pods `control-plane: controller-manager`, which monitors made for Kueue select. Kueue's own Services select it too, so turn it off while a Kueue runs in this namespace. `admission: false` also turns it off.
controlPlaneLabel: true
# -- Labels to add to the pods.
podLabels: {}
# -- Annotations to add to the pods.
podAnnotations: {}
# -- Annotations to add to the service account, such as those of a cloud's workload identity.
serviceAccountAnnotations: {}
# -- Environment variables of the container, such as a proxy.
env: []
# -- Further volumes, such as workers' kubeconfig files.
volumes: []
# -- Where the container mounts those volumes.
volumeMounts: []
