# Two teams lend each other idle quota. Written in v1beta1, as most published guides are.
apiVersion: kueue.x-k8s.io/v1beta1
kind: ResourceFlavor
metadata:
  name: on-demand
spec:
  nodeLabels:
    instance-type: on-demand
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: ResourceFlavor
metadata:
  name: spot
spec:
  nodeLabels:
    instance-type: spot
---
apiVersion: v1
kind: Namespace
metadata:
  name: team-a
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: ClusterQueue
metadata:
  name: team-a
spec:
  cohort: all-teams
  namespaceSelector:
    matchLabels:
      kubernetes.io/metadata.name: team-a
  resourceGroups:
    - coveredResources: [cpu, memory]
      flavors:
        - name: on-demand
          resources:
            - name: cpu
              nominalQuota: 10
              borrowingLimit: 5
            - name: memory
              nominalQuota: 10Gi
              borrowingLimit: 15Gi
        - name: spot
          resources:
            - name: cpu
              nominalQuota: 0
            - name: memory
              nominalQuota: 0
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: LocalQueue
metadata:
  name: jobs
  namespace: team-a
spec:
  clusterQueue: team-a
---
apiVersion: v1
kind: Namespace
metadata:
  name: team-b
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: ClusterQueue
metadata:
  name: team-b
spec:
  cohort: all-teams
  namespaceSelector:
    matchLabels:
      kubernetes.io/metadata.name: team-b
  resourceGroups:
    - coveredResources: [cpu, memory]
      flavors:
        - name: on-demand
          resources:
            - name: cpu
              nominalQuota: 10
              borrowingLimit: 5
            - name: memory
              nominalQuota: 10Gi
              borrowingLimit: 15Gi
        - name: spot
          resources:
            - name: cpu
              nominalQuota: 0
            - name: memory
              nominalQuota: 0
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: LocalQueue
metadata:
  name: jobs
  namespace: team-b
spec:
  clusterQueue: team-b
