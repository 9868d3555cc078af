# Made by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: cohorts.kueue.x-k8s.io
  labels:
    kfleet.io/installed: 'true'
spec:
  group: kueue.x-k8s.io
  scope: Cluster
  names:
    kind: Cohort
    listKind: CohortList
    plural: cohorts
    singular: cohort
    shortNames:
    - co
  versions:
  - name: v1beta2
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        description: A node in the tree through which ClusterQueues share quota.
        properties:
          spec:
            properties:
              parentName:
                description: The cohort above this one. Its Cohort object need not exist.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              resourceGroups:
                description: Quota added to that of the members, and limits on the whole subtree.
                items:
                  properties:
                    coveredResources:
                      description: Resources that a pod set must take from one and the same flavor.
                      items:
                        type: string
                      maxItems: 64
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    flavors:
                      description: Tried in this order.
                      items:
                        properties:
                          name:
                            description: A ResourceFlavor.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          resources:
                            description: One entry for each of the group's coveredResources, in the same
                              order.
                            items:
                              properties:
                                name:
                                  description: The resource, such as cpu or nvidia.com/gpu.
                                  type: string
                                nominalQuota:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  description: The amount that is guaranteed.
                                  pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                                  x-kubernetes-int-or-string: true
                                borrowingLimit:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  description: The most that may be used above the nominal quota. Unset
                                    means no limit.
                                  pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                                  x-kubernetes-int-or-string: true
                                lendingLimit:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  description: The most of the nominal quota that others may use while
                                    it is idle. Unset means all.
                                  pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                                  x-kubernetes-int-or-string: true
                              required:
                              - name
                              - nominalQuota
                              type: object
                            maxItems: 64
                            minItems: 1
                            type: array
                            x-kubernetes-list-map-keys:
                            - name
                            x-kubernetes-list-type: map
                        required:
                        - name
                        - resources
                        type: object
                      maxItems: 64
                      minItems: 1
                      type: array
                      x-kubernetes-list-map-keys:
                      - name
                      x-kubernetes-list-type: map
                  required:
                  - coveredResources
                  - flavors
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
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
                description: This subtree's claim on its parent's idle quota.
            type: object
          status:
            properties:
              fairSharing:
                properties:
                  weightedShare:
                    description: The largest borrowed fraction of any resource, in thousandths, divided
                      by the weight.
                    format: int64
                    type: integer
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
    - name: Parent
      type: string
      jsonPath: .spec.parentName
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    subresources:
      status: {}
  - name: v1beta1
    served: true
    storage: false
    schema:
      openAPIV3Schema:
        description: A node in the tree through which ClusterQueues share quota.
        properties:
          spec:
            properties:
              parentName:
                description: The cohort above this one. Its Cohort object need not exist.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              resourceGroups:
                description: Quota added to that of the members, and limits on the whole subtree.
                items:
                  properties:
                    coveredResources:
                      description: Resources that a pod set must take from one and the same flavor.
                      items:
                        type: string
                      maxItems: 64
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    flavors:
                      description: Tried in this order.
                      items:
                        properties:
                          name:
                            description: A ResourceFlavor.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          resources:
                            description: One entry for each of the group's coveredResources, in the same
                              order.
                            items:
                              properties:
                                name:
                                  description: The resource, such as cpu or nvidia.com/gpu.
                                  type: string
                                nominalQuota:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  description: The amount that is guaranteed.
                                  pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                                  x-kubernetes-int-or-string: true
                                borrowingLimit:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  description: The most that may be used above the nominal quota. Unset
                                    means no limit.
                                  pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                                  x-kubernetes-int-or-string: true
                                lendingLimit:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  description: The most of the nominal quota that others may use while
                                    it is idle. Unset means all.
                                  pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                                  x-kubernetes-int-or-string: true
                              required:
                              - name
                              - nominalQuota
                              type: object
                            maxItems: 64
                            minItems: 1
                            type: array
                            x-kubernetes-list-map-keys:
                            - name
                            x-kubernetes-list-type: map
                        required:
                        - name
                        - resources
                        type: object
                      maxItems: 64
                      minItems: 1
                      type: array
                      x-kubernetes-list-map-keys:
                      - name
                      x-kubernetes-list-type: map
                  required:
                  - coveredResources
                  - flavors
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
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
                description: This subtree's claim on its parent's idle quota.
            type: object
          status:
            properties:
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
                    description: kfleet does not write this.
                type: object
                required:
                - weightedShare
            type: object
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
        type: object
    additionalPrinterColumns:
    - name: Parent
      type: string
      jsonPath: .spec.parentName
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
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
