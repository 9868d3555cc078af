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
  framework: ''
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
    rules:
    - apiGroups:
      - batch
      apiVersions:
      - v1
      resources:
      - jobs
      operations:
      - CREATE
      - UPDATE
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: 'request.operation == ''CREATE'' ? !((object.metadata.?ownerReferences.orValue([]).exists(owner,
        owner.?controller.orValue(false) && owner.kind == ''Job'' && owner.apiVersion.startsWith(''batch''))
        && authorizer.group(''batch'').resource(''jobs'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed())
        || (object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
        && owner.kind == ''JobSet'' && owner.apiVersion.startsWith(''jobset.x-k8s.io'')) && authorizer.group(''jobset.x-k8s.io'').resource(''jobsets'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed())
        || (object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
        && owner.kind == ''PyTorchJob'' && owner.apiVersion.startsWith(''kubeflow.org'')) && authorizer.group(''kubeflow.org'').resource(''pytorchjobs'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed()))
        : (object.?spec != oldObject.?spec || object.metadata.?labels != oldObject.metadata.?labels ||
        object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences) && !authorizer.group(''kueue.x-k8s.io'').resource(''workloads'').namespace(request.namespace).check(''patch'').allowed()
        && !authorizer.group(''batch'').resource(''jobs'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed()'
- kind: MutatingWebhookConfiguration
  modes:
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  framework: ''
  managedNamespacesOnly: false
  namespaceExpressions:
  - key: kfleet.io/default-queue
    operator: Exists
  entry:
    name: team-defaults-jobsets.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/team-defaults-jobsets
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    rules:
    - apiGroups:
      - jobset.x-k8s.io
      apiVersions:
      - v1alpha2
      resources:
      - jobsets
      operations:
      - CREATE
      - UPDATE
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: 'request.operation == ''CREATE'' ? !((object.metadata.?ownerReferences.orValue([]).exists(owner,
        owner.?controller.orValue(false) && owner.kind == ''Job'' && owner.apiVersion.startsWith(''batch''))
        && authorizer.group(''batch'').resource(''jobs'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed())
        || (object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
        && owner.kind == ''JobSet'' && owner.apiVersion.startsWith(''jobset.x-k8s.io'')) && authorizer.group(''jobset.x-k8s.io'').resource(''jobsets'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed())
        || (object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
        && owner.kind == ''PyTorchJob'' && owner.apiVersion.startsWith(''kubeflow.org'')) && authorizer.group(''kubeflow.org'').resource(''pytorchjobs'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed()))
        : (object.?spec != oldObject.?spec || object.metadata.?labels != oldObject.metadata.?labels ||
        object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences) && !authorizer.group(''kueue.x-k8s.io'').resource(''workloads'').namespace(request.namespace).check(''patch'').allowed()
        && !authorizer.group(''jobset.x-k8s.io'').resource(''jobsets'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed()'
- kind: MutatingWebhookConfiguration
  modes:
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  framework: ''
  managedNamespacesOnly: false
  namespaceExpressions:
  - key: kfleet.io/default-queue
    operator: Exists
  entry:
    name: team-defaults-pytorchjobs.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/team-defaults-pytorchjobs
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    rules:
    - apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - pytorchjobs
      operations:
      - CREATE
      - UPDATE
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: 'request.operation == ''CREATE'' ? !((object.metadata.?ownerReferences.orValue([]).exists(owner,
        owner.?controller.orValue(false) && owner.kind == ''Job'' && owner.apiVersion.startsWith(''batch''))
        && authorizer.group(''batch'').resource(''jobs'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed())
        || (object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
        && owner.kind == ''JobSet'' && owner.apiVersion.startsWith(''jobset.x-k8s.io'')) && authorizer.group(''jobset.x-k8s.io'').resource(''jobsets'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed())
        || (object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
        && owner.kind == ''PyTorchJob'' && owner.apiVersion.startsWith(''kubeflow.org'')) && authorizer.group(''kubeflow.org'').resource(''pytorchjobs'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed()))
        : (object.?spec != oldObject.?spec || object.metadata.?labels != oldObject.metadata.?labels ||
        object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences) && !authorizer.group(''kueue.x-k8s.io'').resource(''workloads'').namespace(request.namespace).check(''patch'').allowed()
        && !authorizer.group(''kubeflow.org'').resource(''pytorchjobs'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed()'
- kind: MutatingWebhookConfiguration
  modes:
  - agent
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  framework: batch/job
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
    rules:
    - apiGroups:
      - batch
      apiVersions:
      - v1
      resources:
      - jobs
      operations:
      - UPDATE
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
  framework: batch/job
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
    rules:
    - apiGroups:
      - batch
      apiVersions:
      - v1
      resources:
      - jobs
      operations:
      - CREATE
      - UPDATE
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    reinvocationPolicy: IfNeeded
    matchConditions:
    - name: condition-1
      expression: request.operation == 'CREATE' || object.metadata.?labels.orValue({}).exists(key, key.startsWith('kfleet.io/')
        && !(key in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue',
        'kfleet.io/archive-quota', 'kfleet.io/array-uid', 'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/exports-from', 'kfleet.io/fence-epoch',
        'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/job-number', 'kfleet.io/job-spec',
        'kfleet.io/limits', 'kfleet.io/manager-id', 'kfleet.io/missing-priority-class', 'kfleet.io/node-answers',
        'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement', 'kfleet.io/pod-selector',
        'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at', 'kfleet.io/registered',
        'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/secret-check',
        'kfleet.io/spread', 'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission',
        'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/upload', 'kfleet.io/v1beta1-fields',
        'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id',
        'kfleet.io/worker-quotas', 'kfleet.io/workload-name', 'kfleet.io/workload-uid']) && (oldObject
        == null || oldObject.metadata.?labels[?key] != object.metadata.?labels[?key])) || object.metadata.?annotations.orValue({}).exists(key,
        key.startsWith('kfleet.io/') && !(key in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue',
        'kfleet.io/archive-quota', 'kfleet.io/array-uid', 'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/exports-from', 'kfleet.io/fence-epoch',
        'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/job-number', 'kfleet.io/job-spec',
        'kfleet.io/limits', 'kfleet.io/manager-id', 'kfleet.io/missing-priority-class', 'kfleet.io/node-answers',
        'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement', 'kfleet.io/pod-selector',
        'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at', 'kfleet.io/registered',
        'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/secret-check',
        'kfleet.io/spread', 'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission',
        'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/upload', 'kfleet.io/v1beta1-fields',
        'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id',
        'kfleet.io/worker-quotas', 'kfleet.io/workload-name', 'kfleet.io/workload-uid']) && (oldObject
        == null || oldObject.metadata.?annotations[?key] != object.metadata.?annotations[?key])) || object.metadata.?annotations.orValue({}).exists(key,
        key in ['kueue.x-k8s.io/admission-gated-by', 'kueue.x-k8s.io/elastic-job', 'kueue.x-k8s.io/priority-boost',
        'kueue.x-k8s.io/safe-to-forcefully-delete', 'kueue.x-k8s.io/workload-allowed-resource-flavors']
        && (oldObject == null || oldObject.metadata.?annotations[?key] != object.metadata.?annotations[?key]))
        || object.metadata.?labels[?'kueue.x-k8s.io/queue-name'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/queue-name']
        || object.metadata.?labels[?'kueue.x-k8s.io/priority-class'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/priority-class']
        || object.metadata.?labels[?'kueue.x-k8s.io/prebuilt-workload-name'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/prebuilt-workload-name']
        || object.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds']
        || object.metadata.?annotations[?'kueue.x-k8s.io/job-completions-equal-parallelism'] != oldObject.metadata.?annotations[?'kueue.x-k8s.io/job-completions-equal-parallelism']
        || object.metadata.?annotations[?'kueue.x-k8s.io/prebuilt-workload-name'] != oldObject.metadata.?annotations[?'kueue.x-k8s.io/prebuilt-workload-name']
        || object.metadata.?annotations[?'kueue.x-k8s.io/job-min-parallelism'] != oldObject.metadata.?annotations[?'kueue.x-k8s.io/job-min-parallelism']
        || object.metadata.?annotations[?'kfleet.io/submitter'] != oldObject.metadata.?annotations[?'kfleet.io/submitter']
- kind: MutatingWebhookConfiguration
  modes:
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  framework: batch/job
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
    rules:
    - apiGroups:
      - batch
      apiVersions:
      - v1
      resources:
      - jobs
      operations:
      - CREATE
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
  framework: ''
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
    rules:
    - apiGroups:
      - kueue.x-k8s.io
      apiVersions:
      - v1beta2
      resources:
      - workloads
      operations:
      - CREATE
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
  framework: batch/job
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
    rules:
    - apiGroups:
      - batch
      apiVersions:
      - v1
      resources:
      - jobs
      operations:
      - CREATE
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
  framework: ''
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
    rules:
    - apiGroups:
      - batch
      apiVersions:
      - v1
      resources:
      - jobs
      operations:
      - CREATE
      - UPDATE
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: 'request.operation == ''CREATE'' ? !((object.metadata.?ownerReferences.orValue([]).exists(owner,
        owner.?controller.orValue(false) && owner.kind == ''Job'' && owner.apiVersion.startsWith(''batch''))
        && authorizer.group(''batch'').resource(''jobs'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed())
        || (object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
        && owner.kind == ''JobSet'' && owner.apiVersion.startsWith(''jobset.x-k8s.io'')) && authorizer.group(''jobset.x-k8s.io'').resource(''jobsets'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed())
        || (object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
        && owner.kind == ''PyTorchJob'' && owner.apiVersion.startsWith(''kubeflow.org'')) && authorizer.group(''kubeflow.org'').resource(''pytorchjobs'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed()))
        : (object.?spec != oldObject.?spec || object.metadata.?labels != oldObject.metadata.?labels ||
        object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences) && !authorizer.group(''kueue.x-k8s.io'').resource(''workloads'').namespace(request.namespace).check(''patch'').allowed()
        && !authorizer.group(''batch'').resource(''jobs'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed()'
- kind: ValidatingWebhookConfiguration
  modes:
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  framework: ''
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
    rules:
    - apiGroups:
      - batch
      apiVersions:
      - v1
      resources:
      - jobs
      operations:
      - CREATE
      - UPDATE
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    matchConditions:
    - name: condition-1
      expression: 'request.operation == ''CREATE'' ? !((object.metadata.?ownerReferences.orValue([]).exists(owner,
        owner.?controller.orValue(false) && owner.kind == ''Job'' && owner.apiVersion.startsWith(''batch''))
        && authorizer.group(''batch'').resource(''jobs'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed())
        || (object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
        && owner.kind == ''JobSet'' && owner.apiVersion.startsWith(''jobset.x-k8s.io'')) && authorizer.group(''jobset.x-k8s.io'').resource(''jobsets'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed())
        || (object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
        && owner.kind == ''PyTorchJob'' && owner.apiVersion.startsWith(''kubeflow.org'')) && authorizer.group(''kubeflow.org'').resource(''pytorchjobs'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed()))
        : (object.?spec != oldObject.?spec || object.metadata.?labels != oldObject.metadata.?labels ||
        object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences) && !authorizer.group(''kueue.x-k8s.io'').resource(''workloads'').namespace(request.namespace).check(''patch'').allowed()
        && !authorizer.group(''batch'').resource(''jobs'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed()'
- kind: ValidatingWebhookConfiguration
  modes:
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  framework: ''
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
    rules:
    - apiGroups:
      - batch
      apiVersions:
      - v1
      resources:
      - jobs
      operations:
      - DELETE
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: oldObject.spec.?runPolicy.orValue(oldObject.spec).?managedBy.orValue('') != 'kueue.x-k8s.io/multikueue'
    - name: condition-2
      expression: 'has(request.options.propagationPolicy) ? request.options.propagationPolicy == ''Orphan''
        : request.options.?orphanDependents.orValue(true) == true'
    - name: condition-3
      expression: '!authorizer.group(''kueue.x-k8s.io'').resource(''workloads'').namespace(request.namespace).check(''patch'').allowed()
        && !authorizer.group(''batch'').resource(''jobs'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed()'
- kind: ValidatingWebhookConfiguration
  modes:
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  framework: ''
  managedNamespacesOnly: false
  namespaceExpressions:
  - key: kfleet.io/default-queue
    operator: Exists
  entry:
    name: team-policy-jobsets.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/team-policy-jobsets
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    rules:
    - apiGroups:
      - jobset.x-k8s.io
      apiVersions:
      - v1alpha2
      resources:
      - jobsets
      operations:
      - CREATE
      - UPDATE
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: 'request.operation == ''CREATE'' ? !((object.metadata.?ownerReferences.orValue([]).exists(owner,
        owner.?controller.orValue(false) && owner.kind == ''Job'' && owner.apiVersion.startsWith(''batch''))
        && authorizer.group(''batch'').resource(''jobs'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed())
        || (object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
        && owner.kind == ''JobSet'' && owner.apiVersion.startsWith(''jobset.x-k8s.io'')) && authorizer.group(''jobset.x-k8s.io'').resource(''jobsets'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed())
        || (object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
        && owner.kind == ''PyTorchJob'' && owner.apiVersion.startsWith(''kubeflow.org'')) && authorizer.group(''kubeflow.org'').resource(''pytorchjobs'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed()))
        : (object.?spec != oldObject.?spec || object.metadata.?labels != oldObject.metadata.?labels ||
        object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences) && !authorizer.group(''kueue.x-k8s.io'').resource(''workloads'').namespace(request.namespace).check(''patch'').allowed()
        && !authorizer.group(''jobset.x-k8s.io'').resource(''jobsets'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed()'
- kind: ValidatingWebhookConfiguration
  modes:
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  framework: ''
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
    name: pod-security-jobsets.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/pod-security-jobsets
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    rules:
    - apiGroups:
      - jobset.x-k8s.io
      apiVersions:
      - v1alpha2
      resources:
      - jobsets
      operations:
      - CREATE
      - UPDATE
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    matchConditions:
    - name: condition-1
      expression: 'request.operation == ''CREATE'' ? !((object.metadata.?ownerReferences.orValue([]).exists(owner,
        owner.?controller.orValue(false) && owner.kind == ''Job'' && owner.apiVersion.startsWith(''batch''))
        && authorizer.group(''batch'').resource(''jobs'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed())
        || (object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
        && owner.kind == ''JobSet'' && owner.apiVersion.startsWith(''jobset.x-k8s.io'')) && authorizer.group(''jobset.x-k8s.io'').resource(''jobsets'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed())
        || (object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
        && owner.kind == ''PyTorchJob'' && owner.apiVersion.startsWith(''kubeflow.org'')) && authorizer.group(''kubeflow.org'').resource(''pytorchjobs'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed()))
        : (object.?spec != oldObject.?spec || object.metadata.?labels != oldObject.metadata.?labels ||
        object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences) && !authorizer.group(''kueue.x-k8s.io'').resource(''workloads'').namespace(request.namespace).check(''patch'').allowed()
        && !authorizer.group(''jobset.x-k8s.io'').resource(''jobsets'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed()'
- kind: ValidatingWebhookConfiguration
  modes:
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  framework: ''
  managedNamespacesOnly: false
  namespaceExpressions:
  - key: kfleet.io/default-queue
    operator: Exists
  entry:
    name: team-orphans-jobsets.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/team-orphans-jobsets
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    rules:
    - apiGroups:
      - jobset.x-k8s.io
      apiVersions:
      - v1alpha2
      resources:
      - jobsets
      operations:
      - DELETE
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: oldObject.spec.?runPolicy.orValue(oldObject.spec).?managedBy.orValue('') != 'kueue.x-k8s.io/multikueue'
    - name: condition-2
      expression: 'has(request.options.propagationPolicy) ? request.options.propagationPolicy == ''Orphan''
        : request.options.?orphanDependents.orValue(''orphan'' in oldObject.metadata.?finalizers.orValue([]))
        == true'
    - name: condition-3
      expression: '!authorizer.group(''kueue.x-k8s.io'').resource(''workloads'').namespace(request.namespace).check(''patch'').allowed()
        && !authorizer.group(''jobset.x-k8s.io'').resource(''jobsets'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed()'
- kind: ValidatingWebhookConfiguration
  modes:
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  framework: ''
  managedNamespacesOnly: false
  namespaceExpressions:
  - key: kfleet.io/default-queue
    operator: Exists
  entry:
    name: team-policy-pytorchjobs.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/team-policy-pytorchjobs
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    rules:
    - apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - pytorchjobs
      operations:
      - CREATE
      - UPDATE
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: 'request.operation == ''CREATE'' ? !((object.metadata.?ownerReferences.orValue([]).exists(owner,
        owner.?controller.orValue(false) && owner.kind == ''Job'' && owner.apiVersion.startsWith(''batch''))
        && authorizer.group(''batch'').resource(''jobs'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed())
        || (object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
        && owner.kind == ''JobSet'' && owner.apiVersion.startsWith(''jobset.x-k8s.io'')) && authorizer.group(''jobset.x-k8s.io'').resource(''jobsets'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed())
        || (object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
        && owner.kind == ''PyTorchJob'' && owner.apiVersion.startsWith(''kubeflow.org'')) && authorizer.group(''kubeflow.org'').resource(''pytorchjobs'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed()))
        : (object.?spec != oldObject.?spec || object.metadata.?labels != oldObject.metadata.?labels ||
        object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences) && !authorizer.group(''kueue.x-k8s.io'').resource(''workloads'').namespace(request.namespace).check(''patch'').allowed()
        && !authorizer.group(''kubeflow.org'').resource(''pytorchjobs'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed()'
- kind: ValidatingWebhookConfiguration
  modes:
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  framework: ''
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
    name: pod-security-pytorchjobs.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/pod-security-pytorchjobs
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    rules:
    - apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - pytorchjobs
      operations:
      - CREATE
      - UPDATE
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    matchConditions:
    - name: condition-1
      expression: 'request.operation == ''CREATE'' ? !((object.metadata.?ownerReferences.orValue([]).exists(owner,
        owner.?controller.orValue(false) && owner.kind == ''Job'' && owner.apiVersion.startsWith(''batch''))
        && authorizer.group(''batch'').resource(''jobs'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed())
        || (object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
        && owner.kind == ''JobSet'' && owner.apiVersion.startsWith(''jobset.x-k8s.io'')) && authorizer.group(''jobset.x-k8s.io'').resource(''jobsets'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed())
        || (object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
        && owner.kind == ''PyTorchJob'' && owner.apiVersion.startsWith(''kubeflow.org'')) && authorizer.group(''kubeflow.org'').resource(''pytorchjobs'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed()))
        : (object.?spec != oldObject.?spec || object.metadata.?labels != oldObject.metadata.?labels ||
        object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences) && !authorizer.group(''kueue.x-k8s.io'').resource(''workloads'').namespace(request.namespace).check(''patch'').allowed()
        && !authorizer.group(''kubeflow.org'').resource(''pytorchjobs'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed()'
- kind: ValidatingWebhookConfiguration
  modes:
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  framework: ''
  managedNamespacesOnly: false
  namespaceExpressions:
  - key: kfleet.io/default-queue
    operator: Exists
  entry:
    name: team-orphans-pytorchjobs.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/team-orphans-pytorchjobs
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    rules:
    - apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - pytorchjobs
      operations:
      - DELETE
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: oldObject.spec.?runPolicy.orValue(oldObject.spec).?managedBy.orValue('') != 'kueue.x-k8s.io/multikueue'
    - name: condition-2
      expression: 'has(request.options.propagationPolicy) ? request.options.propagationPolicy == ''Orphan''
        : request.options.?orphanDependents.orValue(''orphan'' in oldObject.metadata.?finalizers.orValue([]))
        == true'
    - name: condition-3
      expression: '!authorizer.group(''kueue.x-k8s.io'').resource(''workloads'').namespace(request.namespace).check(''patch'').allowed()
        && !authorizer.group(''kubeflow.org'').resource(''pytorchjobs'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed()'
- kind: ValidatingWebhookConfiguration
  modes:
  - agent
  - manager
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  framework: ''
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
    rules:
    - apiGroups:
      - kueue.x-k8s.io
      apiVersions:
      - v1beta2
      resources:
      - cohorts
      operations:
      - CREATE
      - UPDATE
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
  framework: ''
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
    rules:
    - apiGroups:
      - kueue.x-k8s.io
      apiVersions:
      - v1beta2
      resources:
      - admissionchecks
      operations:
      - CREATE
      - UPDATE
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
  framework: ''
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
    rules:
    - apiGroups:
      - kueue.x-k8s.io
      apiVersions:
      - v1beta2
      resources:
      - clusterqueues
      operations:
      - CREATE
      - UPDATE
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
  framework: ''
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
    rules:
    - apiGroups:
      - kueue.x-k8s.io
      apiVersions:
      - v1beta2
      resources:
      - localqueues
      operations:
      - CREATE
      - UPDATE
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
  framework: ''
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
    rules:
    - apiGroups:
      - kueue.x-k8s.io
      apiVersions:
      - v1beta2
      resources:
      - multikueueclusters
      operations:
      - CREATE
      - UPDATE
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
  framework: ''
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
    rules:
    - apiGroups:
      - kueue.x-k8s.io
      apiVersions:
      - v1beta2
      resources:
      - resourceflavors
      operations:
      - CREATE
      - UPDATE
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
  framework: ''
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
    rules:
    - apiGroups:
      - kueue.x-k8s.io
      apiVersions:
      - v1beta2
      resources:
      - workloads
      operations:
      - CREATE
      - UPDATE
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
  framework: ''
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
    rules:
    - apiGroups:
      - kueue.x-k8s.io
      apiVersions:
      - v1beta2
      resources:
      - clusterqueues
      operations:
      - CREATE
      - UPDATE
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: object.metadata.?labels.orValue({}).exists(key, key.startsWith('kfleet.io/') && !(key
        in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue', 'kfleet.io/archive-quota',
        'kfleet.io/array-uid', 'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited', 'kfleet.io/cancelled',
        'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/exports-from', 'kfleet.io/fence-epoch',
        'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/job-number', 'kfleet.io/job-spec',
        'kfleet.io/limits', 'kfleet.io/manager-id', 'kfleet.io/missing-priority-class', 'kfleet.io/node-answers',
        'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement', 'kfleet.io/pod-selector',
        'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at', 'kfleet.io/registered',
        'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/secret-check',
        'kfleet.io/spread', 'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission',
        'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/upload', 'kfleet.io/v1beta1-fields',
        'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id',
        'kfleet.io/worker-quotas', 'kfleet.io/workload-name', 'kfleet.io/workload-uid']) && (oldObject
        == null || oldObject.metadata.?labels[?key] != object.metadata.?labels[?key])) || object.metadata.?annotations.orValue({}).exists(key,
        key.startsWith('kfleet.io/') && !(key in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue',
        'kfleet.io/archive-quota', 'kfleet.io/array-uid', 'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/exports-from', 'kfleet.io/fence-epoch',
        'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/job-number', 'kfleet.io/job-spec',
        'kfleet.io/limits', 'kfleet.io/manager-id', 'kfleet.io/missing-priority-class', 'kfleet.io/node-answers',
        'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement', 'kfleet.io/pod-selector',
        'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at', 'kfleet.io/registered',
        'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/secret-check',
        'kfleet.io/spread', 'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission',
        'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/upload', 'kfleet.io/v1beta1-fields',
        'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id',
        'kfleet.io/worker-quotas', 'kfleet.io/workload-name', 'kfleet.io/workload-uid']) && (oldObject
        == null || oldObject.metadata.?annotations[?key] != object.metadata.?annotations[?key]))
- kind: ValidatingWebhookConfiguration
  modes:
  - agent
  - manager
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  framework: ''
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
    rules:
    - apiGroups:
      - kueue.x-k8s.io
      apiVersions:
      - v1beta2
      resources:
      - localqueues
      operations:
      - CREATE
      - UPDATE
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: object.metadata.?labels.orValue({}).exists(key, key.startsWith('kfleet.io/') && !(key
        in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue', 'kfleet.io/archive-quota',
        'kfleet.io/array-uid', 'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited', 'kfleet.io/cancelled',
        'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/exports-from', 'kfleet.io/fence-epoch',
        'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/job-number', 'kfleet.io/job-spec',
        'kfleet.io/limits', 'kfleet.io/manager-id', 'kfleet.io/missing-priority-class', 'kfleet.io/node-answers',
        'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement', 'kfleet.io/pod-selector',
        'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at', 'kfleet.io/registered',
        'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/secret-check',
        'kfleet.io/spread', 'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission',
        'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/upload', 'kfleet.io/v1beta1-fields',
        'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id',
        'kfleet.io/worker-quotas', 'kfleet.io/workload-name', 'kfleet.io/workload-uid']) && (oldObject
        == null || oldObject.metadata.?labels[?key] != object.metadata.?labels[?key])) || object.metadata.?annotations.orValue({}).exists(key,
        key.startsWith('kfleet.io/') && !(key in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue',
        'kfleet.io/archive-quota', 'kfleet.io/array-uid', 'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/exports-from', 'kfleet.io/fence-epoch',
        'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/job-number', 'kfleet.io/job-spec',
        'kfleet.io/limits', 'kfleet.io/manager-id', 'kfleet.io/missing-priority-class', 'kfleet.io/node-answers',
        'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement', 'kfleet.io/pod-selector',
        'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at', 'kfleet.io/registered',
        'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/secret-check',
        'kfleet.io/spread', 'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission',
        'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/upload', 'kfleet.io/v1beta1-fields',
        'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id',
        'kfleet.io/worker-quotas', 'kfleet.io/workload-name', 'kfleet.io/workload-uid']) && (oldObject
        == null || oldObject.metadata.?annotations[?key] != object.metadata.?annotations[?key]))
- kind: ValidatingWebhookConfiguration
  modes:
  - agent
  - manager
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  framework: ''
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
    rules:
    - apiGroups:
      - kueue.x-k8s.io
      apiVersions:
      - v1beta2
      resources:
      - multikueueclusters
      operations:
      - CREATE
      - UPDATE
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: object.metadata.?labels.orValue({}).exists(key, key.startsWith('kfleet.io/') && !(key
        in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue', 'kfleet.io/archive-quota',
        'kfleet.io/array-uid', 'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited', 'kfleet.io/cancelled',
        'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/exports-from', 'kfleet.io/fence-epoch',
        'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/job-number', 'kfleet.io/job-spec',
        'kfleet.io/limits', 'kfleet.io/manager-id', 'kfleet.io/missing-priority-class', 'kfleet.io/node-answers',
        'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement', 'kfleet.io/pod-selector',
        'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at', 'kfleet.io/registered',
        'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/secret-check',
        'kfleet.io/spread', 'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission',
        'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/upload', 'kfleet.io/v1beta1-fields',
        'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id',
        'kfleet.io/worker-quotas', 'kfleet.io/workload-name', 'kfleet.io/workload-uid']) && (oldObject
        == null || oldObject.metadata.?labels[?key] != object.metadata.?labels[?key])) || object.metadata.?annotations.orValue({}).exists(key,
        key.startsWith('kfleet.io/') && !(key in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue',
        'kfleet.io/archive-quota', 'kfleet.io/array-uid', 'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/exports-from', 'kfleet.io/fence-epoch',
        'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/job-number', 'kfleet.io/job-spec',
        'kfleet.io/limits', 'kfleet.io/manager-id', 'kfleet.io/missing-priority-class', 'kfleet.io/node-answers',
        'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement', 'kfleet.io/pod-selector',
        'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at', 'kfleet.io/registered',
        'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/secret-check',
        'kfleet.io/spread', 'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission',
        'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/upload', 'kfleet.io/v1beta1-fields',
        'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id',
        'kfleet.io/worker-quotas', 'kfleet.io/workload-name', 'kfleet.io/workload-uid']) && (oldObject
        == null || oldObject.metadata.?annotations[?key] != object.metadata.?annotations[?key]))
- kind: ValidatingWebhookConfiguration
  modes:
  - agent
  - manager
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  framework: ''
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
    rules:
    - apiGroups:
      - kueue.x-k8s.io
      apiVersions:
      - v1beta2
      resources:
      - multikueueconfigs
      operations:
      - CREATE
      - UPDATE
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: object.metadata.?labels.orValue({}).exists(key, key.startsWith('kfleet.io/') && !(key
        in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue', 'kfleet.io/archive-quota',
        'kfleet.io/array-uid', 'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited', 'kfleet.io/cancelled',
        'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/exports-from', 'kfleet.io/fence-epoch',
        'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/job-number', 'kfleet.io/job-spec',
        'kfleet.io/limits', 'kfleet.io/manager-id', 'kfleet.io/missing-priority-class', 'kfleet.io/node-answers',
        'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement', 'kfleet.io/pod-selector',
        'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at', 'kfleet.io/registered',
        'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/secret-check',
        'kfleet.io/spread', 'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission',
        'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/upload', 'kfleet.io/v1beta1-fields',
        'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id',
        'kfleet.io/worker-quotas', 'kfleet.io/workload-name', 'kfleet.io/workload-uid']) && (oldObject
        == null || oldObject.metadata.?labels[?key] != object.metadata.?labels[?key])) || object.metadata.?annotations.orValue({}).exists(key,
        key.startsWith('kfleet.io/') && !(key in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue',
        'kfleet.io/archive-quota', 'kfleet.io/array-uid', 'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/exports-from', 'kfleet.io/fence-epoch',
        'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/job-number', 'kfleet.io/job-spec',
        'kfleet.io/limits', 'kfleet.io/manager-id', 'kfleet.io/missing-priority-class', 'kfleet.io/node-answers',
        'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement', 'kfleet.io/pod-selector',
        'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at', 'kfleet.io/registered',
        'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/secret-check',
        'kfleet.io/spread', 'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission',
        'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/upload', 'kfleet.io/v1beta1-fields',
        'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id',
        'kfleet.io/worker-quotas', 'kfleet.io/workload-name', 'kfleet.io/workload-uid']) && (oldObject
        == null || oldObject.metadata.?annotations[?key] != object.metadata.?annotations[?key]))
- kind: ValidatingWebhookConfiguration
  modes:
  - agent
  - manager
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  framework: ''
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
    rules:
    - apiGroups:
      - ''
      apiVersions:
      - v1
      resources:
      - namespaces
      operations:
      - CREATE
      - UPDATE
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: object.metadata.?labels.orValue({}).exists(key, key.startsWith('kfleet.io/') && !(key
        in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue', 'kfleet.io/archive-quota',
        'kfleet.io/array-uid', 'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited', 'kfleet.io/cancelled',
        'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/exports-from', 'kfleet.io/fence-epoch',
        'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/job-number', 'kfleet.io/job-spec',
        'kfleet.io/limits', 'kfleet.io/manager-id', 'kfleet.io/missing-priority-class', 'kfleet.io/node-answers',
        'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement', 'kfleet.io/pod-selector',
        'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at', 'kfleet.io/registered',
        'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/secret-check',
        'kfleet.io/spread', 'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission',
        'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/upload', 'kfleet.io/v1beta1-fields',
        'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id',
        'kfleet.io/worker-quotas', 'kfleet.io/workload-name', 'kfleet.io/workload-uid']) && (oldObject
        == null || oldObject.metadata.?labels[?key] != object.metadata.?labels[?key])) || object.metadata.?annotations.orValue({}).exists(key,
        key.startsWith('kfleet.io/') && !(key in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue',
        'kfleet.io/archive-quota', 'kfleet.io/array-uid', 'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/exports-from', 'kfleet.io/fence-epoch',
        'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/job-number', 'kfleet.io/job-spec',
        'kfleet.io/limits', 'kfleet.io/manager-id', 'kfleet.io/missing-priority-class', 'kfleet.io/node-answers',
        'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement', 'kfleet.io/pod-selector',
        'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at', 'kfleet.io/registered',
        'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/secret-check',
        'kfleet.io/spread', 'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission',
        'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/upload', 'kfleet.io/v1beta1-fields',
        'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id',
        'kfleet.io/worker-quotas', 'kfleet.io/workload-name', 'kfleet.io/workload-uid']) && (oldObject
        == null || oldObject.metadata.?annotations[?key] != object.metadata.?annotations[?key]))
- kind: ValidatingWebhookConfiguration
  modes:
  - agent
  - manager
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  framework: ''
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
    rules:
    - apiGroups:
      - kueue.x-k8s.io
      apiVersions:
      - v1beta2
      resources:
      - workloads
      operations:
      - CREATE
      - UPDATE
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: object.metadata.?annotations.orValue({}).exists(key, key in ['kueue.x-k8s.io/admission-gated-by',
        'kueue.x-k8s.io/elastic-job', 'kueue.x-k8s.io/priority-boost', 'kueue.x-k8s.io/safe-to-forcefully-delete',
        'kueue.x-k8s.io/workload-allowed-resource-flavors'] && (oldObject == null || oldObject.metadata.?annotations[?key]
        != object.metadata.?annotations[?key]))
- kind: ValidatingWebhookConfiguration
  modes:
  - manager
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  framework: batch/job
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
    rules:
    - apiGroups:
      - batch
      apiVersions:
      - v1
      resources:
      - jobs
      operations:
      - CREATE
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
  framework: batch/job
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
    rules:
    - apiGroups:
      - batch
      apiVersions:
      - v1
      resources:
      - jobs
      operations:
      - UPDATE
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
  framework: batch/job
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
    rules:
    - apiGroups:
      - batch
      apiVersions:
      - v1
      resources:
      - jobs
      operations:
      - CREATE
      - UPDATE
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: 'oldObject != null && object.metadata.?annotations[?''kfleet.io/submitter''] != oldObject.metadata.?annotations[?''kfleet.io/submitter'']
        || (oldObject == null && object.metadata.?annotations[?''kfleet.io/submitter''].orValue(request.userInfo.username)
        != request.userInfo.username || [''kueue.x-k8s.io/multikueue-origin'', ''kfleet.io/manager-id'',
        ''kfleet.io/workload-uid'', ''kfleet.io/attempt'', ''kfleet.io/fence-epoch''].exists(key, oldObject
        == null ? object.metadata.?labels[?key].hasValue() : object.metadata.?labels[?key] != oldObject.metadata.?labels[?key])
        || [''kfleet.io/added-at-start'', ''kfleet.io/attempt'', ''kfleet.io/cluster'', ''kfleet.io/copy-uid'',
        ''kfleet.io/limits'', ''kfleet.io/progress'', ''kfleet.io/stopped-run'', ''kfleet.io/workload-name''].exists(key,
        oldObject == null ? object.metadata.?annotations[?key].hasValue() : object.metadata.?annotations[?key]
        != oldObject.metadata.?annotations[?key])) && !authorizer.group(''kueue.x-k8s.io'').resource(''workloads'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed()'
- kind: MutatingWebhookConfiguration
  modes:
  - agent
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  framework: jobset.x-k8s.io/jobset
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: time-limits-of-jobsets.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/time-limits-of-jobsets
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    rules:
    - apiGroups:
      - jobset.x-k8s.io
      apiVersions:
      - v1alpha2
      resources:
      - jobsets
      operations:
      - UPDATE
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
  framework: jobset.x-k8s.io/jobset
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: jobsets.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/jobsets
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    rules:
    - apiGroups:
      - jobset.x-k8s.io
      apiVersions:
      - v1alpha2
      resources:
      - jobsets
      operations:
      - CREATE
      - UPDATE
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    reinvocationPolicy: IfNeeded
    matchConditions:
    - name: condition-1
      expression: request.operation == 'CREATE' || object.metadata.?labels.orValue({}).exists(key, key.startsWith('kfleet.io/')
        && !(key in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue',
        'kfleet.io/archive-quota', 'kfleet.io/array-uid', 'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/exports-from', 'kfleet.io/fence-epoch',
        'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/job-number', 'kfleet.io/job-spec',
        'kfleet.io/limits', 'kfleet.io/manager-id', 'kfleet.io/missing-priority-class', 'kfleet.io/node-answers',
        'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement', 'kfleet.io/pod-selector',
        'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at', 'kfleet.io/registered',
        'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/secret-check',
        'kfleet.io/spread', 'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission',
        'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/upload', 'kfleet.io/v1beta1-fields',
        'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id',
        'kfleet.io/worker-quotas', 'kfleet.io/workload-name', 'kfleet.io/workload-uid']) && (oldObject
        == null || oldObject.metadata.?labels[?key] != object.metadata.?labels[?key])) || object.metadata.?annotations.orValue({}).exists(key,
        key.startsWith('kfleet.io/') && !(key in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue',
        'kfleet.io/archive-quota', 'kfleet.io/array-uid', 'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/exports-from', 'kfleet.io/fence-epoch',
        'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/job-number', 'kfleet.io/job-spec',
        'kfleet.io/limits', 'kfleet.io/manager-id', 'kfleet.io/missing-priority-class', 'kfleet.io/node-answers',
        'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement', 'kfleet.io/pod-selector',
        'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at', 'kfleet.io/registered',
        'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/secret-check',
        'kfleet.io/spread', 'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission',
        'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/upload', 'kfleet.io/v1beta1-fields',
        'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id',
        'kfleet.io/worker-quotas', 'kfleet.io/workload-name', 'kfleet.io/workload-uid']) && (oldObject
        == null || oldObject.metadata.?annotations[?key] != object.metadata.?annotations[?key])) || object.metadata.?annotations.orValue({}).exists(key,
        key in ['kueue.x-k8s.io/admission-gated-by', 'kueue.x-k8s.io/elastic-job', 'kueue.x-k8s.io/priority-boost',
        'kueue.x-k8s.io/safe-to-forcefully-delete', 'kueue.x-k8s.io/workload-allowed-resource-flavors']
        && (oldObject == null || oldObject.metadata.?annotations[?key] != object.metadata.?annotations[?key]))
        || object.metadata.?labels[?'kueue.x-k8s.io/queue-name'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/queue-name']
        || object.metadata.?labels[?'kueue.x-k8s.io/priority-class'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/priority-class']
        || object.metadata.?labels[?'kueue.x-k8s.io/prebuilt-workload-name'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/prebuilt-workload-name']
        || object.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds']
        || object.metadata.?annotations[?'kueue.x-k8s.io/job-completions-equal-parallelism'] != oldObject.metadata.?annotations[?'kueue.x-k8s.io/job-completions-equal-parallelism']
        || object.metadata.?annotations[?'kueue.x-k8s.io/prebuilt-workload-name'] != oldObject.metadata.?annotations[?'kueue.x-k8s.io/prebuilt-workload-name']
        || object.metadata.?annotations[?'kueue.x-k8s.io/job-min-parallelism'] != oldObject.metadata.?annotations[?'kueue.x-k8s.io/job-min-parallelism']
        || object.metadata.?annotations[?'kfleet.io/submitter'] != oldObject.metadata.?annotations[?'kfleet.io/submitter']
- kind: MutatingWebhookConfiguration
  modes:
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  framework: jobset.x-k8s.io/jobset
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: late-label-jobsets.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/late-label-jobsets
    failurePolicy: Ignore
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 1
    rules:
    - apiGroups:
      - jobset.x-k8s.io
      apiVersions:
      - v1alpha2
      resources:
      - jobsets
      operations:
      - CREATE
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
  framework: jobset.x-k8s.io/jobset
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: late-label-jobsets.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/late-label-jobsets
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    rules:
    - apiGroups:
      - jobset.x-k8s.io
      apiVersions:
      - v1alpha2
      resources:
      - jobsets
      operations:
      - CREATE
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
  framework: jobset.x-k8s.io/jobset
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: edits-of-jobsets.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/edits-of-jobsets
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    rules:
    - apiGroups:
      - jobset.x-k8s.io
      apiVersions:
      - v1alpha2
      resources:
      - jobsets
      operations:
      - UPDATE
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
  framework: jobset.x-k8s.io/jobset
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: forged-jobsets.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/forged-jobsets
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    rules:
    - apiGroups:
      - jobset.x-k8s.io
      apiVersions:
      - v1alpha2
      resources:
      - jobsets
      operations:
      - CREATE
      - UPDATE
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: 'oldObject != null && object.metadata.?annotations[?''kfleet.io/submitter''] != oldObject.metadata.?annotations[?''kfleet.io/submitter'']
        || (oldObject == null && object.metadata.?annotations[?''kfleet.io/submitter''].orValue(request.userInfo.username)
        != request.userInfo.username || [''kueue.x-k8s.io/multikueue-origin'', ''kfleet.io/manager-id'',
        ''kfleet.io/workload-uid'', ''kfleet.io/attempt'', ''kfleet.io/fence-epoch''].exists(key, oldObject
        == null ? object.metadata.?labels[?key].hasValue() : object.metadata.?labels[?key] != oldObject.metadata.?labels[?key])
        || [''kfleet.io/added-at-start'', ''kfleet.io/attempt'', ''kfleet.io/cluster'', ''kfleet.io/copy-uid'',
        ''kfleet.io/limits'', ''kfleet.io/progress'', ''kfleet.io/stopped-run'', ''kfleet.io/workload-name''].exists(key,
        oldObject == null ? object.metadata.?annotations[?key].hasValue() : object.metadata.?annotations[?key]
        != oldObject.metadata.?annotations[?key])) && !authorizer.group(''kueue.x-k8s.io'').resource(''workloads'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed()'
- kind: MutatingWebhookConfiguration
  modes:
  - agent
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  framework: kubeflow.org/pytorchjob
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: time-limits-of-pytorchjobs.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/time-limits-of-pytorchjobs
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    rules:
    - apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - pytorchjobs
      operations:
      - UPDATE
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
- kind: MutatingWebhookConfiguration
  modes:
  - manager
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  framework: kubeflow.org/pytorchjob
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: pytorchjobs.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/pytorchjobs
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    rules:
    - apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - pytorchjobs
      operations:
      - CREATE
      - UPDATE
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    reinvocationPolicy: IfNeeded
    matchConditions:
    - name: condition-1
      expression: request.operation == 'CREATE' || object.metadata.?labels.orValue({}).exists(key, key.startsWith('kfleet.io/')
        && !(key in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue',
        'kfleet.io/archive-quota', 'kfleet.io/array-uid', 'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/exports-from', 'kfleet.io/fence-epoch',
        'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/job-number', 'kfleet.io/job-spec',
        'kfleet.io/limits', 'kfleet.io/manager-id', 'kfleet.io/missing-priority-class', 'kfleet.io/node-answers',
        'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement', 'kfleet.io/pod-selector',
        'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at', 'kfleet.io/registered',
        'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/secret-check',
        'kfleet.io/spread', 'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission',
        'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/upload', 'kfleet.io/v1beta1-fields',
        'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id',
        'kfleet.io/worker-quotas', 'kfleet.io/workload-name', 'kfleet.io/workload-uid']) && (oldObject
        == null || oldObject.metadata.?labels[?key] != object.metadata.?labels[?key])) || object.metadata.?annotations.orValue({}).exists(key,
        key.startsWith('kfleet.io/') && !(key in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue',
        'kfleet.io/archive-quota', 'kfleet.io/array-uid', 'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/exports-from', 'kfleet.io/fence-epoch',
        'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/job-number', 'kfleet.io/job-spec',
        'kfleet.io/limits', 'kfleet.io/manager-id', 'kfleet.io/missing-priority-class', 'kfleet.io/node-answers',
        'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement', 'kfleet.io/pod-selector',
        'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at', 'kfleet.io/registered',
        'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/secret-check',
        'kfleet.io/spread', 'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission',
        'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/upload', 'kfleet.io/v1beta1-fields',
        'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id',
        'kfleet.io/worker-quotas', 'kfleet.io/workload-name', 'kfleet.io/workload-uid']) && (oldObject
        == null || oldObject.metadata.?annotations[?key] != object.metadata.?annotations[?key])) || object.metadata.?annotations.orValue({}).exists(key,
        key in ['kueue.x-k8s.io/admission-gated-by', 'kueue.x-k8s.io/elastic-job', 'kueue.x-k8s.io/priority-boost',
        'kueue.x-k8s.io/safe-to-forcefully-delete', 'kueue.x-k8s.io/workload-allowed-resource-flavors']
        && (oldObject == null || oldObject.metadata.?annotations[?key] != object.metadata.?annotations[?key]))
        || object.metadata.?labels[?'kueue.x-k8s.io/queue-name'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/queue-name']
        || object.metadata.?labels[?'kueue.x-k8s.io/priority-class'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/priority-class']
        || object.metadata.?labels[?'kueue.x-k8s.io/prebuilt-workload-name'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/prebuilt-workload-name']
        || object.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds']
        || object.metadata.?annotations[?'kueue.x-k8s.io/job-completions-equal-parallelism'] != oldObject.metadata.?annotations[?'kueue.x-k8s.io/job-completions-equal-parallelism']
        || object.metadata.?annotations[?'kueue.x-k8s.io/prebuilt-workload-name'] != oldObject.metadata.?annotations[?'kueue.x-k8s.io/prebuilt-workload-name']
        || object.metadata.?annotations[?'kueue.x-k8s.io/job-min-parallelism'] != oldObject.metadata.?annotations[?'kueue.x-k8s.io/job-min-parallelism']
        || object.metadata.?annotations[?'kfleet.io/submitter'] != oldObject.metadata.?annotations[?'kfleet.io/submitter']
- kind: MutatingWebhookConfiguration
  modes:
  - manager
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  framework: kubeflow.org/pytorchjob
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: late-label-pytorchjobs.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/late-label-pytorchjobs
    failurePolicy: Ignore
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 1
    rules:
    - apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - pytorchjobs
      operations:
      - CREATE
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
  framework: kubeflow.org/pytorchjob
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: late-label-pytorchjobs.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/late-label-pytorchjobs
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    rules:
    - apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - pytorchjobs
      operations:
      - CREATE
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
  framework: kubeflow.org/pytorchjob
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: edits-of-pytorchjobs.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/edits-of-pytorchjobs
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    rules:
    - apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - pytorchjobs
      operations:
      - UPDATE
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
  framework: kubeflow.org/pytorchjob
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: forged-pytorchjobs.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/forged-pytorchjobs
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    rules:
    - apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - pytorchjobs
      operations:
      - CREATE
      - UPDATE
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: 'oldObject != null && object.metadata.?annotations[?''kfleet.io/submitter''] != oldObject.metadata.?annotations[?''kfleet.io/submitter'']
        || (oldObject == null && object.metadata.?annotations[?''kfleet.io/submitter''].orValue(request.userInfo.username)
        != request.userInfo.username || [''kueue.x-k8s.io/multikueue-origin'', ''kfleet.io/manager-id'',
        ''kfleet.io/workload-uid'', ''kfleet.io/attempt'', ''kfleet.io/fence-epoch''].exists(key, oldObject
        == null ? object.metadata.?labels[?key].hasValue() : object.metadata.?labels[?key] != oldObject.metadata.?labels[?key])
        || [''kfleet.io/added-at-start'', ''kfleet.io/attempt'', ''kfleet.io/cluster'', ''kfleet.io/copy-uid'',
        ''kfleet.io/limits'', ''kfleet.io/progress'', ''kfleet.io/stopped-run'', ''kfleet.io/workload-name''].exists(key,
        oldObject == null ? object.metadata.?annotations[?key].hasValue() : object.metadata.?annotations[?key]
        != oldObject.metadata.?annotations[?key])) && !authorizer.group(''kueue.x-k8s.io'').resource(''workloads'').subresource(''status'').namespace(request.namespace).check(''patch'').allowed()'
- kind: MutatingWebhookConfiguration
  modes:
  - agent
  - manager
  switches:
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  framework: batch/job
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
    rules:
    - apiGroups:
      - batch
      apiVersions:
      - v1
      resources:
      - jobs
      operations:
      - CREATE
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
  framework: batch/job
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
    rules:
    - apiGroups:
      - batch
      apiVersions:
      - v1
      resources:
      - jobs
      operations:
      - CREATE
      - UPDATE
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
        && owner.kind == 'Job' && owner.apiVersion.startsWith('batch')) && (oldObject == null || !oldObject.metadata.?ownerReferences.orValue([]).exists(owner,
        owner.?controller.orValue(false) && owner.kind == 'Job' && owner.apiVersion.startsWith('batch')))
        && !authorizer.group('batch').resource('jobs').subresource('status').namespace(request.namespace).check('patch').allowed()
        || object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
        && owner.kind == 'JobSet' && owner.apiVersion.startsWith('jobset.x-k8s.io')) && (oldObject ==
        null || !oldObject.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
        && owner.kind == 'JobSet' && owner.apiVersion.startsWith('jobset.x-k8s.io'))) && !authorizer.group('jobset.x-k8s.io').resource('jobsets').subresource('status').namespace(request.namespace).check('patch').allowed()
        || object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
        && owner.kind == 'PyTorchJob' && owner.apiVersion.startsWith('kubeflow.org')) && (oldObject ==
        null || !oldObject.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
        && owner.kind == 'PyTorchJob' && owner.apiVersion.startsWith('kubeflow.org'))) && !authorizer.group('kubeflow.org').resource('pytorchjobs').subresource('status').namespace(request.namespace).check('patch').allowed()
- kind: MutatingWebhookConfiguration
  modes:
  - agent
  - manager
  switches:
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  framework: jobset.x-k8s.io/jobset
  managedNamespacesOnly: true
  namespaceExpressions: []
  entry:
    name: unlabelled-jobsets.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/unlabelled-jobsets
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    rules:
    - apiGroups:
      - jobset.x-k8s.io
      apiVersions:
      - v1alpha2
      resources:
      - jobsets
      operations:
      - CREATE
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
  framework: jobset.x-k8s.io/jobset
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: parts-of-jobsets.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/parts-of-jobsets
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    rules:
    - apiGroups:
      - jobset.x-k8s.io
      apiVersions:
      - v1alpha2
      resources:
      - jobsets
      operations:
      - CREATE
      - UPDATE
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
        && owner.kind == 'Job' && owner.apiVersion.startsWith('batch')) && (oldObject == null || !oldObject.metadata.?ownerReferences.orValue([]).exists(owner,
        owner.?controller.orValue(false) && owner.kind == 'Job' && owner.apiVersion.startsWith('batch')))
        && !authorizer.group('batch').resource('jobs').subresource('status').namespace(request.namespace).check('patch').allowed()
        || object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
        && owner.kind == 'JobSet' && owner.apiVersion.startsWith('jobset.x-k8s.io')) && (oldObject ==
        null || !oldObject.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
        && owner.kind == 'JobSet' && owner.apiVersion.startsWith('jobset.x-k8s.io'))) && !authorizer.group('jobset.x-k8s.io').resource('jobsets').subresource('status').namespace(request.namespace).check('patch').allowed()
        || object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
        && owner.kind == 'PyTorchJob' && owner.apiVersion.startsWith('kubeflow.org')) && (oldObject ==
        null || !oldObject.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
        && owner.kind == 'PyTorchJob' && owner.apiVersion.startsWith('kubeflow.org'))) && !authorizer.group('kubeflow.org').resource('pytorchjobs').subresource('status').namespace(request.namespace).check('patch').allowed()
- kind: MutatingWebhookConfiguration
  modes:
  - agent
  - manager
  switches:
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  framework: kubeflow.org/pytorchjob
  managedNamespacesOnly: true
  namespaceExpressions: []
  entry:
    name: unlabelled-pytorchjobs.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/unlabelled-pytorchjobs
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    rules:
    - apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - pytorchjobs
      operations:
      - CREATE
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
  framework: kubeflow.org/pytorchjob
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: parts-of-pytorchjobs.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/parts-of-pytorchjobs
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    rules:
    - apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - pytorchjobs
      operations:
      - CREATE
      - UPDATE
    objectSelector: {}
    matchConditions:
    - name: condition-1
      expression: object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
        && owner.kind == 'Job' && owner.apiVersion.startsWith('batch')) && (oldObject == null || !oldObject.metadata.?ownerReferences.orValue([]).exists(owner,
        owner.?controller.orValue(false) && owner.kind == 'Job' && owner.apiVersion.startsWith('batch')))
        && !authorizer.group('batch').resource('jobs').subresource('status').namespace(request.namespace).check('patch').allowed()
        || object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
        && owner.kind == 'JobSet' && owner.apiVersion.startsWith('jobset.x-k8s.io')) && (oldObject ==
        null || !oldObject.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
        && owner.kind == 'JobSet' && owner.apiVersion.startsWith('jobset.x-k8s.io'))) && !authorizer.group('jobset.x-k8s.io').resource('jobsets').subresource('status').namespace(request.namespace).check('patch').allowed()
        || object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
        && owner.kind == 'PyTorchJob' && owner.apiVersion.startsWith('kubeflow.org')) && (oldObject ==
        null || !oldObject.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false)
        && owner.kind == 'PyTorchJob' && owner.apiVersion.startsWith('kubeflow.org'))) && !authorizer.group('kubeflow.org').resource('pytorchjobs').subresource('status').namespace(request.namespace).check('patch').allowed()
- kind: MutatingWebhookConfiguration
  modes:
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  framework: batch/job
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
    rules:
    - apiGroups:
      - batch
      apiVersions:
      - v1
      resources:
      - jobs
      operations:
      - CREATE
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    reinvocationPolicy: IfNeeded
    matchConditions:
    - name: condition-1
      expression: request.operation == 'CREATE' || object.metadata.?labels.orValue({}).exists(key, key.startsWith('kfleet.io/')
        && !(key in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue',
        'kfleet.io/archive-quota', 'kfleet.io/array-uid', 'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/exports-from', 'kfleet.io/fence-epoch',
        'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/job-number', 'kfleet.io/job-spec',
        'kfleet.io/limits', 'kfleet.io/manager-id', 'kfleet.io/missing-priority-class', 'kfleet.io/node-answers',
        'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement', 'kfleet.io/pod-selector',
        'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at', 'kfleet.io/registered',
        'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/secret-check',
        'kfleet.io/spread', 'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission',
        'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/upload', 'kfleet.io/v1beta1-fields',
        'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id',
        'kfleet.io/worker-quotas', 'kfleet.io/workload-name', 'kfleet.io/workload-uid']) && (oldObject
        == null || oldObject.metadata.?labels[?key] != object.metadata.?labels[?key])) || object.metadata.?annotations.orValue({}).exists(key,
        key.startsWith('kfleet.io/') && !(key in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue',
        'kfleet.io/archive-quota', 'kfleet.io/array-uid', 'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/exports-from', 'kfleet.io/fence-epoch',
        'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/job-number', 'kfleet.io/job-spec',
        'kfleet.io/limits', 'kfleet.io/manager-id', 'kfleet.io/missing-priority-class', 'kfleet.io/node-answers',
        'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement', 'kfleet.io/pod-selector',
        'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at', 'kfleet.io/registered',
        'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/secret-check',
        'kfleet.io/spread', 'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission',
        'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/upload', 'kfleet.io/v1beta1-fields',
        'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id',
        'kfleet.io/worker-quotas', 'kfleet.io/workload-name', 'kfleet.io/workload-uid']) && (oldObject
        == null || oldObject.metadata.?annotations[?key] != object.metadata.?annotations[?key])) || object.metadata.?annotations.orValue({}).exists(key,
        key in ['kueue.x-k8s.io/admission-gated-by', 'kueue.x-k8s.io/elastic-job', 'kueue.x-k8s.io/priority-boost',
        'kueue.x-k8s.io/safe-to-forcefully-delete', 'kueue.x-k8s.io/workload-allowed-resource-flavors']
        && (oldObject == null || oldObject.metadata.?annotations[?key] != object.metadata.?annotations[?key]))
        || object.metadata.?labels[?'kueue.x-k8s.io/queue-name'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/queue-name']
        || object.metadata.?labels[?'kueue.x-k8s.io/priority-class'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/priority-class']
        || object.metadata.?labels[?'kueue.x-k8s.io/prebuilt-workload-name'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/prebuilt-workload-name']
        || object.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds']
        || object.metadata.?annotations[?'kueue.x-k8s.io/job-completions-equal-parallelism'] != oldObject.metadata.?annotations[?'kueue.x-k8s.io/job-completions-equal-parallelism']
        || object.metadata.?annotations[?'kueue.x-k8s.io/prebuilt-workload-name'] != oldObject.metadata.?annotations[?'kueue.x-k8s.io/prebuilt-workload-name']
        || object.metadata.?annotations[?'kueue.x-k8s.io/job-min-parallelism'] != oldObject.metadata.?annotations[?'kueue.x-k8s.io/job-min-parallelism']
        || object.metadata.?annotations[?'kfleet.io/submitter'] != oldObject.metadata.?annotations[?'kfleet.io/submitter']
- kind: ValidatingWebhookConfiguration
  modes:
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  framework: batch/job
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
    rules:
    - apiGroups:
      - batch
      apiVersions:
      - v1
      resources:
      - jobs
      operations:
      - CREATE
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
  framework: jobset.x-k8s.io/jobset
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: jobsets.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/jobsets
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    rules:
    - apiGroups:
      - jobset.x-k8s.io
      apiVersions:
      - v1alpha2
      resources:
      - jobsets
      operations:
      - CREATE
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    reinvocationPolicy: IfNeeded
    matchConditions:
    - name: condition-1
      expression: request.operation == 'CREATE' || object.metadata.?labels.orValue({}).exists(key, key.startsWith('kfleet.io/')
        && !(key in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue',
        'kfleet.io/archive-quota', 'kfleet.io/array-uid', 'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/exports-from', 'kfleet.io/fence-epoch',
        'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/job-number', 'kfleet.io/job-spec',
        'kfleet.io/limits', 'kfleet.io/manager-id', 'kfleet.io/missing-priority-class', 'kfleet.io/node-answers',
        'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement', 'kfleet.io/pod-selector',
        'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at', 'kfleet.io/registered',
        'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/secret-check',
        'kfleet.io/spread', 'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission',
        'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/upload', 'kfleet.io/v1beta1-fields',
        'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id',
        'kfleet.io/worker-quotas', 'kfleet.io/workload-name', 'kfleet.io/workload-uid']) && (oldObject
        == null || oldObject.metadata.?labels[?key] != object.metadata.?labels[?key])) || object.metadata.?annotations.orValue({}).exists(key,
        key.startsWith('kfleet.io/') && !(key in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue',
        'kfleet.io/archive-quota', 'kfleet.io/array-uid', 'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/exports-from', 'kfleet.io/fence-epoch',
        'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/job-number', 'kfleet.io/job-spec',
        'kfleet.io/limits', 'kfleet.io/manager-id', 'kfleet.io/missing-priority-class', 'kfleet.io/node-answers',
        'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement', 'kfleet.io/pod-selector',
        'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at', 'kfleet.io/registered',
        'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/secret-check',
        'kfleet.io/spread', 'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission',
        'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/upload', 'kfleet.io/v1beta1-fields',
        'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id',
        'kfleet.io/worker-quotas', 'kfleet.io/workload-name', 'kfleet.io/workload-uid']) && (oldObject
        == null || oldObject.metadata.?annotations[?key] != object.metadata.?annotations[?key])) || object.metadata.?annotations.orValue({}).exists(key,
        key in ['kueue.x-k8s.io/admission-gated-by', 'kueue.x-k8s.io/elastic-job', 'kueue.x-k8s.io/priority-boost',
        'kueue.x-k8s.io/safe-to-forcefully-delete', 'kueue.x-k8s.io/workload-allowed-resource-flavors']
        && (oldObject == null || oldObject.metadata.?annotations[?key] != object.metadata.?annotations[?key]))
        || object.metadata.?labels[?'kueue.x-k8s.io/queue-name'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/queue-name']
        || object.metadata.?labels[?'kueue.x-k8s.io/priority-class'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/priority-class']
        || object.metadata.?labels[?'kueue.x-k8s.io/prebuilt-workload-name'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/prebuilt-workload-name']
        || object.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds']
        || object.metadata.?annotations[?'kueue.x-k8s.io/job-completions-equal-parallelism'] != oldObject.metadata.?annotations[?'kueue.x-k8s.io/job-completions-equal-parallelism']
        || object.metadata.?annotations[?'kueue.x-k8s.io/prebuilt-workload-name'] != oldObject.metadata.?annotations[?'kueue.x-k8s.io/prebuilt-workload-name']
        || object.metadata.?annotations[?'kueue.x-k8s.io/job-min-parallelism'] != oldObject.metadata.?annotations[?'kueue.x-k8s.io/job-min-parallelism']
        || object.metadata.?annotations[?'kfleet.io/submitter'] != oldObject.metadata.?annotations[?'kfleet.io/submitter']
- kind: ValidatingWebhookConfiguration
  modes:
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  framework: jobset.x-k8s.io/jobset
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: late-label-jobsets.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/late-label-jobsets
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    rules:
    - apiGroups:
      - jobset.x-k8s.io
      apiVersions:
      - v1alpha2
      resources:
      - jobsets
      operations:
      - CREATE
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
  framework: kubeflow.org/pytorchjob
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: pytorchjobs.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/pytorchjobs
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    rules:
    - apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - pytorchjobs
      operations:
      - CREATE
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    reinvocationPolicy: IfNeeded
    matchConditions:
    - name: condition-1
      expression: request.operation == 'CREATE' || object.metadata.?labels.orValue({}).exists(key, key.startsWith('kfleet.io/')
        && !(key in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue',
        'kfleet.io/archive-quota', 'kfleet.io/array-uid', 'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/exports-from', 'kfleet.io/fence-epoch',
        'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/job-number', 'kfleet.io/job-spec',
        'kfleet.io/limits', 'kfleet.io/manager-id', 'kfleet.io/missing-priority-class', 'kfleet.io/node-answers',
        'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement', 'kfleet.io/pod-selector',
        'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at', 'kfleet.io/registered',
        'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/secret-check',
        'kfleet.io/spread', 'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission',
        'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/upload', 'kfleet.io/v1beta1-fields',
        'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id',
        'kfleet.io/worker-quotas', 'kfleet.io/workload-name', 'kfleet.io/workload-uid']) && (oldObject
        == null || oldObject.metadata.?labels[?key] != object.metadata.?labels[?key])) || object.metadata.?annotations.orValue({}).exists(key,
        key.startsWith('kfleet.io/') && !(key in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue',
        'kfleet.io/archive-quota', 'kfleet.io/array-uid', 'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/exports-from', 'kfleet.io/fence-epoch',
        'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/job-number', 'kfleet.io/job-spec',
        'kfleet.io/limits', 'kfleet.io/manager-id', 'kfleet.io/missing-priority-class', 'kfleet.io/node-answers',
        'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement', 'kfleet.io/pod-selector',
        'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at', 'kfleet.io/registered',
        'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/secret-check',
        'kfleet.io/spread', 'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission',
        'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/upload', 'kfleet.io/v1beta1-fields',
        'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id',
        'kfleet.io/worker-quotas', 'kfleet.io/workload-name', 'kfleet.io/workload-uid']) && (oldObject
        == null || oldObject.metadata.?annotations[?key] != object.metadata.?annotations[?key])) || object.metadata.?annotations.orValue({}).exists(key,
        key in ['kueue.x-k8s.io/admission-gated-by', 'kueue.x-k8s.io/elastic-job', 'kueue.x-k8s.io/priority-boost',
        'kueue.x-k8s.io/safe-to-forcefully-delete', 'kueue.x-k8s.io/workload-allowed-resource-flavors']
        && (oldObject == null || oldObject.metadata.?annotations[?key] != object.metadata.?annotations[?key]))
        || object.metadata.?labels[?'kueue.x-k8s.io/queue-name'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/queue-name']
        || object.metadata.?labels[?'kueue.x-k8s.io/priority-class'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/priority-class']
        || object.metadata.?labels[?'kueue.x-k8s.io/prebuilt-workload-name'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/prebuilt-workload-name']
        || object.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds']
        || object.metadata.?annotations[?'kueue.x-k8s.io/job-completions-equal-parallelism'] != oldObject.metadata.?annotations[?'kueue.x-k8s.io/job-completions-equal-parallelism']
        || object.metadata.?annotations[?'kueue.x-k8s.io/prebuilt-workload-name'] != oldObject.metadata.?annotations[?'kueue.x-k8s.io/prebuilt-workload-name']
        || object.metadata.?annotations[?'kueue.x-k8s.io/job-min-parallelism'] != oldObject.metadata.?annotations[?'kueue.x-k8s.io/job-min-parallelism']
        || object.metadata.?annotations[?'kfleet.io/submitter'] != oldObject.metadata.?annotations[?'kfleet.io/submitter']
- kind: ValidatingWebhookConfiguration
  modes:
  - manager --no-admission
  switches:
  - always
  - defaultLocalQueue
  - manageJobsWithoutQueueName
  framework: kubeflow.org/pytorchjob
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: late-label-pytorchjobs.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/late-label-pytorchjobs
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    rules:
    - apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - pytorchjobs
      operations:
      - CREATE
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
  framework: batch/job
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
    rules:
    - apiGroups:
      - batch
      apiVersions:
      - v1
      resources:
      - jobs
      operations:
      - CREATE
      - UPDATE
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    reinvocationPolicy: IfNeeded
    matchConditions:
    - name: condition-1
      expression: request.operation == 'CREATE' || object.metadata.?labels.orValue({}).exists(key, key.startsWith('kfleet.io/')
        && !(key in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue',
        'kfleet.io/archive-quota', 'kfleet.io/array-uid', 'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/exports-from', 'kfleet.io/fence-epoch',
        'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/job-number', 'kfleet.io/job-spec',
        'kfleet.io/limits', 'kfleet.io/manager-id', 'kfleet.io/missing-priority-class', 'kfleet.io/node-answers',
        'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement', 'kfleet.io/pod-selector',
        'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at', 'kfleet.io/registered',
        'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/secret-check',
        'kfleet.io/spread', 'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission',
        'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/upload', 'kfleet.io/v1beta1-fields',
        'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id',
        'kfleet.io/worker-quotas', 'kfleet.io/workload-name', 'kfleet.io/workload-uid']) && (oldObject
        == null || oldObject.metadata.?labels[?key] != object.metadata.?labels[?key])) || object.metadata.?annotations.orValue({}).exists(key,
        key.startsWith('kfleet.io/') && !(key in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue',
        'kfleet.io/archive-quota', 'kfleet.io/array-uid', 'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/exports-from', 'kfleet.io/fence-epoch',
        'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/job-number', 'kfleet.io/job-spec',
        'kfleet.io/limits', 'kfleet.io/manager-id', 'kfleet.io/missing-priority-class', 'kfleet.io/node-answers',
        'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement', 'kfleet.io/pod-selector',
        'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at', 'kfleet.io/registered',
        'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/secret-check',
        'kfleet.io/spread', 'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission',
        'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/upload', 'kfleet.io/v1beta1-fields',
        'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id',
        'kfleet.io/worker-quotas', 'kfleet.io/workload-name', 'kfleet.io/workload-uid']) && (oldObject
        == null || oldObject.metadata.?annotations[?key] != object.metadata.?annotations[?key])) || object.metadata.?annotations.orValue({}).exists(key,
        key in ['kueue.x-k8s.io/admission-gated-by', 'kueue.x-k8s.io/elastic-job', 'kueue.x-k8s.io/priority-boost',
        'kueue.x-k8s.io/safe-to-forcefully-delete', 'kueue.x-k8s.io/workload-allowed-resource-flavors']
        && (oldObject == null || oldObject.metadata.?annotations[?key] != object.metadata.?annotations[?key]))
        || object.metadata.?labels[?'kueue.x-k8s.io/queue-name'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/queue-name']
        || object.metadata.?labels[?'kueue.x-k8s.io/priority-class'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/priority-class']
        || object.metadata.?labels[?'kueue.x-k8s.io/prebuilt-workload-name'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/prebuilt-workload-name']
        || object.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds']
        || object.metadata.?annotations[?'kueue.x-k8s.io/job-completions-equal-parallelism'] != oldObject.metadata.?annotations[?'kueue.x-k8s.io/job-completions-equal-parallelism']
        || object.metadata.?annotations[?'kueue.x-k8s.io/prebuilt-workload-name'] != oldObject.metadata.?annotations[?'kueue.x-k8s.io/prebuilt-workload-name']
        || object.metadata.?annotations[?'kueue.x-k8s.io/job-min-parallelism'] != oldObject.metadata.?annotations[?'kueue.x-k8s.io/job-min-parallelism']
        || object.metadata.?annotations[?'kfleet.io/submitter'] != oldObject.metadata.?annotations[?'kfleet.io/submitter']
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
  framework: batch/job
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
    rules:
    - apiGroups:
      - batch
      apiVersions:
      - v1
      resources:
      - jobs
      operations:
      - CREATE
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
  framework: batch/job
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
    rules:
    - apiGroups:
      - batch
      apiVersions:
      - v1
      resources:
      - jobs
      operations:
      - CREATE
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
  framework: jobset.x-k8s.io/jobset
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: jobsets.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/jobsets
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    rules:
    - apiGroups:
      - jobset.x-k8s.io
      apiVersions:
      - v1alpha2
      resources:
      - jobsets
      operations:
      - CREATE
      - UPDATE
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    reinvocationPolicy: IfNeeded
    matchConditions:
    - name: condition-1
      expression: request.operation == 'CREATE' || object.metadata.?labels.orValue({}).exists(key, key.startsWith('kfleet.io/')
        && !(key in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue',
        'kfleet.io/archive-quota', 'kfleet.io/array-uid', 'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/exports-from', 'kfleet.io/fence-epoch',
        'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/job-number', 'kfleet.io/job-spec',
        'kfleet.io/limits', 'kfleet.io/manager-id', 'kfleet.io/missing-priority-class', 'kfleet.io/node-answers',
        'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement', 'kfleet.io/pod-selector',
        'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at', 'kfleet.io/registered',
        'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/secret-check',
        'kfleet.io/spread', 'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission',
        'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/upload', 'kfleet.io/v1beta1-fields',
        'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id',
        'kfleet.io/worker-quotas', 'kfleet.io/workload-name', 'kfleet.io/workload-uid']) && (oldObject
        == null || oldObject.metadata.?labels[?key] != object.metadata.?labels[?key])) || object.metadata.?annotations.orValue({}).exists(key,
        key.startsWith('kfleet.io/') && !(key in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue',
        'kfleet.io/archive-quota', 'kfleet.io/array-uid', 'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/exports-from', 'kfleet.io/fence-epoch',
        'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/job-number', 'kfleet.io/job-spec',
        'kfleet.io/limits', 'kfleet.io/manager-id', 'kfleet.io/missing-priority-class', 'kfleet.io/node-answers',
        'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement', 'kfleet.io/pod-selector',
        'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at', 'kfleet.io/registered',
        'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/secret-check',
        'kfleet.io/spread', 'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission',
        'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/upload', 'kfleet.io/v1beta1-fields',
        'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id',
        'kfleet.io/worker-quotas', 'kfleet.io/workload-name', 'kfleet.io/workload-uid']) && (oldObject
        == null || oldObject.metadata.?annotations[?key] != object.metadata.?annotations[?key])) || object.metadata.?annotations.orValue({}).exists(key,
        key in ['kueue.x-k8s.io/admission-gated-by', 'kueue.x-k8s.io/elastic-job', 'kueue.x-k8s.io/priority-boost',
        'kueue.x-k8s.io/safe-to-forcefully-delete', 'kueue.x-k8s.io/workload-allowed-resource-flavors']
        && (oldObject == null || oldObject.metadata.?annotations[?key] != object.metadata.?annotations[?key]))
        || object.metadata.?labels[?'kueue.x-k8s.io/queue-name'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/queue-name']
        || object.metadata.?labels[?'kueue.x-k8s.io/priority-class'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/priority-class']
        || object.metadata.?labels[?'kueue.x-k8s.io/prebuilt-workload-name'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/prebuilt-workload-name']
        || object.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds']
        || object.metadata.?annotations[?'kueue.x-k8s.io/job-completions-equal-parallelism'] != oldObject.metadata.?annotations[?'kueue.x-k8s.io/job-completions-equal-parallelism']
        || object.metadata.?annotations[?'kueue.x-k8s.io/prebuilt-workload-name'] != oldObject.metadata.?annotations[?'kueue.x-k8s.io/prebuilt-workload-name']
        || object.metadata.?annotations[?'kueue.x-k8s.io/job-min-parallelism'] != oldObject.metadata.?annotations[?'kueue.x-k8s.io/job-min-parallelism']
        || object.metadata.?annotations[?'kfleet.io/submitter'] != oldObject.metadata.?annotations[?'kfleet.io/submitter']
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
  framework: jobset.x-k8s.io/jobset
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: late-label-jobsets.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/late-label-jobsets
    failurePolicy: Ignore
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 1
    rules:
    - apiGroups:
      - jobset.x-k8s.io
      apiVersions:
      - v1alpha2
      resources:
      - jobsets
      operations:
      - CREATE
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
  framework: jobset.x-k8s.io/jobset
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: late-label-jobsets.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/late-label-jobsets
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    rules:
    - apiGroups:
      - jobset.x-k8s.io
      apiVersions:
      - v1alpha2
      resources:
      - jobsets
      operations:
      - CREATE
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
  framework: kubeflow.org/pytorchjob
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: pytorchjobs.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/pytorchjobs
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    rules:
    - apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - pytorchjobs
      operations:
      - CREATE
      - UPDATE
    objectSelector:
      matchExpressions:
      - key: kueue.x-k8s.io/queue-name
        operator: Exists
    reinvocationPolicy: IfNeeded
    matchConditions:
    - name: condition-1
      expression: request.operation == 'CREATE' || object.metadata.?labels.orValue({}).exists(key, key.startsWith('kfleet.io/')
        && !(key in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue',
        'kfleet.io/archive-quota', 'kfleet.io/array-uid', 'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/exports-from', 'kfleet.io/fence-epoch',
        'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/job-number', 'kfleet.io/job-spec',
        'kfleet.io/limits', 'kfleet.io/manager-id', 'kfleet.io/missing-priority-class', 'kfleet.io/node-answers',
        'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement', 'kfleet.io/pod-selector',
        'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at', 'kfleet.io/registered',
        'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/secret-check',
        'kfleet.io/spread', 'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission',
        'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/upload', 'kfleet.io/v1beta1-fields',
        'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id',
        'kfleet.io/worker-quotas', 'kfleet.io/workload-name', 'kfleet.io/workload-uid']) && (oldObject
        == null || oldObject.metadata.?labels[?key] != object.metadata.?labels[?key])) || object.metadata.?annotations.orValue({}).exists(key,
        key.startsWith('kfleet.io/') && !(key in ['kfleet.io/added-at-start', 'kfleet.io/admits', 'kfleet.io/allowed-by-local-queue',
        'kfleet.io/archive-quota', 'kfleet.io/array-uid', 'kfleet.io/attempt', 'kfleet.io/attended', 'kfleet.io/awaited',
        'kfleet.io/cancelled', 'kfleet.io/cancelled-indexes', 'kfleet.io/cargo', 'kfleet.io/chunk', 'kfleet.io/chunk-closing',
        'kfleet.io/chunk-width', 'kfleet.io/cluster', 'kfleet.io/copy-uid', 'kfleet.io/deleted-pods',
        'kfleet.io/dependency', 'kfleet.io/dependency-state', 'kfleet.io/exports-from', 'kfleet.io/fence-epoch',
        'kfleet.io/fits-a-worker', 'kfleet.io/hold', 'kfleet.io/installed', 'kfleet.io/job-number', 'kfleet.io/job-spec',
        'kfleet.io/limits', 'kfleet.io/manager-id', 'kfleet.io/missing-priority-class', 'kfleet.io/node-answers',
        'kfleet.io/node-questions', 'kfleet.io/on-disruption', 'kfleet.io/placement', 'kfleet.io/pod-selector',
        'kfleet.io/priority-source', 'kfleet.io/progress', 'kfleet.io/queued-at', 'kfleet.io/registered',
        'kfleet.io/rejected', 'kfleet.io/remainder', 'kfleet.io/restores', 'kfleet.io/rewritten', 'kfleet.io/secret-check',
        'kfleet.io/spread', 'kfleet.io/stopped-run', 'kfleet.io/storage-worker', 'kfleet.io/submission',
        'kfleet.io/submitter', 'kfleet.io/tail-of', 'kfleet.io/task-ids', 'kfleet.io/upload', 'kfleet.io/v1beta1-fields',
        'kfleet.io/v1beta2-fields', 'kfleet.io/version', 'kfleet.io/withheld', 'kfleet.io/worker', 'kfleet.io/worker-id',
        'kfleet.io/worker-quotas', 'kfleet.io/workload-name', 'kfleet.io/workload-uid']) && (oldObject
        == null || oldObject.metadata.?annotations[?key] != object.metadata.?annotations[?key])) || object.metadata.?annotations.orValue({}).exists(key,
        key in ['kueue.x-k8s.io/admission-gated-by', 'kueue.x-k8s.io/elastic-job', 'kueue.x-k8s.io/priority-boost',
        'kueue.x-k8s.io/safe-to-forcefully-delete', 'kueue.x-k8s.io/workload-allowed-resource-flavors']
        && (oldObject == null || oldObject.metadata.?annotations[?key] != object.metadata.?annotations[?key]))
        || object.metadata.?labels[?'kueue.x-k8s.io/queue-name'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/queue-name']
        || object.metadata.?labels[?'kueue.x-k8s.io/priority-class'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/priority-class']
        || object.metadata.?labels[?'kueue.x-k8s.io/prebuilt-workload-name'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/prebuilt-workload-name']
        || object.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds'] != oldObject.metadata.?labels[?'kueue.x-k8s.io/max-exec-time-seconds']
        || object.metadata.?annotations[?'kueue.x-k8s.io/job-completions-equal-parallelism'] != oldObject.metadata.?annotations[?'kueue.x-k8s.io/job-completions-equal-parallelism']
        || object.metadata.?annotations[?'kueue.x-k8s.io/prebuilt-workload-name'] != oldObject.metadata.?annotations[?'kueue.x-k8s.io/prebuilt-workload-name']
        || object.metadata.?annotations[?'kueue.x-k8s.io/job-min-parallelism'] != oldObject.metadata.?annotations[?'kueue.x-k8s.io/job-min-parallelism']
        || object.metadata.?annotations[?'kfleet.io/submitter'] != oldObject.metadata.?annotations[?'kfleet.io/submitter']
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
  framework: kubeflow.org/pytorchjob
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: late-label-pytorchjobs.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /mutate/late-label-pytorchjobs
    failurePolicy: Ignore
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 1
    rules:
    - apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - pytorchjobs
      operations:
      - CREATE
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
  framework: kubeflow.org/pytorchjob
  managedNamespacesOnly: false
  namespaceExpressions: []
  entry:
    name: late-label-pytorchjobs.kfleet.io
    admissionReviewVersions:
    - v1
    clientConfig:
      service:
        namespace: kueue-system
        name: kfleet-webhook
        path: /validate/late-label-pytorchjobs
    failurePolicy: Fail
    matchPolicy: Equivalent
    sideEffects: None
    timeoutSeconds: 10
    rules:
    - apiGroups:
      - kubeflow.org
      apiVersions:
      - v1
      resources:
      - pytorchjobs
      operations:
      - CREATE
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
