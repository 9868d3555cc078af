# Made by `make generate`. Do not edit.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: kfleet-system
  labels:
    app.kubernetes.io/name: kfleet
    app.kubernetes.io/component: agent
    app.kubernetes.io/version: 0.2.0
    control-plane: controller-manager
value: 1000000000
preemptionPolicy: Never
description: For kfleet's own pods. No job preempts them, and they preempt no job.
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: kfleet-agent
  namespace: kueue-system
  labels:
    app.kubernetes.io/name: kfleet
    app.kubernetes.io/component: agent
    app.kubernetes.io/version: 0.2.0
    control-plane: controller-manager
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: kfleet
      app.kubernetes.io/component: agent
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kfleet-agent
  namespace: kueue-system
  labels:
    app.kubernetes.io/name: kfleet
    app.kubernetes.io/component: agent
    app.kubernetes.io/version: 0.2.0
    control-plane: controller-manager
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: kfleet-config
  namespace: kueue-system
  labels:
    app.kubernetes.io/name: kfleet
    app.kubernetes.io/component: agent
    app.kubernetes.io/version: 0.2.0
    control-plane: controller-manager
data:
  config.yaml: "apiVersion: config.kueue.x-k8s.io/v1beta2\nintegrations:\n  frameworks:\n  - batch/job\n
    \ - jobset.x-k8s.io/jobset\n  - kubeflow.org/jaxjob\n  - kubeflow.org/mpijob\n  - kubeflow.org/paddlejob\n
    \ - kubeflow.org/pytorchjob\n  - kubeflow.org/tfjob\n  - kubeflow.org/xgboostjob\n  - pod\n  - ray.io/raycluster\n
    \ - ray.io/rayjob\n  - trainer.kubeflow.org/trainjob\nkind: Configuration\nmetrics:\n  bindAddress:
    :8443\n  enableClusterQueueResources: true\nnamespace: kueue-system\nwaitForPodsReady:\n  timeout:
    30m\n"
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: kfleet-launcher
  namespace: kueue-system
  labels:
    app.kubernetes.io/name: kfleet
    app.kubernetes.io/component: agent
    app.kubernetes.io/version: 0.2.0
    control-plane: controller-manager
data:
  image: kfleet:0.2.0
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kueue-metrics-reader
  labels:
    app.kubernetes.io/name: kfleet
    app.kubernetes.io/component: agent
    app.kubernetes.io/version: 0.2.0
    control-plane: controller-manager
rules:
- nonResourceURLs:
  - /metrics
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kfleet-agent
  labels:
    app.kubernetes.io/name: kfleet
    app.kubernetes.io/component: agent
    app.kubernetes.io/version: 0.2.0
    control-plane: controller-manager
rules:
- apiGroups:
  - ''
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - ''
  resources:
  - limitranges
  - namespaces
  - nodes
  verbs:
  - list
  - watch
- apiGroups:
  - ''
  resources:
  - pods
  verbs:
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - ''
  resources:
  - pods/exec
  verbs:
  - create
  - get
- apiGroups:
  - ''
  resources:
  - pods/status
  verbs:
  - patch
- apiGroups:
  - ''
  resources:
  - podtemplates
  verbs:
  - create
  - delete
  - list
  - watch
- apiGroups:
  - admissionregistration.k8s.io
  resourceNames:
  - kfleet-webhook
  resources:
  - mutatingwebhookconfigurations
  - validatingwebhookconfigurations
  verbs:
  - get
  - patch
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions
  verbs:
  - list
- apiGroups:
  - apiextensions.k8s.io
  resourceNames:
  - admissionchecks.kueue.x-k8s.io
  - clusterqueues.kueue.x-k8s.io
  - cohorts.kueue.x-k8s.io
  - multikueueclusters.kueue.x-k8s.io
  - multikueueconfigs.kueue.x-k8s.io
  - provisioningrequestconfigs.kueue.x-k8s.io
  - resourceflavors.kueue.x-k8s.io
  - topologies.kueue.x-k8s.io
  - workloadpriorityclasses.kueue.x-k8s.io
  - localqueues.kueue.x-k8s.io
  - workloads.kueue.x-k8s.io
  resources:
  - customresourcedefinitions
  verbs:
  - patch
- apiGroups:
  - authentication.k8s.io
  resources:
  - tokenreviews
  verbs:
  - create
- apiGroups:
  - authorization.k8s.io
  resources:
  - subjectaccessreviews
  verbs:
  - create
- apiGroups:
  - autoscaling.x-k8s.io
  resources:
  - provisioningrequests
  verbs:
  - create
  - delete
  - list
  - watch
- apiGroups:
  - batch
  resources:
  - jobs
  verbs:
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - batch
  resources:
  - jobs/finalizers
  verbs:
  - update
- apiGroups:
  - batch
  resources:
  - jobs/status
  verbs:
  - patch
- apiGroups:
  - jobset.x-k8s.io
  resources:
  - jobsets
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - jobset.x-k8s.io
  resources:
  - jobsets/finalizers
  verbs:
  - update
- apiGroups:
  - jobset.x-k8s.io
  resources:
  - jobsets/status
  verbs:
  - patch
- apiGroups:
  - kfleet.io
  resources:
  - podjobs
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - kfleet.io
  resources:
  - podjobs/finalizers
  verbs:
  - update
- apiGroups:
  - kfleet.io
  resources:
  - podjobs/status
  verbs:
  - patch
- apiGroups:
  - kubeflow.org
  resources:
  - jaxjobs
  - mpijobs
  - paddlejobs
  - pytorchjobs
  - tfjobs
  - xgboostjobs
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - kubeflow.org
  resources:
  - jaxjobs/finalizers
  - mpijobs/finalizers
  - paddlejobs/finalizers
  - pytorchjobs/finalizers
  - tfjobs/finalizers
  - xgboostjobs/finalizers
  verbs:
  - update
- apiGroups:
  - kubeflow.org
  resources:
  - jaxjobs/status
  - mpijobs/status
  - paddlejobs/status
  - pytorchjobs/status
  - tfjobs/status
  - xgboostjobs/status
  verbs:
  - patch
- apiGroups:
  - kueue.x-k8s.io
  resources:
  - admissionchecks
  - clusterqueues
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - kueue.x-k8s.io
  resources:
  - admissionchecks/status
  - clusterqueues/status
  - cohorts/status
  - localqueues/status
  - workloads/status
  verbs:
  - patch
- apiGroups:
  - kueue.x-k8s.io
  resources:
  - cohorts
  - localqueues
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - kueue.x-k8s.io
  resources:
  - provisioningrequestconfigs
  - topologies
  - workloadpriorityclasses
  verbs:
  - list
  - watch
- apiGroups:
  - kueue.x-k8s.io
  resources:
  - resourceflavors
  verbs:
  - list
  - patch
  - watch
- apiGroups:
  - kueue.x-k8s.io
  resources:
  - workloads
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - kueue.x-k8s.io
  resources:
  - workloads/finalizers
  verbs:
  - update
- apiGroups:
  - node.k8s.io
  resources:
  - runtimeclasses
  verbs:
  - list
  - watch
- apiGroups:
  - ray.io
  resources:
  - rayclusters
  - rayjobs
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - ray.io
  resources:
  - rayclusters/finalizers
  - rayjobs/finalizers
  verbs:
  - update
- apiGroups:
  - ray.io
  resources:
  - rayclusters/status
  - rayjobs/status
  verbs:
  - patch
- apiGroups:
  - resource.k8s.io
  resources:
  - resourceclaimtemplates
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - scheduling.k8s.io
  resources:
  - priorityclasses
  verbs:
  - list
  - watch
- apiGroups:
  - trainer.kubeflow.org
  resources:
  - clustertrainingruntimes
  - trainingruntimes
  verbs:
  - get
- apiGroups:
  - trainer.kubeflow.org
  resources:
  - trainjobs
  verbs:
  - get
  - list
  - patch
  - watch
- apiGroups:
  - trainer.kubeflow.org
  resources:
  - trainjobs/finalizers
  verbs:
  - update
- apiGroups:
  - trainer.kubeflow.org
  resources:
  - trainjobs/status
  verbs:
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kfleet-batch-admin
  labels:
    app.kubernetes.io/name: kfleet
    app.kubernetes.io/component: agent
    app.kubernetes.io/version: 0.2.0
    control-plane: controller-manager
rules:
- apiGroups:
  - ''
  resources:
  - configmaps
  - pods/attach
  - pods/exec
  - pods/portforward
  verbs:
  - create
  - get
- apiGroups:
  - ''
  resourceNames:
  - kfleet-job-numbers
  resources:
  - configmaps
  verbs:
  - patch
- apiGroups:
  - ''
  resources:
  - events
  - namespaces
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ''
  resources:
  - pods
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - ''
  resources:
  - pods/log
  verbs:
  - get
- apiGroups:
  - ''
  resources:
  - secrets
  - services
  verbs:
  - create
- apiGroups:
  - batch
  resources:
  - jobs
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - jobset.x-k8s.io
  resources:
  - jobsets
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - kfleet.io
  resources:
  - budgets
  - podjobs
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - kjobctl.x-k8s.io
  resources:
  - applicationprofiles
  - jobtemplates
  - volumebundles
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - kubeflow.org
  resources:
  - jaxjobs
  - mpijobs
  - paddlejobs
  - pytorchjobs
  - tfjobs
  - xgboostjobs
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - kueue.x-k8s.io
  resources:
  - admissionchecks
  - clusterqueues
  - cohorts
  - localqueues
  - multikueueclusters
  - multikueueconfigs
  - provisioningrequestconfigs
  - resourceflavors
  - topologies
  - workloadpriorityclasses
  - workloads
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - metrics.k8s.io
  resources:
  - pods
  verbs:
  - list
- apiGroups:
  - ray.io
  resources:
  - rayclusters
  - rayjobs
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - resource.k8s.io
  resources:
  - resourceclaimtemplates
  verbs:
  - create
  - get
- apiGroups:
  - runs.kfleet.io
  resources:
  - blocks
  verbs:
  - create
  - list
- apiGroups:
  - runs.kfleet.io
  resources:
  - estimates
  verbs:
  - create
  - get
  - list
- apiGroups:
  - runs.kfleet.io
  resources:
  - outputs
  verbs:
  - delete
  - get
  - list
- apiGroups:
  - runs.kfleet.io
  resources:
  - positions
  verbs:
  - list
- apiGroups:
  - runs.kfleet.io
  resources:
  - runfiles/exec
  - runs/exec
  - runs/portforward
  verbs:
  - create
- apiGroups:
  - runs.kfleet.io
  resources:
  - runs
  - runs/events
  - runs/log
  - runs/metrics
  verbs:
  - get
- apiGroups:
  - runs.kfleet.io
  resources:
  - uploads
  verbs:
  - create
  - delete
  - get
  - list
- apiGroups:
  - trainer.kubeflow.org
  resources:
  - trainingruntimes
  - trainjobs
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - visibility.kueue.x-k8s.io
  resources:
  - clusterqueues/pendingworkloads
  - localqueues/pendingworkloads
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kfleet-batch-user
  labels:
    app.kubernetes.io/name: kfleet
    app.kubernetes.io/component: agent
    app.kubernetes.io/version: 0.2.0
    control-plane: controller-manager
rules:
- apiGroups:
  - ''
  resources:
  - configmaps
  - pods/attach
  - pods/exec
  - pods/portforward
  verbs:
  - create
  - get
- apiGroups:
  - ''
  resourceNames:
  - kfleet-job-numbers
  resources:
  - configmaps
  verbs:
  - patch
- apiGroups:
  - ''
  resources:
  - events
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ''
  resources:
  - pods
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - ''
  resources:
  - pods/log
  verbs:
  - get
- apiGroups:
  - ''
  resources:
  - secrets
  - services
  verbs:
  - create
- apiGroups:
  - batch
  resources:
  - jobs
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - jobset.x-k8s.io
  resources:
  - jobsets
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - kfleet.io
  resources:
  - podjobs
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - kjobctl.x-k8s.io
  resources:
  - applicationprofiles
  - jobtemplates
  - volumebundles
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - kubeflow.org
  resources:
  - jaxjobs
  - mpijobs
  - paddlejobs
  - pytorchjobs
  - tfjobs
  - xgboostjobs
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - kueue.x-k8s.io
  resources:
  - localqueues
  - workloads
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - metrics.k8s.io
  resources:
  - pods
  verbs:
  - list
- apiGroups:
  - ray.io
  resources:
  - rayclusters
  - rayjobs
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - resource.k8s.io
  resources:
  - resourceclaimtemplates
  verbs:
  - create
  - get
- apiGroups:
  - runs.kfleet.io
  resources:
  - blocks
  verbs:
  - create
  - list
- apiGroups:
  - runs.kfleet.io
  resources:
  - estimates
  verbs:
  - create
  - get
  - list
- apiGroups:
  - runs.kfleet.io
  resources:
  - outputs
  verbs:
  - delete
  - get
  - list
- apiGroups:
  - runs.kfleet.io
  resources:
  - positions
  verbs:
  - list
- apiGroups:
  - runs.kfleet.io
  resources:
  - runfiles/exec
  - runs/exec
  - runs/portforward
  verbs:
  - create
- apiGroups:
  - runs.kfleet.io
  resources:
  - runs
  - runs/events
  - runs/log
  - runs/metrics
  verbs:
  - get
- apiGroups:
  - runs.kfleet.io
  resources:
  - uploads
  verbs:
  - create
  - delete
  - get
  - list
- apiGroups:
  - trainer.kubeflow.org
  resources:
  - trainingruntimes
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - trainer.kubeflow.org
  resources:
  - trainjobs
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - update
  - watch
- apiGroups:
  - visibility.kueue.x-k8s.io
  resources:
  - localqueues/pendingworkloads
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kfleet-batch-viewer
  labels:
    app.kubernetes.io/name: kfleet
    app.kubernetes.io/component: agent
    app.kubernetes.io/version: 0.2.0
    control-plane: controller-manager
rules:
- apiGroups:
  - admissionregistration.k8s.io
  resourceNames:
  - kfleet-webhook
  resources:
  - mutatingwebhookconfigurations
  verbs:
  - get
- apiGroups:
  - kfleet.io
  resources:
  - budgets
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - kueue.x-k8s.io
  resources:
  - admissionchecks
  - clusterqueues
  - cohorts
  - multikueueclusters
  - multikueueconfigs
  - provisioningrequestconfigs
  - resourceflavors
  - topologies
  - workloadpriorityclasses
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - trainer.kubeflow.org
  resources:
  - clustertrainingruntimes
  verbs:
  - get
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kfleet-agent
  labels:
    app.kubernetes.io/name: kfleet
    app.kubernetes.io/component: agent
    app.kubernetes.io/version: 0.2.0
    control-plane: controller-manager
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: kfleet-agent
subjects:
- kind: ServiceAccount
  name: kfleet-agent
  namespace: kueue-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kfleet-agent
  namespace: kueue-system
  labels:
    app.kubernetes.io/name: kfleet
    app.kubernetes.io/component: agent
    app.kubernetes.io/version: 0.2.0
    control-plane: controller-manager
rules:
- apiGroups:
  - ''
  resources:
  - configmaps
  - secrets
  verbs:
  - create
- apiGroups:
  - ''
  resourceNames:
  - kfleet-versions
  resources:
  - configmaps
  verbs:
  - patch
- apiGroups:
  - ''
  resourceNames:
  - kfleet-webhook
  resources:
  - secrets
  verbs:
  - get
  - patch
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
  - get
  - list
  - patch
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kfleet-public
  namespace: kueue-system
  labels:
    app.kubernetes.io/name: kfleet
    app.kubernetes.io/component: agent
    app.kubernetes.io/version: 0.2.0
    control-plane: controller-manager
rules:
- apiGroups:
  - ''
  resourceNames:
  - kfleet-versions
  - kfleet-launcher
  resources:
  - configmaps
  verbs:
  - get
- apiGroups:
  - coordination.k8s.io
  resourceNames:
  - kfleet-manager-heartbeat
  resources:
  - leases
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: kfleet-agent
  namespace: kueue-system
  labels:
    app.kubernetes.io/name: kfleet
    app.kubernetes.io/component: agent
    app.kubernetes.io/version: 0.2.0
    control-plane: controller-manager
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: kfleet-agent
subjects:
- kind: ServiceAccount
  name: kfleet-agent
  namespace: kueue-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: kfleet-public
  namespace: kueue-system
  labels:
    app.kubernetes.io/name: kfleet
    app.kubernetes.io/component: agent
    app.kubernetes.io/version: 0.2.0
    control-plane: controller-manager
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: kfleet-public
subjects:
- apiGroup: rbac.authorization.k8s.io
  kind: Group
  name: system:authenticated
---
apiVersion: v1
kind: Service
metadata:
  name: kfleet-metrics
  namespace: kueue-system
  labels:
    app.kubernetes.io/name: kfleet
    app.kubernetes.io/component: agent
    app.kubernetes.io/version: 0.2.0
    control-plane: controller-manager
spec:
  selector:
    app.kubernetes.io/name: kfleet
    app.kubernetes.io/component: agent
  ports:
  - name: https
    port: 8443
    targetPort: metrics
---
apiVersion: v1
kind: Service
metadata:
  name: kfleet-webhook
  namespace: kueue-system
  labels:
    app.kubernetes.io/name: kfleet
    app.kubernetes.io/component: agent
    app.kubernetes.io/version: 0.2.0
    control-plane: controller-manager
spec:
  selector:
    app.kubernetes.io/name: kfleet
    app.kubernetes.io/component: agent
  ports:
  - name: webhooks
    port: 443
    targetPort: webhooks
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kfleet-agent
  namespace: kueue-system
  labels:
    app.kubernetes.io/name: kfleet
    app.kubernetes.io/component: agent
    app.kubernetes.io/version: 0.2.0
    control-plane: controller-manager
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: kfleet
      app.kubernetes.io/component: agent
  strategy:
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 1
  template:
    metadata:
      labels:
        app.kubernetes.io/component: agent
        app.kubernetes.io/name: kfleet
        app.kubernetes.io/version: 0.2.0
        control-plane: controller-manager
      annotations:
        kfleet.io/configuration-digest: 53c26b0acffeab75dc8a9e5b251c5c530a7e5ffac88d462067aacd9bebf0c5bb
    spec:
      serviceAccountName: kfleet-agent
      priorityClassName: kfleet-system
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: kfleet
            app.kubernetes.io/component: agent
      containers:
      - name: agent
        image: kfleet:0.2.0
        imagePullPolicy: IfNotPresent
        args:
        - agent
        - --config=/etc/kfleet/config.yaml
        - --listen=:8081
        ports:
        - name: probes
          containerPort: 8081
        - name: webhooks
          containerPort: 9443
        - name: metrics
          containerPort: 8443
        livenessProbe:
          httpGet:
            path: /healthz
            port: probes
          timeoutSeconds: 5
          failureThreshold: 6
        readinessProbe:
          httpGet:
            path: /readyz
            port: probes
          periodSeconds: 5
          timeoutSeconds: 5
        lifecycle:
          preStop:
            sleep:
              seconds: 5
        resources:
          limits:
            memory: 2Gi
          requests:
            cpu: 500m
            memory: 512Mi
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop:
            - ALL
        volumeMounts:
        - name: config
          mountPath: /etc/kfleet
          readOnly: true
        - name: tmp
          mountPath: /tmp
        - name: uploads
          mountPath: /var/tmp
      volumes:
      - name: config
        configMap:
          name: kfleet-config
      - name: tmp
        emptyDir:
          medium: Memory
          sizeLimit: 16Mi
      - name: uploads
        emptyDir: {}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: kfleet-webhook
  labels:
    app.kubernetes.io/name: kfleet
    app.kubernetes.io/component: agent
    app.kubernetes.io/version: 0.2.0
    control-plane: controller-manager
webhooks:
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: kfleet-webhook
      namespace: kueue-system
      path: /mutate/time-limits-of-jobs
  failurePolicy: Fail
  matchConditions:
  - expression: '!object.metadata.?labels[?''kueue.x-k8s.io/multikueue-origin''].hasValue()'
    name: condition-1
  - expression: object.metadata.?labels[?'kueue.x-k8s.io/queue-name'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/queue-name']
      || object.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds']
      || object.spec.?activeDeadlineSeconds != oldObject.spec.?activeDeadlineSeconds || object.spec.?backoffLimit
      != oldObject.spec.?backoffLimit || object.spec.?maxFailedIndexes != oldObject.spec.?maxFailedIndexes
      || object.metadata.?annotations[?'kfleet.io/submission'] != oldObject.metadata.?annotations[?'kfleet.io/submission']
    name: condition-2
  matchPolicy: Equivalent
  name: time-limits-of-jobs.kfleet.io
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kueue-system
  objectSelector:
    matchExpressions:
    - key: kueue.x-k8s.io/queue-name
      operator: Exists
  rules:
  - apiGroups:
    - batch
    apiVersions:
    - v1
    operations:
    - UPDATE
    resources:
    - jobs
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: kfleet-webhook
      namespace: kueue-system
      path: /mutate/secret-check
  failurePolicy: Fail
  matchPolicy: Equivalent
  name: secret-check.kfleet.io
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kueue-system
  objectSelector:
    matchLabels:
      kfleet.io/secret-check: 'true'
  rules:
  - apiGroups:
    - batch
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - jobs
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: kfleet-webhook
      namespace: kueue-system
      path: /mutate/time-limits-of-custom-jobs-08a0e0
  failurePolicy: Fail
  matchConditions:
  - expression: '!object.metadata.?labels[?''kueue.x-k8s.io/multikueue-origin''].hasValue()'
    name: condition-1
  - expression: object.metadata.?labels[?'kueue.x-k8s.io/queue-name'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/queue-name']
      || object.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds']
    name: condition-2
  matchPolicy: Equivalent
  name: time-limits-of-custom-jobs-08a0e0.kfleet.io
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kueue-system
  objectSelector:
    matchExpressions:
    - key: kueue.x-k8s.io/queue-name
      operator: Exists
  rules:
  - apiGroups:
    - jobset.x-k8s.io
    apiVersions:
    - v1alpha2
    operations:
    - UPDATE
    resources:
    - jobsets
  - apiGroups:
    - kfleet.io
    apiVersions:
    - v1alpha1
    operations:
    - UPDATE
    resources:
    - podjobs
  - apiGroups:
    - ray.io
    apiVersions:
    - v1
    operations:
    - UPDATE
    resources:
    - rayclusters
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: kfleet-webhook
      namespace: kueue-system
      path: /mutate/time-limits-of-custom-jobs-8f4569
  failurePolicy: Fail
  matchConditions:
  - expression: '!object.metadata.?labels[?''kueue.x-k8s.io/multikueue-origin''].hasValue()'
    name: condition-1
  - expression: object.metadata.?labels[?'kueue.x-k8s.io/queue-name'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/queue-name']
      || object.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds']
      || object.spec.?runPolicy.?activeDeadlineSeconds != oldObject.spec.?runPolicy.?activeDeadlineSeconds
      || object.spec.?runPolicy.?backoffLimit != oldObject.spec.?runPolicy.?backoffLimit
    name: condition-2
  matchPolicy: Equivalent
  name: time-limits-of-custom-jobs-8f4569.kfleet.io
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kueue-system
  objectSelector:
    matchExpressions:
    - key: kueue.x-k8s.io/queue-name
      operator: Exists
  rules:
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - v1
    operations:
    - UPDATE
    resources:
    - jaxjobs
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - v2beta1
    operations:
    - UPDATE
    resources:
    - mpijobs
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - v1
    operations:
    - UPDATE
    resources:
    - paddlejobs
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - v1
    operations:
    - UPDATE
    resources:
    - pytorchjobs
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - v1
    operations:
    - UPDATE
    resources:
    - tfjobs
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - v1
    operations:
    - UPDATE
    resources:
    - xgboostjobs
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: kfleet-webhook
      namespace: kueue-system
      path: /mutate/time-limits-of-custom-jobs-98970e
  failurePolicy: Fail
  matchConditions:
  - expression: '!object.metadata.?labels[?''kueue.x-k8s.io/multikueue-origin''].hasValue()'
    name: condition-1
  - expression: object.metadata.?labels[?'kueue.x-k8s.io/queue-name'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/queue-name']
      || object.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds']
      || object.spec.?activeDeadlineSeconds != oldObject.spec.?activeDeadlineSeconds
    name: condition-2
  matchPolicy: Equivalent
  name: time-limits-of-custom-jobs-98970e.kfleet.io
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kueue-system
  objectSelector:
    matchExpressions:
    - key: kueue.x-k8s.io/queue-name
      operator: Exists
  rules:
  - apiGroups:
    - trainer.kubeflow.org
    apiVersions:
    - v1alpha1
    operations:
    - UPDATE
    resources:
    - trainjobs
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: kfleet-webhook
      namespace: kueue-system
      path: /mutate/time-limits-of-custom-jobs-fd972e
  failurePolicy: Fail
  matchConditions:
  - expression: '!object.metadata.?labels[?''kueue.x-k8s.io/multikueue-origin''].hasValue()'
    name: condition-1
  - expression: object.metadata.?labels[?'kueue.x-k8s.io/queue-name'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/queue-name']
      || object.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds']
      || object.spec.?activeDeadlineSeconds != oldObject.spec.?activeDeadlineSeconds || object.spec.?backoffLimit
      != oldObject.spec.?backoffLimit
    name: condition-2
  matchPolicy: Equivalent
  name: time-limits-of-custom-jobs-fd972e.kfleet.io
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kueue-system
  objectSelector:
    matchExpressions:
    - key: kueue.x-k8s.io/queue-name
      operator: Exists
  rules:
  - apiGroups:
    - ray.io
    apiVersions:
    - v1
    operations:
    - UPDATE
    resources:
    - rayjobs
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: kfleet-webhook
      namespace: kueue-system
      path: /mutate/pods
  failurePolicy: Fail
  matchConditions:
  - expression: '!((object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
      && owner.kind in [''Job'', ''JobSet'', ''PyTorchJob'', ''TrainJob'', ''RayJob'', ''RayCluster'',
      ''MPIJob'', ''TFJob'', ''XGBoostJob'', ''PaddleJob'', ''JAXJob'', ''PodJob'']) || [''kfleet.io/job-uid'',
      ''kueue.x-k8s.io/podset'', ''kfleet.io/workload-uid'', ''kfleet.io/mirror'', ''kfleet.io/mirror-of''].exists(key,
      object.metadata.?labels[?key].hasValue())) && (authorizer.group('''').resource(''pods'').check(''create'').allowed()
      || authorizer.group(''apps'').resource(''replicasets'').namespace(request.namespace).check(''create'').allowed()))'
    name: condition-1
  matchPolicy: Equivalent
  name: pods.kfleet.io
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kueue-system
  objectSelector:
    matchExpressions:
    - key: kueue.x-k8s.io/queue-name
      operator: Exists
  rules:
  - apiGroups:
    - ''
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - pods
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: kfleet-webhook
      namespace: kueue-system
      path: /mutate/jobs
  failurePolicy: Fail
  matchConditions:
  - expression: request.operation == 'CREATE' || object.metadata.?labels.orValue({}).exists(key, key.startsWith('kfleet.io/')
      && !(key in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue',
      'kfleet.io/array-uid', 'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited', 'kfleet.io/begin',
      'kfleet.io/cancel-on', 'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo',
      'kfleet.io/chunk', 'kfleet.io/chunk-closing', 'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid',
      'kfleet.io/deleted-pods', 'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/devices',
      'kfleet.io/exports-from', 'kfleet.io/fence-epoch', 'kfleet.io/files', 'kfleet.io/fits-a-worker',
      'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/interrupted', 'kfleet.io/job-number', 'kfleet.io/job-spec',
      'kfleet.io/job-uid', 'kfleet.io/limits', 'kfleet.io/manager-id', 'kfleet.io/member', 'kfleet.io/mirror',
      'kfleet.io/mirror-of', 'kfleet.io/missing-priority-class', 'kfleet.io/node-answers', 'kfleet.io/node-questions',
      'kfleet.io/on-disruption', 'kfleet.io/placement', 'kfleet.io/pod-selector', 'kfleet.io/priority-source',
      'kfleet.io/progress', 'kfleet.io/queued-at', 'kfleet.io/record', 'kfleet.io/registered', 'kfleet.io/rejected',
      'kfleet.io/remainder', 'kfleet.io/remote-uid', 'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/runtime',
      'kfleet.io/secret-check', 'kfleet.io/standby-for', 'kfleet.io/stopped-run', 'kfleet.io/storage-worker',
      'kfleet.io/submission', 'kfleet.io/submitted-with', 'kfleet.io/submitter', 'kfleet.io/tail-of',
      'kfleet.io/task-ids', 'kfleet.io/too-slow', 'kfleet.io/unrecorded-job', 'kfleet.io/v1beta1-fields',
      'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/virtual-node', 'kfleet.io/withheld',
      'kfleet.io/worker', 'kfleet.io/worker-id', 'kfleet.io/worker-quotas', 'kfleet.io/workload-name',
      'kfleet.io/workload-uid']) && (oldObject == null || oldObject.metadata.?labels[?key] != object.metadata.?labels[?key]))
      || object.metadata.?annotations.orValue({}).exists(key, key.startsWith('kfleet.io/') && !(key in
      ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue', 'kfleet.io/array-uid',
      'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited', 'kfleet.io/begin', 'kfleet.io/cancel-on',
      'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
      'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods', 'kfleet.io/dependency',
      'kfleet.io/dependency-state', 'kfleet.io/devices', 'kfleet.io/exports-from', 'kfleet.io/fence-epoch',
      'kfleet.io/files', 'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/interrupted',
      'kfleet.io/job-number', 'kfleet.io/job-spec', 'kfleet.io/job-uid', 'kfleet.io/limits', 'kfleet.io/manager-id',
      'kfleet.io/member', 'kfleet.io/mirror', 'kfleet.io/mirror-of', 'kfleet.io/missing-priority-class',
      'kfleet.io/node-answers', 'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement',
      'kfleet.io/pod-selector', 'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at',
      'kfleet.io/record', 'kfleet.io/registered', 'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/remote-uid',
      'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/runtime', 'kfleet.io/secret-check', 'kfleet.io/standby-for',
      'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission', 'kfleet.io/submitted-with',
      'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/too-slow', 'kfleet.io/unrecorded-job',
      'kfleet.io/v1beta1-fields', 'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/virtual-node',
      'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id', 'kfleet.io/worker-quotas', 'kfleet.io/workload-name',
      'kfleet.io/workload-uid']) && (oldObject == null || oldObject.metadata.?annotations[?key] != object.metadata.?annotations[?key]))
      || object.metadata.?annotations.orValue({}).exists(key, key in ['kueue.x-k8s.io/admission-gated-by',
      'kueue.x-k8s.io/elastic-job', 'kueue.x-k8s.io/priority-boost', 'kueue.x-k8s.io/safe-to-forcefully-delete',
      'kueue.x-k8s.io/workload-allowed-resource-flavors'] && (oldObject == null || oldObject.metadata.?annotations[?key]
      != object.metadata.?annotations[?key])) || object.metadata.?labels[?'kueue.x-k8s.io/queue-name']
      != oldObject.metadata.?labels[?'kueue.x-k8s.io/queue-name'] || object.metadata.?labels[?'kueue.x-k8s.io/priority-class']
      != oldObject.metadata.?labels[?'kueue.x-k8s.io/priority-class'] || object.metadata.?labels[?'kueue.x-k8s.io/prebuilt-workload-name']
      != oldObject.metadata.?labels[?'kueue.x-k8s.io/prebuilt-workload-name'] || object.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds']
      != oldObject.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds'] || object.metadata.?annotations[?'kueue.x-k8s.io/job-completions-equal-parallelism']
      != oldObject.metadata.?annotations[?'kueue.x-k8s.io/job-completions-equal-parallelism'] || object.metadata.?annotations[?'kueue.x-k8s.io/prebuilt-workload-name']
      != oldObject.metadata.?annotations[?'kueue.x-k8s.io/prebuilt-workload-name'] || object.metadata.?annotations[?'kueue.x-k8s.io/job-min-parallelism']
      != oldObject.metadata.?annotations[?'kueue.x-k8s.io/job-min-parallelism'] || object.metadata.?annotations[?'kfleet.io/spread']
      != oldObject.metadata.?annotations[?'kfleet.io/spread'] || object.metadata.?annotations[?'kfleet.io/upload']
      != oldObject.metadata.?annotations[?'kfleet.io/upload'] || object.metadata.?annotations[?'kfleet.io/outputs']
      != oldObject.metadata.?annotations[?'kfleet.io/outputs'] || object.metadata.?annotations[?'kfleet.io/changed-outputs']
      != oldObject.metadata.?annotations[?'kfleet.io/changed-outputs'] || object.metadata.?annotations[?'kfleet.io/checkpoint']
      != oldObject.metadata.?annotations[?'kfleet.io/checkpoint'] || object.metadata.?annotations[?'kfleet.io/checkpoint-every']
      != oldObject.metadata.?annotations[?'kfleet.io/checkpoint-every'] || object.metadata.?annotations[?'kfleet.io/inputs']
      != oldObject.metadata.?annotations[?'kfleet.io/inputs'] || object.metadata.?annotations[?'kfleet.io/submitter']
      != oldObject.metadata.?annotations[?'kfleet.io/submitter']
    name: condition-1
  - expression: request.operation != 'CREATE' || !object.metadata.?labels[?'kueue.x-k8s.io/multikueue-origin'].hasValue()
      || !object.spec.?suspend.orValue(false)
    name: condition-2
  matchPolicy: Equivalent
  name: jobs.kfleet.io
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kueue-system
  objectSelector:
    matchExpressions:
    - key: kueue.x-k8s.io/queue-name
      operator: Exists
  reinvocationPolicy: IfNeeded
  rules:
  - apiGroups:
    - batch
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - jobs
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: kfleet-webhook
      namespace: kueue-system
      path: /mutate/late-label-jobs
  failurePolicy: Ignore
  matchConditions:
  - expression: '!object.metadata.?managedFields.orValue([]).exists(entry, entry.?fieldsV1[?''f:metadata''][?''f:labels''][?''f:kueue.x-k8s.io/queue-name''].hasValue())'
    name: condition-1
  - expression: request.operation != 'CREATE' || !object.metadata.?labels[?'kueue.x-k8s.io/multikueue-origin'].hasValue()
      || !object.spec.?suspend.orValue(false)
    name: condition-2
  matchPolicy: Equivalent
  name: late-label-jobs.kfleet.io
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kueue-system
  objectSelector: {}
  reinvocationPolicy: IfNeeded
  rules:
  - apiGroups:
    - batch
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - jobs
  sideEffects: None
  timeoutSeconds: 1
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: kfleet-webhook
      namespace: kueue-system
      path: /mutate/custom-jobs-b88af0
  failurePolicy: Fail
  matchConditions:
  - expression: request.operation == 'CREATE' || object.metadata.?labels.orValue({}).exists(key, key.startsWith('kfleet.io/')
      && !(key in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue',
      'kfleet.io/array-uid', 'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited', 'kfleet.io/begin',
      'kfleet.io/cancel-on', 'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo',
      'kfleet.io/chunk', 'kfleet.io/chunk-closing', 'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid',
      'kfleet.io/deleted-pods', 'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/devices',
      'kfleet.io/exports-from', 'kfleet.io/fence-epoch', 'kfleet.io/files', 'kfleet.io/fits-a-worker',
      'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/interrupted', 'kfleet.io/job-number', 'kfleet.io/job-spec',
      'kfleet.io/job-uid', 'kfleet.io/limits', 'kfleet.io/manager-id', 'kfleet.io/member', 'kfleet.io/mirror',
      'kfleet.io/mirror-of', 'kfleet.io/missing-priority-class', 'kfleet.io/node-answers', 'kfleet.io/node-questions',
      'kfleet.io/on-disruption', 'kfleet.io/placement', 'kfleet.io/pod-selector', 'kfleet.io/priority-source',
      'kfleet.io/progress', 'kfleet.io/queued-at', 'kfleet.io/record', 'kfleet.io/registered', 'kfleet.io/rejected',
      'kfleet.io/remainder', 'kfleet.io/remote-uid', 'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/runtime',
      'kfleet.io/secret-check', 'kfleet.io/standby-for', 'kfleet.io/stopped-run', 'kfleet.io/storage-worker',
      'kfleet.io/submission', 'kfleet.io/submitted-with', 'kfleet.io/submitter', 'kfleet.io/tail-of',
      'kfleet.io/task-ids', 'kfleet.io/too-slow', 'kfleet.io/unrecorded-job', 'kfleet.io/v1beta1-fields',
      'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/virtual-node', 'kfleet.io/withheld',
      'kfleet.io/worker', 'kfleet.io/worker-id', 'kfleet.io/worker-quotas', 'kfleet.io/workload-name',
      'kfleet.io/workload-uid']) && (oldObject == null || oldObject.metadata.?labels[?key] != object.metadata.?labels[?key]))
      || object.metadata.?annotations.orValue({}).exists(key, key.startsWith('kfleet.io/') && !(key in
      ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue', 'kfleet.io/array-uid',
      'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited', 'kfleet.io/begin', 'kfleet.io/cancel-on',
      'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
      'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods', 'kfleet.io/dependency',
      'kfleet.io/dependency-state', 'kfleet.io/devices', 'kfleet.io/exports-from', 'kfleet.io/fence-epoch',
      'kfleet.io/files', 'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/interrupted',
      'kfleet.io/job-number', 'kfleet.io/job-spec', 'kfleet.io/job-uid', 'kfleet.io/limits', 'kfleet.io/manager-id',
      'kfleet.io/member', 'kfleet.io/mirror', 'kfleet.io/mirror-of', 'kfleet.io/missing-priority-class',
      'kfleet.io/node-answers', 'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement',
      'kfleet.io/pod-selector', 'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at',
      'kfleet.io/record', 'kfleet.io/registered', 'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/remote-uid',
      'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/runtime', 'kfleet.io/secret-check', 'kfleet.io/standby-for',
      'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission', 'kfleet.io/submitted-with',
      'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/too-slow', 'kfleet.io/unrecorded-job',
      'kfleet.io/v1beta1-fields', 'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/virtual-node',
      'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id', 'kfleet.io/worker-quotas', 'kfleet.io/workload-name',
      'kfleet.io/workload-uid']) && (oldObject == null || oldObject.metadata.?annotations[?key] != object.metadata.?annotations[?key]))
      || object.metadata.?annotations.orValue({}).exists(key, key in ['kueue.x-k8s.io/admission-gated-by',
      'kueue.x-k8s.io/elastic-job', 'kueue.x-k8s.io/priority-boost', 'kueue.x-k8s.io/safe-to-forcefully-delete',
      'kueue.x-k8s.io/workload-allowed-resource-flavors'] && (oldObject == null || oldObject.metadata.?annotations[?key]
      != object.metadata.?annotations[?key])) || object.metadata.?labels[?'kueue.x-k8s.io/queue-name']
      != oldObject.metadata.?labels[?'kueue.x-k8s.io/queue-name'] || object.metadata.?labels[?'kueue.x-k8s.io/priority-class']
      != oldObject.metadata.?labels[?'kueue.x-k8s.io/priority-class'] || object.metadata.?labels[?'kueue.x-k8s.io/prebuilt-workload-name']
      != oldObject.metadata.?labels[?'kueue.x-k8s.io/prebuilt-workload-name'] || object.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds']
      != oldObject.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds'] || object.metadata.?annotations[?'kueue.x-k8s.io/job-completions-equal-parallelism']
      != oldObject.metadata.?annotations[?'kueue.x-k8s.io/job-completions-equal-parallelism'] || object.metadata.?annotations[?'kueue.x-k8s.io/prebuilt-workload-name']
      != oldObject.metadata.?annotations[?'kueue.x-k8s.io/prebuilt-workload-name'] || object.metadata.?annotations[?'kueue.x-k8s.io/job-min-parallelism']
      != oldObject.metadata.?annotations[?'kueue.x-k8s.io/job-min-parallelism'] || object.metadata.?annotations[?'kfleet.io/spread']
      != oldObject.metadata.?annotations[?'kfleet.io/spread'] || object.metadata.?annotations[?'kfleet.io/upload']
      != oldObject.metadata.?annotations[?'kfleet.io/upload'] || object.metadata.?annotations[?'kfleet.io/outputs']
      != oldObject.metadata.?annotations[?'kfleet.io/outputs'] || object.metadata.?annotations[?'kfleet.io/changed-outputs']
      != oldObject.metadata.?annotations[?'kfleet.io/changed-outputs'] || object.metadata.?annotations[?'kfleet.io/checkpoint']
      != oldObject.metadata.?annotations[?'kfleet.io/checkpoint'] || object.metadata.?annotations[?'kfleet.io/checkpoint-every']
      != oldObject.metadata.?annotations[?'kfleet.io/checkpoint-every'] || object.metadata.?annotations[?'kfleet.io/inputs']
      != oldObject.metadata.?annotations[?'kfleet.io/inputs'] || object.metadata.?annotations[?'kfleet.io/submitter']
      != oldObject.metadata.?annotations[?'kfleet.io/submitter'] || object.metadata.?annotations[?'kfleet.io/runtime']
      != oldObject.metadata.?annotations[?'kfleet.io/runtime']
    name: condition-1
  - expression: request.operation != 'CREATE' || !object.metadata.?labels[?'kueue.x-k8s.io/multikueue-origin'].hasValue()
      || !object.spec.?suspend.orValue(false)
    name: condition-2
  matchPolicy: Equivalent
  name: custom-jobs-b88af0.kfleet.io
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kueue-system
  objectSelector:
    matchExpressions:
    - key: kueue.x-k8s.io/queue-name
      operator: Exists
  reinvocationPolicy: IfNeeded
  rules:
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - jaxjobs
  - apiGroups:
    - jobset.x-k8s.io
    apiVersions:
    - v1alpha2
    operations:
    - CREATE
    - UPDATE
    resources:
    - jobsets
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - v2beta1
    operations:
    - CREATE
    - UPDATE
    resources:
    - mpijobs
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - paddlejobs
  - apiGroups:
    - kfleet.io
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - podjobs
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - pytorchjobs
  - apiGroups:
    - ray.io
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - rayclusters
  - apiGroups:
    - ray.io
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - rayjobs
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - tfjobs
  - apiGroups:
    - trainer.kubeflow.org
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - trainjobs
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - xgboostjobs
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: kfleet-webhook
      namespace: kueue-system
      path: /mutate/late-label-custom-jobs-411f1c
  failurePolicy: Ignore
  matchConditions:
  - expression: '!object.metadata.?managedFields.orValue([]).exists(entry, entry.?fieldsV1[?''f:metadata''][?''f:labels''][?''f:kueue.x-k8s.io/queue-name''].hasValue())'
    name: condition-1
  - expression: request.operation != 'CREATE' || !object.metadata.?labels[?'kueue.x-k8s.io/multikueue-origin'].hasValue()
      || !object.spec.?suspend.orValue(false)
    name: condition-2
  matchPolicy: Equivalent
  name: late-label-custom-jobs-411f1c.kfleet.io
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kueue-system
  objectSelector: {}
  reinvocationPolicy: IfNeeded
  rules:
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - jaxjobs
  - apiGroups:
    - jobset.x-k8s.io
    apiVersions:
    - v1alpha2
    operations:
    - CREATE
    resources:
    - jobsets
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - v2beta1
    operations:
    - CREATE
    resources:
    - mpijobs
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - paddlejobs
  - apiGroups:
    - kfleet.io
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    resources:
    - podjobs
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - pytorchjobs
  - apiGroups:
    - ray.io
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - rayclusters
  - apiGroups:
    - ray.io
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - rayjobs
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - tfjobs
  - apiGroups:
    - trainer.kubeflow.org
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    resources:
    - trainjobs
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - xgboostjobs
  sideEffects: None
  timeoutSeconds: 1
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: kfleet-webhook
  labels:
    app.kubernetes.io/name: kfleet
    app.kubernetes.io/component: agent
    app.kubernetes.io/version: 0.2.0
    control-plane: controller-manager
webhooks:
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: kfleet-webhook
      namespace: kueue-system
      path: /validate/cohorts
  failurePolicy: Fail
  matchConditions:
  - expression: has(object.spec) && !has(object.metadata.deletionTimestamp)
    name: condition-1
  - expression: oldObject == null || !has(oldObject.spec) || object.spec != oldObject.spec
    name: condition-2
  matchPolicy: Equivalent
  name: cohorts.kfleet.io
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kueue-system
  objectSelector: {}
  rules:
  - apiGroups:
    - kueue.x-k8s.io
    apiVersions:
    - v1beta2
    operations:
    - CREATE
    - UPDATE
    resources:
    - cohorts
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: kfleet-webhook
      namespace: kueue-system
      path: /validate/admissionchecks
  failurePolicy: Fail
  matchConditions:
  - expression: has(object.spec) && !has(object.metadata.deletionTimestamp)
    name: condition-1
  - expression: oldObject == null || !has(oldObject.spec) || object.spec != oldObject.spec
    name: condition-2
  matchPolicy: Equivalent
  name: admissionchecks.kfleet.io
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kueue-system
  objectSelector: {}
  rules:
  - apiGroups:
    - kueue.x-k8s.io
    apiVersions:
    - v1beta2
    operations:
    - CREATE
    - UPDATE
    resources:
    - admissionchecks
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: kfleet-webhook
      namespace: kueue-system
      path: /validate/clusterqueues
  failurePolicy: Fail
  matchConditions:
  - expression: has(object.spec) && !has(object.metadata.deletionTimestamp)
    name: condition-1
  - expression: oldObject == null || !has(oldObject.spec) || object.spec != oldObject.spec
    name: condition-2
  matchPolicy: Equivalent
  name: clusterqueues.kfleet.io
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kueue-system
  objectSelector: {}
  rules:
  - apiGroups:
    - kueue.x-k8s.io
    apiVersions:
    - v1beta2
    operations:
    - CREATE
    - UPDATE
    resources:
    - clusterqueues
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: kfleet-webhook
      namespace: kueue-system
      path: /validate/localqueues
  failurePolicy: Fail
  matchConditions:
  - expression: has(object.spec) && !has(object.metadata.deletionTimestamp)
    name: condition-1
  - expression: oldObject == null || !has(oldObject.spec) || object.spec != oldObject.spec
    name: condition-2
  matchPolicy: Equivalent
  name: localqueues.kfleet.io
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kueue-system
  objectSelector: {}
  rules:
  - apiGroups:
    - kueue.x-k8s.io
    apiVersions:
    - v1beta2
    operations:
    - CREATE
    - UPDATE
    resources:
    - localqueues
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: kfleet-webhook
      namespace: kueue-system
      path: /validate/multikueueclusters
  failurePolicy: Fail
  matchConditions:
  - expression: has(object.spec) && !has(object.metadata.deletionTimestamp)
    name: condition-1
  - expression: oldObject == null || !has(oldObject.spec) || object.spec != oldObject.spec
    name: condition-2
  matchPolicy: Equivalent
  name: multikueueclusters.kfleet.io
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kueue-system
  objectSelector: {}
  rules:
  - apiGroups:
    - kueue.x-k8s.io
    apiVersions:
    - v1beta2
    operations:
    - CREATE
    - UPDATE
    resources:
    - multikueueclusters
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: kfleet-webhook
      namespace: kueue-system
      path: /validate/resourceflavors
  failurePolicy: Fail
  matchConditions:
  - expression: has(object.spec) && !has(object.metadata.deletionTimestamp)
    name: condition-1
  - expression: oldObject == null || !has(oldObject.spec) || object.spec != oldObject.spec
    name: condition-2
  matchPolicy: Equivalent
  name: resourceflavors.kfleet.io
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kueue-system
  objectSelector: {}
  rules:
  - apiGroups:
    - kueue.x-k8s.io
    apiVersions:
    - v1beta2
    operations:
    - CREATE
    - UPDATE
    resources:
    - resourceflavors
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: kfleet-webhook
      namespace: kueue-system
      path: /validate/workloads
  failurePolicy: Fail
  matchConditions:
  - expression: '!has(object.metadata.ownerReferences) || size(object.metadata.ownerReferences) == 0'
    name: condition-1
  - expression: '!has(object.metadata.labels) || !(''kueue.x-k8s.io/multikueue-origin'' in object.metadata.labels)'
    name: condition-2
  - expression: oldObject == null || object.spec.podSets != oldObject.spec.podSets
    name: condition-3
  - expression: '!has(object.metadata.deletionTimestamp)'
    name: condition-4
  matchPolicy: Equivalent
  name: workloads.kfleet.io
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kueue-system
  objectSelector: {}
  rules:
  - apiGroups:
    - kueue.x-k8s.io
    apiVersions:
    - v1beta2
    operations:
    - CREATE
    - UPDATE
    resources:
    - workloads
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: kfleet-webhook
      namespace: kueue-system
      path: /validate/keys-of-clusterqueues
  failurePolicy: Fail
  matchConditions:
  - expression: object.metadata.?labels.orValue({}).exists(key, key.startsWith('kfleet.io/') && !(key
      in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue', 'kfleet.io/array-uid',
      'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited', 'kfleet.io/begin', 'kfleet.io/cancel-on',
      'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
      'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods', 'kfleet.io/dependency',
      'kfleet.io/dependency-state', 'kfleet.io/devices', 'kfleet.io/exports-from', 'kfleet.io/fence-epoch',
      'kfleet.io/files', 'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/interrupted',
      'kfleet.io/job-number', 'kfleet.io/job-spec', 'kfleet.io/job-uid', 'kfleet.io/limits', 'kfleet.io/manager-id',
      'kfleet.io/member', 'kfleet.io/mirror', 'kfleet.io/mirror-of', 'kfleet.io/missing-priority-class',
      'kfleet.io/node-answers', 'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement',
      'kfleet.io/pod-selector', 'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at',
      'kfleet.io/record', 'kfleet.io/registered', 'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/remote-uid',
      'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/runtime', 'kfleet.io/secret-check', 'kfleet.io/standby-for',
      'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission', 'kfleet.io/submitted-with',
      'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/too-slow', 'kfleet.io/unrecorded-job',
      'kfleet.io/v1beta1-fields', 'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/virtual-node',
      'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id', 'kfleet.io/worker-quotas', 'kfleet.io/workload-name',
      'kfleet.io/workload-uid']) && (oldObject == null || oldObject.metadata.?labels[?key] != object.metadata.?labels[?key]))
      || object.metadata.?annotations.orValue({}).exists(key, key.startsWith('kfleet.io/') && !(key in
      ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue', 'kfleet.io/array-uid',
      'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited', 'kfleet.io/begin', 'kfleet.io/cancel-on',
      'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
      'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods', 'kfleet.io/dependency',
      'kfleet.io/dependency-state', 'kfleet.io/devices', 'kfleet.io/exports-from', 'kfleet.io/fence-epoch',
      'kfleet.io/files', 'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/interrupted',
      'kfleet.io/job-number', 'kfleet.io/job-spec', 'kfleet.io/job-uid', 'kfleet.io/limits', 'kfleet.io/manager-id',
      'kfleet.io/member', 'kfleet.io/mirror', 'kfleet.io/mirror-of', 'kfleet.io/missing-priority-class',
      'kfleet.io/node-answers', 'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement',
      'kfleet.io/pod-selector', 'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at',
      'kfleet.io/record', 'kfleet.io/registered', 'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/remote-uid',
      'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/runtime', 'kfleet.io/secret-check', 'kfleet.io/standby-for',
      'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission', 'kfleet.io/submitted-with',
      'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/too-slow', 'kfleet.io/unrecorded-job',
      'kfleet.io/v1beta1-fields', 'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/virtual-node',
      'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id', 'kfleet.io/worker-quotas', 'kfleet.io/workload-name',
      'kfleet.io/workload-uid']) && (oldObject == null || oldObject.metadata.?annotations[?key] != object.metadata.?annotations[?key]))
    name: condition-1
  matchPolicy: Equivalent
  name: keys-of-clusterqueues.kfleet.io
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kueue-system
  objectSelector: {}
  rules:
  - apiGroups:
    - kueue.x-k8s.io
    apiVersions:
    - v1beta2
    operations:
    - CREATE
    - UPDATE
    resources:
    - clusterqueues
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: kfleet-webhook
      namespace: kueue-system
      path: /validate/keys-of-localqueues
  failurePolicy: Fail
  matchConditions:
  - expression: object.metadata.?labels.orValue({}).exists(key, key.startsWith('kfleet.io/') && !(key
      in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue', 'kfleet.io/array-uid',
      'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited', 'kfleet.io/begin', 'kfleet.io/cancel-on',
      'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
      'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods', 'kfleet.io/dependency',
      'kfleet.io/dependency-state', 'kfleet.io/devices', 'kfleet.io/exports-from', 'kfleet.io/fence-epoch',
      'kfleet.io/files', 'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/interrupted',
      'kfleet.io/job-number', 'kfleet.io/job-spec', 'kfleet.io/job-uid', 'kfleet.io/limits', 'kfleet.io/manager-id',
      'kfleet.io/member', 'kfleet.io/mirror', 'kfleet.io/mirror-of', 'kfleet.io/missing-priority-class',
      'kfleet.io/node-answers', 'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement',
      'kfleet.io/pod-selector', 'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at',
      'kfleet.io/record', 'kfleet.io/registered', 'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/remote-uid',
      'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/runtime', 'kfleet.io/secret-check', 'kfleet.io/standby-for',
      'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission', 'kfleet.io/submitted-with',
      'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/too-slow', 'kfleet.io/unrecorded-job',
      'kfleet.io/v1beta1-fields', 'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/virtual-node',
      'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id', 'kfleet.io/worker-quotas', 'kfleet.io/workload-name',
      'kfleet.io/workload-uid']) && (oldObject == null || oldObject.metadata.?labels[?key] != object.metadata.?labels[?key]))
      || object.metadata.?annotations.orValue({}).exists(key, key.startsWith('kfleet.io/') && !(key in
      ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue', 'kfleet.io/array-uid',
      'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited', 'kfleet.io/begin', 'kfleet.io/cancel-on',
      'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
      'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods', 'kfleet.io/dependency',
      'kfleet.io/dependency-state', 'kfleet.io/devices', 'kfleet.io/exports-from', 'kfleet.io/fence-epoch',
      'kfleet.io/files', 'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/interrupted',
      'kfleet.io/job-number', 'kfleet.io/job-spec', 'kfleet.io/job-uid', 'kfleet.io/limits', 'kfleet.io/manager-id',
      'kfleet.io/member', 'kfleet.io/mirror', 'kfleet.io/mirror-of', 'kfleet.io/missing-priority-class',
      'kfleet.io/node-answers', 'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement',
      'kfleet.io/pod-selector', 'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at',
      'kfleet.io/record', 'kfleet.io/registered', 'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/remote-uid',
      'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/runtime', 'kfleet.io/secret-check', 'kfleet.io/standby-for',
      'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission', 'kfleet.io/submitted-with',
      'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/too-slow', 'kfleet.io/unrecorded-job',
      'kfleet.io/v1beta1-fields', 'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/virtual-node',
      'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id', 'kfleet.io/worker-quotas', 'kfleet.io/workload-name',
      'kfleet.io/workload-uid']) && (oldObject == null || oldObject.metadata.?annotations[?key] != object.metadata.?annotations[?key]))
    name: condition-1
  matchPolicy: Equivalent
  name: keys-of-localqueues.kfleet.io
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kueue-system
  objectSelector: {}
  rules:
  - apiGroups:
    - kueue.x-k8s.io
    apiVersions:
    - v1beta2
    operations:
    - CREATE
    - UPDATE
    resources:
    - localqueues
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: kfleet-webhook
      namespace: kueue-system
      path: /validate/keys-of-multikueueclusters
  failurePolicy: Fail
  matchConditions:
  - expression: object.metadata.?labels.orValue({}).exists(key, key.startsWith('kfleet.io/') && !(key
      in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue', 'kfleet.io/array-uid',
      'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited', 'kfleet.io/begin', 'kfleet.io/cancel-on',
      'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
      'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods', 'kfleet.io/dependency',
      'kfleet.io/dependency-state', 'kfleet.io/devices', 'kfleet.io/exports-from', 'kfleet.io/fence-epoch',
      'kfleet.io/files', 'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/interrupted',
      'kfleet.io/job-number', 'kfleet.io/job-spec', 'kfleet.io/job-uid', 'kfleet.io/limits', 'kfleet.io/manager-id',
      'kfleet.io/member', 'kfleet.io/mirror', 'kfleet.io/mirror-of', 'kfleet.io/missing-priority-class',
      'kfleet.io/node-answers', 'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement',
      'kfleet.io/pod-selector', 'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at',
      'kfleet.io/record', 'kfleet.io/registered', 'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/remote-uid',
      'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/runtime', 'kfleet.io/secret-check', 'kfleet.io/standby-for',
      'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission', 'kfleet.io/submitted-with',
      'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/too-slow', 'kfleet.io/unrecorded-job',
      'kfleet.io/v1beta1-fields', 'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/virtual-node',
      'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id', 'kfleet.io/worker-quotas', 'kfleet.io/workload-name',
      'kfleet.io/workload-uid']) && (oldObject == null || oldObject.metadata.?labels[?key] != object.metadata.?labels[?key]))
      || object.metadata.?annotations.orValue({}).exists(key, key.startsWith('kfleet.io/') && !(key in
      ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue', 'kfleet.io/array-uid',
      'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited', 'kfleet.io/begin', 'kfleet.io/cancel-on',
      'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
      'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods', 'kfleet.io/dependency',
      'kfleet.io/dependency-state', 'kfleet.io/devices', 'kfleet.io/exports-from', 'kfleet.io/fence-epoch',
      'kfleet.io/files', 'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/interrupted',
      'kfleet.io/job-number', 'kfleet.io/job-spec', 'kfleet.io/job-uid', 'kfleet.io/limits', 'kfleet.io/manager-id',
      'kfleet.io/member', 'kfleet.io/mirror', 'kfleet.io/mirror-of', 'kfleet.io/missing-priority-class',
      'kfleet.io/node-answers', 'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement',
      'kfleet.io/pod-selector', 'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at',
      'kfleet.io/record', 'kfleet.io/registered', 'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/remote-uid',
      'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/runtime', 'kfleet.io/secret-check', 'kfleet.io/standby-for',
      'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission', 'kfleet.io/submitted-with',
      'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/too-slow', 'kfleet.io/unrecorded-job',
      'kfleet.io/v1beta1-fields', 'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/virtual-node',
      'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id', 'kfleet.io/worker-quotas', 'kfleet.io/workload-name',
      'kfleet.io/workload-uid']) && (oldObject == null || oldObject.metadata.?annotations[?key] != object.metadata.?annotations[?key]))
    name: condition-1
  matchPolicy: Equivalent
  name: keys-of-multikueueclusters.kfleet.io
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kueue-system
  objectSelector: {}
  rules:
  - apiGroups:
    - kueue.x-k8s.io
    apiVersions:
    - v1beta2
    operations:
    - CREATE
    - UPDATE
    resources:
    - multikueueclusters
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: kfleet-webhook
      namespace: kueue-system
      path: /validate/keys-of-multikueueconfigs
  failurePolicy: Fail
  matchConditions:
  - expression: object.metadata.?labels.orValue({}).exists(key, key.startsWith('kfleet.io/') && !(key
      in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue', 'kfleet.io/array-uid',
      'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited', 'kfleet.io/begin', 'kfleet.io/cancel-on',
      'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
      'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods', 'kfleet.io/dependency',
      'kfleet.io/dependency-state', 'kfleet.io/devices', 'kfleet.io/exports-from', 'kfleet.io/fence-epoch',
      'kfleet.io/files', 'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/interrupted',
      'kfleet.io/job-number', 'kfleet.io/job-spec', 'kfleet.io/job-uid', 'kfleet.io/limits', 'kfleet.io/manager-id',
      'kfleet.io/member', 'kfleet.io/mirror', 'kfleet.io/mirror-of', 'kfleet.io/missing-priority-class',
      'kfleet.io/node-answers', 'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement',
      'kfleet.io/pod-selector', 'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at',
      'kfleet.io/record', 'kfleet.io/registered', 'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/remote-uid',
      'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/runtime', 'kfleet.io/secret-check', 'kfleet.io/standby-for',
      'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission', 'kfleet.io/submitted-with',
      'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/too-slow', 'kfleet.io/unrecorded-job',
      'kfleet.io/v1beta1-fields', 'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/virtual-node',
      'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id', 'kfleet.io/worker-quotas', 'kfleet.io/workload-name',
      'kfleet.io/workload-uid']) && (oldObject == null || oldObject.metadata.?labels[?key] != object.metadata.?labels[?key]))
      || object.metadata.?annotations.orValue({}).exists(key, key.startsWith('kfleet.io/') && !(key in
      ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue', 'kfleet.io/array-uid',
      'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited', 'kfleet.io/begin', 'kfleet.io/cancel-on',
      'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
      'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods', 'kfleet.io/dependency',
      'kfleet.io/dependency-state', 'kfleet.io/devices', 'kfleet.io/exports-from', 'kfleet.io/fence-epoch',
      'kfleet.io/files', 'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/interrupted',
      'kfleet.io/job-number', 'kfleet.io/job-spec', 'kfleet.io/job-uid', 'kfleet.io/limits', 'kfleet.io/manager-id',
      'kfleet.io/member', 'kfleet.io/mirror', 'kfleet.io/mirror-of', 'kfleet.io/missing-priority-class',
      'kfleet.io/node-answers', 'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement',
      'kfleet.io/pod-selector', 'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at',
      'kfleet.io/record', 'kfleet.io/registered', 'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/remote-uid',
      'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/runtime', 'kfleet.io/secret-check', 'kfleet.io/standby-for',
      'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission', 'kfleet.io/submitted-with',
      'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/too-slow', 'kfleet.io/unrecorded-job',
      'kfleet.io/v1beta1-fields', 'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/virtual-node',
      'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id', 'kfleet.io/worker-quotas', 'kfleet.io/workload-name',
      'kfleet.io/workload-uid']) && (oldObject == null || oldObject.metadata.?annotations[?key] != object.metadata.?annotations[?key]))
    name: condition-1
  matchPolicy: Equivalent
  name: keys-of-multikueueconfigs.kfleet.io
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kueue-system
  objectSelector: {}
  rules:
  - apiGroups:
    - kueue.x-k8s.io
    apiVersions:
    - v1beta2
    operations:
    - CREATE
    - UPDATE
    resources:
    - multikueueconfigs
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: kfleet-webhook
      namespace: kueue-system
      path: /validate/keys-of-namespaces
  failurePolicy: Fail
  matchConditions:
  - expression: object.metadata.?labels.orValue({}).exists(key, key.startsWith('kfleet.io/') && !(key
      in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue', 'kfleet.io/array-uid',
      'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited', 'kfleet.io/begin', 'kfleet.io/cancel-on',
      'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
      'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods', 'kfleet.io/dependency',
      'kfleet.io/dependency-state', 'kfleet.io/devices', 'kfleet.io/exports-from', 'kfleet.io/fence-epoch',
      'kfleet.io/files', 'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/interrupted',
      'kfleet.io/job-number', 'kfleet.io/job-spec', 'kfleet.io/job-uid', 'kfleet.io/limits', 'kfleet.io/manager-id',
      'kfleet.io/member', 'kfleet.io/mirror', 'kfleet.io/mirror-of', 'kfleet.io/missing-priority-class',
      'kfleet.io/node-answers', 'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement',
      'kfleet.io/pod-selector', 'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at',
      'kfleet.io/record', 'kfleet.io/registered', 'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/remote-uid',
      'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/runtime', 'kfleet.io/secret-check', 'kfleet.io/standby-for',
      'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission', 'kfleet.io/submitted-with',
      'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/too-slow', 'kfleet.io/unrecorded-job',
      'kfleet.io/v1beta1-fields', 'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/virtual-node',
      'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id', 'kfleet.io/worker-quotas', 'kfleet.io/workload-name',
      'kfleet.io/workload-uid']) && (oldObject == null || oldObject.metadata.?labels[?key] != object.metadata.?labels[?key]))
      || object.metadata.?annotations.orValue({}).exists(key, key.startsWith('kfleet.io/') && !(key in
      ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue', 'kfleet.io/array-uid',
      'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited', 'kfleet.io/begin', 'kfleet.io/cancel-on',
      'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
      'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods', 'kfleet.io/dependency',
      'kfleet.io/dependency-state', 'kfleet.io/devices', 'kfleet.io/exports-from', 'kfleet.io/fence-epoch',
      'kfleet.io/files', 'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/interrupted',
      'kfleet.io/job-number', 'kfleet.io/job-spec', 'kfleet.io/job-uid', 'kfleet.io/limits', 'kfleet.io/manager-id',
      'kfleet.io/member', 'kfleet.io/mirror', 'kfleet.io/mirror-of', 'kfleet.io/missing-priority-class',
      'kfleet.io/node-answers', 'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement',
      'kfleet.io/pod-selector', 'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at',
      'kfleet.io/record', 'kfleet.io/registered', 'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/remote-uid',
      'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/runtime', 'kfleet.io/secret-check', 'kfleet.io/standby-for',
      'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission', 'kfleet.io/submitted-with',
      'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/too-slow', 'kfleet.io/unrecorded-job',
      'kfleet.io/v1beta1-fields', 'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/virtual-node',
      'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id', 'kfleet.io/worker-quotas', 'kfleet.io/workload-name',
      'kfleet.io/workload-uid']) && (oldObject == null || oldObject.metadata.?annotations[?key] != object.metadata.?annotations[?key]))
    name: condition-1
  matchPolicy: Equivalent
  name: keys-of-namespaces.kfleet.io
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kueue-system
  objectSelector: {}
  rules:
  - apiGroups:
    - ''
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - namespaces
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: kfleet-webhook
      namespace: kueue-system
      path: /validate/keys-of-workloads
  failurePolicy: Fail
  matchConditions:
  - expression: object.metadata.?annotations.orValue({}).exists(key, key in ['kueue.x-k8s.io/admission-gated-by',
      'kueue.x-k8s.io/elastic-job', 'kueue.x-k8s.io/priority-boost', 'kueue.x-k8s.io/safe-to-forcefully-delete',
      'kueue.x-k8s.io/workload-allowed-resource-flavors'] && (oldObject == null || oldObject.metadata.?annotations[?key]
      != object.metadata.?annotations[?key]))
    name: condition-1
  matchPolicy: Equivalent
  name: keys-of-workloads.kfleet.io
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kueue-system
  objectSelector: {}
  rules:
  - apiGroups:
    - kueue.x-k8s.io
    apiVersions:
    - v1beta2
    operations:
    - CREATE
    - UPDATE
    resources:
    - workloads
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: kfleet-webhook
      namespace: kueue-system
      path: /validate/unqueued-kinds
  failurePolicy: Fail
  matchPolicy: Equivalent
  name: unqueued-kinds.kfleet.io
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kueue-system
  objectSelector:
    matchExpressions:
    - key: kueue.x-k8s.io/queue-name
      operator: Exists
  rules:
  - apiGroups:
    - workload.codeflare.dev
    apiVersions:
    - v1beta2
    operations:
    - CREATE
    resources:
    - appwrappers
  - apiGroups:
    - apps
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - deployments
  - apiGroups:
    - leaderworkerset.x-k8s.io
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - leaderworkersets
  - apiGroups:
    - ray.io
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - rayservices
  - apiGroups:
    - sparkoperator.k8s.io
    apiVersions:
    - v1beta2
    operations:
    - CREATE
    resources:
    - sparkapplications
  - apiGroups:
    - apps
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - statefulsets
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: kfleet-webhook
      namespace: kueue-system
      path: /validate/edits-of-jobs
  failurePolicy: Fail
  matchConditions:
  - expression: '!(object.spec == oldObject.spec && object.metadata.?annotations[?''kfleet.io/service'']
      == oldObject.metadata.?annotations[?''kfleet.io/service''])'
    name: condition-1
  - expression: object.spec.?suspend == oldObject.spec.?suspend
    name: condition-2
  - expression: object.metadata.?annotations[?'kfleet.io/added-at-start'] == oldObject.metadata.?annotations[?'kfleet.io/added-at-start']
      && object.metadata.?annotations[?'kfleet.io/attempt'] == oldObject.metadata.?annotations[?'kfleet.io/attempt']
      && object.metadata.?annotations[?'kfleet.io/chunk-width'] == oldObject.metadata.?annotations[?'kfleet.io/chunk-width']
      && object.metadata.?annotations[?'kfleet.io/cluster'] == oldObject.metadata.?annotations[?'kfleet.io/cluster']
      && object.metadata.?annotations[?'kfleet.io/limits'] == oldObject.metadata.?annotations[?'kfleet.io/limits']
      && object.metadata.?annotations[?'kfleet.io/stopped-run'] == oldObject.metadata.?annotations[?'kfleet.io/stopped-run']
    name: condition-3
  matchPolicy: Equivalent
  name: edits-of-jobs.kfleet.io
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kueue-system
  objectSelector:
    matchExpressions:
    - key: kueue.x-k8s.io/queue-name
      operator: Exists
  rules:
  - apiGroups:
    - batch
    apiVersions:
    - v1
    operations:
    - UPDATE
    resources:
    - jobs
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: kfleet-webhook
      namespace: kueue-system
      path: /validate/forged-jobs
  failurePolicy: Fail
  matchConditions:
  - expression: 'oldObject != null && object.metadata.?annotations[?''kfleet.io/submitter''] != oldObject.metadata.?annotations[?''kfleet.io/submitter'']
      || (oldObject == null && object.metadata.?annotations[?''kfleet.io/submitter''].orValue(request.userInfo.username)
      != request.userInfo.username || [''kueue.x-k8s.io/multikueue-origin'', ''kfleet.io/manager-id'',
      ''kfleet.io/workload-uid'', ''kfleet.io/attempt'', ''kfleet.io/fence-epoch''].exists(key, oldObject
      == null ? object.metadata.?labels[?key].hasValue() : object.metadata.?labels[?key] != oldObject.metadata.?labels[?key])
      || [''kfleet.io/added-at-start'', ''kfleet.io/attempt'', ''kfleet.io/chunk-width'', ''kfleet.io/cluster'',
      ''kfleet.io/copy-uid'', ''kfleet.io/limits'', ''kfleet.io/progress'', ''kfleet.io/stopped-run'',
      ''kfleet.io/workload-name''].exists(key, oldObject == null ? object.metadata.?annotations[?key].hasValue()
      : object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])) && !authorizer.group(''kueue.x-k8s.io'').resource(''workloads'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed()'
    name: condition-1
  matchPolicy: Equivalent
  name: forged-jobs.kfleet.io
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kueue-system
  objectSelector: {}
  rules:
  - apiGroups:
    - batch
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - jobs
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: kfleet-webhook
      namespace: kueue-system
      path: /validate/edits-of-custom-jobs-2a9d32
  failurePolicy: Fail
  matchConditions:
  - expression: '!(object.spec == oldObject.spec && object.metadata.?annotations == oldObject.metadata.?annotations)'
    name: condition-1
  - expression: object.spec.?suspend == oldObject.spec.?suspend
    name: condition-2
  - expression: object.metadata.?annotations[?'kfleet.io/added-at-start'] == oldObject.metadata.?annotations[?'kfleet.io/added-at-start']
      && object.metadata.?annotations[?'kfleet.io/attempt'] == oldObject.metadata.?annotations[?'kfleet.io/attempt']
      && object.metadata.?annotations[?'kfleet.io/chunk-width'] == oldObject.metadata.?annotations[?'kfleet.io/chunk-width']
      && object.metadata.?annotations[?'kfleet.io/cluster'] == oldObject.metadata.?annotations[?'kfleet.io/cluster']
      && object.metadata.?annotations[?'kfleet.io/limits'] == oldObject.metadata.?annotations[?'kfleet.io/limits']
      && object.metadata.?annotations[?'kfleet.io/stopped-run'] == oldObject.metadata.?annotations[?'kfleet.io/stopped-run']
    name: condition-3
  matchPolicy: Equivalent
  name: edits-of-custom-jobs-2a9d32.kfleet.io
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kueue-system
  objectSelector:
    matchExpressions:
    - key: kueue.x-k8s.io/queue-name
      operator: Exists
  rules:
  - apiGroups:
    - jobset.x-k8s.io
    apiVersions:
    - v1alpha2
    operations:
    - UPDATE
    resources:
    - jobsets
  - apiGroups:
    - kfleet.io
    apiVersions:
    - v1alpha1
    operations:
    - UPDATE
    resources:
    - podjobs
  - apiGroups:
    - ray.io
    apiVersions:
    - v1
    operations:
    - UPDATE
    resources:
    - rayclusters
  - apiGroups:
    - ray.io
    apiVersions:
    - v1
    operations:
    - UPDATE
    resources:
    - rayjobs
  - apiGroups:
    - trainer.kubeflow.org
    apiVersions:
    - v1alpha1
    operations:
    - UPDATE
    resources:
    - trainjobs
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: kfleet-webhook
      namespace: kueue-system
      path: /validate/forged-custom-jobs-6d706f
  failurePolicy: Fail
  matchConditions:
  - expression: 'oldObject != null && object.metadata.?annotations[?''kfleet.io/submitter''] != oldObject.metadata.?annotations[?''kfleet.io/submitter'']
      || (oldObject == null && object.metadata.?annotations[?''kfleet.io/submitter''].orValue(request.userInfo.username)
      != request.userInfo.username || [''kueue.x-k8s.io/multikueue-origin'', ''kfleet.io/manager-id'',
      ''kfleet.io/workload-uid'', ''kfleet.io/attempt'', ''kfleet.io/fence-epoch''].exists(key, oldObject
      == null ? object.metadata.?labels[?key].hasValue() : object.metadata.?labels[?key] != oldObject.metadata.?labels[?key])
      || [''kfleet.io/added-at-start'', ''kfleet.io/attempt'', ''kfleet.io/chunk-width'', ''kfleet.io/cluster'',
      ''kfleet.io/copy-uid'', ''kfleet.io/limits'', ''kfleet.io/progress'', ''kfleet.io/stopped-run'',
      ''kfleet.io/workload-name''].exists(key, oldObject == null ? object.metadata.?annotations[?key].hasValue()
      : object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])) && !authorizer.group(''kueue.x-k8s.io'').resource(''workloads'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed()'
    name: condition-1
  - expression: '!object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
      && [[''ray.io'', ''RayJob'', ''rayjobs'']].exists(k, owner.kind == k[1] && owner.apiVersion.startsWith(k[0])
      && authorizer.group(k[0]).resource(k[2]).subresource(''status'').namespace(request.namespace).check(''patch'').allowed()))'
    name: condition-2
  matchPolicy: Equivalent
  name: forged-custom-jobs-6d706f.kfleet.io
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kueue-system
  objectSelector: {}
  rules:
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - jaxjobs
  - apiGroups:
    - jobset.x-k8s.io
    apiVersions:
    - v1alpha2
    operations:
    - CREATE
    - UPDATE
    resources:
    - jobsets
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - v2beta1
    operations:
    - CREATE
    - UPDATE
    resources:
    - mpijobs
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - paddlejobs
  - apiGroups:
    - kfleet.io
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - podjobs
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - pytorchjobs
  - apiGroups:
    - ray.io
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - rayclusters
  - apiGroups:
    - ray.io
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - rayjobs
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - tfjobs
  - apiGroups:
    - trainer.kubeflow.org
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - trainjobs
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - xgboostjobs
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: kfleet-webhook
      namespace: kueue-system
      path: /validate/edits-of-custom-jobs-0734b2
  failurePolicy: Fail
  matchConditions:
  - expression: '!(object.spec == oldObject.spec && object.metadata.?annotations == oldObject.metadata.?annotations)'
    name: condition-1
  - expression: object.spec.?runPolicy.?suspend == oldObject.spec.?runPolicy.?suspend
    name: condition-2
  - expression: object.metadata.?annotations[?'kfleet.io/added-at-start'] == oldObject.metadata.?annotations[?'kfleet.io/added-at-start']
      && object.metadata.?annotations[?'kfleet.io/attempt'] == oldObject.metadata.?annotations[?'kfleet.io/attempt']
      && object.metadata.?annotations[?'kfleet.io/chunk-width'] == oldObject.metadata.?annotations[?'kfleet.io/chunk-width']
      && object.metadata.?annotations[?'kfleet.io/cluster'] == oldObject.metadata.?annotations[?'kfleet.io/cluster']
      && object.metadata.?annotations[?'kfleet.io/limits'] == oldObject.metadata.?annotations[?'kfleet.io/limits']
      && object.metadata.?annotations[?'kfleet.io/stopped-run'] == oldObject.metadata.?annotations[?'kfleet.io/stopped-run']
    name: condition-3
  matchPolicy: Equivalent
  name: edits-of-custom-jobs-0734b2.kfleet.io
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kueue-system
  objectSelector:
    matchExpressions:
    - key: kueue.x-k8s.io/queue-name
      operator: Exists
  rules:
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - v1
    operations:
    - UPDATE
    resources:
    - jaxjobs
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - v2beta1
    operations:
    - UPDATE
    resources:
    - mpijobs
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - v1
    operations:
    - UPDATE
    resources:
    - paddlejobs
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - v1
    operations:
    - UPDATE
    resources:
    - pytorchjobs
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - v1
    operations:
    - UPDATE
    resources:
    - tfjobs
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - v1
    operations:
    - UPDATE
    resources:
    - xgboostjobs
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: kfleet-webhook
      namespace: kueue-system
      path: /validate/late-label-jobs
  failurePolicy: Fail
  matchConditions:
  - expression: '!object.metadata.?managedFields.orValue([]).exists(entry, entry.?fieldsV1[?''f:metadata''][?''f:labels''][?''f:kueue.x-k8s.io/queue-name''].hasValue())'
    name: condition-1
  - expression: request.operation != 'CREATE' || !object.metadata.?labels[?'kueue.x-k8s.io/multikueue-origin'].hasValue()
      || !object.spec.?suspend.orValue(false)
    name: condition-2
  - expression: '!object.?spec.?suspend.orValue(false)'
    name: condition-3
  matchPolicy: Equivalent
  name: late-label-jobs.kfleet.io
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kueue-system
  objectSelector:
    matchExpressions:
    - key: kueue.x-k8s.io/queue-name
      operator: Exists
  rules:
  - apiGroups:
    - batch
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - jobs
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: kfleet-webhook
      namespace: kueue-system
      path: /validate/late-label-custom-jobs-16c407
  failurePolicy: Fail
  matchConditions:
  - expression: '!object.metadata.?managedFields.orValue([]).exists(entry, entry.?fieldsV1[?''f:metadata''][?''f:labels''][?''f:kueue.x-k8s.io/queue-name''].hasValue())'
    name: condition-1
  - expression: request.operation != 'CREATE' || !object.metadata.?labels[?'kueue.x-k8s.io/multikueue-origin'].hasValue()
      || !object.spec.?suspend.orValue(false)
    name: condition-2
  - expression: '!object.?spec.?suspend.orValue(false)'
    name: condition-3
  matchPolicy: Equivalent
  name: late-label-custom-jobs-16c407.kfleet.io
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kueue-system
  objectSelector:
    matchExpressions:
    - key: kueue.x-k8s.io/queue-name
      operator: Exists
  rules:
  - apiGroups:
    - jobset.x-k8s.io
    apiVersions:
    - v1alpha2
    operations:
    - CREATE
    resources:
    - jobsets
  - apiGroups:
    - kfleet.io
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    resources:
    - podjobs
  - apiGroups:
    - ray.io
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - rayclusters
  - apiGroups:
    - ray.io
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - rayjobs
  - apiGroups:
    - trainer.kubeflow.org
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    resources:
    - trainjobs
  sideEffects: None
  timeoutSeconds: 10
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: kfleet-webhook
      namespace: kueue-system
      path: /validate/late-label-custom-jobs-7a7125
  failurePolicy: Fail
  matchConditions:
  - expression: '!object.metadata.?managedFields.orValue([]).exists(entry, entry.?fieldsV1[?''f:metadata''][?''f:labels''][?''f:kueue.x-k8s.io/queue-name''].hasValue())'
    name: condition-1
  - expression: request.operation != 'CREATE' || !object.metadata.?labels[?'kueue.x-k8s.io/multikueue-origin'].hasValue()
      || !object.spec.?suspend.orValue(false)
    name: condition-2
  - expression: '!object.?spec.?runPolicy.?suspend.orValue(false)'
    name: condition-3
  matchPolicy: Equivalent
  name: late-label-custom-jobs-7a7125.kfleet.io
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values:
      - kube-system
      - kueue-system
  objectSelector:
    matchExpressions:
    - key: kueue.x-k8s.io/queue-name
      operator: Exists
  rules:
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - jaxjobs
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - v2beta1
    operations:
    - CREATE
    resources:
    - mpijobs
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - paddlejobs
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - pytorchjobs
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - tfjobs
  - apiGroups:
    - kubeflow.org
    apiVersions:
    - v1
    operations:
    - CREATE
    resources:
    - xgboostjobs
  sideEffects: None
  timeoutSeconds: 10
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: kfleet-agent
  labels:
    app.kubernetes.io/name: kfleet
    app.kubernetes.io/component: agent
    app.kubernetes.io/version: 0.2.0
    control-plane: controller-manager
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: request.userInfo.username == "system:serviceaccount:kueue-system:kfleet-agent"
    name: account
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
    - apiGroups:
      - ''
      apiVersions:
      - '*'
      operations:
      - DELETE
      - UPDATE
      resources:
      - pods
      - pods/status
      scope: '*'
    - apiGroups:
      - ''
      apiVersions:
      - '*'
      operations:
      - CONNECT
      resources:
      - pods/exec
      scope: '*'
  validations:
  - expression: request.operation == "CONNECT" || oldObject.metadata.?ownerReferences.orValue([]).exists(
      o, o.kind in ["Job","JobSet","PyTorchJob","TrainJob","RayJob","RayCluster","MPIJob","TFJob","XGBoostJob","PaddleJob","JAXJob","PodJob"])
      || "kfleet.io/workload-uid" in oldObject.metadata.?labels.orValue({}) || "kueue.x-k8s.io/managed"
      in oldObject.metadata.?labels.orValue({}) || "kfleet.io/job-uid" in oldObject.metadata.?labels.orValue({})
      || "kueue.x-k8s.io/workload" in oldObject.metadata.?annotations.orValue({})
    message: kfleet may change or delete only the pods of jobs
    reason: Forbidden
  - expression: request.operation != "UPDATE" || ["containers", "initContainers"].all(field, dyn(object.spec)[?field].orValue([]).map(c,
      c.image) == dyn(oldObject.spec)[?field].orValue([]).map(c, c.image))
    message: kfleet may not change a pod's images
    reason: Forbidden
  - expression: request.operation != "CONNECT" || (dyn(object).?container.orValue('') in ["kfleet-files-in","kfleet-files-out"]
      && size(dyn(object).command) > 3 && dyn(object).command[0] == "/kfleet-files/busybox" && dyn(object).command[1]
      == "sh" && dyn(object).command[2] == "/kfleet-files/files.sh")
    message: kfleet may run in a pod only the script that moves a job's files
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: kfleet-batch-user-pods
  labels:
    app.kubernetes.io/name: kfleet
    app.kubernetes.io/component: agent
    app.kubernetes.io/version: 0.2.0
    control-plane: controller-manager
spec:
  failurePolicy: Fail
  matchConditions:
  - expression: '!(authorizer.group('''').resource(''pods'').check(''create'').allowed() || authorizer.group(''apps'').resource(''replicasets'').namespace(request.namespace).check(''create'').allowed())'
    name: confined
  - expression: authorizer.group('kfleet.io').resource('podjobs').namespace(request.namespace).check('patch').allowed()
      && !authorizer.group('kfleet.io').resource('podjobs').subresource('status').namespace(request.namespace).check('patch').allowed()
    name: user
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
    - apiGroups:
      - ''
      apiVersions:
      - '*'
      operations:
      - CREATE
      - UPDATE
      resources:
      - pods
      scope: '*'
  validations:
  - expression: request.operation != "CREATE" || "kueue.x-k8s.io/queue-name" in object.metadata.?labels.orValue({})
      && object.spec.?schedulingGates.orValue([]).exists( gate, gate.name == "kueue.x-k8s.io/admission")
    message: 'a pod of yours must be queued: give it the label kueue.x-k8s.io/queue-name, in a cluster
      whose integrations.frameworks has pod'
    reason: Forbidden
  - expression: request.operation == "CREATE" || ["kfleet.io/job-uid","kueue.x-k8s.io/podset","kfleet.io/workload-uid","kfleet.io/mirror","kfleet.io/mirror-of","kueue.x-k8s.io/queue-name","kueue.x-k8s.io/managed","kueue.x-k8s.io/pod-group-name","kueue.x-k8s.io/priority-class"].all(key,
      object.metadata.?labels[?key] == oldObject.metadata.?labels[?key]) && ["kfleet.io/submitter","kueue.x-k8s.io/role-hash","kueue.x-k8s.io/pod-group-name","kueue.x-k8s.io/workload"].all(key,
      object.metadata.?annotations[?key] == oldObject.metadata.?annotations[?key]) && object.metadata.?ownerReferences
      == oldObject.metadata.?ownerReferences && (!has(oldObject.metadata.ownerReferences) || object.metadata.?finalizers
      == oldObject.metadata.?finalizers && oldObject.metadata.?labels.orValue({}).all(key, object.metadata.?labels[?key]
      == oldObject.metadata.?labels[?key])) && oldObject.spec.?schedulingGates.orValue([]).all(gate, !gate.name.startsWith("kueue.x-k8s.io/")
      || gate in object.spec.?schedulingGates.orValue([]))
    message: you may not change what ties a pod to its queue or its job
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: kfleet-agent
  labels:
    app.kubernetes.io/name: kfleet
    app.kubernetes.io/component: agent
    app.kubernetes.io/version: 0.2.0
    control-plane: controller-manager
spec:
  policyName: kfleet-agent
  validationActions:
  - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: kfleet-batch-user-pods
  labels:
    app.kubernetes.io/name: kfleet
    app.kubernetes.io/component: agent
    app.kubernetes.io/version: 0.2.0
    control-plane: controller-manager
spec:
  policyName: kfleet-batch-user-pods
  validationActions:
  - Deny
