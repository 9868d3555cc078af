# Made by `make generate`. Do not edit.
processes:
  manager:
    ClusterRole:
    - apiGroups:
      - ''
      resources:
      - configmaps
      verbs:
      - create
      - get
    - apiGroups:
      - ''
      resources:
      - events
      verbs:
      - create
      - get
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
      - ''
      resources:
      - services
      verbs:
      - get
    - apiGroups:
      - admissionregistration.k8s.io
      resources:
      - mutatingwebhookconfigurations
      - validatingwebhookconfigurations
      verbs:
      - get
      - patch
      resourceNames:
      - kfleet-webhook
    - apiGroups:
      - apiextensions.k8s.io
      resources:
      - customresourcedefinitions
      verbs:
      - list
    - apiGroups:
      - apiextensions.k8s.io
      resources:
      - customresourcedefinitions
      verbs:
      - patch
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
    - apiGroups:
      - apiregistration.k8s.io
      resources:
      - apiservices
      verbs:
      - create
      - delete
      - get
      - patch
      resourceNames:
      - v1alpha1.runs.kfleet.io
      - v1beta2.visibility.kueue.x-k8s.io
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
      - delete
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
      - budgets
      verbs:
      - list
      - watch
    - apiGroups:
      - kfleet.io
      resources:
      - budgets/status
      - podjobs/status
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
      - kubeflow.org
      resources:
      - jaxjobs
      - mpijobs
      - paddlejobs
      - pytorchjobs
      - tfjobs
      - xgboostjobs
      verbs:
      - delete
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
      - multikueueclusters/status
      - workloads/status
      verbs:
      - patch
    - apiGroups:
      - kueue.x-k8s.io
      resources:
      - cohorts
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
      - localqueues
      - multikueueclusters
      - multikueueconfigs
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
      - delete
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
      - delete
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
    Role:
    - apiGroups:
      - ''
      resources:
      - configmaps
      verbs:
      - create
      - delete
      - list
      - patch
      - watch
    - apiGroups:
      - ''
      resources:
      - configmaps
      verbs:
      - patch
      resourceNames:
      - kfleet-versions
    - apiGroups:
      - ''
      resources:
      - secrets
      verbs:
      - create
      - list
      - patch
      - watch
    - apiGroups:
      - ''
      resources:
      - secrets
      verbs:
      - get
      - patch
      resourceNames:
      - kfleet-webhook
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
  agent:
    ClusterRole:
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
      resources:
      - mutatingwebhookconfigurations
      - validatingwebhookconfigurations
      verbs:
      - get
      - patch
      resourceNames:
      - kfleet-webhook
    - apiGroups:
      - apiextensions.k8s.io
      resources:
      - customresourcedefinitions
      verbs:
      - list
    - apiGroups:
      - apiextensions.k8s.io
      resources:
      - customresourcedefinitions
      verbs:
      - patch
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
    Role:
    - apiGroups:
      - ''
      resources:
      - configmaps
      - secrets
      verbs:
      - create
    - apiGroups:
      - ''
      resources:
      - configmaps
      verbs:
      - patch
      resourceNames:
      - kfleet-versions
    - apiGroups:
      - ''
      resources:
      - secrets
      verbs:
      - get
      - patch
      resourceNames:
      - kfleet-webhook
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
  archive:
    ClusterRole:
    - apiGroups:
      - ''
      resources:
      - configmaps
      - pods/log
      verbs:
      - get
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
      - list
      - watch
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
      - batch
      resources:
      - jobs
      verbs:
      - get
      - list
      - watch
    - apiGroups:
      - jobset.x-k8s.io
      resources:
      - jobsets
      verbs:
      - get
      - list
      - watch
    - apiGroups:
      - kfleet.io
      resources:
      - budgets
      verbs:
      - list
      - watch
    - apiGroups:
      - kfleet.io
      resources:
      - budgets/status
      verbs:
      - patch
    - apiGroups:
      - kfleet.io
      resources:
      - podjobs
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
      - get
      - list
      - watch
    - apiGroups:
      - kueue.x-k8s.io
      resources:
      - multikueueclusters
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
      - get
      - list
      - watch
    - apiGroups:
      - trainer.kubeflow.org
      resources:
      - trainjobs
      verbs:
      - get
      - list
      - watch
    Role:
    - apiGroups:
      - ''
      resources:
      - secrets
      verbs:
      - delete
      - list
      - watch
    - apiGroups:
      - ''
      resources:
      - secrets
      verbs:
      - create
      - patch
      resourceNames:
      - kfleet-archive
    - apiGroups:
      - coordination.k8s.io
      resources:
      - leases
      verbs:
      - create
      - get
      - patch
podPolicies:
  manager:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata:
      name: kfleet-manager
    spec:
      failurePolicy: Fail
      matchConstraints:
        matchPolicy: Equivalent
        namespaceSelector: {}
        objectSelector: {}
        resourceRules:
        - apiGroups:
          - ''
          apiVersions:
          - '*'
          resources:
          - pods
          - pods/status
          scope: '*'
          operations:
          - DELETE
          - UPDATE
        - apiGroups:
          - ''
          apiVersions:
          - '*'
          resources:
          - pods/exec
          scope: '*'
          operations:
          - CONNECT
      matchConditions:
      - name: account
        expression: request.userInfo.username == "system:serviceaccount:RELEASE_NAMESPACE:kfleet-manager"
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
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata:
      name: kfleet-manager
    spec:
      policyName: kfleet-manager
      validationActions:
      - Deny
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata:
      name: kfleet-batch-user-pods
    spec:
      failurePolicy: Fail
      matchConstraints:
        matchPolicy: Equivalent
        namespaceSelector: {}
        objectSelector: {}
        resourceRules:
        - apiGroups:
          - ''
          apiVersions:
          - '*'
          resources:
          - pods
          scope: '*'
          operations:
          - CREATE
          - UPDATE
      matchConditions:
      - name: confined
        expression: '!(authorizer.group('''').resource(''pods'').check(''create'').allowed() || authorizer.group(''apps'').resource(''replicasets'').namespace(request.namespace).check(''create'').allowed())'
      - name: user
        expression: authorizer.group('kfleet.io').resource('podjobs').namespace(request.namespace).check('patch').allowed()
          && !authorizer.group('kfleet.io').resource('podjobs').subresource('status').namespace(request.namespace).check('patch').allowed()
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
          == oldObject.metadata.?labels[?key])) && oldObject.spec.?schedulingGates.orValue([]).all(gate,
          !gate.name.startsWith("kueue.x-k8s.io/") || gate in object.spec.?schedulingGates.orValue([]))
        message: you may not change what ties a pod to its queue or its job
        reason: Forbidden
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata:
      name: kfleet-batch-user-pods
    spec:
      policyName: kfleet-batch-user-pods
      validationActions:
      - Deny
  agent:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata:
      name: kfleet-agent
    spec:
      failurePolicy: Fail
      matchConstraints:
        matchPolicy: Equivalent
        namespaceSelector: {}
        objectSelector: {}
        resourceRules:
        - apiGroups:
          - ''
          apiVersions:
          - '*'
          resources:
          - pods
          - pods/status
          scope: '*'
          operations:
          - DELETE
          - UPDATE
        - apiGroups:
          - ''
          apiVersions:
          - '*'
          resources:
          - pods/exec
          scope: '*'
          operations:
          - CONNECT
      matchConditions:
      - name: account
        expression: request.userInfo.username == "system:serviceaccount:RELEASE_NAMESPACE:kfleet-agent"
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
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata:
      name: kfleet-agent
    spec:
      policyName: kfleet-agent
      validationActions:
      - Deny
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata:
      name: kfleet-batch-user-pods
    spec:
      failurePolicy: Fail
      matchConstraints:
        matchPolicy: Equivalent
        namespaceSelector: {}
        objectSelector: {}
        resourceRules:
        - apiGroups:
          - ''
          apiVersions:
          - '*'
          resources:
          - pods
          scope: '*'
          operations:
          - CREATE
          - UPDATE
      matchConditions:
      - name: confined
        expression: '!(authorizer.group('''').resource(''pods'').check(''create'').allowed() || authorizer.group(''apps'').resource(''replicasets'').namespace(request.namespace).check(''create'').allowed())'
      - name: user
        expression: authorizer.group('kfleet.io').resource('podjobs').namespace(request.namespace).check('patch').allowed()
          && !authorizer.group('kfleet.io').resource('podjobs').subresource('status').namespace(request.namespace).check('patch').allowed()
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
          == oldObject.metadata.?labels[?key])) && oldObject.spec.?schedulingGates.orValue([]).all(gate,
          !gate.name.startsWith("kueue.x-k8s.io/") || gate in object.spec.?schedulingGates.orValue([]))
        message: you may not change what ties a pod to its queue or its job
        reason: Forbidden
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata:
      name: kfleet-batch-user-pods
    spec:
      policyName: kfleet-batch-user-pods
      validationActions:
      - Deny
virtualNodes:
  manager:
  - apiGroups:
    - ''
    resources:
    - nodes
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
    - nodes/status
    verbs:
    - patch
  - apiGroups:
    - ''
    resources:
    - pods
    verbs:
    - create
    - delete
    - get
    - list
    - watch
  - apiGroups:
    - ''
    resources:
    - pods/binding
    verbs:
    - create
  - apiGroups:
    - rbac.authorization.k8s.io
    resources:
    - clusterroles
    verbs:
    - get
    resourceNames:
    - kfleet-virtual-nodes
  certificates:
  - apiGroups:
    - certificates.k8s.io
    resources:
    - certificatesigningrequests
    verbs:
    - create
    - get
  - apiGroups:
    - certificates.k8s.io
    resources:
    - certificatesigningrequests/approval
    verbs:
    - update
  policies:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata:
      name: kfleet-virtual-nodes
    spec:
      failurePolicy: Fail
      matchConstraints:
        matchPolicy: Equivalent
        namespaceSelector: {}
        objectSelector: {}
        resourceRules:
        - apiGroups:
          - ''
          apiVersions:
          - '*'
          resources:
          - nodes
          - nodes/status
          scope: '*'
          operations:
          - CREATE
          - DELETE
          - UPDATE
        - apiGroups:
          - ''
          apiVersions:
          - '*'
          resources:
          - pods
          - pods/binding
          scope: '*'
          operations:
          - CREATE
        - apiGroups:
          - certificates.k8s.io
          apiVersions:
          - '*'
          resources:
          - certificatesigningrequests/approval
          scope: '*'
          operations:
          - UPDATE
      matchConditions:
      - name: account
        expression: request.userInfo.username == "system:serviceaccount:RELEASE_NAMESPACE:kfleet-manager"
      validations:
      - expression: 'request.resource.resource != "nodes" || (object == null ? oldObject : object).metadata.name.endsWith(".virtual.kfleet.io")
          && (object == null || dyn(object).status.?allocatable.?pods.orValue("0") == "0")'
        message: kfleet may write only virtual Nodes, which have room for no pod
        reason: Forbidden
      - expression: 'request.resource.resource != "pods" || (request.?subResource.orValue("") == "binding"
          ? dyn(object).target.name.endsWith(".virtual.kfleet.io") : dyn(object).spec.?nodeName.orValue("").endsWith(".virtual.kfleet.io"))'
        message: kfleet may create and bind only pods on virtual Nodes
        reason: Forbidden
      - expression: request.resource.resource != "certificatesigningrequests" || dyn(object).spec.username
          == request.userInfo.username
        message: kfleet may approve only its own certificate requests
        reason: Forbidden
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata:
      name: kfleet-virtual-nodes
    spec:
      policyName: kfleet-virtual-nodes
      validationActions:
      - Deny
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata:
      name: kfleet-virtual-nodes-reserved
    spec:
      failurePolicy: Fail
      matchConstraints:
        matchPolicy: Equivalent
        namespaceSelector: {}
        objectSelector: {}
        resourceRules:
        - apiGroups:
          - ''
          apiVersions:
          - '*'
          resources:
          - pods
          scope: '*'
          operations:
          - CREATE
      matchConditions:
      - name: virtual
        expression: dyn(object).spec.?nodeName.orValue("").endsWith(".virtual.kfleet.io")
      validations:
      - expression: request.userInfo.username == "system:serviceaccount:RELEASE_NAMESPACE:kfleet-manager"
        message: a virtual Node runs nothing, and only kfleet may put a pod on it
        reason: Forbidden
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata:
      name: kfleet-virtual-nodes-reserved
    spec:
      policyName: kfleet-virtual-nodes-reserved
      validationActions:
      - Deny
unbound:
  kfleet-batch-user:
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
    resources:
    - configmaps
    verbs:
    - patch
    resourceNames:
    - kfleet-job-numbers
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
  kfleet-batch-viewer:
  - apiGroups:
    - admissionregistration.k8s.io
    resources:
    - mutatingwebhookconfigurations
    verbs:
    - get
    resourceNames:
    - kfleet-webhook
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
  kfleet-batch-admin:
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
    resources:
    - configmaps
    verbs:
    - patch
    resourceNames:
    - kfleet-job-numbers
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
  kfleet-manager-secrets:
  - apiGroups:
    - ''
    resources:
    - secrets
    verbs:
    - create
    - get
declared:
  manager:
  - apiGroups:
    - declared.group
    resources:
    - declaredplural
    verbs:
    - delete
    - get
    - list
    - patch
    - watch
  - apiGroups:
    - declared.group
    resources:
    - declaredplural/finalizers
    verbs:
    - update
  - apiGroups:
    - declared.group
    resources:
    - declaredplural/status
    verbs:
    - patch
  agent:
  - apiGroups:
    - declared.group
    resources:
    - declaredplural
    verbs:
    - get
    - list
    - patch
    - watch
  - apiGroups:
    - declared.group
    resources:
    - declaredplural/finalizers
    verbs:
    - update
  - apiGroups:
    - declared.group
    resources:
    - declaredplural/status
    verbs:
    - patch
  archive:
  - apiGroups:
    - declared.group
    resources:
    - declaredplural
    verbs:
    - get
    - list
    - watch
  kfleet-batch-user:
  - apiGroups:
    - declared.group
    resources:
    - declaredplural
    verbs:
    - create
    - delete
    - get
    - list
    - patch
    - update
    - watch
  kfleet-batch-viewer: []
  kfleet-batch-admin:
  - apiGroups:
    - declared.group
    resources:
    - declaredplural
    verbs:
    - create
    - delete
    - get
    - list
    - patch
    - update
    - watch
  kfleet-manager-secrets: []
metricsReader:
- nonResourceURLs:
  - /metrics
  verbs:
  - get
everyone:
- apiGroups:
  - ''
  resources:
  - configmaps
  verbs:
  - get
  resourceNames:
  - kfleet-versions
  - kfleet-launcher
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - get
  resourceNames:
  - kfleet-manager-heartbeat
fileUser:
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
  - outputs
  verbs:
  - delete
  - get
  - list
- apiGroups:
  - runs.kfleet.io
  resources:
  - uploads
  verbs:
  - create
  - delete
  - get
  - list
historyReader:
- apiGroups:
  - runs.kfleet.io
  resources:
  - channels
  - usages
  verbs:
  - list
- apiGroups:
  - runs.kfleet.io
  resources:
  - records
  verbs:
  - get
  - list
- apiGroups:
  - runs.kfleet.io
  resources:
  - records/files
  - records/pods
  verbs:
  - get
runReader:
- apiGroups:
  - runs.kfleet.io
  resources:
  - estimates
  verbs:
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
  - runs
  - runs/events
  - runs/log
  verbs:
  - get
- apiGroups:
  - visibility.kueue.x-k8s.io
  resources:
  - localqueues/pendingworkloads
  verbs:
  - get
