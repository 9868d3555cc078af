# Of 100 CPUs, three teams are guaranteed 50, 30 and 20. What is idle is lent across the tree.
# 
#   company -+- engineering -+- serving   50
#            |               +- pipelines 30
#            +- science ------- modelling 20
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata:
  name: company-nodes
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: Cohort
metadata:
  name: company
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: Cohort
metadata:
  name: engineering
spec:
  parentName: company
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: Cohort
metadata:
  name: science
spec:
  parentName: company
---
apiVersion: v1
kind: Namespace
metadata:
  name: serving
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  name: serving
spec:
  cohortName: engineering
  namespaceSelector:
    matchLabels:
      kubernetes.io/metadata.name: serving
  preemption:
    reclaimWithinCohort: Any
  resourceGroups:
    - coveredResources: [cpu]
      flavors:
        - name: company-nodes
          resources:
            - name: cpu
              nominalQuota: 50
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata:
  name: jobs
  namespace: serving
spec:
  clusterQueue: serving
---
apiVersion: v1
kind: Namespace
metadata:
  name: pipelines
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  name: pipelines
spec:
  cohortName: engineering
  namespaceSelector:
    matchLabels:
      kubernetes.io/metadata.name: pipelines
  preemption:
    reclaimWithinCohort: Any
  resourceGroups:
    - coveredResources: [cpu]
      flavors:
        - name: company-nodes
          resources:
            - name: cpu
              nominalQuota: 30
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata:
  name: jobs
  namespace: pipelines
spec:
  clusterQueue: pipelines
---
apiVersion: v1
kind: Namespace
metadata:
  name: modelling
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  name: modelling
spec:
  cohortName: science
  namespaceSelector:
    matchLabels:
      kubernetes.io/metadata.name: modelling
  preemption:
    reclaimWithinCohort: Any
  resourceGroups:
    - coveredResources: [cpu]
      flavors:
        - name: company-nodes
          resources:
            - name: cpu
              nominalQuota: 20
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata:
  name: jobs
  namespace: modelling
spec:
  clusterQueue: modelling
