# Made by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: applicationprofiles.kjobctl.x-k8s.io
  labels:
    kfleet.io/installed: 'true'
spec:
  group: kjobctl.x-k8s.io
  scope: Namespaced
  names:
    kind: ApplicationProfile
    listKind: ApplicationProfileList
    plural: applicationprofiles
    singular: applicationprofile
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        description: 'What a user chooses with --profile: a template for each mode, and volumes.'
        properties:
          spec:
            properties:
              supportedModes:
                items:
                  properties:
                    name:
                      description: Job serves `kfleet submit`, and Slurm serves sbatch and srun. The others
                        are for kjob.
                      enum:
                      - Interactive
                      - Job
                      - RayJob
                      - RayCluster
                      - Slurm
                      type: string
                    template:
                      description: A JobTemplate in the same namespace.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    requiredFlags:
                      description: What a user must give.
                      items:
                        enum:
                        - array
                        - cmd
                        - completions
                        - cpus-per-task
                        - error
                        - gpus-per-task
                        - input
                        - job-name
                        - localqueue
                        - max-replicas
                        - mem
                        - mem-per-cpu
                        - mem-per-gpu
                        - mem-per-task
                        - min-replicas
                        - nodes
                        - ntasks
                        - ntasks-per-node
                        - output
                        - parallelism
                        - partition
                        - pod-template-annotation
                        - pod-template-label
                        - priority
                        - raycluster
                        - replicas
                        - request
                        - time
                        type: string
                      maxItems: 14
                      type: array
                      x-kubernetes-list-type: set
                  required:
                  - name
                  - template
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              volumeBundles:
                description: VolumeBundles in the same namespace, added to every container.
                items:
                  maxLength: 253
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                  type: string
                type: array
                x-kubernetes-list-type: set
            required:
            - supportedModes
            type: object
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
        type: object
    additionalPrinterColumns:
    - name: Volume bundles
      type: string
      jsonPath: .spec.volumeBundles
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
  conversion:
    strategy: None
