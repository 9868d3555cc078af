# Submit it as often as you like: kubectl create -f two-teams-job.yaml
apiVersion: batch/v1
kind: Job
metadata:
  generateName: sample-
  namespace: team-a
  labels:
    kueue.x-k8s.io/queue-name: jobs
spec:
  parallelism: 3
  completions: 3
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: busybox
          command: [sleep, "120"]
          resources:
            requests:
              cpu: 500m
              memory: 512Mi
