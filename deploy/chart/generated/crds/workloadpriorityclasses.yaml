# Made by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: workloadpriorityclasses.kueue.x-k8s.io
  labels:
    kfleet.io/installed: 'true'
spec:
  group: kueue.x-k8s.io
  scope: Cluster
  names:
    kind: WorkloadPriorityClass
    listKind: WorkloadPriorityClassList
    plural: workloadpriorityclasses
    singular: workloadpriorityclass
    shortNames:
    - wpc
  versions:
  - name: v1beta2
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        description: A priority for queueing and preemption that leaves the pods' own priority alone.
        properties:
          value:
            description: Higher goes first.
            format: int32
            type: integer
          description:
            description: When to use this class.
            maxLength: 2048
            type: string
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
        required:
        - value
        type: object
    additionalPrinterColumns:
    - name: Value
      type: integer
      jsonPath: .value
  - name: v1beta1
    served: true
    storage: false
    schema:
      openAPIV3Schema:
        description: A priority for queueing and preemption that leaves the pods' own priority alone.
        properties:
          value:
            description: Higher goes first.
            format: int32
            type: integer
          description:
            description: When to use this class.
            maxLength: 2048
            type: string
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
        required:
        - value
        type: object
    additionalPrinterColumns:
    - name: Value
      type: integer
      jsonPath: .value
  conversion:
    strategy: Webhook
    webhook:
      clientConfig:
        service:
          namespace: kueue-system
          name: kfleet-webhook
          path: /convert
      conversionReviewVersions:
      - v1
