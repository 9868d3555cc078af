# Adds to two-teams.yaml. With no namespaceSelector, this queue runs nothing itself: it only lends.
apiVersion: kueue.x-k8s.io/v1beta1
kind: ClusterQueue
metadata:
  name: spot-pool
spec:
  cohort: all-teams
  resourceGroups:
    - coveredResources: [cpu, memory]
      flavors:
        - name: spot
          resources:
            - name: cpu
              nominalQuota: 40
            - name: memory
              nominalQuota: 144Gi
