# Made by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: volumebundles.kjobctl.x-k8s.io
  labels:
    kfleet.io/installed: 'true'
spec:
  group: kjobctl.x-k8s.io
  scope: Namespaced
  names:
    kind: VolumeBundle
    listKind: VolumeBundleList
    plural: volumebundles
    singular: volumebundle
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        description: Volumes, where containers mount them, and variables that say so.
        properties:
          spec:
            properties:
              volumes:
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                maxItems: 1000
                minItems: 1
                type: array
              containerVolumeMounts:
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                maxItems: 1000
                minItems: 1
                type: array
              envVars:
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
            required:
            - volumes
            - containerVolumeMounts
            type: object
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
        type: object
    additionalPrinterColumns:
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
  conversion:
    strategy: None
