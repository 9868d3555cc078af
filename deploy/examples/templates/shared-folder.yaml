# For tools that expect Slurm's one file system, such as Snakemake, submitit, Parsl and dask-jobqueue.
# The claim must be that file system on every worker, and the machine where the tool runs must have
# it at the same path, /shared. Keep the Python environment and the working directory there.
apiVersion: kjobctl.x-k8s.io/v1alpha1
kind: ApplicationProfile
metadata:
  name: shared
spec:
  supportedModes:
    - name: Slurm
      template: shared
  volumeBundles: [shared]
---
apiVersion: kjobctl.x-k8s.io/v1alpha1
kind: JobTemplate
metadata:
  name: shared
template:
  metadata:
    annotations:
      kfleet.io/shared-storage: shared
  spec:
    template:
      spec:
        containers:
          - name: main
            image: python:3.11
---
apiVersion: kjobctl.x-k8s.io/v1alpha1
kind: VolumeBundle
metadata:
  name: shared
spec:
  volumes:
    - name: shared
      persistentVolumeClaim: {claimName: shared}
  containerVolumeMounts:
    - {name: shared, mountPath: /shared}
