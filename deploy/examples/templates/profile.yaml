# What an administrator sets up once in a team's namespace. The claim must exist on the workers.
# Its jobs all run on the worker where the first one ran, so that they see the same files. If the claim
# is one file system that every worker mounts: kfleet claim declare team-data shared -n NAMESPACE
apiVersion: kjobctl.x-k8s.io/v1alpha1
kind: ApplicationProfile
metadata:
  name: python
spec:
  supportedModes:
    - name: Job
      template: python
      requiredFlags: [cmd]
    - name: Slurm
      template: python
  volumeBundles: [team-data]
---
apiVersion: kjobctl.x-k8s.io/v1alpha1
kind: JobTemplate
metadata:
  name: python
template:
  spec:
    backoffLimit: 0
    template:
      spec:
        restartPolicy: Never
        containers:
          - name: main
            image: python:3.12
            workingDir: /data
            resources:
              requests: {cpu: 1}
---
apiVersion: kjobctl.x-k8s.io/v1alpha1
kind: VolumeBundle
metadata:
  name: team-data
spec:
  volumes:
    - name: data
      persistentVolumeClaim: {claimName: team-data}
  containerVolumeMounts:
    - {name: data, mountPath: /data}
  envVars:
    - {name: DATA, value: /data}
