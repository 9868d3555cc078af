# Made by `make generate`. Do not edit.
webhooks:
- kind: MutatingWebhookConfiguration
  modes:
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - batch
      apiVersions:
      - v1
      resources:
      - jobs
      operations:
      - CREATE
      - UPDATE
  managedNamespacesOnly: false
  namespaceExpressions:
  - key: kfleet.io/default-queue
    operator: Exists
  entry:
    name: team-defaults-jobs.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/team-defaults-jobs
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: 'request.operation == ''CREATE'' ? !(object.metadata.?ownerReferences.orValue([]).exists(owner,
        owner.?controller.orValue(false) && [[''batch'', ''Job'', ''jobs''], [''jobset.x-k8s.io'', ''JobSet'',
        ''jobsets''], [''kubeflow.org'', ''PyTorchJob'', ''pytorchjobs''], [''trainer.kubeflow.org'',
        ''TrainJob'', ''trainjobs''], [''ray.io'', ''RayJob'', ''rayjobs''], [''ray.io'', ''RayCluster'',
        ''rayclusters''], [''kubeflow.org'', ''MPIJob'', ''mpijobs''], [''kubeflow.org'', ''TFJob'', ''tfjobs''],
        [''kubeflow.org'', ''XGBoostJob'', ''xgboostjobs''], [''kubeflow.org'', ''PaddleJob'', ''paddlejobs''],
        [''kubeflow.org'', ''JAXJob'', ''jaxjobs''], [''kfleet.io'', ''PodJob'', ''podjobs'']].exists(k,
        owner.kind == k[1] && owner.apiVersion.startsWith(k[0]) && authorizer.group(k[0]).resource(k[2]).subresource(''status'').namespace(request.namespace).check(''patch'').allowed())))
        : (object.?spec != oldObject.?spec || object.metadata.?labels != oldObject.metadata.?labels ||
        object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences) && !authorizer.group(''kueue.x-k8s.io'').resource(''workloads'').namespace(request.namespace).check(''patch'').allowed()
        && !authorizer.requestResource.subresource(''status'').check(''patch'').allowed()'
- kind: MutatingWebhookConfiguration
  modes:
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - jaxjobs
      operations:
      - CREATE
      - UPDATE
  - rule:
      apiGroups:
      - jobset.x-k8s.io
      apiVersions:
      - v1alpha2
      resources:
      - jobsets
      operations:
      - CREATE
      - UPDATE
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v2beta1
      resources:
      - mpijobs
      operations:
      - CREATE
      - UPDATE
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - paddlejobs
      operations:
      - CREATE
      - UPDATE
  - rule:
      apiGroups:
      - kfleet.io
      apiVersions:
      - v1alpha1
      resources:
      - podjobs
      operations:
      - CREATE
      - UPDATE
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - pytorchjobs
      operations:
      - CREATE
      - UPDATE
  - rule:
      apiGroups:
      - ray.io
      apiVersions:
      - v1
      resources:
      - rayclusters
      operations:
      - CREATE
      - UPDATE
  - rule:
      apiGroups:
      - ray.io
      apiVersions:
      - v1
      resources:
      - rayjobs
      operations:
      - CREATE
      - UPDATE
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - tfjobs
      operations:
      - CREATE
      - UPDATE
  - rule:
      apiGroups:
      - trainer.kubeflow.org
      apiVersions:
      - v1alpha1
      resources:
      - trainjobs
      operations:
      - CREATE
      - UPDATE
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - xgboostjobs
      operations:
      - CREATE
      - UPDATE
  managedNamespacesOnly: false
  namespaceExpressions:
  - key: kfleet.io/default-queue
    operator: Exists
  entry:
    name: team-defaults-custom-jobs-b6d87f.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/team-defaults-custom-jobs-b6d87f
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: 'request.operation == ''CREATE'' ? !(object.metadata.?ownerReferences.orValue([]).exists(owner,
        owner.?controller.orValue(false) && [[''batch'', ''Job'', ''jobs''], [''jobset.x-k8s.io'', ''JobSet'',
        ''jobsets''], [''kubeflow.org'', ''PyTorchJob'', ''pytorchjobs''], [''trainer.kubeflow.org'',
        ''TrainJob'', ''trainjobs''], [''ray.io'', ''RayJob'', ''rayjobs''], [''ray.io'', ''RayCluster'',
        ''rayclusters''], [''kubeflow.org'', ''MPIJob'', ''mpijobs''], [''kubeflow.org'', ''TFJob'', ''tfjobs''],
        [''kubeflow.org'', ''XGBoostJob'', ''xgboostjobs''], [''kubeflow.org'', ''PaddleJob'', ''paddlejobs''],
        [''kubeflow.org'', ''JAXJob'', ''jaxjobs''], [''kfleet.io'', ''PodJob'', ''podjobs'']].exists(k,
        owner.kind == k[1] && owner.apiVersion.startsWith(k[0]) && authorizer.group(k[0]).resource(k[2]).subresource(''status'').namespace(request.namespace).check(''patch'').allowed())))
        : (object.?spec != oldObject.?spec || object.metadata.?labels != oldObject.metadata.?labels ||
        object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences) && !authorizer.group(''kueue.x-k8s.io'').resource(''workloads'').namespace(request.namespace).check(''patch'').allowed()
        && !authorizer.requestResource.subresource(''status'').check(''patch'').allowed()'
- kind: MutatingWebhookConfiguration
  modes:
  - agent
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - batch
      apiVersions:
      - v1
      resources:
      - jobs
      operations:
      - UPDATE
    if: batch/job
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: time-limits-of-jobs.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/time-limits-of-jobs
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    matchConditions:
    - name: condition-1
      expression: '!object.metadata.?labels[?''kueue.x-k8s.io/multikueue-origin''].hasValue()'
    - name: condition-2
      expression: object.metadata.?labels[?'kueue.x-k8s.io/queue-name'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/queue-name']
        || object.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds']
        || object.spec.?activeDeadlineSeconds != oldObject.spec.?activeDeadlineSeconds || object.spec.?backoffLimit
        != oldObject.spec.?backoffLimit || object.spec.?maxFailedIndexes != oldObject.spec.?maxFailedIndexes
        || object.metadata.?annotations[?'kfleet.io/submission'] != oldObject.metadata.?annotations[?'kfleet.io/submission']
- kind: MutatingWebhookConfiguration
  modes:
  - manager
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - batch
      apiVersions:
      - v1
      resources:
      - jobs
      operations:
      - CREATE
      - UPDATE
    if: batch/job
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: jobs.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/jobs
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    reinvocationPolicy: IfNeeded
    matchConditions:
    - name: condition-1
      expression: request.operation == 'CREATE' || object.metadata.?labels.orValue({}).exists(key, key.startsWith('kfleet.io/')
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
        || object.metadata.?annotations.orValue({}).exists(key, key.startsWith('kfleet.io/') && !(key
        in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue', 'kfleet.io/array-uid',
        'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited', 'kfleet.io/begin', 'kfleet.io/cancel-on',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/devices', 'kfleet.io/exports-from',
        'kfleet.io/fence-epoch', 'kfleet.io/files', 'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed',
        'kfleet.io/interrupted', 'kfleet.io/job-number', 'kfleet.io/job-spec', 'kfleet.io/job-uid', 'kfleet.io/limits',
        'kfleet.io/manager-id', 'kfleet.io/member', 'kfleet.io/mirror', 'kfleet.io/mirror-of', 'kfleet.io/missing-priority-class',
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
- kind: MutatingWebhookConfiguration
  modes:
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - batch
      apiVersions:
      - v1
      resources:
      - jobs
      operations:
      - CREATE
    if: batch/job
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: late-label-jobs.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/late-label-jobs
    failurePolicy: Ignore
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 1
    objectSelector: {}
    reinvocationPolicy: IfNeeded
    matchConditions:
    - name: condition-1
      expression: '!object.metadata.?managedFields.orValue([]).exists(entry, entry.?fieldsV1[?''f:metadata''][?''f:labels''][?''f:kueue.x-k8s.io/queue-name''].hasValue())'
- kind: MutatingWebhookConfiguration
  modes:
  - manager
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - kueue.x-k8s.io
      apiVersions:
      - v1beta2
      resources:
      - workloads
      operations:
      - CREATE
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: untracked-workloads.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/untracked-workloads
    failurePolicy: Ignore
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 1
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: '''kfleet.io/placement'' in object.metadata.?finalizers.orValue([])'
- kind: MutatingWebhookConfiguration
  modes:
  - agent
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - batch
      apiVersions:
      - v1
      resources:
      - jobs
      operations:
      - CREATE
    if: batch/job
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: secret-check.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/secret-check
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector:
      matchLabels:
        kfleet.io/secret-check: 'true'
- kind: ValidatingWebhookConfiguration
  modes:
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - batch
      apiVersions:
      - v1
      resources:
      - jobs
      operations:
      - CREATE
      - UPDATE
  managedNamespacesOnly: false
  namespaceExpressions:
  - key: kfleet.io/default-queue
    operator: Exists
  entry:
    name: team-policy-jobs.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/team-policy-jobs
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: 'request.operation == ''CREATE'' ? !(object.metadata.?ownerReferences.orValue([]).exists(owner,
        owner.?controller.orValue(false) && [[''batch'', ''Job'', ''jobs''], [''jobset.x-k8s.io'', ''JobSet'',
        ''jobsets''], [''kubeflow.org'', ''PyTorchJob'', ''pytorchjobs''], [''trainer.kubeflow.org'',
        ''TrainJob'', ''trainjobs''], [''ray.io'', ''RayJob'', ''rayjobs''], [''ray.io'', ''RayCluster'',
        ''rayclusters''], [''kubeflow.org'', ''MPIJob'', ''mpijobs''], [''kubeflow.org'', ''TFJob'', ''tfjobs''],
        [''kubeflow.org'', ''XGBoostJob'', ''xgboostjobs''], [''kubeflow.org'', ''PaddleJob'', ''paddlejobs''],
        [''kubeflow.org'', ''JAXJob'', ''jaxjobs''], [''kfleet.io'', ''PodJob'', ''podjobs'']].exists(k,
        owner.kind == k[1] && owner.apiVersion.startsWith(k[0]) && authorizer.group(k[0]).resource(k[2]).subresource(''status'').namespace(request.namespace).check(''patch'').allowed())))
        : (object.?spec != oldObject.?spec || object.metadata.?labels != oldObject.metadata.?labels ||
        object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences) && !authorizer.group(''kueue.x-k8s.io'').resource(''workloads'').namespace(request.namespace).check(''patch'').allowed()
        && !authorizer.requestResource.subresource(''status'').check(''patch'').allowed()'
- kind: ValidatingWebhookConfiguration
  modes:
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - batch
      apiVersions:
      - v1
      resources:
      - jobs
      operations:
      - CREATE
      - UPDATE
  managedNamespacesOnly: false
  namespaceExpressions:
  - key: kfleet.io/default-queue
    operator: DoesNotExist
  - key: pod-security.kubernetes.io/enforce
    operator: In
    values:
    - baseline
    - restricted
  entry:
    name: pod-security-jobs.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/pod-security-jobs
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    matchConditions:
    - name: condition-1
      expression: 'request.operation == ''CREATE'' ? !(object.metadata.?ownerReferences.orValue([]).exists(owner,
        owner.?controller.orValue(false) && [[''batch'', ''Job'', ''jobs''], [''jobset.x-k8s.io'', ''JobSet'',
        ''jobsets''], [''kubeflow.org'', ''PyTorchJob'', ''pytorchjobs''], [''trainer.kubeflow.org'',
        ''TrainJob'', ''trainjobs''], [''ray.io'', ''RayJob'', ''rayjobs''], [''ray.io'', ''RayCluster'',
        ''rayclusters''], [''kubeflow.org'', ''MPIJob'', ''mpijobs''], [''kubeflow.org'', ''TFJob'', ''tfjobs''],
        [''kubeflow.org'', ''XGBoostJob'', ''xgboostjobs''], [''kubeflow.org'', ''PaddleJob'', ''paddlejobs''],
        [''kubeflow.org'', ''JAXJob'', ''jaxjobs''], [''kfleet.io'', ''PodJob'', ''podjobs'']].exists(k,
        owner.kind == k[1] && owner.apiVersion.startsWith(k[0]) && authorizer.group(k[0]).resource(k[2]).subresource(''status'').namespace(request.namespace).check(''patch'').allowed())))
        : (object.?spec != oldObject.?spec || object.metadata.?labels != oldObject.metadata.?labels ||
        object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences) && !authorizer.group(''kueue.x-k8s.io'').resource(''workloads'').namespace(request.namespace).check(''patch'').allowed()
        && !authorizer.requestResource.subresource(''status'').check(''patch'').allowed()'
- kind: ValidatingWebhookConfiguration
  modes:
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - batch
      apiVersions:
      - v1
      resources:
      - jobs
      operations:
      - DELETE
  managedNamespacesOnly: false
  namespaceExpressions:
  - key: kfleet.io/default-queue
    operator: Exists
  entry:
    name: team-orphans-jobs.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/team-orphans-jobs
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: oldObject.?spec.?managedBy.orValue('') != 'kueue.x-k8s.io/multikueue'
    - name: condition-2
      expression: 'has(request.options.propagationPolicy) ? request.options.propagationPolicy == ''Orphan''
        : request.options.?orphanDependents.orValue(true) == true'
    - name: condition-3
      expression: '!authorizer.group(''kueue.x-k8s.io'').resource(''workloads'').namespace(request.namespace).check(''patch'').allowed()
        && !authorizer.requestResource.subresource(''status'').check(''patch'').allowed()'
- kind: ValidatingWebhookConfiguration
  modes:
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - jaxjobs
      operations:
      - CREATE
      - UPDATE
  - rule:
      apiGroups:
      - jobset.x-k8s.io
      apiVersions:
      - v1alpha2
      resources:
      - jobsets
      operations:
      - CREATE
      - UPDATE
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v2beta1
      resources:
      - mpijobs
      operations:
      - CREATE
      - UPDATE
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - paddlejobs
      operations:
      - CREATE
      - UPDATE
  - rule:
      apiGroups:
      - kfleet.io
      apiVersions:
      - v1alpha1
      resources:
      - podjobs
      operations:
      - CREATE
      - UPDATE
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - pytorchjobs
      operations:
      - CREATE
      - UPDATE
  - rule:
      apiGroups:
      - ray.io
      apiVersions:
      - v1
      resources:
      - rayclusters
      operations:
      - CREATE
      - UPDATE
  - rule:
      apiGroups:
      - ray.io
      apiVersions:
      - v1
      resources:
      - rayjobs
      operations:
      - CREATE
      - UPDATE
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - tfjobs
      operations:
      - CREATE
      - UPDATE
  - rule:
      apiGroups:
      - trainer.kubeflow.org
      apiVersions:
      - v1alpha1
      resources:
      - trainjobs
      operations:
      - CREATE
      - UPDATE
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - xgboostjobs
      operations:
      - CREATE
      - UPDATE
  managedNamespacesOnly: false
  namespaceExpressions:
  - key: kfleet.io/default-queue
    operator: Exists
  entry:
    name: team-policy-custom-jobs-b6d87f.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/team-policy-custom-jobs-b6d87f
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: 'request.operation == ''CREATE'' ? !(object.metadata.?ownerReferences.orValue([]).exists(owner,
        owner.?controller.orValue(false) && [[''batch'', ''Job'', ''jobs''], [''jobset.x-k8s.io'', ''JobSet'',
        ''jobsets''], [''kubeflow.org'', ''PyTorchJob'', ''pytorchjobs''], [''trainer.kubeflow.org'',
        ''TrainJob'', ''trainjobs''], [''ray.io'', ''RayJob'', ''rayjobs''], [''ray.io'', ''RayCluster'',
        ''rayclusters''], [''kubeflow.org'', ''MPIJob'', ''mpijobs''], [''kubeflow.org'', ''TFJob'', ''tfjobs''],
        [''kubeflow.org'', ''XGBoostJob'', ''xgboostjobs''], [''kubeflow.org'', ''PaddleJob'', ''paddlejobs''],
        [''kubeflow.org'', ''JAXJob'', ''jaxjobs''], [''kfleet.io'', ''PodJob'', ''podjobs'']].exists(k,
        owner.kind == k[1] && owner.apiVersion.startsWith(k[0]) && authorizer.group(k[0]).resource(k[2]).subresource(''status'').namespace(request.namespace).check(''patch'').allowed())))
        : (object.?spec != oldObject.?spec || object.metadata.?labels != oldObject.metadata.?labels ||
        object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences) && !authorizer.group(''kueue.x-k8s.io'').resource(''workloads'').namespace(request.namespace).check(''patch'').allowed()
        && !authorizer.requestResource.subresource(''status'').check(''patch'').allowed()'
- kind: ValidatingWebhookConfiguration
  modes:
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - jaxjobs
      operations:
      - CREATE
      - UPDATE
  - rule:
      apiGroups:
      - jobset.x-k8s.io
      apiVersions:
      - v1alpha2
      resources:
      - jobsets
      operations:
      - CREATE
      - UPDATE
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v2beta1
      resources:
      - mpijobs
      operations:
      - CREATE
      - UPDATE
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - paddlejobs
      operations:
      - CREATE
      - UPDATE
  - rule:
      apiGroups:
      - kfleet.io
      apiVersions:
      - v1alpha1
      resources:
      - podjobs
      operations:
      - CREATE
      - UPDATE
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - pytorchjobs
      operations:
      - CREATE
      - UPDATE
  - rule:
      apiGroups:
      - ray.io
      apiVersions:
      - v1
      resources:
      - rayclusters
      operations:
      - CREATE
      - UPDATE
  - rule:
      apiGroups:
      - ray.io
      apiVersions:
      - v1
      resources:
      - rayjobs
      operations:
      - CREATE
      - UPDATE
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - tfjobs
      operations:
      - CREATE
      - UPDATE
  - rule:
      apiGroups:
      - trainer.kubeflow.org
      apiVersions:
      - v1alpha1
      resources:
      - trainjobs
      operations:
      - CREATE
      - UPDATE
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - xgboostjobs
      operations:
      - CREATE
      - UPDATE
  managedNamespacesOnly: false
  namespaceExpressions:
  - key: kfleet.io/default-queue
    operator: DoesNotExist
  - key: pod-security.kubernetes.io/enforce
    operator: In
    values:
    - baseline
    - restricted
  entry:
    name: pod-security-custom-jobs-b6d87f.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/pod-security-custom-jobs-b6d87f
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    matchConditions:
    - name: condition-1
      expression: 'request.operation == ''CREATE'' ? !(object.metadata.?ownerReferences.orValue([]).exists(owner,
        owner.?controller.orValue(false) && [[''batch'', ''Job'', ''jobs''], [''jobset.x-k8s.io'', ''JobSet'',
        ''jobsets''], [''kubeflow.org'', ''PyTorchJob'', ''pytorchjobs''], [''trainer.kubeflow.org'',
        ''TrainJob'', ''trainjobs''], [''ray.io'', ''RayJob'', ''rayjobs''], [''ray.io'', ''RayCluster'',
        ''rayclusters''], [''kubeflow.org'', ''MPIJob'', ''mpijobs''], [''kubeflow.org'', ''TFJob'', ''tfjobs''],
        [''kubeflow.org'', ''XGBoostJob'', ''xgboostjobs''], [''kubeflow.org'', ''PaddleJob'', ''paddlejobs''],
        [''kubeflow.org'', ''JAXJob'', ''jaxjobs''], [''kfleet.io'', ''PodJob'', ''podjobs'']].exists(k,
        owner.kind == k[1] && owner.apiVersion.startsWith(k[0]) && authorizer.group(k[0]).resource(k[2]).subresource(''status'').namespace(request.namespace).check(''patch'').allowed())))
        : (object.?spec != oldObject.?spec || object.metadata.?labels != oldObject.metadata.?labels ||
        object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences) && !authorizer.group(''kueue.x-k8s.io'').resource(''workloads'').namespace(request.namespace).check(''patch'').allowed()
        && !authorizer.requestResource.subresource(''status'').check(''patch'').allowed()'
- kind: ValidatingWebhookConfiguration
  modes:
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - jobset.x-k8s.io
      apiVersions:
      - v1alpha2
      resources:
      - jobsets
      operations:
      - DELETE
  - rule:
      apiGroups:
      - kfleet.io
      apiVersions:
      - v1alpha1
      resources:
      - podjobs
      operations:
      - DELETE
  - rule:
      apiGroups:
      - ray.io
      apiVersions:
      - v1
      resources:
      - rayclusters
      operations:
      - DELETE
  - rule:
      apiGroups:
      - ray.io
      apiVersions:
      - v1
      resources:
      - rayjobs
      operations:
      - DELETE
  - rule:
      apiGroups:
      - trainer.kubeflow.org
      apiVersions:
      - v1alpha1
      resources:
      - trainjobs
      operations:
      - DELETE
  managedNamespacesOnly: false
  namespaceExpressions:
  - key: kfleet.io/default-queue
    operator: Exists
  entry:
    name: team-orphans-custom-jobs-5cf353.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/team-orphans-custom-jobs-5cf353
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: oldObject.?spec.?managedBy.orValue('') != 'kueue.x-k8s.io/multikueue'
    - name: condition-2
      expression: 'has(request.options.propagationPolicy) ? request.options.propagationPolicy == ''Orphan''
        : request.options.?orphanDependents.orValue(''orphan'' in oldObject.metadata.?finalizers.orValue([]))
        == true'
    - name: condition-3
      expression: '!authorizer.group(''kueue.x-k8s.io'').resource(''workloads'').namespace(request.namespace).check(''patch'').allowed()
        && !authorizer.requestResource.subresource(''status'').check(''patch'').allowed()'
- kind: ValidatingWebhookConfiguration
  modes:
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - jaxjobs
      operations:
      - DELETE
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v2beta1
      resources:
      - mpijobs
      operations:
      - DELETE
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - paddlejobs
      operations:
      - DELETE
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - pytorchjobs
      operations:
      - DELETE
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - tfjobs
      operations:
      - DELETE
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - xgboostjobs
      operations:
      - DELETE
  managedNamespacesOnly: false
  namespaceExpressions:
  - key: kfleet.io/default-queue
    operator: Exists
  entry:
    name: team-orphans-custom-jobs-e27d0f.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/team-orphans-custom-jobs-e27d0f
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: oldObject.?spec.?runPolicy.?managedBy.orValue('') != 'kueue.x-k8s.io/multikueue'
    - name: condition-2
      expression: 'has(request.options.propagationPolicy) ? request.options.propagationPolicy == ''Orphan''
        : request.options.?orphanDependents.orValue(''orphan'' in oldObject.metadata.?finalizers.orValue([]))
        == true'
    - name: condition-3
      expression: '!authorizer.group(''kueue.x-k8s.io'').resource(''workloads'').namespace(request.namespace).check(''patch'').allowed()
        && !authorizer.requestResource.subresource(''status'').check(''patch'').allowed()'
- kind: ValidatingWebhookConfiguration
  modes:
  - agent
  - manager
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - kueue.x-k8s.io
      apiVersions:
      - v1beta2
      resources:
      - cohorts
      operations:
      - CREATE
      - UPDATE
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: cohorts.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/cohorts
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: has(object.spec) && !has(object.metadata.deletionTimestamp)
    - name: condition-2
      expression: oldObject == null || !has(oldObject.spec) || object.spec != oldObject.spec
- kind: ValidatingWebhookConfiguration
  modes:
  - agent
  - manager
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - kueue.x-k8s.io
      apiVersions:
      - v1beta2
      resources:
      - admissionchecks
      operations:
      - CREATE
      - UPDATE
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: admissionchecks.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/admissionchecks
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: has(object.spec) && !has(object.metadata.deletionTimestamp)
    - name: condition-2
      expression: oldObject == null || !has(oldObject.spec) || object.spec != oldObject.spec
- kind: ValidatingWebhookConfiguration
  modes:
  - agent
  - manager
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - kueue.x-k8s.io
      apiVersions:
      - v1beta2
      resources:
      - clusterqueues
      operations:
      - CREATE
      - UPDATE
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: clusterqueues.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/clusterqueues
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: has(object.spec) && !has(object.metadata.deletionTimestamp)
    - name: condition-2
      expression: oldObject == null || !has(oldObject.spec) || object.spec != oldObject.spec
- kind: ValidatingWebhookConfiguration
  modes:
  - agent
  - manager
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - kueue.x-k8s.io
      apiVersions:
      - v1beta2
      resources:
      - localqueues
      operations:
      - CREATE
      - UPDATE
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: localqueues.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/localqueues
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: has(object.spec) && !has(object.metadata.deletionTimestamp)
    - name: condition-2
      expression: oldObject == null || !has(oldObject.spec) || object.spec != oldObject.spec
- kind: ValidatingWebhookConfiguration
  modes:
  - agent
  - manager
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - kueue.x-k8s.io
      apiVersions:
      - v1beta2
      resources:
      - multikueueclusters
      operations:
      - CREATE
      - UPDATE
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: multikueueclusters.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/multikueueclusters
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: has(object.spec) && !has(object.metadata.deletionTimestamp)
    - name: condition-2
      expression: oldObject == null || !has(oldObject.spec) || object.spec != oldObject.spec
- kind: ValidatingWebhookConfiguration
  modes:
  - agent
  - manager
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - kueue.x-k8s.io
      apiVersions:
      - v1beta2
      resources:
      - resourceflavors
      operations:
      - CREATE
      - UPDATE
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: resourceflavors.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/resourceflavors
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: has(object.spec) && !has(object.metadata.deletionTimestamp)
    - name: condition-2
      expression: oldObject == null || !has(oldObject.spec) || object.spec != oldObject.spec
- kind: ValidatingWebhookConfiguration
  modes:
  - agent
  - manager
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - kueue.x-k8s.io
      apiVersions:
      - v1beta2
      resources:
      - workloads
      operations:
      - CREATE
      - UPDATE
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: workloads.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/workloads
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: '!has(object.metadata.ownerReferences) || size(object.metadata.ownerReferences) == 0'
    - name: condition-2
      expression: '!has(object.metadata.labels) || !(''kueue.x-k8s.io/multikueue-origin'' in object.metadata.labels)'
    - name: condition-3
      expression: oldObject == null || object.spec.podSets != oldObject.spec.podSets
    - name: condition-4
      expression: '!has(object.metadata.deletionTimestamp)'
- kind: ValidatingWebhookConfiguration
  modes:
  - agent
  - manager
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - kueue.x-k8s.io
      apiVersions:
      - v1beta2
      resources:
      - clusterqueues
      operations:
      - CREATE
      - UPDATE
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: keys-of-clusterqueues.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/keys-of-clusterqueues
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: object.metadata.?labels.orValue({}).exists(key, key.startsWith('kfleet.io/') && !(key
        in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue', 'kfleet.io/array-uid',
        'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited', 'kfleet.io/begin', 'kfleet.io/cancel-on',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/devices', 'kfleet.io/exports-from',
        'kfleet.io/fence-epoch', 'kfleet.io/files', 'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed',
        'kfleet.io/interrupted', 'kfleet.io/job-number', 'kfleet.io/job-spec', 'kfleet.io/job-uid', 'kfleet.io/limits',
        'kfleet.io/manager-id', 'kfleet.io/member', 'kfleet.io/mirror', 'kfleet.io/mirror-of', 'kfleet.io/missing-priority-class',
        'kfleet.io/node-answers', 'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement',
        'kfleet.io/pod-selector', 'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at',
        'kfleet.io/record', 'kfleet.io/registered', 'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/remote-uid',
        'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/runtime', 'kfleet.io/secret-check', 'kfleet.io/standby-for',
        'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission', 'kfleet.io/submitted-with',
        'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/too-slow', 'kfleet.io/unrecorded-job',
        'kfleet.io/v1beta1-fields', 'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/virtual-node',
        'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id', 'kfleet.io/worker-quotas', 'kfleet.io/workload-name',
        'kfleet.io/workload-uid']) && (oldObject == null || oldObject.metadata.?labels[?key] != object.metadata.?labels[?key]))
        || object.metadata.?annotations.orValue({}).exists(key, key.startsWith('kfleet.io/') && !(key
        in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue', 'kfleet.io/array-uid',
        'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited', 'kfleet.io/begin', 'kfleet.io/cancel-on',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/devices', 'kfleet.io/exports-from',
        'kfleet.io/fence-epoch', 'kfleet.io/files', 'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed',
        'kfleet.io/interrupted', 'kfleet.io/job-number', 'kfleet.io/job-spec', 'kfleet.io/job-uid', 'kfleet.io/limits',
        'kfleet.io/manager-id', 'kfleet.io/member', 'kfleet.io/mirror', 'kfleet.io/mirror-of', 'kfleet.io/missing-priority-class',
        'kfleet.io/node-answers', 'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement',
        'kfleet.io/pod-selector', 'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at',
        'kfleet.io/record', 'kfleet.io/registered', 'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/remote-uid',
        'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/runtime', 'kfleet.io/secret-check', 'kfleet.io/standby-for',
        'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission', 'kfleet.io/submitted-with',
        'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/too-slow', 'kfleet.io/unrecorded-job',
        'kfleet.io/v1beta1-fields', 'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/virtual-node',
        'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id', 'kfleet.io/worker-quotas', 'kfleet.io/workload-name',
        'kfleet.io/workload-uid']) && (oldObject == null || oldObject.metadata.?annotations[?key] != object.metadata.?annotations[?key]))
- kind: ValidatingWebhookConfiguration
  modes:
  - agent
  - manager
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - kueue.x-k8s.io
      apiVersions:
      - v1beta2
      resources:
      - localqueues
      operations:
      - CREATE
      - UPDATE
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: keys-of-localqueues.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/keys-of-localqueues
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: object.metadata.?labels.orValue({}).exists(key, key.startsWith('kfleet.io/') && !(key
        in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue', 'kfleet.io/array-uid',
        'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited', 'kfleet.io/begin', 'kfleet.io/cancel-on',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/devices', 'kfleet.io/exports-from',
        'kfleet.io/fence-epoch', 'kfleet.io/files', 'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed',
        'kfleet.io/interrupted', 'kfleet.io/job-number', 'kfleet.io/job-spec', 'kfleet.io/job-uid', 'kfleet.io/limits',
        'kfleet.io/manager-id', 'kfleet.io/member', 'kfleet.io/mirror', 'kfleet.io/mirror-of', 'kfleet.io/missing-priority-class',
        'kfleet.io/node-answers', 'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement',
        'kfleet.io/pod-selector', 'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at',
        'kfleet.io/record', 'kfleet.io/registered', 'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/remote-uid',
        'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/runtime', 'kfleet.io/secret-check', 'kfleet.io/standby-for',
        'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission', 'kfleet.io/submitted-with',
        'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/too-slow', 'kfleet.io/unrecorded-job',
        'kfleet.io/v1beta1-fields', 'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/virtual-node',
        'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id', 'kfleet.io/worker-quotas', 'kfleet.io/workload-name',
        'kfleet.io/workload-uid']) && (oldObject == null || oldObject.metadata.?labels[?key] != object.metadata.?labels[?key]))
        || object.metadata.?annotations.orValue({}).exists(key, key.startsWith('kfleet.io/') && !(key
        in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue', 'kfleet.io/array-uid',
        'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited', 'kfleet.io/begin', 'kfleet.io/cancel-on',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/devices', 'kfleet.io/exports-from',
        'kfleet.io/fence-epoch', 'kfleet.io/files', 'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed',
        'kfleet.io/interrupted', 'kfleet.io/job-number', 'kfleet.io/job-spec', 'kfleet.io/job-uid', 'kfleet.io/limits',
        'kfleet.io/manager-id', 'kfleet.io/member', 'kfleet.io/mirror', 'kfleet.io/mirror-of', 'kfleet.io/missing-priority-class',
        'kfleet.io/node-answers', 'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement',
        'kfleet.io/pod-selector', 'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at',
        'kfleet.io/record', 'kfleet.io/registered', 'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/remote-uid',
        'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/runtime', 'kfleet.io/secret-check', 'kfleet.io/standby-for',
        'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission', 'kfleet.io/submitted-with',
        'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/too-slow', 'kfleet.io/unrecorded-job',
        'kfleet.io/v1beta1-fields', 'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/virtual-node',
        'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id', 'kfleet.io/worker-quotas', 'kfleet.io/workload-name',
        'kfleet.io/workload-uid']) && (oldObject == null || oldObject.metadata.?annotations[?key] != object.metadata.?annotations[?key]))
- kind: ValidatingWebhookConfiguration
  modes:
  - agent
  - manager
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - kueue.x-k8s.io
      apiVersions:
      - v1beta2
      resources:
      - multikueueclusters
      operations:
      - CREATE
      - UPDATE
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: keys-of-multikueueclusters.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/keys-of-multikueueclusters
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: object.metadata.?labels.orValue({}).exists(key, key.startsWith('kfleet.io/') && !(key
        in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue', 'kfleet.io/array-uid',
        'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited', 'kfleet.io/begin', 'kfleet.io/cancel-on',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/devices', 'kfleet.io/exports-from',
        'kfleet.io/fence-epoch', 'kfleet.io/files', 'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed',
        'kfleet.io/interrupted', 'kfleet.io/job-number', 'kfleet.io/job-spec', 'kfleet.io/job-uid', 'kfleet.io/limits',
        'kfleet.io/manager-id', 'kfleet.io/member', 'kfleet.io/mirror', 'kfleet.io/mirror-of', 'kfleet.io/missing-priority-class',
        'kfleet.io/node-answers', 'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement',
        'kfleet.io/pod-selector', 'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at',
        'kfleet.io/record', 'kfleet.io/registered', 'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/remote-uid',
        'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/runtime', 'kfleet.io/secret-check', 'kfleet.io/standby-for',
        'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission', 'kfleet.io/submitted-with',
        'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/too-slow', 'kfleet.io/unrecorded-job',
        'kfleet.io/v1beta1-fields', 'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/virtual-node',
        'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id', 'kfleet.io/worker-quotas', 'kfleet.io/workload-name',
        'kfleet.io/workload-uid']) && (oldObject == null || oldObject.metadata.?labels[?key] != object.metadata.?labels[?key]))
        || object.metadata.?annotations.orValue({}).exists(key, key.startsWith('kfleet.io/') && !(key
        in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue', 'kfleet.io/array-uid',
        'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited', 'kfleet.io/begin', 'kfleet.io/cancel-on',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/devices', 'kfleet.io/exports-from',
        'kfleet.io/fence-epoch', 'kfleet.io/files', 'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed',
        'kfleet.io/interrupted', 'kfleet.io/job-number', 'kfleet.io/job-spec', 'kfleet.io/job-uid', 'kfleet.io/limits',
        'kfleet.io/manager-id', 'kfleet.io/member', 'kfleet.io/mirror', 'kfleet.io/mirror-of', 'kfleet.io/missing-priority-class',
        'kfleet.io/node-answers', 'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement',
        'kfleet.io/pod-selector', 'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at',
        'kfleet.io/record', 'kfleet.io/registered', 'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/remote-uid',
        'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/runtime', 'kfleet.io/secret-check', 'kfleet.io/standby-for',
        'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission', 'kfleet.io/submitted-with',
        'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/too-slow', 'kfleet.io/unrecorded-job',
        'kfleet.io/v1beta1-fields', 'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/virtual-node',
        'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id', 'kfleet.io/worker-quotas', 'kfleet.io/workload-name',
        'kfleet.io/workload-uid']) && (oldObject == null || oldObject.metadata.?annotations[?key] != object.metadata.?annotations[?key]))
- kind: ValidatingWebhookConfiguration
  modes:
  - agent
  - manager
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - kueue.x-k8s.io
      apiVersions:
      - v1beta2
      resources:
      - multikueueconfigs
      operations:
      - CREATE
      - UPDATE
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: keys-of-multikueueconfigs.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/keys-of-multikueueconfigs
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: object.metadata.?labels.orValue({}).exists(key, key.startsWith('kfleet.io/') && !(key
        in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue', 'kfleet.io/array-uid',
        'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited', 'kfleet.io/begin', 'kfleet.io/cancel-on',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/devices', 'kfleet.io/exports-from',
        'kfleet.io/fence-epoch', 'kfleet.io/files', 'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed',
        'kfleet.io/interrupted', 'kfleet.io/job-number', 'kfleet.io/job-spec', 'kfleet.io/job-uid', 'kfleet.io/limits',
        'kfleet.io/manager-id', 'kfleet.io/member', 'kfleet.io/mirror', 'kfleet.io/mirror-of', 'kfleet.io/missing-priority-class',
        'kfleet.io/node-answers', 'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement',
        'kfleet.io/pod-selector', 'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at',
        'kfleet.io/record', 'kfleet.io/registered', 'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/remote-uid',
        'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/runtime', 'kfleet.io/secret-check', 'kfleet.io/standby-for',
        'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission', 'kfleet.io/submitted-with',
        'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/too-slow', 'kfleet.io/unrecorded-job',
        'kfleet.io/v1beta1-fields', 'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/virtual-node',
        'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id', 'kfleet.io/worker-quotas', 'kfleet.io/workload-name',
        'kfleet.io/workload-uid']) && (oldObject == null || oldObject.metadata.?labels[?key] != object.metadata.?labels[?key]))
        || object.metadata.?annotations.orValue({}).exists(key, key.startsWith('kfleet.io/') && !(key
        in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue', 'kfleet.io/array-uid',
        'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited', 'kfleet.io/begin', 'kfleet.io/cancel-on',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/devices', 'kfleet.io/exports-from',
        'kfleet.io/fence-epoch', 'kfleet.io/files', 'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed',
        'kfleet.io/interrupted', 'kfleet.io/job-number', 'kfleet.io/job-spec', 'kfleet.io/job-uid', 'kfleet.io/limits',
        'kfleet.io/manager-id', 'kfleet.io/member', 'kfleet.io/mirror', 'kfleet.io/mirror-of', 'kfleet.io/missing-priority-class',
        'kfleet.io/node-answers', 'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement',
        'kfleet.io/pod-selector', 'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at',
        'kfleet.io/record', 'kfleet.io/registered', 'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/remote-uid',
        'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/runtime', 'kfleet.io/secret-check', 'kfleet.io/standby-for',
        'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission', 'kfleet.io/submitted-with',
        'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/too-slow', 'kfleet.io/unrecorded-job',
        'kfleet.io/v1beta1-fields', 'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/virtual-node',
        'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id', 'kfleet.io/worker-quotas', 'kfleet.io/workload-name',
        'kfleet.io/workload-uid']) && (oldObject == null || oldObject.metadata.?annotations[?key] != object.metadata.?annotations[?key]))
- kind: ValidatingWebhookConfiguration
  modes:
  - agent
  - manager
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - ''
      apiVersions:
      - v1
      resources:
      - namespaces
      operations:
      - CREATE
      - UPDATE
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: keys-of-namespaces.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/keys-of-namespaces
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: object.metadata.?labels.orValue({}).exists(key, key.startsWith('kfleet.io/') && !(key
        in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue', 'kfleet.io/array-uid',
        'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited', 'kfleet.io/begin', 'kfleet.io/cancel-on',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/devices', 'kfleet.io/exports-from',
        'kfleet.io/fence-epoch', 'kfleet.io/files', 'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed',
        'kfleet.io/interrupted', 'kfleet.io/job-number', 'kfleet.io/job-spec', 'kfleet.io/job-uid', 'kfleet.io/limits',
        'kfleet.io/manager-id', 'kfleet.io/member', 'kfleet.io/mirror', 'kfleet.io/mirror-of', 'kfleet.io/missing-priority-class',
        'kfleet.io/node-answers', 'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement',
        'kfleet.io/pod-selector', 'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at',
        'kfleet.io/record', 'kfleet.io/registered', 'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/remote-uid',
        'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/runtime', 'kfleet.io/secret-check', 'kfleet.io/standby-for',
        'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission', 'kfleet.io/submitted-with',
        'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/too-slow', 'kfleet.io/unrecorded-job',
        'kfleet.io/v1beta1-fields', 'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/virtual-node',
        'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id', 'kfleet.io/worker-quotas', 'kfleet.io/workload-name',
        'kfleet.io/workload-uid']) && (oldObject == null || oldObject.metadata.?labels[?key] != object.metadata.?labels[?key]))
        || object.metadata.?annotations.orValue({}).exists(key, key.startsWith('kfleet.io/') && !(key
        in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue', 'kfleet.io/array-uid',
        'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited', 'kfleet.io/begin', 'kfleet.io/cancel-on',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/devices', 'kfleet.io/exports-from',
        'kfleet.io/fence-epoch', 'kfleet.io/files', 'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed',
        'kfleet.io/interrupted', 'kfleet.io/job-number', 'kfleet.io/job-spec', 'kfleet.io/job-uid', 'kfleet.io/limits',
        'kfleet.io/manager-id', 'kfleet.io/member', 'kfleet.io/mirror', 'kfleet.io/mirror-of', 'kfleet.io/missing-priority-class',
        'kfleet.io/node-answers', 'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement',
        'kfleet.io/pod-selector', 'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at',
        'kfleet.io/record', 'kfleet.io/registered', 'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/remote-uid',
        'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/runtime', 'kfleet.io/secret-check', 'kfleet.io/standby-for',
        'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission', 'kfleet.io/submitted-with',
        'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/too-slow', 'kfleet.io/unrecorded-job',
        'kfleet.io/v1beta1-fields', 'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/virtual-node',
        'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id', 'kfleet.io/worker-quotas', 'kfleet.io/workload-name',
        'kfleet.io/workload-uid']) && (oldObject == null || oldObject.metadata.?annotations[?key] != object.metadata.?annotations[?key]))
- kind: ValidatingWebhookConfiguration
  modes:
  - agent
  - manager
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - kueue.x-k8s.io
      apiVersions:
      - v1beta2
      resources:
      - workloads
      operations:
      - CREATE
      - UPDATE
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: keys-of-workloads.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/keys-of-workloads
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: object.metadata.?annotations.orValue({}).exists(key, key in ['kueue.x-k8s.io/admission-gated-by',
        'kueue.x-k8s.io/elastic-job', 'kueue.x-k8s.io/priority-boost', 'kueue.x-k8s.io/safe-to-forcefully-delete',
        'kueue.x-k8s.io/workload-allowed-resource-flavors'] && (oldObject == null || oldObject.metadata.?annotations[?key]
        != object.metadata.?annotations[?key]))
- kind: ValidatingWebhookConfiguration
  modes:
  - agent
  - manager
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - workload.codeflare.dev
      apiVersions:
      - v1beta2
      resources:
      - appwrappers
      operations:
      - CREATE
  - rule:
      apiGroups:
      - apps
      apiVersions:
      - v1
      resources:
      - deployments
      operations:
      - CREATE
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - jaxjobs
      operations:
      - CREATE
    unless: kubeflow.org/jaxjob
  - rule:
      apiGroups:
      - batch
      apiVersions:
      - v1
      resources:
      - jobs
      operations:
      - CREATE
    unless: batch/job
  - rule:
      apiGroups:
      - jobset.x-k8s.io
      apiVersions:
      - v1alpha2
      resources:
      - jobsets
      operations:
      - CREATE
    unless: jobset.x-k8s.io/jobset
  - rule:
      apiGroups:
      - leaderworkerset.x-k8s.io
      apiVersions:
      - v1
      resources:
      - leaderworkersets
      operations:
      - CREATE
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v2beta1
      resources:
      - mpijobs
      operations:
      - CREATE
    unless: kubeflow.org/mpijob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - paddlejobs
      operations:
      - CREATE
    unless: kubeflow.org/paddlejob
  - rule:
      apiGroups:
      - kfleet.io
      apiVersions:
      - v1alpha1
      resources:
      - podjobs
      operations:
      - CREATE
    unless: pod
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - pytorchjobs
      operations:
      - CREATE
    unless: kubeflow.org/pytorchjob
  - rule:
      apiGroups:
      - ray.io
      apiVersions:
      - v1
      resources:
      - rayclusters
      operations:
      - CREATE
    unless: ray.io/raycluster
  - rule:
      apiGroups:
      - ray.io
      apiVersions:
      - v1
      resources:
      - rayjobs
      operations:
      - CREATE
    unless: ray.io/rayjob
  - rule:
      apiGroups:
      - ray.io
      apiVersions:
      - v1
      resources:
      - rayservices
      operations:
      - CREATE
  - rule:
      apiGroups:
      - sparkoperator.k8s.io
      apiVersions:
      - v1beta2
      resources:
      - sparkapplications
      operations:
      - CREATE
  - rule:
      apiGroups:
      - apps
      apiVersions:
      - v1
      resources:
      - statefulsets
      operations:
      - CREATE
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - tfjobs
      operations:
      - CREATE
    unless: kubeflow.org/tfjob
  - rule:
      apiGroups:
      - trainer.kubeflow.org
      apiVersions:
      - v1alpha1
      resources:
      - trainjobs
      operations:
      - CREATE
    unless: trainer.kubeflow.org/trainjob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - xgboostjobs
      operations:
      - CREATE
    unless: kubeflow.org/xgboostjob
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: unqueued-kinds.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/unqueued-kinds
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
- kind: ValidatingWebhookConfiguration
  modes:
  - manager
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - batch
      apiVersions:
      - v1
      resources:
      - jobs
      operations:
      - CREATE
    if: batch/job
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: late-label-jobs.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/late-label-jobs
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    matchConditions:
    - name: condition-1
      expression: '!object.metadata.?managedFields.orValue([]).exists(entry, entry.?fieldsV1[?''f:metadata''][?''f:labels''][?''f:kueue.x-k8s.io/queue-name''].hasValue())'
    - name: condition-2
      expression: '!object.?spec.?suspend.orValue(false) || object.?spec.?managedBy.orValue('''') != ''kueue.x-k8s.io/multikueue'''
- kind: ValidatingWebhookConfiguration
  modes:
  - agent
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - batch
      apiVersions:
      - v1
      resources:
      - jobs
      operations:
      - UPDATE
    if: batch/job
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: edits-of-jobs.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/edits-of-jobs
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    matchConditions:
    - name: condition-1
      expression: '!(object.spec == oldObject.spec && object.metadata.?annotations[?''kfleet.io/service'']
        == oldObject.metadata.?annotations[?''kfleet.io/service''])'
    - name: condition-2
      expression: object.spec.?suspend == oldObject.spec.?suspend
    - name: condition-3
      expression: object.metadata.?annotations[?'kfleet.io/added-at-start'] == oldObject.metadata.?annotations[?'kfleet.io/added-at-start']
        && object.metadata.?annotations[?'kfleet.io/attempt'] == oldObject.metadata.?annotations[?'kfleet.io/attempt']
        && object.metadata.?annotations[?'kfleet.io/chunk-width'] == oldObject.metadata.?annotations[?'kfleet.io/chunk-width']
        && object.metadata.?annotations[?'kfleet.io/cluster'] == oldObject.metadata.?annotations[?'kfleet.io/cluster']
        && object.metadata.?annotations[?'kfleet.io/limits'] == oldObject.metadata.?annotations[?'kfleet.io/limits']
        && object.metadata.?annotations[?'kfleet.io/stopped-run'] == oldObject.metadata.?annotations[?'kfleet.io/stopped-run']
- kind: ValidatingWebhookConfiguration
  modes:
  - agent
  - agent --no-admission
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - batch
      apiVersions:
      - v1
      resources:
      - jobs
      operations:
      - CREATE
      - UPDATE
    if: batch/job
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: forged-jobs.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/forged-jobs
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: 'oldObject != null && object.metadata.?annotations[?''kfleet.io/submitter''] != oldObject.metadata.?annotations[?''kfleet.io/submitter'']
        || (oldObject == null && object.metadata.?annotations[?''kfleet.io/submitter''].orValue(request.userInfo.username)
        != request.userInfo.username || [''kueue.x-k8s.io/multikueue-origin'', ''kfleet.io/manager-id'',
        ''kfleet.io/workload-uid'', ''kfleet.io/attempt'', ''kfleet.io/fence-epoch''].exists(key, oldObject
        == null ? object.metadata.?labels[?key].hasValue() : object.metadata.?labels[?key] != oldObject.metadata.?labels[?key])
        || [''kfleet.io/added-at-start'', ''kfleet.io/attempt'', ''kfleet.io/chunk-width'', ''kfleet.io/cluster'',
        ''kfleet.io/copy-uid'', ''kfleet.io/limits'', ''kfleet.io/progress'', ''kfleet.io/stopped-run'',
        ''kfleet.io/workload-name''].exists(key, oldObject == null ? object.metadata.?annotations[?key].hasValue()
        : object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])) && !authorizer.group(''kueue.x-k8s.io'').resource(''workloads'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed()'
- kind: MutatingWebhookConfiguration
  modes:
  - agent
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - jobset.x-k8s.io
      apiVersions:
      - v1alpha2
      resources:
      - jobsets
      operations:
      - UPDATE
    if: jobset.x-k8s.io/jobset
  - rule:
      apiGroups:
      - kfleet.io
      apiVersions:
      - v1alpha1
      resources:
      - podjobs
      operations:
      - UPDATE
    if: pod
  - rule:
      apiGroups:
      - ray.io
      apiVersions:
      - v1
      resources:
      - rayclusters
      operations:
      - UPDATE
    if: ray.io/raycluster
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: time-limits-of-custom-jobs-08a0e0.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/time-limits-of-custom-jobs-08a0e0
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    matchConditions:
    - name: condition-1
      expression: '!object.metadata.?labels[?''kueue.x-k8s.io/multikueue-origin''].hasValue()'
    - name: condition-2
      expression: object.metadata.?labels[?'kueue.x-k8s.io/queue-name'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/queue-name']
        || object.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds']
- kind: MutatingWebhookConfiguration
  modes:
  - manager
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - jaxjobs
      operations:
      - CREATE
      - UPDATE
    if: kubeflow.org/jaxjob
  - rule:
      apiGroups:
      - jobset.x-k8s.io
      apiVersions:
      - v1alpha2
      resources:
      - jobsets
      operations:
      - CREATE
      - UPDATE
    if: jobset.x-k8s.io/jobset
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v2beta1
      resources:
      - mpijobs
      operations:
      - CREATE
      - UPDATE
    if: kubeflow.org/mpijob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - paddlejobs
      operations:
      - CREATE
      - UPDATE
    if: kubeflow.org/paddlejob
  - rule:
      apiGroups:
      - kfleet.io
      apiVersions:
      - v1alpha1
      resources:
      - podjobs
      operations:
      - CREATE
      - UPDATE
    if: pod
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - pytorchjobs
      operations:
      - CREATE
      - UPDATE
    if: kubeflow.org/pytorchjob
  - rule:
      apiGroups:
      - ray.io
      apiVersions:
      - v1
      resources:
      - rayclusters
      operations:
      - CREATE
      - UPDATE
    if: ray.io/raycluster
  - rule:
      apiGroups:
      - ray.io
      apiVersions:
      - v1
      resources:
      - rayjobs
      operations:
      - CREATE
      - UPDATE
    if: ray.io/rayjob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - tfjobs
      operations:
      - CREATE
      - UPDATE
    if: kubeflow.org/tfjob
  - rule:
      apiGroups:
      - trainer.kubeflow.org
      apiVersions:
      - v1alpha1
      resources:
      - trainjobs
      operations:
      - CREATE
      - UPDATE
    if: trainer.kubeflow.org/trainjob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - xgboostjobs
      operations:
      - CREATE
      - UPDATE
    if: kubeflow.org/xgboostjob
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: custom-jobs-737977.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/custom-jobs-737977
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    reinvocationPolicy: IfNeeded
    matchConditions:
    - name: condition-1
      expression: request.operation == 'CREATE' || object.metadata.?labels.orValue({}).exists(key, key.startsWith('kfleet.io/')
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
        || object.metadata.?annotations.orValue({}).exists(key, key.startsWith('kfleet.io/') && !(key
        in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue', 'kfleet.io/array-uid',
        'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited', 'kfleet.io/begin', 'kfleet.io/cancel-on',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/devices', 'kfleet.io/exports-from',
        'kfleet.io/fence-epoch', 'kfleet.io/files', 'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed',
        'kfleet.io/interrupted', 'kfleet.io/job-number', 'kfleet.io/job-spec', 'kfleet.io/job-uid', 'kfleet.io/limits',
        'kfleet.io/manager-id', 'kfleet.io/member', 'kfleet.io/mirror', 'kfleet.io/mirror-of', 'kfleet.io/missing-priority-class',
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
- kind: MutatingWebhookConfiguration
  modes:
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - jaxjobs
      operations:
      - CREATE
    if: kubeflow.org/jaxjob
  - rule:
      apiGroups:
      - jobset.x-k8s.io
      apiVersions:
      - v1alpha2
      resources:
      - jobsets
      operations:
      - CREATE
    if: jobset.x-k8s.io/jobset
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v2beta1
      resources:
      - mpijobs
      operations:
      - CREATE
    if: kubeflow.org/mpijob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - paddlejobs
      operations:
      - CREATE
    if: kubeflow.org/paddlejob
  - rule:
      apiGroups:
      - kfleet.io
      apiVersions:
      - v1alpha1
      resources:
      - podjobs
      operations:
      - CREATE
    if: pod
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - pytorchjobs
      operations:
      - CREATE
    if: kubeflow.org/pytorchjob
  - rule:
      apiGroups:
      - ray.io
      apiVersions:
      - v1
      resources:
      - rayclusters
      operations:
      - CREATE
    if: ray.io/raycluster
  - rule:
      apiGroups:
      - ray.io
      apiVersions:
      - v1
      resources:
      - rayjobs
      operations:
      - CREATE
    if: ray.io/rayjob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - tfjobs
      operations:
      - CREATE
    if: kubeflow.org/tfjob
  - rule:
      apiGroups:
      - trainer.kubeflow.org
      apiVersions:
      - v1alpha1
      resources:
      - trainjobs
      operations:
      - CREATE
    if: trainer.kubeflow.org/trainjob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - xgboostjobs
      operations:
      - CREATE
    if: kubeflow.org/xgboostjob
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: late-label-custom-jobs-882098.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/late-label-custom-jobs-882098
    failurePolicy: Ignore
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 1
    objectSelector: {}
    reinvocationPolicy: IfNeeded
    matchConditions:
    - name: condition-1
      expression: '!object.metadata.?managedFields.orValue([]).exists(entry, entry.?fieldsV1[?''f:metadata''][?''f:labels''][?''f:kueue.x-k8s.io/queue-name''].hasValue())'
- kind: ValidatingWebhookConfiguration
  modes:
  - manager
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - jobset.x-k8s.io
      apiVersions:
      - v1alpha2
      resources:
      - jobsets
      operations:
      - CREATE
    if: jobset.x-k8s.io/jobset
  - rule:
      apiGroups:
      - kfleet.io
      apiVersions:
      - v1alpha1
      resources:
      - podjobs
      operations:
      - CREATE
    if: pod
  - rule:
      apiGroups:
      - ray.io
      apiVersions:
      - v1
      resources:
      - rayclusters
      operations:
      - CREATE
    if: ray.io/raycluster
  - rule:
      apiGroups:
      - ray.io
      apiVersions:
      - v1
      resources:
      - rayjobs
      operations:
      - CREATE
    if: ray.io/rayjob
  - rule:
      apiGroups:
      - trainer.kubeflow.org
      apiVersions:
      - v1alpha1
      resources:
      - trainjobs
      operations:
      - CREATE
    if: trainer.kubeflow.org/trainjob
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: late-label-custom-jobs-bdf3ad.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/late-label-custom-jobs-bdf3ad
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    matchConditions:
    - name: condition-1
      expression: '!object.metadata.?managedFields.orValue([]).exists(entry, entry.?fieldsV1[?''f:metadata''][?''f:labels''][?''f:kueue.x-k8s.io/queue-name''].hasValue())'
    - name: condition-2
      expression: '!object.?spec.?suspend.orValue(false) || object.?spec.?managedBy.orValue('''') != ''kueue.x-k8s.io/multikueue'''
- kind: ValidatingWebhookConfiguration
  modes:
  - agent
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - jobset.x-k8s.io
      apiVersions:
      - v1alpha2
      resources:
      - jobsets
      operations:
      - UPDATE
    if: jobset.x-k8s.io/jobset
  - rule:
      apiGroups:
      - kfleet.io
      apiVersions:
      - v1alpha1
      resources:
      - podjobs
      operations:
      - UPDATE
    if: pod
  - rule:
      apiGroups:
      - ray.io
      apiVersions:
      - v1
      resources:
      - rayclusters
      operations:
      - UPDATE
    if: ray.io/raycluster
  - rule:
      apiGroups:
      - ray.io
      apiVersions:
      - v1
      resources:
      - rayjobs
      operations:
      - UPDATE
    if: ray.io/rayjob
  - rule:
      apiGroups:
      - trainer.kubeflow.org
      apiVersions:
      - v1alpha1
      resources:
      - trainjobs
      operations:
      - UPDATE
    if: trainer.kubeflow.org/trainjob
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: edits-of-custom-jobs-2a9d32.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/edits-of-custom-jobs-2a9d32
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    matchConditions:
    - name: condition-1
      expression: '!(object.spec == oldObject.spec && object.metadata.?annotations == oldObject.metadata.?annotations)'
    - name: condition-2
      expression: object.spec.?suspend == oldObject.spec.?suspend
    - name: condition-3
      expression: object.metadata.?annotations[?'kfleet.io/added-at-start'] == oldObject.metadata.?annotations[?'kfleet.io/added-at-start']
        && object.metadata.?annotations[?'kfleet.io/attempt'] == oldObject.metadata.?annotations[?'kfleet.io/attempt']
        && object.metadata.?annotations[?'kfleet.io/chunk-width'] == oldObject.metadata.?annotations[?'kfleet.io/chunk-width']
        && object.metadata.?annotations[?'kfleet.io/cluster'] == oldObject.metadata.?annotations[?'kfleet.io/cluster']
        && object.metadata.?annotations[?'kfleet.io/limits'] == oldObject.metadata.?annotations[?'kfleet.io/limits']
        && object.metadata.?annotations[?'kfleet.io/stopped-run'] == oldObject.metadata.?annotations[?'kfleet.io/stopped-run']
- kind: ValidatingWebhookConfiguration
  modes:
  - agent
  - agent --no-admission
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - jaxjobs
      operations:
      - CREATE
      - UPDATE
    if: kubeflow.org/jaxjob
  - rule:
      apiGroups:
      - jobset.x-k8s.io
      apiVersions:
      - v1alpha2
      resources:
      - jobsets
      operations:
      - CREATE
      - UPDATE
    if: jobset.x-k8s.io/jobset
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v2beta1
      resources:
      - mpijobs
      operations:
      - CREATE
      - UPDATE
    if: kubeflow.org/mpijob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - paddlejobs
      operations:
      - CREATE
      - UPDATE
    if: kubeflow.org/paddlejob
  - rule:
      apiGroups:
      - kfleet.io
      apiVersions:
      - v1alpha1
      resources:
      - podjobs
      operations:
      - CREATE
      - UPDATE
    if: pod
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - pytorchjobs
      operations:
      - CREATE
      - UPDATE
    if: kubeflow.org/pytorchjob
  - rule:
      apiGroups:
      - ray.io
      apiVersions:
      - v1
      resources:
      - rayclusters
      operations:
      - CREATE
      - UPDATE
    if: ray.io/raycluster
  - rule:
      apiGroups:
      - ray.io
      apiVersions:
      - v1
      resources:
      - rayjobs
      operations:
      - CREATE
      - UPDATE
    if: ray.io/rayjob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - tfjobs
      operations:
      - CREATE
      - UPDATE
    if: kubeflow.org/tfjob
  - rule:
      apiGroups:
      - trainer.kubeflow.org
      apiVersions:
      - v1alpha1
      resources:
      - trainjobs
      operations:
      - CREATE
      - UPDATE
    if: trainer.kubeflow.org/trainjob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - xgboostjobs
      operations:
      - CREATE
      - UPDATE
    if: kubeflow.org/xgboostjob
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: forged-custom-jobs-6d706f.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/forged-custom-jobs-6d706f
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: 'oldObject != null && object.metadata.?annotations[?''kfleet.io/submitter''] != oldObject.metadata.?annotations[?''kfleet.io/submitter'']
        || (oldObject == null && object.metadata.?annotations[?''kfleet.io/submitter''].orValue(request.userInfo.username)
        != request.userInfo.username || [''kueue.x-k8s.io/multikueue-origin'', ''kfleet.io/manager-id'',
        ''kfleet.io/workload-uid'', ''kfleet.io/attempt'', ''kfleet.io/fence-epoch''].exists(key, oldObject
        == null ? object.metadata.?labels[?key].hasValue() : object.metadata.?labels[?key] != oldObject.metadata.?labels[?key])
        || [''kfleet.io/added-at-start'', ''kfleet.io/attempt'', ''kfleet.io/chunk-width'', ''kfleet.io/cluster'',
        ''kfleet.io/copy-uid'', ''kfleet.io/limits'', ''kfleet.io/progress'', ''kfleet.io/stopped-run'',
        ''kfleet.io/workload-name''].exists(key, oldObject == null ? object.metadata.?annotations[?key].hasValue()
        : object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])) && !authorizer.group(''kueue.x-k8s.io'').resource(''workloads'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed()'
    - name: condition-2
      expression: '!object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
        && [[''ray.io'', ''RayJob'', ''rayjobs'']].exists(k, owner.kind == k[1] && owner.apiVersion.startsWith(k[0])
        && authorizer.group(k[0]).resource(k[2]).subresource(''status'').namespace(request.namespace).check(''patch'').allowed()))'
- kind: MutatingWebhookConfiguration
  modes:
  - agent
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - jaxjobs
      operations:
      - UPDATE
    if: kubeflow.org/jaxjob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v2beta1
      resources:
      - mpijobs
      operations:
      - UPDATE
    if: kubeflow.org/mpijob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - paddlejobs
      operations:
      - UPDATE
    if: kubeflow.org/paddlejob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - pytorchjobs
      operations:
      - UPDATE
    if: kubeflow.org/pytorchjob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - tfjobs
      operations:
      - UPDATE
    if: kubeflow.org/tfjob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - xgboostjobs
      operations:
      - UPDATE
    if: kubeflow.org/xgboostjob
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: time-limits-of-custom-jobs-8f4569.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/time-limits-of-custom-jobs-8f4569
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    matchConditions:
    - name: condition-1
      expression: '!object.metadata.?labels[?''kueue.x-k8s.io/multikueue-origin''].hasValue()'
    - name: condition-2
      expression: object.metadata.?labels[?'kueue.x-k8s.io/queue-name'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/queue-name']
        || object.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds']
        || object.spec.?runPolicy.?activeDeadlineSeconds != oldObject.spec.?runPolicy.?activeDeadlineSeconds
        || object.spec.?runPolicy.?backoffLimit != oldObject.spec.?runPolicy.?backoffLimit
- kind: ValidatingWebhookConfiguration
  modes:
  - manager
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - jaxjobs
      operations:
      - CREATE
    if: kubeflow.org/jaxjob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v2beta1
      resources:
      - mpijobs
      operations:
      - CREATE
    if: kubeflow.org/mpijob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - paddlejobs
      operations:
      - CREATE
    if: kubeflow.org/paddlejob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - pytorchjobs
      operations:
      - CREATE
    if: kubeflow.org/pytorchjob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - tfjobs
      operations:
      - CREATE
    if: kubeflow.org/tfjob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - xgboostjobs
      operations:
      - CREATE
    if: kubeflow.org/xgboostjob
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: late-label-custom-jobs-c8fb22.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/late-label-custom-jobs-c8fb22
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    matchConditions:
    - name: condition-1
      expression: '!object.metadata.?managedFields.orValue([]).exists(entry, entry.?fieldsV1[?''f:metadata''][?''f:labels''][?''f:kueue.x-k8s.io/queue-name''].hasValue())'
    - name: condition-2
      expression: '!object.?spec.?runPolicy.?suspend.orValue(false) || object.?spec.?runPolicy.?managedBy.orValue('''')
        != ''kueue.x-k8s.io/multikueue'''
- kind: ValidatingWebhookConfiguration
  modes:
  - agent
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - jaxjobs
      operations:
      - UPDATE
    if: kubeflow.org/jaxjob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v2beta1
      resources:
      - mpijobs
      operations:
      - UPDATE
    if: kubeflow.org/mpijob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - paddlejobs
      operations:
      - UPDATE
    if: kubeflow.org/paddlejob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - pytorchjobs
      operations:
      - UPDATE
    if: kubeflow.org/pytorchjob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - tfjobs
      operations:
      - UPDATE
    if: kubeflow.org/tfjob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - xgboostjobs
      operations:
      - UPDATE
    if: kubeflow.org/xgboostjob
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: edits-of-custom-jobs-0734b2.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/edits-of-custom-jobs-0734b2
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    matchConditions:
    - name: condition-1
      expression: '!(object.spec == oldObject.spec && object.metadata.?annotations == oldObject.metadata.?annotations)'
    - name: condition-2
      expression: object.spec.?runPolicy.?suspend == oldObject.spec.?runPolicy.?suspend
    - name: condition-3
      expression: object.metadata.?annotations[?'kfleet.io/added-at-start'] == oldObject.metadata.?annotations[?'kfleet.io/added-at-start']
        && object.metadata.?annotations[?'kfleet.io/attempt'] == oldObject.metadata.?annotations[?'kfleet.io/attempt']
        && object.metadata.?annotations[?'kfleet.io/chunk-width'] == oldObject.metadata.?annotations[?'kfleet.io/chunk-width']
        && object.metadata.?annotations[?'kfleet.io/cluster'] == oldObject.metadata.?annotations[?'kfleet.io/cluster']
        && object.metadata.?annotations[?'kfleet.io/limits'] == oldObject.metadata.?annotations[?'kfleet.io/limits']
        && object.metadata.?annotations[?'kfleet.io/stopped-run'] == oldObject.metadata.?annotations[?'kfleet.io/stopped-run']
- kind: MutatingWebhookConfiguration
  modes:
  - agent
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - trainer.kubeflow.org
      apiVersions:
      - v1alpha1
      resources:
      - trainjobs
      operations:
      - UPDATE
    if: trainer.kubeflow.org/trainjob
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: time-limits-of-custom-jobs-98970e.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/time-limits-of-custom-jobs-98970e
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    matchConditions:
    - name: condition-1
      expression: '!object.metadata.?labels[?''kueue.x-k8s.io/multikueue-origin''].hasValue()'
    - name: condition-2
      expression: object.metadata.?labels[?'kueue.x-k8s.io/queue-name'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/queue-name']
        || object.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds']
        || object.spec.?activeDeadlineSeconds != oldObject.spec.?activeDeadlineSeconds
- kind: MutatingWebhookConfiguration
  modes:
  - agent
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - ray.io
      apiVersions:
      - v1
      resources:
      - rayjobs
      operations:
      - UPDATE
    if: ray.io/rayjob
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: time-limits-of-custom-jobs-fd972e.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/time-limits-of-custom-jobs-fd972e
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    matchConditions:
    - name: condition-1
      expression: '!object.metadata.?labels[?''kueue.x-k8s.io/multikueue-origin''].hasValue()'
    - name: condition-2
      expression: object.metadata.?labels[?'kueue.x-k8s.io/queue-name'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/queue-name']
        || object.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds']
        || object.spec.?activeDeadlineSeconds != oldObject.spec.?activeDeadlineSeconds || object.spec.?backoffLimit
        != oldObject.spec.?backoffLimit
- kind: MutatingWebhookConfiguration
  modes:
  - agent
  - manager
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - ''
      apiVersions:
      - v1
      resources:
      - pods
      operations:
      - CREATE
    if: pod
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: pods.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/pods
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    matchConditions:
    - name: condition-1
      expression: '!((object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
        && owner.kind in [''Job'', ''JobSet'', ''PyTorchJob'', ''TrainJob'', ''RayJob'', ''RayCluster'',
        ''MPIJob'', ''TFJob'', ''XGBoostJob'', ''PaddleJob'', ''JAXJob'', ''PodJob'']) || [''kfleet.io/job-uid'',
        ''kueue.x-k8s.io/podset'', ''kfleet.io/workload-uid'', ''kfleet.io/mirror'', ''kfleet.io/mirror-of''].exists(key,
        object.metadata.?labels[?key].hasValue())) && (authorizer.group('''').resource(''pods'').check(''create'').allowed()
        || authorizer.group(''apps'').resource(''replicasets'').namespace(request.namespace).check(''create'').allowed()))'
- kind: MutatingWebhookConfiguration
  modes:
  - agent
  - manager
  switches:
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  rules:
  - rule:
      apiGroups:
      - batch
      apiVersions:
      - v1
      resources:
      - jobs
      operations:
      - CREATE
    if: batch/job
  managedNamespacesOnly: true
  namespaceExpressions: []
  entry:
    name: unlabelled-jobs.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/unlabelled-jobs
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: DoesNotExist
- kind: ValidatingWebhookConfiguration
  modes:
  - agent
  - manager
  switches:
  - manageJobsWithoutQueueName
  rules:
  - rule:
      apiGroups:
      - batch
      apiVersions:
      - v1
      resources:
      - jobs
      operations:
      - CREATE
      - UPDATE
    if: batch/job
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: parts-of-jobs.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/parts-of-jobs
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
        && [['batch', 'Job', 'jobs'], ['jobset.x-k8s.io', 'JobSet', 'jobsets'], ['kubeflow.org', 'PyTorchJob',
        'pytorchjobs'], ['trainer.kubeflow.org', 'TrainJob', 'trainjobs'], ['ray.io', 'RayJob', 'rayjobs'],
        ['ray.io', 'RayCluster', 'rayclusters'], ['kubeflow.org', 'MPIJob', 'mpijobs'], ['kubeflow.org',
        'TFJob', 'tfjobs'], ['kubeflow.org', 'XGBoostJob', 'xgboostjobs'], ['kubeflow.org', 'PaddleJob',
        'paddlejobs'], ['kubeflow.org', 'JAXJob', 'jaxjobs'], ['kfleet.io', 'PodJob', 'podjobs']].exists(k,
        owner.kind == k[1] && owner.apiVersion.startsWith(k[0]) && (oldObject == null || !oldObject.metadata.?ownerReferences.orValue([]).exists(old,
        old.?controller.orValue(false) && old.kind == owner.kind)) && !authorizer.group(k[0]).resource(k[2]).subresource('status').namespace(request.namespace).check('patch').allowed()))
- kind: MutatingWebhookConfiguration
  modes:
  - agent
  - manager
  switches:
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  rules:
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - jaxjobs
      operations:
      - CREATE
    if: kubeflow.org/jaxjob
  - rule:
      apiGroups:
      - jobset.x-k8s.io
      apiVersions:
      - v1alpha2
      resources:
      - jobsets
      operations:
      - CREATE
    if: jobset.x-k8s.io/jobset
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v2beta1
      resources:
      - mpijobs
      operations:
      - CREATE
    if: kubeflow.org/mpijob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - paddlejobs
      operations:
      - CREATE
    if: kubeflow.org/paddlejob
  - rule:
      apiGroups:
      - kfleet.io
      apiVersions:
      - v1alpha1
      resources:
      - podjobs
      operations:
      - CREATE
    if: pod
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - pytorchjobs
      operations:
      - CREATE
    if: kubeflow.org/pytorchjob
  - rule:
      apiGroups:
      - ray.io
      apiVersions:
      - v1
      resources:
      - rayclusters
      operations:
      - CREATE
    if: ray.io/raycluster
  - rule:
      apiGroups:
      - ray.io
      apiVersions:
      - v1
      resources:
      - rayjobs
      operations:
      - CREATE
    if: ray.io/rayjob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - tfjobs
      operations:
      - CREATE
    if: kubeflow.org/tfjob
  - rule:
      apiGroups:
      - trainer.kubeflow.org
      apiVersions:
      - v1alpha1
      resources:
      - trainjobs
      operations:
      - CREATE
    if: trainer.kubeflow.org/trainjob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - xgboostjobs
      operations:
      - CREATE
    if: kubeflow.org/xgboostjob
  managedNamespacesOnly: true
  namespaceExpressions: []
  entry:
    name: unlabelled-custom-jobs-e3b0c4.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/unlabelled-custom-jobs-e3b0c4
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: DoesNotExist
- kind: ValidatingWebhookConfiguration
  modes:
  - agent
  - manager
  switches:
  - manageJobsWithoutQueueName
  rules:
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - jaxjobs
      operations:
      - CREATE
      - UPDATE
    if: kubeflow.org/jaxjob
  - rule:
      apiGroups:
      - jobset.x-k8s.io
      apiVersions:
      - v1alpha2
      resources:
      - jobsets
      operations:
      - CREATE
      - UPDATE
    if: jobset.x-k8s.io/jobset
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v2beta1
      resources:
      - mpijobs
      operations:
      - CREATE
      - UPDATE
    if: kubeflow.org/mpijob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - paddlejobs
      operations:
      - CREATE
      - UPDATE
    if: kubeflow.org/paddlejob
  - rule:
      apiGroups:
      - kfleet.io
      apiVersions:
      - v1alpha1
      resources:
      - podjobs
      operations:
      - CREATE
      - UPDATE
    if: pod
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - pytorchjobs
      operations:
      - CREATE
      - UPDATE
    if: kubeflow.org/pytorchjob
  - rule:
      apiGroups:
      - ray.io
      apiVersions:
      - v1
      resources:
      - rayclusters
      operations:
      - CREATE
      - UPDATE
    if: ray.io/raycluster
  - rule:
      apiGroups:
      - ray.io
      apiVersions:
      - v1
      resources:
      - rayjobs
      operations:
      - CREATE
      - UPDATE
    if: ray.io/rayjob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - tfjobs
      operations:
      - CREATE
      - UPDATE
    if: kubeflow.org/tfjob
  - rule:
      apiGroups:
      - trainer.kubeflow.org
      apiVersions:
      - v1alpha1
      resources:
      - trainjobs
      operations:
      - CREATE
      - UPDATE
    if: trainer.kubeflow.org/trainjob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - xgboostjobs
      operations:
      - CREATE
      - UPDATE
    if: kubeflow.org/xgboostjob
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: parts-of-custom-jobs-669203.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/parts-of-custom-jobs-669203
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
        && [['batch', 'Job', 'jobs'], ['jobset.x-k8s.io', 'JobSet', 'jobsets'], ['kubeflow.org', 'PyTorchJob',
        'pytorchjobs'], ['trainer.kubeflow.org', 'TrainJob', 'trainjobs'], ['ray.io', 'RayJob', 'rayjobs'],
        ['ray.io', 'RayCluster', 'rayclusters'], ['kubeflow.org', 'MPIJob', 'mpijobs'], ['kubeflow.org',
        'TFJob', 'tfjobs'], ['kubeflow.org', 'XGBoostJob', 'xgboostjobs'], ['kubeflow.org', 'PaddleJob',
        'paddlejobs'], ['kubeflow.org', 'JAXJob', 'jaxjobs'], ['kfleet.io', 'PodJob', 'podjobs']].exists(k,
        owner.kind == k[1] && owner.apiVersion.startsWith(k[0]) && (oldObject == null || !oldObject.metadata.?ownerReferences.orValue([]).exists(old,
        old.?controller.orValue(false) && old.kind == owner.kind)) && !authorizer.group(k[0]).resource(k[2]).subresource('status').namespace(request.namespace).check('patch').allowed()))
- kind: ValidatingWebhookConfiguration
  modes:
  - manager
  - manager --no-admission
  switches:
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - ''
      apiVersions:
      - v1
      resources:
      - pods
      operations:
      - DELETE
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: mirror-deletions.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/mirror-deletions
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: NoneOnDryRun
    timeoutSeconds: 10
    objectSelector:
      matchLabels:
        kfleet.io/mirror: 'true'
    matchConditions:
    - name: condition-1
      expression: '!["system:kube-","system:node:","system:apiserver","system:serviceaccount:kube-system:","eks:","aksService","system:gke-","system:cloud-"].exists(p,
        request.userInfo.username.startsWith(p)) && !request.userInfo.username.endsWith('':kfleet-manager'')'
- kind: MutatingWebhookConfiguration
  modes:
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - batch
      apiVersions:
      - v1
      resources:
      - jobs
      operations:
      - CREATE
    if: batch/job
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: jobs.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/jobs
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    reinvocationPolicy: IfNeeded
    matchConditions:
    - name: condition-1
      expression: request.operation == 'CREATE' || object.metadata.?labels.orValue({}).exists(key, key.startsWith('kfleet.io/')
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
        || object.metadata.?annotations.orValue({}).exists(key, key.startsWith('kfleet.io/') && !(key
        in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue', 'kfleet.io/array-uid',
        'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited', 'kfleet.io/begin', 'kfleet.io/cancel-on',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/devices', 'kfleet.io/exports-from',
        'kfleet.io/fence-epoch', 'kfleet.io/files', 'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed',
        'kfleet.io/interrupted', 'kfleet.io/job-number', 'kfleet.io/job-spec', 'kfleet.io/job-uid', 'kfleet.io/limits',
        'kfleet.io/manager-id', 'kfleet.io/member', 'kfleet.io/mirror', 'kfleet.io/mirror-of', 'kfleet.io/missing-priority-class',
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
- kind: ValidatingWebhookConfiguration
  modes:
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - batch
      apiVersions:
      - v1
      resources:
      - jobs
      operations:
      - CREATE
    if: batch/job
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: late-label-jobs.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/late-label-jobs
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    matchConditions:
    - name: condition-1
      expression: '!object.metadata.?managedFields.orValue([]).exists(entry, entry.?fieldsV1[?''f:metadata''][?''f:labels''][?''f:kueue.x-k8s.io/queue-name''].hasValue())'
    - name: condition-2
      expression: object.?spec.?managedBy.orValue('') != 'kueue.x-k8s.io/multikueue'
- kind: MutatingWebhookConfiguration
  modes:
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - jaxjobs
      operations:
      - CREATE
    if: kubeflow.org/jaxjob
  - rule:
      apiGroups:
      - jobset.x-k8s.io
      apiVersions:
      - v1alpha2
      resources:
      - jobsets
      operations:
      - CREATE
    if: jobset.x-k8s.io/jobset
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v2beta1
      resources:
      - mpijobs
      operations:
      - CREATE
    if: kubeflow.org/mpijob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - paddlejobs
      operations:
      - CREATE
    if: kubeflow.org/paddlejob
  - rule:
      apiGroups:
      - kfleet.io
      apiVersions:
      - v1alpha1
      resources:
      - podjobs
      operations:
      - CREATE
    if: pod
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - pytorchjobs
      operations:
      - CREATE
    if: kubeflow.org/pytorchjob
  - rule:
      apiGroups:
      - ray.io
      apiVersions:
      - v1
      resources:
      - rayclusters
      operations:
      - CREATE
    if: ray.io/raycluster
  - rule:
      apiGroups:
      - ray.io
      apiVersions:
      - v1
      resources:
      - rayjobs
      operations:
      - CREATE
    if: ray.io/rayjob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - tfjobs
      operations:
      - CREATE
    if: kubeflow.org/tfjob
  - rule:
      apiGroups:
      - trainer.kubeflow.org
      apiVersions:
      - v1alpha1
      resources:
      - trainjobs
      operations:
      - CREATE
    if: trainer.kubeflow.org/trainjob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - xgboostjobs
      operations:
      - CREATE
    if: kubeflow.org/xgboostjob
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: custom-jobs-737977.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/custom-jobs-737977
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    reinvocationPolicy: IfNeeded
    matchConditions:
    - name: condition-1
      expression: request.operation == 'CREATE' || object.metadata.?labels.orValue({}).exists(key, key.startsWith('kfleet.io/')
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
        || object.metadata.?annotations.orValue({}).exists(key, key.startsWith('kfleet.io/') && !(key
        in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue', 'kfleet.io/array-uid',
        'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited', 'kfleet.io/begin', 'kfleet.io/cancel-on',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/devices', 'kfleet.io/exports-from',
        'kfleet.io/fence-epoch', 'kfleet.io/files', 'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed',
        'kfleet.io/interrupted', 'kfleet.io/job-number', 'kfleet.io/job-spec', 'kfleet.io/job-uid', 'kfleet.io/limits',
        'kfleet.io/manager-id', 'kfleet.io/member', 'kfleet.io/mirror', 'kfleet.io/mirror-of', 'kfleet.io/missing-priority-class',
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
- kind: ValidatingWebhookConfiguration
  modes:
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - jobset.x-k8s.io
      apiVersions:
      - v1alpha2
      resources:
      - jobsets
      operations:
      - CREATE
    if: jobset.x-k8s.io/jobset
  - rule:
      apiGroups:
      - kfleet.io
      apiVersions:
      - v1alpha1
      resources:
      - podjobs
      operations:
      - CREATE
    if: pod
  - rule:
      apiGroups:
      - ray.io
      apiVersions:
      - v1
      resources:
      - rayclusters
      operations:
      - CREATE
    if: ray.io/raycluster
  - rule:
      apiGroups:
      - ray.io
      apiVersions:
      - v1
      resources:
      - rayjobs
      operations:
      - CREATE
    if: ray.io/rayjob
  - rule:
      apiGroups:
      - trainer.kubeflow.org
      apiVersions:
      - v1alpha1
      resources:
      - trainjobs
      operations:
      - CREATE
    if: trainer.kubeflow.org/trainjob
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: late-label-custom-jobs-d002b5.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/late-label-custom-jobs-d002b5
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    matchConditions:
    - name: condition-1
      expression: '!object.metadata.?managedFields.orValue([]).exists(entry, entry.?fieldsV1[?''f:metadata''][?''f:labels''][?''f:kueue.x-k8s.io/queue-name''].hasValue())'
    - name: condition-2
      expression: object.?spec.?managedBy.orValue('') != 'kueue.x-k8s.io/multikueue'
- kind: ValidatingWebhookConfiguration
  modes:
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - jaxjobs
      operations:
      - CREATE
    if: kubeflow.org/jaxjob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v2beta1
      resources:
      - mpijobs
      operations:
      - CREATE
    if: kubeflow.org/mpijob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - paddlejobs
      operations:
      - CREATE
    if: kubeflow.org/paddlejob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - pytorchjobs
      operations:
      - CREATE
    if: kubeflow.org/pytorchjob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - tfjobs
      operations:
      - CREATE
    if: kubeflow.org/tfjob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - xgboostjobs
      operations:
      - CREATE
    if: kubeflow.org/xgboostjob
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: late-label-custom-jobs-46dcfb.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/late-label-custom-jobs-46dcfb
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    matchConditions:
    - name: condition-1
      expression: '!object.metadata.?managedFields.orValue([]).exists(entry, entry.?fieldsV1[?''f:metadata''][?''f:labels''][?''f:kueue.x-k8s.io/queue-name''].hasValue())'
    - name: condition-2
      expression: object.?spec.?runPolicy.?managedBy.orValue('') != 'kueue.x-k8s.io/multikueue'
- kind: MutatingWebhookConfiguration
  modes:
  - agent
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - batch
      apiVersions:
      - v1
      resources:
      - jobs
      operations:
      - CREATE
      - UPDATE
    if: batch/job
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: jobs.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/jobs
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    reinvocationPolicy: IfNeeded
    matchConditions:
    - name: condition-1
      expression: request.operation == 'CREATE' || object.metadata.?labels.orValue({}).exists(key, key.startsWith('kfleet.io/')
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
        || object.metadata.?annotations.orValue({}).exists(key, key.startsWith('kfleet.io/') && !(key
        in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue', 'kfleet.io/array-uid',
        'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited', 'kfleet.io/begin', 'kfleet.io/cancel-on',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/devices', 'kfleet.io/exports-from',
        'kfleet.io/fence-epoch', 'kfleet.io/files', 'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed',
        'kfleet.io/interrupted', 'kfleet.io/job-number', 'kfleet.io/job-spec', 'kfleet.io/job-uid', 'kfleet.io/limits',
        'kfleet.io/manager-id', 'kfleet.io/member', 'kfleet.io/mirror', 'kfleet.io/mirror-of', 'kfleet.io/missing-priority-class',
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
    - name: condition-2
      expression: request.operation != 'CREATE' || !object.metadata.?labels[?'kueue.x-k8s.io/multikueue-origin'].hasValue()
        || !object.spec.?suspend.orValue(false)
- kind: MutatingWebhookConfiguration
  modes:
  - agent
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - batch
      apiVersions:
      - v1
      resources:
      - jobs
      operations:
      - CREATE
    if: batch/job
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: late-label-jobs.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/late-label-jobs
    failurePolicy: Ignore
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 1
    objectSelector: {}
    reinvocationPolicy: IfNeeded
    matchConditions:
    - name: condition-1
      expression: '!object.metadata.?managedFields.orValue([]).exists(entry, entry.?fieldsV1[?''f:metadata''][?''f:labels''][?''f:kueue.x-k8s.io/queue-name''].hasValue())'
    - name: condition-2
      expression: request.operation != 'CREATE' || !object.metadata.?labels[?'kueue.x-k8s.io/multikueue-origin'].hasValue()
        || !object.spec.?suspend.orValue(false)
- kind: ValidatingWebhookConfiguration
  modes:
  - agent
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - batch
      apiVersions:
      - v1
      resources:
      - jobs
      operations:
      - CREATE
    if: batch/job
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: late-label-jobs.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/late-label-jobs
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    matchConditions:
    - name: condition-1
      expression: '!object.metadata.?managedFields.orValue([]).exists(entry, entry.?fieldsV1[?''f:metadata''][?''f:labels''][?''f:kueue.x-k8s.io/queue-name''].hasValue())'
    - name: condition-2
      expression: request.operation != 'CREATE' || !object.metadata.?labels[?'kueue.x-k8s.io/multikueue-origin'].hasValue()
        || !object.spec.?suspend.orValue(false)
    - name: condition-3
      expression: '!object.?spec.?suspend.orValue(false)'
- kind: MutatingWebhookConfiguration
  modes:
  - agent
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - jaxjobs
      operations:
      - CREATE
      - UPDATE
    if: kubeflow.org/jaxjob
  - rule:
      apiGroups:
      - jobset.x-k8s.io
      apiVersions:
      - v1alpha2
      resources:
      - jobsets
      operations:
      - CREATE
      - UPDATE
    if: jobset.x-k8s.io/jobset
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v2beta1
      resources:
      - mpijobs
      operations:
      - CREATE
      - UPDATE
    if: kubeflow.org/mpijob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - paddlejobs
      operations:
      - CREATE
      - UPDATE
    if: kubeflow.org/paddlejob
  - rule:
      apiGroups:
      - kfleet.io
      apiVersions:
      - v1alpha1
      resources:
      - podjobs
      operations:
      - CREATE
      - UPDATE
    if: pod
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - pytorchjobs
      operations:
      - CREATE
      - UPDATE
    if: kubeflow.org/pytorchjob
  - rule:
      apiGroups:
      - ray.io
      apiVersions:
      - v1
      resources:
      - rayclusters
      operations:
      - CREATE
      - UPDATE
    if: ray.io/raycluster
  - rule:
      apiGroups:
      - ray.io
      apiVersions:
      - v1
      resources:
      - rayjobs
      operations:
      - CREATE
      - UPDATE
    if: ray.io/rayjob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - tfjobs
      operations:
      - CREATE
      - UPDATE
    if: kubeflow.org/tfjob
  - rule:
      apiGroups:
      - trainer.kubeflow.org
      apiVersions:
      - v1alpha1
      resources:
      - trainjobs
      operations:
      - CREATE
      - UPDATE
    if: trainer.kubeflow.org/trainjob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - xgboostjobs
      operations:
      - CREATE
      - UPDATE
    if: kubeflow.org/xgboostjob
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: custom-jobs-b88af0.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/custom-jobs-b88af0
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    reinvocationPolicy: IfNeeded
    matchConditions:
    - name: condition-1
      expression: request.operation == 'CREATE' || object.metadata.?labels.orValue({}).exists(key, key.startsWith('kfleet.io/')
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
        || object.metadata.?annotations.orValue({}).exists(key, key.startsWith('kfleet.io/') && !(key
        in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue', 'kfleet.io/array-uid',
        'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited', 'kfleet.io/begin', 'kfleet.io/cancel-on',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/devices', 'kfleet.io/exports-from',
        'kfleet.io/fence-epoch', 'kfleet.io/files', 'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed',
        'kfleet.io/interrupted', 'kfleet.io/job-number', 'kfleet.io/job-spec', 'kfleet.io/job-uid', 'kfleet.io/limits',
        'kfleet.io/manager-id', 'kfleet.io/member', 'kfleet.io/mirror', 'kfleet.io/mirror-of', 'kfleet.io/missing-priority-class',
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
    - name: condition-2
      expression: request.operation != 'CREATE' || !object.metadata.?labels[?'kueue.x-k8s.io/multikueue-origin'].hasValue()
        || !object.spec.?suspend.orValue(false)
- kind: MutatingWebhookConfiguration
  modes:
  - agent
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - jaxjobs
      operations:
      - CREATE
    if: kubeflow.org/jaxjob
  - rule:
      apiGroups:
      - jobset.x-k8s.io
      apiVersions:
      - v1alpha2
      resources:
      - jobsets
      operations:
      - CREATE
    if: jobset.x-k8s.io/jobset
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v2beta1
      resources:
      - mpijobs
      operations:
      - CREATE
    if: kubeflow.org/mpijob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - paddlejobs
      operations:
      - CREATE
    if: kubeflow.org/paddlejob
  - rule:
      apiGroups:
      - kfleet.io
      apiVersions:
      - v1alpha1
      resources:
      - podjobs
      operations:
      - CREATE
    if: pod
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - pytorchjobs
      operations:
      - CREATE
    if: kubeflow.org/pytorchjob
  - rule:
      apiGroups:
      - ray.io
      apiVersions:
      - v1
      resources:
      - rayclusters
      operations:
      - CREATE
    if: ray.io/raycluster
  - rule:
      apiGroups:
      - ray.io
      apiVersions:
      - v1
      resources:
      - rayjobs
      operations:
      - CREATE
    if: ray.io/rayjob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - tfjobs
      operations:
      - CREATE
    if: kubeflow.org/tfjob
  - rule:
      apiGroups:
      - trainer.kubeflow.org
      apiVersions:
      - v1alpha1
      resources:
      - trainjobs
      operations:
      - CREATE
    if: trainer.kubeflow.org/trainjob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - xgboostjobs
      operations:
      - CREATE
    if: kubeflow.org/xgboostjob
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: late-label-custom-jobs-411f1c.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/late-label-custom-jobs-411f1c
    failurePolicy: Ignore
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 1
    objectSelector: {}
    reinvocationPolicy: IfNeeded
    matchConditions:
    - name: condition-1
      expression: '!object.metadata.?managedFields.orValue([]).exists(entry, entry.?fieldsV1[?''f:metadata''][?''f:labels''][?''f:kueue.x-k8s.io/queue-name''].hasValue())'
    - name: condition-2
      expression: request.operation != 'CREATE' || !object.metadata.?labels[?'kueue.x-k8s.io/multikueue-origin'].hasValue()
        || !object.spec.?suspend.orValue(false)
- kind: ValidatingWebhookConfiguration
  modes:
  - agent
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - jobset.x-k8s.io
      apiVersions:
      - v1alpha2
      resources:
      - jobsets
      operations:
      - CREATE
    if: jobset.x-k8s.io/jobset
  - rule:
      apiGroups:
      - kfleet.io
      apiVersions:
      - v1alpha1
      resources:
      - podjobs
      operations:
      - CREATE
    if: pod
  - rule:
      apiGroups:
      - ray.io
      apiVersions:
      - v1
      resources:
      - rayclusters
      operations:
      - CREATE
    if: ray.io/raycluster
  - rule:
      apiGroups:
      - ray.io
      apiVersions:
      - v1
      resources:
      - rayjobs
      operations:
      - CREATE
    if: ray.io/rayjob
  - rule:
      apiGroups:
      - trainer.kubeflow.org
      apiVersions:
      - v1alpha1
      resources:
      - trainjobs
      operations:
      - CREATE
    if: trainer.kubeflow.org/trainjob
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: late-label-custom-jobs-16c407.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/late-label-custom-jobs-16c407
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    matchConditions:
    - name: condition-1
      expression: '!object.metadata.?managedFields.orValue([]).exists(entry, entry.?fieldsV1[?''f:metadata''][?''f:labels''][?''f:kueue.x-k8s.io/queue-name''].hasValue())'
    - name: condition-2
      expression: request.operation != 'CREATE' || !object.metadata.?labels[?'kueue.x-k8s.io/multikueue-origin'].hasValue()
        || !object.spec.?suspend.orValue(false)
    - name: condition-3
      expression: '!object.?spec.?suspend.orValue(false)'
- kind: ValidatingWebhookConfiguration
  modes:
  - agent
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - jaxjobs
      operations:
      - CREATE
    if: kubeflow.org/jaxjob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v2beta1
      resources:
      - mpijobs
      operations:
      - CREATE
    if: kubeflow.org/mpijob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - paddlejobs
      operations:
      - CREATE
    if: kubeflow.org/paddlejob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - pytorchjobs
      operations:
      - CREATE
    if: kubeflow.org/pytorchjob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - tfjobs
      operations:
      - CREATE
    if: kubeflow.org/tfjob
  - rule:
      apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - xgboostjobs
      operations:
      - CREATE
    if: kubeflow.org/xgboostjob
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: late-label-custom-jobs-7a7125.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/late-label-custom-jobs-7a7125
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    matchConditions:
    - name: condition-1
      expression: '!object.metadata.?managedFields.orValue([]).exists(entry, entry.?fieldsV1[?''f:metadata''][?''f:labels''][?''f:kueue.x-k8s.io/queue-name''].hasValue())'
    - name: condition-2
      expression: request.operation != 'CREATE' || !object.metadata.?labels[?'kueue.x-k8s.io/multikueue-origin'].hasValue()
        || !object.spec.?suspend.orValue(false)
    - name: condition-3
      expression: '!object.?spec.?runPolicy.?suspend.orValue(false)'
declared:
- kind: MutatingWebhookConfiguration
  modes:
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - declared.group
      apiVersions:
      - declaredversion
      resources:
      - declaredplural
      operations:
      - CREATE
      - UPDATE
  managedNamespacesOnly: false
  namespaceExpressions:
  - key: kfleet.io/default-queue
    operator: Exists
  entry:
    name: team-defaults-declaredplural.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/team-defaults-declaredplural
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: 'request.operation == ''CREATE'' ? !(object.metadata.?ownerReferences.orValue([]).exists(owner,
        owner.?controller.orValue(false) && [[''batch'', ''Job'', ''jobs''], [''jobset.x-k8s.io'', ''JobSet'',
        ''jobsets''], [''kubeflow.org'', ''PyTorchJob'', ''pytorchjobs''], [''trainer.kubeflow.org'',
        ''TrainJob'', ''trainjobs''], [''ray.io'', ''RayJob'', ''rayjobs''], [''ray.io'', ''RayCluster'',
        ''rayclusters''], [''kubeflow.org'', ''MPIJob'', ''mpijobs''], [''kubeflow.org'', ''TFJob'', ''tfjobs''],
        [''kubeflow.org'', ''XGBoostJob'', ''xgboostjobs''], [''kubeflow.org'', ''PaddleJob'', ''paddlejobs''],
        [''kubeflow.org'', ''JAXJob'', ''jaxjobs''], [''kfleet.io'', ''PodJob'', ''podjobs'']].exists(k,
        owner.kind == k[1] && owner.apiVersion.startsWith(k[0]) && authorizer.group(k[0]).resource(k[2]).subresource(''status'').namespace(request.namespace).check(''patch'').allowed())))
        : (object.?spec != oldObject.?spec || object.metadata.?labels != oldObject.metadata.?labels ||
        object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences) && !authorizer.group(''kueue.x-k8s.io'').resource(''workloads'').namespace(request.namespace).check(''patch'').allowed()
        && !authorizer.requestResource.subresource(''status'').check(''patch'').allowed()'
- kind: MutatingWebhookConfiguration
  modes:
  - agent
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - declared.group
      apiVersions:
      - declaredversion
      resources:
      - declaredplural
      operations:
      - UPDATE
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: time-limits-of-declaredplural.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/time-limits-of-declaredplural
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    matchConditions:
    - name: condition-1
      expression: '!object.metadata.?labels[?''kueue.x-k8s.io/multikueue-origin''].hasValue()'
    - name: condition-2
      expression: object.metadata.?labels[?'kueue.x-k8s.io/queue-name'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/queue-name']
        || object.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds']
- kind: MutatingWebhookConfiguration
  modes:
  - manager
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - declared.group
      apiVersions:
      - declaredversion
      resources:
      - declaredplural
      operations:
      - CREATE
      - UPDATE
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: declaredplural.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/declaredplural
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    reinvocationPolicy: IfNeeded
    matchConditions:
    - name: condition-1
      expression: request.operation == 'CREATE' || object.metadata.?labels.orValue({}).exists(key, key.startsWith('kfleet.io/')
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
        || object.metadata.?annotations.orValue({}).exists(key, key.startsWith('kfleet.io/') && !(key
        in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue', 'kfleet.io/array-uid',
        'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited', 'kfleet.io/begin', 'kfleet.io/cancel-on',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/devices', 'kfleet.io/exports-from',
        'kfleet.io/fence-epoch', 'kfleet.io/files', 'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed',
        'kfleet.io/interrupted', 'kfleet.io/job-number', 'kfleet.io/job-spec', 'kfleet.io/job-uid', 'kfleet.io/limits',
        'kfleet.io/manager-id', 'kfleet.io/member', 'kfleet.io/mirror', 'kfleet.io/mirror-of', 'kfleet.io/missing-priority-class',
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
- kind: MutatingWebhookConfiguration
  modes:
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - declared.group
      apiVersions:
      - declaredversion
      resources:
      - declaredplural
      operations:
      - CREATE
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: late-label-declaredplural.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/late-label-declaredplural
    failurePolicy: Ignore
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 1
    objectSelector: {}
    reinvocationPolicy: IfNeeded
    matchConditions:
    - name: condition-1
      expression: '!object.metadata.?managedFields.orValue([]).exists(entry, entry.?fieldsV1[?''f:metadata''][?''f:labels''][?''f:kueue.x-k8s.io/queue-name''].hasValue())'
- kind: ValidatingWebhookConfiguration
  modes:
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - declared.group
      apiVersions:
      - declaredversion
      resources:
      - declaredplural
      operations:
      - CREATE
      - UPDATE
  managedNamespacesOnly: false
  namespaceExpressions:
  - key: kfleet.io/default-queue
    operator: Exists
  entry:
    name: team-policy-declaredplural.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/team-policy-declaredplural
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: 'request.operation == ''CREATE'' ? !(object.metadata.?ownerReferences.orValue([]).exists(owner,
        owner.?controller.orValue(false) && [[''batch'', ''Job'', ''jobs''], [''jobset.x-k8s.io'', ''JobSet'',
        ''jobsets''], [''kubeflow.org'', ''PyTorchJob'', ''pytorchjobs''], [''trainer.kubeflow.org'',
        ''TrainJob'', ''trainjobs''], [''ray.io'', ''RayJob'', ''rayjobs''], [''ray.io'', ''RayCluster'',
        ''rayclusters''], [''kubeflow.org'', ''MPIJob'', ''mpijobs''], [''kubeflow.org'', ''TFJob'', ''tfjobs''],
        [''kubeflow.org'', ''XGBoostJob'', ''xgboostjobs''], [''kubeflow.org'', ''PaddleJob'', ''paddlejobs''],
        [''kubeflow.org'', ''JAXJob'', ''jaxjobs''], [''kfleet.io'', ''PodJob'', ''podjobs'']].exists(k,
        owner.kind == k[1] && owner.apiVersion.startsWith(k[0]) && authorizer.group(k[0]).resource(k[2]).subresource(''status'').namespace(request.namespace).check(''patch'').allowed())))
        : (object.?spec != oldObject.?spec || object.metadata.?labels != oldObject.metadata.?labels ||
        object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences) && !authorizer.group(''kueue.x-k8s.io'').resource(''workloads'').namespace(request.namespace).check(''patch'').allowed()
        && !authorizer.requestResource.subresource(''status'').check(''patch'').allowed()'
- kind: ValidatingWebhookConfiguration
  modes:
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - declared.group
      apiVersions:
      - declaredversion
      resources:
      - declaredplural
      operations:
      - CREATE
      - UPDATE
  managedNamespacesOnly: false
  namespaceExpressions:
  - key: kfleet.io/default-queue
    operator: DoesNotExist
  - key: pod-security.kubernetes.io/enforce
    operator: In
    values:
    - baseline
    - restricted
  entry:
    name: pod-security-declaredplural.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/pod-security-declaredplural
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    matchConditions:
    - name: condition-1
      expression: 'request.operation == ''CREATE'' ? !(object.metadata.?ownerReferences.orValue([]).exists(owner,
        owner.?controller.orValue(false) && [[''batch'', ''Job'', ''jobs''], [''jobset.x-k8s.io'', ''JobSet'',
        ''jobsets''], [''kubeflow.org'', ''PyTorchJob'', ''pytorchjobs''], [''trainer.kubeflow.org'',
        ''TrainJob'', ''trainjobs''], [''ray.io'', ''RayJob'', ''rayjobs''], [''ray.io'', ''RayCluster'',
        ''rayclusters''], [''kubeflow.org'', ''MPIJob'', ''mpijobs''], [''kubeflow.org'', ''TFJob'', ''tfjobs''],
        [''kubeflow.org'', ''XGBoostJob'', ''xgboostjobs''], [''kubeflow.org'', ''PaddleJob'', ''paddlejobs''],
        [''kubeflow.org'', ''JAXJob'', ''jaxjobs''], [''kfleet.io'', ''PodJob'', ''podjobs'']].exists(k,
        owner.kind == k[1] && owner.apiVersion.startsWith(k[0]) && authorizer.group(k[0]).resource(k[2]).subresource(''status'').namespace(request.namespace).check(''patch'').allowed())))
        : (object.?spec != oldObject.?spec || object.metadata.?labels != oldObject.metadata.?labels ||
        object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences) && !authorizer.group(''kueue.x-k8s.io'').resource(''workloads'').namespace(request.namespace).check(''patch'').allowed()
        && !authorizer.requestResource.subresource(''status'').check(''patch'').allowed()'
- kind: ValidatingWebhookConfiguration
  modes:
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - declared.group
      apiVersions:
      - declaredversion
      resources:
      - declaredplural
      operations:
      - DELETE
  managedNamespacesOnly: false
  namespaceExpressions:
  - key: kfleet.io/default-queue
    operator: Exists
  entry:
    name: team-orphans-declaredplural.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/team-orphans-declaredplural
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: oldObject.?spec.?declaredManagedBy.orValue('') != 'kueue.x-k8s.io/multikueue'
    - name: condition-2
      expression: 'has(request.options.propagationPolicy) ? request.options.propagationPolicy == ''Orphan''
        : request.options.?orphanDependents.orValue(''orphan'' in oldObject.metadata.?finalizers.orValue([]))
        == true'
    - name: condition-3
      expression: '!authorizer.group(''kueue.x-k8s.io'').resource(''workloads'').namespace(request.namespace).check(''patch'').allowed()
        && !authorizer.requestResource.subresource(''status'').check(''patch'').allowed()'
- kind: ValidatingWebhookConfiguration
  modes:
  - manager
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - declared.group
      apiVersions:
      - declaredversion
      resources:
      - declaredplural
      operations:
      - CREATE
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: late-label-declaredplural.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/late-label-declaredplural
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    matchConditions:
    - name: condition-1
      expression: '!object.metadata.?managedFields.orValue([]).exists(entry, entry.?fieldsV1[?''f:metadata''][?''f:labels''][?''f:kueue.x-k8s.io/queue-name''].hasValue())'
    - name: condition-2
      expression: '!object.?spec.?declaredSuspend.orValue(false) || object.?spec.?declaredManagedBy.orValue('''')
        != ''kueue.x-k8s.io/multikueue'''
- kind: ValidatingWebhookConfiguration
  modes:
  - agent
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - declared.group
      apiVersions:
      - declaredversion
      resources:
      - declaredplural
      operations:
      - UPDATE
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: edits-of-declaredplural.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/edits-of-declaredplural
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    matchConditions:
    - name: condition-1
      expression: '!(object.spec == oldObject.spec && object.metadata.?annotations == oldObject.metadata.?annotations)'
    - name: condition-2
      expression: object.spec.?declaredSuspend == oldObject.spec.?declaredSuspend
    - name: condition-3
      expression: object.metadata.?annotations[?'kfleet.io/added-at-start'] == oldObject.metadata.?annotations[?'kfleet.io/added-at-start']
        && object.metadata.?annotations[?'kfleet.io/attempt'] == oldObject.metadata.?annotations[?'kfleet.io/attempt']
        && object.metadata.?annotations[?'kfleet.io/chunk-width'] == oldObject.metadata.?annotations[?'kfleet.io/chunk-width']
        && object.metadata.?annotations[?'kfleet.io/cluster'] == oldObject.metadata.?annotations[?'kfleet.io/cluster']
        && object.metadata.?annotations[?'kfleet.io/limits'] == oldObject.metadata.?annotations[?'kfleet.io/limits']
        && object.metadata.?annotations[?'kfleet.io/stopped-run'] == oldObject.metadata.?annotations[?'kfleet.io/stopped-run']
- kind: ValidatingWebhookConfiguration
  modes:
  - agent
  - agent --no-admission
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - declared.group
      apiVersions:
      - declaredversion
      resources:
      - declaredplural
      operations:
      - CREATE
      - UPDATE
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: forged-declaredplural.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/forged-declaredplural
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: 'oldObject != null && object.metadata.?annotations[?''kfleet.io/submitter''] != oldObject.metadata.?annotations[?''kfleet.io/submitter'']
        || (oldObject == null && object.metadata.?annotations[?''kfleet.io/submitter''].orValue(request.userInfo.username)
        != request.userInfo.username || [''kueue.x-k8s.io/multikueue-origin'', ''kfleet.io/manager-id'',
        ''kfleet.io/workload-uid'', ''kfleet.io/attempt'', ''kfleet.io/fence-epoch''].exists(key, oldObject
        == null ? object.metadata.?labels[?key].hasValue() : object.metadata.?labels[?key] != oldObject.metadata.?labels[?key])
        || [''kfleet.io/added-at-start'', ''kfleet.io/attempt'', ''kfleet.io/chunk-width'', ''kfleet.io/cluster'',
        ''kfleet.io/copy-uid'', ''kfleet.io/limits'', ''kfleet.io/progress'', ''kfleet.io/stopped-run'',
        ''kfleet.io/workload-name''].exists(key, oldObject == null ? object.metadata.?annotations[?key].hasValue()
        : object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])) && !authorizer.group(''kueue.x-k8s.io'').resource(''workloads'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed()'
    - name: condition-2
      expression: '!object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
        && [[''ray.io'', ''RayJob'', ''rayjobs'']].exists(k, owner.kind == k[1] && owner.apiVersion.startsWith(k[0])
        && authorizer.group(k[0]).resource(k[2]).subresource(''status'').namespace(request.namespace).check(''patch'').allowed()))'
- kind: MutatingWebhookConfiguration
  modes:
  - agent
  - manager
  switches:
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  rules:
  - rule:
      apiGroups:
      - declared.group
      apiVersions:
      - declaredversion
      resources:
      - declaredplural
      operations:
      - CREATE
  managedNamespacesOnly: true
  namespaceExpressions: []
  entry:
    name: unlabelled-declaredplural.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/unlabelled-declaredplural
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: DoesNotExist
- kind: ValidatingWebhookConfiguration
  modes:
  - agent
  - manager
  switches:
  - manageJobsWithoutQueueName
  rules:
  - rule:
      apiGroups:
      - declared.group
      apiVersions:
      - declaredversion
      resources:
      - declaredplural
      operations:
      - CREATE
      - UPDATE
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: parts-of-declaredplural.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/parts-of-declaredplural
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
        && [['batch', 'Job', 'jobs'], ['jobset.x-k8s.io', 'JobSet', 'jobsets'], ['kubeflow.org', 'PyTorchJob',
        'pytorchjobs'], ['trainer.kubeflow.org', 'TrainJob', 'trainjobs'], ['ray.io', 'RayJob', 'rayjobs'],
        ['ray.io', 'RayCluster', 'rayclusters'], ['kubeflow.org', 'MPIJob', 'mpijobs'], ['kubeflow.org',
        'TFJob', 'tfjobs'], ['kubeflow.org', 'XGBoostJob', 'xgboostjobs'], ['kubeflow.org', 'PaddleJob',
        'paddlejobs'], ['kubeflow.org', 'JAXJob', 'jaxjobs'], ['kfleet.io', 'PodJob', 'podjobs']].exists(k,
        owner.kind == k[1] && owner.apiVersion.startsWith(k[0]) && (oldObject == null || !oldObject.metadata.?ownerReferences.orValue([]).exists(old,
        old.?controller.orValue(false) && old.kind == owner.kind)) && !authorizer.group(k[0]).resource(k[2]).subresource('status').namespace(request.namespace).check('patch').allowed()))
- kind: MutatingWebhookConfiguration
  modes:
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - declared.group
      apiVersions:
      - declaredversion
      resources:
      - declaredplural
      operations:
      - CREATE
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: declaredplural.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/declaredplural
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    reinvocationPolicy: IfNeeded
    matchConditions:
    - name: condition-1
      expression: request.operation == 'CREATE' || object.metadata.?labels.orValue({}).exists(key, key.startsWith('kfleet.io/')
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
        || object.metadata.?annotations.orValue({}).exists(key, key.startsWith('kfleet.io/') && !(key
        in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue', 'kfleet.io/array-uid',
        'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited', 'kfleet.io/begin', 'kfleet.io/cancel-on',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/devices', 'kfleet.io/exports-from',
        'kfleet.io/fence-epoch', 'kfleet.io/files', 'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed',
        'kfleet.io/interrupted', 'kfleet.io/job-number', 'kfleet.io/job-spec', 'kfleet.io/job-uid', 'kfleet.io/limits',
        'kfleet.io/manager-id', 'kfleet.io/member', 'kfleet.io/mirror', 'kfleet.io/mirror-of', 'kfleet.io/missing-priority-class',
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
- kind: ValidatingWebhookConfiguration
  modes:
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - declared.group
      apiVersions:
      - declaredversion
      resources:
      - declaredplural
      operations:
      - CREATE
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: late-label-declaredplural.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/late-label-declaredplural
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    matchConditions:
    - name: condition-1
      expression: '!object.metadata.?managedFields.orValue([]).exists(entry, entry.?fieldsV1[?''f:metadata''][?''f:labels''][?''f:kueue.x-k8s.io/queue-name''].hasValue())'
    - name: condition-2
      expression: object.?spec.?declaredManagedBy.orValue('') != 'kueue.x-k8s.io/multikueue'
- kind: MutatingWebhookConfiguration
  modes:
  - agent
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - declared.group
      apiVersions:
      - declaredversion
      resources:
      - declaredplural
      operations:
      - CREATE
      - UPDATE
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: declaredplural.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/declaredplural
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    reinvocationPolicy: IfNeeded
    matchConditions:
    - name: condition-1
      expression: request.operation == 'CREATE' || object.metadata.?labels.orValue({}).exists(key, key.startsWith('kfleet.io/')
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
        || object.metadata.?annotations.orValue({}).exists(key, key.startsWith('kfleet.io/') && !(key
        in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue', 'kfleet.io/array-uid',
        'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited', 'kfleet.io/begin', 'kfleet.io/cancel-on',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/devices', 'kfleet.io/exports-from',
        'kfleet.io/fence-epoch', 'kfleet.io/files', 'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed',
        'kfleet.io/interrupted', 'kfleet.io/job-number', 'kfleet.io/job-spec', 'kfleet.io/job-uid', 'kfleet.io/limits',
        'kfleet.io/manager-id', 'kfleet.io/member', 'kfleet.io/mirror', 'kfleet.io/mirror-of', 'kfleet.io/missing-priority-class',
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
    - name: condition-2
      expression: request.operation != 'CREATE' || !object.metadata.?labels[?'kueue.x-k8s.io/multikueue-origin'].hasValue()
        || !object.spec.?suspend.orValue(false)
- kind: MutatingWebhookConfiguration
  modes:
  - agent
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - declared.group
      apiVersions:
      - declaredversion
      resources:
      - declaredplural
      operations:
      - CREATE
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: late-label-declaredplural.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/late-label-declaredplural
    failurePolicy: Ignore
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 1
    objectSelector: {}
    reinvocationPolicy: IfNeeded
    matchConditions:
    - name: condition-1
      expression: '!object.metadata.?managedFields.orValue([]).exists(entry, entry.?fieldsV1[?''f:metadata''][?''f:labels''][?''f:kueue.x-k8s.io/queue-name''].hasValue())'
    - name: condition-2
      expression: request.operation != 'CREATE' || !object.metadata.?labels[?'kueue.x-k8s.io/multikueue-origin'].hasValue()
        || !object.spec.?suspend.orValue(false)
- kind: ValidatingWebhookConfiguration
  modes:
  - agent
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  - virtualNodes
  rules:
  - rule:
      apiGroups:
      - declared.group
      apiVersions:
      - declaredversion
      resources:
      - declaredplural
      operations:
      - CREATE
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: late-label-declaredplural.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/late-label-declaredplural
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    matchConditions:
    - name: condition-1
      expression: '!object.metadata.?managedFields.orValue([]).exists(entry, entry.?fieldsV1[?''f:metadata''][?''f:labels''][?''f:kueue.x-k8s.io/queue-name''].hasValue())'
    - name: condition-2
      expression: request.operation != 'CREATE' || !object.metadata.?labels[?'kueue.x-k8s.io/multikueue-origin'].hasValue()
        || !object.spec.?suspend.orValue(false)
    - name: condition-3
      expression: '!object.?spec.?declaredSuspend.orValue(false)'
