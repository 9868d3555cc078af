# Made by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: multikueueconfigs.kueue.x-k8s.io
  labels:
    kfleet.io/installed: 'true'
spec:
  group: kueue.x-k8s.io
  scope: Cluster
  names:
    kind: MultiKueueConfig
    listKind: MultiKueueConfigList
    plural: multikueueconfigs
    singular: multikueueconfig
    shortNames:
    - mkconf
  versions:
  - name: v1beta2
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        description: The workers that race for the jobs of a dispatching queue.
        properties:
          spec:
            properties:
              clusters:
                description: MultiKueueClusters, in order of preference.
                items:
                  maxLength: 256
                  type: string
                maxItems: 20
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
                x-kubernetes-validations:
                - message: must not repeat an entry
                  rule: self.all(a, self.exists_one(b, a == b))
              quotaManagement:
                description: Automated makes the manager's quota follow the sum of the workers' quotas.
                enum:
                - Manual
                - Automated
                type: string
            required:
            - clusters
            type: object
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
        required:
        - spec
        type: object
    additionalPrinterColumns:
    - name: Clusters
      type: string
      jsonPath: .spec.clusters
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
  - name: v1beta1
    served: true
    storage: false
    schema:
      openAPIV3Schema:
        description: The workers that race for the jobs of a dispatching queue.
        properties:
          spec:
            properties:
              clusters:
                description: MultiKueueClusters, in order of preference.
                items:
                  maxLength: 256
                  type: string
                maxItems: 20
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
                x-kubernetes-validations:
                - message: must not repeat an entry
                  rule: self.all(a, self.exists_one(b, a == b))
            type: object
            required:
            - clusters
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
        required:
        - spec
        type: object
    additionalPrinterColumns:
    - name: Clusters
      type: string
      jsonPath: .spec.clusters
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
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
