# Apply on the worker.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kfleet-remote
  namespace: kueue-system
---
# Kubernetes fills this with a token that does not expire. Delete the Secret to revoke it.
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: kfleet-remote-token
  namespace: kueue-system
  annotations:
    kubernetes.io/service-account.name: kfleet-remote
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kfleet-remote
rules:
  # The winner gets the Job. The manager never edits it: it stops it by deletion.
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, delete, get, list, watch]
  # Likewise. A worker that lacks one of these rules is left out of that kind's races.
  - apiGroups: [jobset.x-k8s.io]
    resources: [jobsets]
    verbs: [create, delete, get, list, watch]
  - apiGroups: [kubeflow.org]
    resources: [pytorchjobs]
    verbs: [create, delete, get, list, watch]
  # Every worker in a race gets a copy of the Workload.
  - apiGroups: [kueue.x-k8s.io]
    resources: [workloads]
    verbs: [create, delete, get, list, watch, patch]
  - apiGroups: [kueue.x-k8s.io]
    resources: [workloads/status]
    verbs: [patch]
  # To confirm that no pod of a stopped Job lives on.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, delete]
  # To show users their pods' logs and warnings.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, watch]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  - apiGroups: [""]
    resources: [events]
    verbs: [list, watch]
  # To see what the worker offers.
  - apiGroups: [kueue.x-k8s.io]
    resources: [clusterqueues, localqueues, cohorts]
    verbs: [get, list, watch]
  # For what travels with a job. Leave out a kind that no job should bring.
  - apiGroups: [""]
    resources: [configmaps, secrets, services]
    verbs: [create, delete, get, list, watch]
  # To see that the worker has what cannot travel.
  - apiGroups: [""]
    resources: [persistentvolumeclaims, serviceaccounts]
    verbs: [get]
  # Only for set-up on demand.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [create, get]
  - apiGroups: [kueue.x-k8s.io]
    resources: [localqueues]
    verbs: [create]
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
  - kind: ServiceAccount
    name: kfleet-remote
    namespace: kueue-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kfleet-remote
  namespace: kueue-system
rules:
  # The Lease by which the agent notices that it is cut off.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create, get, list, watch, patch]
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
  - kind: ServiceAccount
    name: kfleet-remote
    namespace: kueue-system
