# Ten GPUs, and three jobs of six pods with one GPU each. They run one after another.
apiVersion: v1
kind: Namespace
metadata:
  name: research
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata:
  name: research-gpu
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata:
  name: research
spec:
  namespaceSelector:
    matchLabels:
      kubernetes.io/metadata.name: research
  resourceGroups:
    - coveredResources: [nvidia.com/gpu]
      flavors:
        - name: research-gpu
          resources:
            - name: nvidia.com/gpu
              nominalQuota: 10
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: LocalQueue
metadata:
  name: training
  namespace: research
spec:
  clusterQueue: research
---
apiVersion: batch/v1
kind: Job
metadata:
  name: researcher-1
  namespace: research
  labels:
    kueue.x-k8s.io/queue-name: training
spec:
  parallelism: 6
  completions: 6
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: busybox
          command: [sleep, "120"]
          resources:
            limits:
              nvidia.com/gpu: 1
---
apiVersion: batch/v1
kind: Job
metadata:
  name: researcher-2
  namespace: research
  labels:
    kueue.x-k8s.io/queue-name: training
spec:
  parallelism: 6
  completions: 6
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: busybox
          command: [sleep, "120"]
          resources:
            limits:
              nvidia.com/gpu: 1
---
apiVersion: batch/v1
kind: Job
metadata:
  name: researcher-3
  namespace: research
  labels:
    kueue.x-k8s.io/queue-name: training
spec:
  parallelism: 6
  completions: 6
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: busybox
          command: [sleep, "120"]
          resources:
            limits:
              nvidia.com/gpu: 1
