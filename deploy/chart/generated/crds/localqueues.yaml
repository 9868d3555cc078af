# Made by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: localqueues.kueue.x-k8s.io
  labels:
    kfleet.io/installed: 'true'
spec:
  group: kueue.x-k8s.io
  scope: Namespaced
  names:
    kind: LocalQueue
    listKind: LocalQueueList
    plural: localqueues
    singular: localqueue
    shortNames:
    - queue
    - queues
    - lq
  versions:
  - name: v1beta2
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        description: A namespace's entrance to a ClusterQueue. Jobs name it in their queue-name label.
        properties:
          spec:
            properties:
              clusterQueue:
                description: The ClusterQueue whose quota this queue's Workloads use.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
                x-kubernetes-validations:
                - message: is immutable; delete the object and create it again
                  rule: self == oldSelf
              stopPolicy:
                default: None
                description: Hold admits nothing more. HoldAndDrain also evicts what runs.
                enum:
                - None
                - Hold
                - HoldAndDrain
                type: string
              fairSharing:
                properties:
                  weight:
                    anyOf:
                    - type: integer
                    - type: string
                    default: 1
                    description: Twice the weight earns twice the share. A weight of 0 always comes last.
                    pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                    x-kubernetes-int-or-string: true
                type: object
                description: This queue's claim against the other LocalQueues of its ClusterQueue.
            type: object
          status:
            properties:
              conditions:
                description: '`Active` says whether the queue admits Workloads, and if not, why.'
                items:
                  properties:
                    type:
                      maxLength: 316
                      minLength: 1
                      type: string
                    status:
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    reason:
                      description: The cause in one word, for programs.
                      maxLength: 1024
                      minLength: 1
                      type: string
                    message:
                      description: The cause in a sentence, for people.
                      maxLength: 32768
                      type: string
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    observedGeneration:
                      description: The generation of the object that was judged.
                      format: int64
                      minimum: 0
                      type: integer
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              pendingWorkloads:
                description: Workloads that wait for quota.
                format: int32
                type: integer
              reservingWorkloads:
                description: Workloads that hold quota.
                format: int32
                type: integer
              admittedWorkloads:
                description: Workloads that hold quota and have passed their admission checks.
                format: int32
                type: integer
              flavorsReservation:
                description: Quota held by Workloads, admitted or not.
                items:
                  properties:
                    name:
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    resources:
                      items:
                        properties:
                          name:
                            type: string
                          total:
                            anyOf:
                            - type: integer
                            - type: string
                            pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                            x-kubernetes-int-or-string: true
                        required:
                        - name
                        type: object
                      maxItems: 64
                      type: array
                      x-kubernetes-list-map-keys:
                      - name
                      x-kubernetes-list-type: map
                  required:
                  - name
                  - resources
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              flavorsUsage:
                description: Quota held by admitted Workloads.
                items:
                  properties:
                    name:
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    resources:
                      items:
                        properties:
                          name:
                            type: string
                          total:
                            anyOf:
                            - type: integer
                            - type: string
                            pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                            x-kubernetes-int-or-string: true
                        required:
                        - name
                        type: object
                      maxItems: 64
                      type: array
                      x-kubernetes-list-map-keys:
                      - name
                      x-kubernetes-list-type: map
                  required:
                  - name
                  - resources
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              fairSharing:
                properties:
                  weightedShare:
                    description: The largest borrowed fraction of any resource, in thousandths, divided
                      by the weight.
                    format: int64
                    type: integer
                  admissionFairSharingStatus:
                    properties:
                      consumedResources:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                          x-kubernetes-int-or-string: true
                        description: Past usage, decayed by its half-life.
                        type: object
                      lastUpdate:
                        format: date-time
                        type: string
                    required:
                    - consumedResources
                    - lastUpdate
                    type: object
                required:
                - weightedShare
                type: object
            type: object
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
        type: object
    additionalPrinterColumns:
    - name: ClusterQueue
      type: string
      jsonPath: .spec.clusterQueue
    - name: Pending Workloads
      type: integer
      jsonPath: .status.pendingWorkloads
    - name: Admitted Workloads
      type: integer
      jsonPath: .status.admittedWorkloads
    subresources:
      status: {}
  - name: v1beta1
    served: true
    storage: false
    schema:
      openAPIV3Schema:
        description: A namespace's entrance to a ClusterQueue. Jobs name it in their queue-name label.
        properties:
          spec:
            properties:
              clusterQueue:
                description: The ClusterQueue whose quota this queue's Workloads use.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
                x-kubernetes-validations:
                - message: is immutable; delete the object and create it again
                  rule: self == oldSelf
              stopPolicy:
                default: None
                description: Hold admits nothing more. HoldAndDrain also evicts what runs.
                enum:
                - None
                - Hold
                - HoldAndDrain
                type: string
              fairSharing:
                properties:
                  weight:
                    anyOf:
                    - type: integer
                    - type: string
                    default: 1
                    description: Twice the weight earns twice the share. A weight of 0 always comes last.
                    pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                    x-kubernetes-int-or-string: true
                type: object
                description: This queue's claim against the other LocalQueues of its ClusterQueue.
            type: object
          status:
            properties:
              conditions:
                description: '`Active` says whether the queue admits Workloads, and if not, why.'
                items:
                  properties:
                    type:
                      maxLength: 316
                      minLength: 1
                      type: string
                    status:
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    reason:
                      description: The cause in one word, for programs.
                      maxLength: 1024
                      minLength: 1
                      type: string
                    message:
                      description: The cause in a sentence, for people.
                      maxLength: 32768
                      type: string
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    observedGeneration:
                      description: The generation of the object that was judged.
                      format: int64
                      minimum: 0
                      type: integer
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              pendingWorkloads:
                description: Workloads that wait for quota.
                format: int32
                type: integer
              reservingWorkloads:
                description: Workloads that hold quota.
                format: int32
                type: integer
              admittedWorkloads:
                description: Workloads that hold quota and have passed their admission checks.
                format: int32
                type: integer
              flavorsReservation:
                description: Quota held by Workloads, admitted or not.
                items:
                  properties:
                    name:
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    resources:
                      items:
                        properties:
                          name:
                            type: string
                          total:
                            anyOf:
                            - type: integer
                            - type: string
                            pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                            x-kubernetes-int-or-string: true
                        required:
                        - name
                        type: object
                      maxItems: 64
                      type: array
                      x-kubernetes-list-map-keys:
                      - name
                      x-kubernetes-list-type: map
                  required:
                  - name
                  - resources
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              fairSharing:
                properties:
                  weightedShare:
                    description: The largest borrowed fraction of any resource, in thousandths, divided
                      by the weight.
                    format: int64
                    type: integer
                  admissionFairSharingStatus:
                    properties:
                      consumedResources:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                          x-kubernetes-int-or-string: true
                        description: Past usage, decayed by its half-life.
                        type: object
                      lastUpdate:
                        format: date-time
                        type: string
                    required:
                    - consumedResources
                    - lastUpdate
                    type: object
                required:
                - weightedShare
                type: object
              flavorUsage:
                description: Quota held by admitted Workloads.
                items:
                  properties:
                    name:
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    resources:
                      items:
                        properties:
                          name:
                            type: string
                          total:
                            anyOf:
                            - type: integer
                            - type: string
                            pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                            x-kubernetes-int-or-string: true
                        required:
                        - name
                        type: object
                      maxItems: 64
                      type: array
                      x-kubernetes-list-map-keys:
                      - name
                      x-kubernetes-list-type: map
                  required:
                  - name
                  - resources
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              flavors:
                description: kfleet does not write this.
                items:
                  properties:
                    name:
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                    resources:
                      items:
                        type: string
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: set
                    nodeLabels:
                      additionalProperties:
                        type: string
                      maxProperties: 8
                      type: object
                      x-kubernetes-map-type: atomic
                    nodeTaints:
                      items:
                        properties:
                          key:
                            type: string
                          value:
                            type: string
                          effect:
                            description: NoSchedule, PreferNoSchedule or NoExecute.
                            type: string
                          timeAdded:
                            format: date-time
                            type: string
                        required:
                        - key
                        - effect
                        type: object
                      maxItems: 8
                      type: array
                      x-kubernetes-list-type: atomic
                    topology:
                      properties:
                        name:
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
                        levels:
                          items:
                            type: string
                          maxItems: 16
                          minItems: 1
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - name
                      - levels
                      type: object
                  required:
                  - name
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            type: object
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
        type: object
    additionalPrinterColumns:
    - name: ClusterQueue
      type: string
      jsonPath: .spec.clusterQueue
    - name: Pending Workloads
      type: integer
      jsonPath: .status.pendingWorkloads
    - name: Admitted Workloads
      type: integer
      jsonPath: .status.admittedWorkloads
    subresources:
      status: {}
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
