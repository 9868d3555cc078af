# Two teams own nothing and share 100 GPUs evenly. Needs `fairSharing`: see fair-sharing-config.yaml.
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata:
  name: shared-gpu
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: Cohort
metadata:
  name: gpu-pool
spec:
  resourceGroups:
    - coveredResources: [nvidia.com/gpu]
      flavors:
        - name: shared-gpu
          resources:
            - name: nvidia.com/gpu
              nominalQuota: 100
---
apiVersion: v1
kind: Namespace
metadata:
  name: blue
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  name: blue
spec:
  cohortName: gpu-pool
  namespaceSelector:
    matchLabels:
      kubernetes.io/metadata.name: blue
  fairSharing:
    weight: 1
  preemption:
    reclaimWithinCohort: Any
  resourceGroups:
    - coveredResources: [nvidia.com/gpu]
      flavors:
        - name: shared-gpu
          resources:
            - name: nvidia.com/gpu
              nominalQuota: 0
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata:
  name: jobs
  namespace: blue
spec:
  clusterQueue: blue
---
apiVersion: v1
kind: Namespace
metadata:
  name: yellow
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  name: yellow
spec:
  cohortName: gpu-pool
  namespaceSelector:
    matchLabels:
      kubernetes.io/metadata.name: yellow
  fairSharing:
    weight: 1
  preemption:
    reclaimWithinCohort: Any
  resourceGroups:
    - coveredResources: [nvidia.com/gpu]
      flavors:
        - name: shared-gpu
          resources:
            - name: nvidia.com/gpu
              nominalQuota: 0
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata:
  name: jobs
  namespace: yellow
spec:
  clusterQueue: yellow
