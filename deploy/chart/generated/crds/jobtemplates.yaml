# Made by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: jobtemplates.kjobctl.x-k8s.io
  labels:
    kfleet.io/installed: 'true'
spec:
  group: kjobctl.x-k8s.io
  scope: Namespaced
  names:
    kind: JobTemplate
    listKind: JobTemplateList
    plural: jobtemplates
    singular: jobtemplate
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        description: The Job that a profile starts from.
        properties:
          template:
            properties:
              metadata:
                description: The Job's labels and annotations.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              spec:
                description: The spec of a batch/v1 Job.
                type: object
                x-kubernetes-preserve-unknown-fields: true
            required:
            - spec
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
