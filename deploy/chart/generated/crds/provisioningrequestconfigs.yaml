# Made by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: provisioningrequestconfigs.kueue.x-k8s.io
  labels:
    kfleet.io/installed: 'true'
spec:
  group: kueue.x-k8s.io
  scope: Cluster
  names:
    kind: ProvisioningRequestConfig
    listKind: ProvisioningRequestConfigList
    plural: provisioningrequestconfigs
    singular: provisioningrequestconfig
    shortNames:
    - prc
  versions:
  - name: v1beta2
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        description: How an admission check asks the cluster autoscaler for nodes.
        properties:
          spec:
            properties:
              provisioningClassName:
                description: The autoscaler's way of providing the nodes.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              parameters:
                additionalProperties:
                  maxLength: 255
                  type: string
                description: Passed on in every request.
                maxProperties: 100
                type: object
              managedResources:
                description: Nodes are requested only for pod sets that use one of these. Empty means
                  all pod sets.
                items:
                  type: string
                maxItems: 100
                type: array
                x-kubernetes-list-type: set
              retryStrategy:
                properties:
                  backoffLimitCount:
                    default: 3
                    description: How often a failed request is retried before the Workload is deactivated.
                    format: int32
                    type: integer
                  backoffBaseSeconds:
                    default: 60
                    description: The first wait. Each later one is twice as long.
                    format: int32
                    type: integer
                  backoffMaxSeconds:
                    default: 1800
                    description: The longest wait.
                    format: int32
                    type: integer
                type: object
                default: {}
              podSetUpdates:
                properties:
                  nodeSelector:
                    items:
                      properties:
                        key:
                          maxLength: 317
                          pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                          type: string
                        valueFromProvisioningClassDetail:
                          description: The entry of the request's provisioningClassDetails that gives
                            the label's value.
                          maxLength: 32768
                          minLength: 1
                          type: string
                      required:
                      - key
                      - valueFromProvisioningClassDetail
                      type: object
                    maxItems: 8
                    type: array
                    x-kubernetes-list-map-keys:
                    - key
                    x-kubernetes-list-type: map
                type: object
                description: Steers the pods to the nodes that were provided.
              podSetMergePolicy:
                description: Which pod sets are alike enough to be requested as one.
                enum:
                - IdenticalPodTemplates
                - IdenticalWorkloadSchedulingRequirements
                type: string
            required:
            - provisioningClassName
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
    - name: Class
      type: string
      jsonPath: .spec.provisioningClassName
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
  - name: v1beta1
    served: true
    storage: false
    schema:
      openAPIV3Schema:
        description: How an admission check asks the cluster autoscaler for nodes.
        properties:
          spec:
            properties:
              provisioningClassName:
                description: The autoscaler's way of providing the nodes.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              parameters:
                additionalProperties:
                  maxLength: 255
                  type: string
                description: Passed on in every request.
                maxProperties: 100
                type: object
              managedResources:
                description: Nodes are requested only for pod sets that use one of these. Empty means
                  all pod sets.
                items:
                  type: string
                maxItems: 100
                type: array
                x-kubernetes-list-type: set
              retryStrategy:
                properties:
                  backoffLimitCount:
                    default: 3
                    description: How often a failed request is retried before the Workload is deactivated.
                    format: int32
                    type: integer
                  backoffBaseSeconds:
                    default: 60
                    description: The first wait. Each later one is twice as long.
                    format: int32
                    type: integer
                  backoffMaxSeconds:
                    default: 1800
                    description: The longest wait.
                    format: int32
                    type: integer
                type: object
                default: {}
              podSetUpdates:
                properties:
                  nodeSelector:
                    items:
                      properties:
                        key:
                          maxLength: 317
                          pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                          type: string
                        valueFromProvisioningClassDetail:
                          description: The entry of the request's provisioningClassDetails that gives
                            the label's value.
                          maxLength: 32768
                          minLength: 1
                          type: string
                      required:
                      - key
                      - valueFromProvisioningClassDetail
                      type: object
                    maxItems: 8
                    type: array
                    x-kubernetes-list-map-keys:
                    - key
                    x-kubernetes-list-type: map
                type: object
                description: Steers the pods to the nodes that were provided.
              podSetMergePolicy:
                description: Which pod sets are alike enough to be requested as one.
                enum:
                - IdenticalPodTemplates
                - IdenticalWorkloadSchedulingRequirements
                type: string
            required:
            - provisioningClassName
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
    - name: Class
      type: string
      jsonPath: .spec.provisioningClassName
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
