# Apply on the worker. docs/operators/security.md explains each object.
# The group kfleet-remote is the organization (O) of the client certificate.
# Made by `make generate`. Do not edit.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kfleet-remote-jobs
  annotations:
    kfleet.io/withheld: ''
rules:
- apiGroups:
  - ''
  resources:
  - configmaps
  - secrets
  - services
  verbs:
  - create
  - delete
  - get
  - list
  - watch
- apiGroups:
  - ''
  resources:
  - namespaces
  verbs:
  - patch
- apiGroups:
  - ''
  resources:
  - persistentvolumeclaims
  verbs:
  - delete
  - get
- apiGroups:
  - ''
  resources:
  - pods
  verbs:
  - create
  - delete
  - get
  - watch
- apiGroups:
  - ''
  resources:
  - pods/attach
  - pods/exec
  - pods/portforward
  verbs:
  - create
  - get
- apiGroups:
  - ''
  resources:
  - pods/log
  - serviceaccounts
  verbs:
  - get
- apiGroups:
  - batch
  resources:
  - jobs
  verbs:
  - create
  - delete
- apiGroups:
  - jobset.x-k8s.io
  resources:
  - jobsets
  verbs:
  - create
  - delete
- apiGroups:
  - kfleet.io
  resources:
  - podjobs
  verbs:
  - create
  - delete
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
- apiGroups:
  - kueue.x-k8s.io
  resources:
  - localqueues
  verbs:
  - create
- apiGroups:
  - kueue.x-k8s.io
  resources:
  - workloads
  verbs:
  - create
  - delete
  - patch
- apiGroups:
  - kueue.x-k8s.io
  resources:
  - workloads/status
  verbs:
  - patch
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
- apiGroups:
  - rbac.authorization.k8s.io
  resources:
  - rolebindings
  verbs:
  - get
  resourceNames:
  - kfleet-remote-jobs
- apiGroups:
  - resource.k8s.io
  resources:
  - resourceclaimtemplates
  verbs:
  - create
  - get
- apiGroups:
  - trainer.kubeflow.org
  resources:
  - trainingruntimes
  verbs:
  - create
  - get
- apiGroups:
  - trainer.kubeflow.org
  resources:
  - trainjobs
  verbs:
  - create
  - delete
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: kfleet-remote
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
      - namespaces
      scope: '*'
      operations:
      - CREATE
      - UPDATE
    - apiGroups:
      - coordination.k8s.io
      apiVersions:
      - '*'
      resources:
      - leases
      scope: '*'
      operations:
      - CREATE
      - UPDATE
    - apiGroups:
      - rbac.authorization.k8s.io
      apiVersions:
      - '*'
      resources:
      - rolebindings
      scope: '*'
      operations:
      - CREATE
    - apiGroups:
      - batch
      apiVersions:
      - '*'
      resources:
      - jobs
      scope: '*'
      operations:
      - CREATE
      - DELETE
    - apiGroups:
      - jobset.x-k8s.io
      apiVersions:
      - '*'
      resources:
      - jobsets
      scope: '*'
      operations:
      - CREATE
      - DELETE
    - apiGroups:
      - kubeflow.org
      apiVersions:
      - '*'
      resources:
      - pytorchjobs
      - mpijobs
      - tfjobs
      - xgboostjobs
      - paddlejobs
      - jaxjobs
      scope: '*'
      operations:
      - CREATE
      - DELETE
    - apiGroups:
      - trainer.kubeflow.org
      apiVersions:
      - '*'
      resources:
      - trainjobs
      scope: '*'
      operations:
      - CREATE
      - DELETE
    - apiGroups:
      - ray.io
      apiVersions:
      - '*'
      resources:
      - rayjobs
      - rayclusters
      scope: '*'
      operations:
      - CREATE
      - DELETE
    - apiGroups:
      - kfleet.io
      apiVersions:
      - '*'
      resources:
      - podjobs
      scope: '*'
      operations:
      - CREATE
      - DELETE
    - apiGroups:
      - trainer.kubeflow.org
      apiVersions:
      - '*'
      resources:
      - trainingruntimes
      scope: '*'
      operations:
      - CREATE
    - apiGroups:
      - resource.k8s.io
      apiVersions:
      - '*'
      resources:
      - resourceclaimtemplates
      scope: '*'
      operations:
      - CREATE
    - apiGroups:
      - kueue.x-k8s.io
      apiVersions:
      - '*'
      resources:
      - workloads
      scope: '*'
      operations:
      - CREATE
      - DELETE
      - UPDATE
    - apiGroups:
      - kueue.x-k8s.io
      apiVersions:
      - '*'
      resources:
      - workloads/status
      scope: '*'
      operations:
      - UPDATE
    - apiGroups:
      - ''
      apiVersions:
      - '*'
      resources:
      - pods
      - configmaps
      - secrets
      - services
      scope: '*'
      operations:
      - CREATE
      - DELETE
    - apiGroups:
      - ''
      apiVersions:
      - '*'
      resources:
      - pods/exec
      scope: '*'
      operations:
      - CONNECT
    - apiGroups:
      - ''
      apiVersions:
      - '*'
      resources:
      - persistentvolumeclaims
      scope: '*'
      operations:
      - DELETE
    - apiGroups:
      - kueue.x-k8s.io
      apiVersions:
      - '*'
      resources:
      - localqueues
      scope: '*'
      operations:
      - CREATE
  matchConditions:
  - name: account
    expression: '"kfleet-remote" in request.userInfo.?groups.orValue([])'
  variables:
  - name: resource
    expression: request.resource.resource
  - name: new
    expression: dyn(object)
  - name: old
    expression: dyn(oldObject)
  - name: ns
    expression: 'variables.resource == "namespaces" ? variables.new : dyn(namespaceObject)'
  - name: labels
    expression: variables.ns.metadata.?labels.orValue({})
  - name: allowed
    expression: variables.labels[?"kfleet.io/allow-jobs"].orValue("")
  - name: level
    expression: variables.labels[?"pod-security.kubernetes.io/enforce"].orValue("")
  - name: oldLabels
    expression: variables.old.metadata.?labels.orValue({})
  - name: oldLevel
    expression: variables.oldLabels[?"pod-security.kubernetes.io/enforce"].orValue("")
  validations:
  - expression: 'variables.ns.metadata.name in ["kueue-system"] ? variables.resource == "leases" && ["kfleet-fence-","kfleet-history-"].exists(p,
      variables.new.metadata.name.startsWith(p)) : !variables.ns.metadata.name.startsWith("kube-")'
    message: in a system namespace the manager may write only its own Leases
    reason: Forbidden
  - expression: request.operation != "CREATE" || variables.resource == "leases" || variables.allowed in
      ["", "true"]
    message: the namespace is closed to the fleet by its label kfleet.io/allow-jobs
    reason: Forbidden
  - expression: variables.resource != "rolebindings" || ( variables.new.metadata.name == "kfleet-remote-jobs"
      && variables.new.roleRef.kind == "ClusterRole" && variables.new.roleRef.name == "kfleet-remote-jobs"
      && variables.new.?subjects.orValue([]).all(s, s.kind + "/" + s[?"namespace"].orValue("") + "/" +
      s.name in ["Group//kfleet-remote"]))
    message: the manager may bind only itself, and only to kfleet-remote-jobs
    reason: Forbidden
  - expression: variables.resource != "rolebindings" || variables.allowed == "true" || "kfleet.io/manager-id"
      in variables.labels || "kfleet.io/allowed-by-local-queue" in variables.new.metadata.?labels.orValue({})
    message: kfleet did not create this namespace, and it has no label kfleet.io/allow-jobs=true
    reason: Forbidden
  - expression: variables.resource != "namespaces" || request.operation != "CREATE" || ( "kfleet.io/manager-id"
      in variables.labels && variables.level in ["baseline","restricted"])
    message: a new namespace needs the label kfleet.io/manager-id, and must enforce the Pod Security level
      baseline or restricted
    reason: Forbidden
  - expression: variables.resource != "namespaces" || request.operation != "UPDATE" || ( "kfleet.io/manager-id"
      in variables.oldLabels && variables.new.metadata.?annotations == variables.old.metadata.?annotations
      && variables.new.metadata.?finalizers == variables.old.metadata.?finalizers && variables.new.metadata.?ownerReferences
      == variables.old.metadata.?ownerReferences && [variables.labels, variables.oldLabels].all(labels,
      labels.all(key, key.startsWith("pod-security.kubernetes.io/") || variables.labels[?key] == variables.oldLabels[?key]))
      && (variables.level in [variables.oldLevel, "restricted"] || variables.level == "baseline" && variables.oldLevel
      != "restricted"))
    message: the manager may only raise the Pod Security level of a namespace that kfleet created
    reason: Forbidden
  - expression: variables.resource != "services" || request.operation != "CREATE" || ( variables.new.spec.?clusterIP.orValue("")
      == "None" && !has(variables.new.spec.externalIPs))
    message: the manager may create only headless Services
    reason: Forbidden
  - expression: variables.resource != "persistentvolumeclaims" || "kfleet.io/manager-id" in variables.oldLabels
    message: the manager may delete only the claims that were created for its jobs
    reason: Forbidden
  - expression: request.operation != "CONNECT" || request.subResource != "exec" || (dyn(object).?container.orValue('')
      in ["kfleet-files-in","kfleet-files-out"] && size(dyn(object).command) > 3 && dyn(object).command[0]
      == "/kfleet-files/busybox" && dyn(object).command[1] == "sh" && dyn(object).command[2] == "/kfleet-files/files.sh")
      || authorizer.group("").resource("pods").subresource("attach") .namespace(request.namespace).check("create").allowed()
    message: the manager may run in a pod only the script that moves a job's files
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: kfleet-remote
spec:
  policyName: kfleet-remote
  validationActions:
  - Deny
  matchResources:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
    - apiGroups:
      - '*'
      apiVersions:
      - '*'
      resources:
      - '*'
      scope: '*'
      operations:
      - CREATE
    - apiGroups:
      - ''
      apiVersions:
      - '*'
      resources:
      - namespaces
      scope: '*'
      operations:
      - UPDATE
    - apiGroups:
      - ''
      apiVersions:
      - '*'
      resources:
      - persistentvolumeclaims
      scope: '*'
      operations:
      - DELETE
    - apiGroups:
      - ''
      apiVersions:
      - '*'
      resources:
      - pods/exec
      scope: '*'
      operations:
      - CONNECT
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: kfleet-remote-system
spec:
  policyName: kfleet-remote
  validationActions:
  - Deny
  matchResources:
    matchPolicy: Equivalent
    namespaceSelector:
      matchExpressions:
      - key: kubernetes.io/metadata.name
        operator: In
        values:
        - kube-system
        - kueue-system
    objectSelector: {}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: kfleet-remote-local-queue
spec:
  failurePolicy: Fail
  paramKind:
    apiVersion: kueue.x-k8s.io/v1beta2
    kind: LocalQueue
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector:
      matchExpressions:
      - key: kfleet.io/allowed-by-local-queue
        operator: Exists
    resourceRules:
    - apiGroups:
      - rbac.authorization.k8s.io
      apiVersions:
      - '*'
      resources:
      - rolebindings
      scope: '*'
      operations:
      - CREATE
  matchConditions:
  - name: account
    expression: '"kfleet-remote" in request.userInfo.?groups.orValue([])'
  validations:
  - expression: params != null
    message: the namespace has no LocalQueue
    reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: kfleet-remote-local-queue
spec:
  policyName: kfleet-remote-local-queue
  validationActions:
  - Deny
  paramRef:
    selector: {}
    parameterNotFoundAction: Deny
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kfleet-remote
rules:
- apiGroups:
  - ''
  resources:
  - events
  - pods
  verbs:
  - list
  - watch
- apiGroups:
  - ''
  resources:
  - namespaces
  verbs:
  - create
  - get
- apiGroups:
  - ''
  resources:
  - nodes
  verbs:
  - list
- apiGroups:
  - admissionregistration.k8s.io
  resources:
  - validatingadmissionpolicies
  - validatingadmissionpolicybindings
  verbs:
  - get
  resourceNames:
  - kfleet-agent
- apiGroups:
  - admissionregistration.k8s.io
  resources:
  - validatingadmissionpolicies
  - validatingadmissionpolicybindings
  verbs:
  - get
  resourceNames:
  - kfleet-remote
- apiGroups:
  - admissionregistration.k8s.io
  resources:
  - validatingadmissionpolicies
  - validatingadmissionpolicybindings
  verbs:
  - get
  resourceNames:
  - kfleet-remote-local-queue
- apiGroups:
  - admissionregistration.k8s.io
  resources:
  - validatingadmissionpolicybindings
  verbs:
  - get
  resourceNames:
  - kfleet-remote-system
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
  - clusterqueues
  - cohorts
  - localqueues
  - workloads
  verbs:
  - get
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
  - watch
- apiGroups:
  - rbac.authorization.k8s.io
  resources:
  - clusterrolebindings
  verbs:
  - list
  - watch
  resourceNames:
  - kfleet-remote
- apiGroups:
  - rbac.authorization.k8s.io
  resources:
  - clusterroles
  verbs:
  - bind
  resourceNames:
  - kfleet-remote-jobs
- apiGroups:
  - rbac.authorization.k8s.io
  resources:
  - rolebindings
  verbs:
  - create
- apiGroups:
  - rbac.authorization.k8s.io
  resources:
  - rolebindings
  verbs:
  - list
  - watch
  resourceNames:
  - kfleet-remote-jobs
- apiGroups:
  - trainer.kubeflow.org
  resources:
  - trainjobs
  verbs:
  - get
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kfleet-remote
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: kfleet-remote
subjects:
- apiGroup: rbac.authorization.k8s.io
  kind: Group
  name: kfleet-remote
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kfleet-remote
  namespace: kueue-system
rules:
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
kind: RoleBinding
metadata:
  name: kfleet-remote
  namespace: kueue-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: kfleet-remote
subjects:
- apiGroup: rbac.authorization.k8s.io
  kind: Group
  name: kfleet-remote
