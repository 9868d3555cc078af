# Two teams in one ClusterQueue. The one that has used less lately goes first, and nobody is preempted.
# Needs `admissionFairSharing`: see fair-sharing-config.yaml.
apiVersion: v1
kind: Namespace
metadata:
  name: lab
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata:
  name: lab-nodes
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  name: lab
spec:
  namespaceSelector:
    matchLabels:
      kubernetes.io/metadata.name: lab
  admissionScope:
    admissionMode: UsageBasedAdmissionFairSharing
  resourceGroups:
    - coveredResources: [cpu]
      flavors:
        - name: lab-nodes
          resources:
            - name: cpu
              nominalQuota: 8
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata:
  name: physics
  namespace: lab
spec:
  clusterQueue: lab
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata:
  name: biology
  namespace: lab
spec:
  clusterQueue: lab
