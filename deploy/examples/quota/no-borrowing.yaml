# The small queue may borrow memory from the large one, but no CPU.
apiVersion: v1
kind: Namespace
metadata:
  name: analytics
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata:
  name: analytics-nodes
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  name: small
spec:
  cohortName: analytics
  namespaceSelector:
    matchLabels:
      kubernetes.io/metadata.name: analytics
  resourceGroups:
    - coveredResources: [cpu, memory]
      flavors:
        - name: analytics-nodes
          resources:
            - name: cpu
              nominalQuota: 2
              borrowingLimit: 0
            - name: memory
              nominalQuota: 4Gi
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  name: large
spec:
  cohortName: analytics
  namespaceSelector:
    matchLabels:
      kubernetes.io/metadata.name: analytics
  resourceGroups:
    - coveredResources: [cpu, memory]
      flavors:
        - name: analytics-nodes
          resources:
            - name: cpu
              nominalQuota: 5
            - name: memory
              nominalQuota: 7Gi
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata:
  name: small
  namespace: analytics
spec:
  clusterQueue: small
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata:
  name: large
  namespace: analytics
spec:
  clusterQueue: large
