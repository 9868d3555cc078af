# Made by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: workloads.kueue.x-k8s.io
  labels:
    kfleet.io/installed: 'true'
spec:
  group: kueue.x-k8s.io
  scope: Namespaced
  names:
    kind: Workload
    listKind: WorkloadList
    plural: workloads
    singular: workload
    shortNames:
    - kwl
    - kueueworkload
    - kueueworkloads
  versions:
  - name: v1beta2
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        description: A job's claim on quota, and the record of its admission.
        properties:
          spec:
            properties:
              podSets:
                description: Groups of like pods. All are admitted together.
                items:
                  properties:
                    name:
                      default: main
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    count:
                      default: 1
                      format: int32
                      minimum: 0
                      type: integer
                    minCount:
                      description: The fewest pods with which the job may start. One pod set at most may
                        have it.
                      format: int32
                      minimum: 0
                      type: integer
                    template:
                      description: A pod template, as in a Job.
                      type: object
                      x-kubernetes-map-type: atomic
                      x-kubernetes-preserve-unknown-fields: true
                    topologyRequest:
                      properties:
                        required:
                          description: The level in one domain of which all the pods must run.
                          type: string
                        preferred:
                          description: The level to try first, before wider ones.
                          type: string
                        unconstrained:
                          description: The pods may run on any nodes with room.
                          type: boolean
                        podIndexLabel:
                          description: The pod label that gives a pod's rank.
                          type: string
                        subGroupIndexLabel:
                          description: The pod label that tells the replicas of a replicated job apart.
                          type: string
                        subGroupCount:
                          format: int32
                          type: integer
                        podSetGroupName:
                          type: string
                        podSetSliceRequiredTopology:
                          type: string
                        podSetSliceSize:
                          format: int32
                          type: integer
                        podsetSliceRequiredTopologyConstraints:
                          items:
                            properties:
                              topology:
                                type: string
                              size:
                                format: int32
                                minimum: 1
                                type: integer
                            required:
                            - topology
                            - size
                            type: object
                          maxItems: 3
                          type: array
                          x-kubernetes-list-type: atomic
                      type: object
                      description: How close together the pods must run.
                  required:
                  - template
                  type: object
                maxItems: 18
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              queueName:
                description: A LocalQueue in the Workload's namespace.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              priority:
                description: Higher goes first. It may change at any time.
                format: int32
                type: integer
              priorityClassRef:
                properties:
                  group:
                    enum:
                    - kueue.x-k8s.io
                    - scheduling.k8s.io
                    type: string
                  kind:
                    enum:
                    - WorkloadPriorityClass
                    - PriorityClass
                    type: string
                  name:
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                required:
                - group
                - kind
                - name
                type: object
                description: Where the priority came from.
              active:
                default: true
                description: Set to false to stop the job and keep it out of the queue.
                type: boolean
              maximumExecutionTimeSeconds:
                description: The Workload is deactivated once it has been admitted for this long in all.
                format: int32
                minimum: 1
                type: integer
              preemptionGates:
                description: The Workload preempts nobody until all of these are open.
                items:
                  properties:
                    name:
                      maxLength: 63
                      minLength: 1
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            required:
            - podSets
            type: object
          status:
            properties:
              conditions:
                description: QuotaReserved, Admitted, PodsReady, Evicted and Finished, among others.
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
              admission:
                properties:
                  clusterQueue:
                    type: string
                  podSetAssignments:
                    items:
                      properties:
                        name:
                          default: main
                          type: string
                        count:
                          description: 'The pods admitted: fewer than asked for after a partial admission.'
                          format: int32
                          minimum: 0
                          type: integer
                        flavors:
                          additionalProperties:
                            type: string
                          description: The flavor of each resource.
                          type: object
                        resourceUsage:
                          additionalProperties:
                            anyOf:
                            - type: integer
                            - type: string
                            pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                            x-kubernetes-int-or-string: true
                          description: The quota charged for all of these pods.
                          type: object
                        topologyAssignment:
                          properties:
                            levels:
                              description: The node labels that identify a domain.
                              items:
                                type: string
                              maxItems: 16
                              minItems: 1
                              type: array
                              x-kubernetes-list-type: atomic
                            slices:
                              description: The domains in the order of the pods' ranks, with what they
                                share written once.
                              items:
                                properties:
                                  domainCount:
                                    format: int32
                                    minimum: 1
                                    type: integer
                                  valuesPerLevel:
                                    items:
                                      properties:
                                        universal:
                                          description: The label value that all domains of the slice share.
                                          type: string
                                        individual:
                                          properties:
                                            prefix:
                                              type: string
                                            roots:
                                              description: One for each domain. Its label value is the
                                                prefix, the root and the suffix.
                                              items:
                                                type: string
                                              maxItems: 100000
                                              minItems: 1
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            suffix:
                                              type: string
                                          required:
                                          - roots
                                          type: object
                                      type: object
                                    maxItems: 16
                                    minItems: 1
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  podCounts:
                                    properties:
                                      universal:
                                        description: The count that all domains of the slice share.
                                        format: int32
                                        minimum: 1
                                        type: integer
                                      individual:
                                        items:
                                          format: int32
                                          minimum: 1
                                          type: integer
                                        maxItems: 100000
                                        minItems: 1
                                        type: array
                                        x-kubernetes-list-type: atomic
                                    type: object
                                required:
                                - domainCount
                                - valuesPerLevel
                                - podCounts
                                type: object
                              maxItems: 1000
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - levels
                          - slices
                          type: object
                        delayedTopologyRequest:
                          description: Pending while placing the pods waits for new nodes or for a worker.
                          enum:
                          - Pending
                          - Ready
                          type: string
                      type: object
                    maxItems: 18
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                type: object
                description: The quota that the Workload holds.
              admissionChecks:
                description: All must be Ready before the job starts.
                items:
                  properties:
                    name:
                      maxLength: 316
                      minLength: 1
                      type: string
                    state:
                      description: Retry evicts and requeues the Workload. Rejected deactivates it.
                      enum:
                      - Pending
                      - Ready
                      - Retry
                      - Rejected
                      type: string
                    message:
                      maxLength: 32768
                      type: string
                    lastTransitionTime:
                      format: date-time
                      type: string
                    requeueAfterSeconds:
                      description: With Retry, how long the Workload stays out of the queue.
                      format: int32
                      minimum: 0
                      type: integer
                    retryCount:
                      format: int32
                      minimum: 0
                      type: integer
                    podSetUpdates:
                      description: What the check wants added to the pods when they start.
                      items:
                        properties:
                          name:
                            type: string
                          labels:
                            additionalProperties:
                              type: string
                            type: object
                          annotations:
                            additionalProperties:
                              type: string
                            type: object
                          nodeSelector:
                            additionalProperties:
                              type: string
                            type: object
                          tolerations:
                            items:
                              properties:
                                key:
                                  type: string
                                operator:
                                  description: Equal (the default) or Exists.
                                  type: string
                                value:
                                  type: string
                                effect:
                                  type: string
                                tolerationSeconds:
                                  format: int64
                                  type: integer
                              type: object
                            maxItems: 8
                            type: array
                            x-kubernetes-list-type: atomic
                        required:
                        - name
                        type: object
                      maxItems: 18
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - name
                  - state
                  - message
                  - lastTransitionTime
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              requeueState:
                properties:
                  count:
                    format: int32
                    minimum: 0
                    type: integer
                  requeueAt:
                    format: date-time
                    type: string
                type: object
                description: The back-off after an eviction.
              reclaimablePods:
                description: Pods of each set that are done for good, and so no longer charged.
                items:
                  properties:
                    name:
                      type: string
                    count:
                      format: int32
                      minimum: 0
                      type: integer
                  required:
                  - name
                  - count
                  type: object
                maxItems: 18
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              resourceRequests:
                description: What a waiting Workload would be charged.
                items:
                  properties:
                    name:
                      type: string
                    resources:
                      additionalProperties:
                        anyOf:
                        - type: integer
                        - type: string
                        pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                        x-kubernetes-int-or-string: true
                      type: object
                  required:
                  - name
                  type: object
                maxItems: 18
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              accumulatedPastExecutionTimeSeconds:
                description: Time spent admitted before the present admission.
                format: int32
                type: integer
              schedulingStats:
                properties:
                  evictions:
                    items:
                      properties:
                        reason:
                          maxLength: 316
                          type: string
                        underlyingCause:
                          maxLength: 316
                          type: string
                        count:
                          format: int32
                          minimum: 0
                          type: integer
                      required:
                      - reason
                      - underlyingCause
                      - count
                      type: object
                    maxItems: 256
                    type: array
                    x-kubernetes-list-map-keys:
                    - reason
                    - underlyingCause
                    x-kubernetes-list-type: map
                type: object
              nominatedClusterNames:
                description: The workers that are racing for the Workload.
                items:
                  maxLength: 256
                  type: string
                maxItems: 20
                type: array
                x-kubernetes-list-type: atomic
              clusterName:
                description: The worker that won the race.
                maxLength: 256
                type: string
              unhealthyNodes:
                description: Assigned nodes that have failed and await a replacement.
                items:
                  properties:
                    name:
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              preemptionGates:
                description: A gate of the spec that has no entry here is closed.
                items:
                  properties:
                    name:
                      maxLength: 63
                      minLength: 1
                      type: string
                    position:
                      enum:
                      - Closed
                      - Open
                      type: string
                    lastTransitionTime:
                      format: date-time
                      type: string
                  required:
                  - name
                  - position
                  - lastTransitionTime
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            type: object
            x-kubernetes-validations:
            - fieldPath: .nominatedClusterNames
              message: must be empty while clusterName is set
              rule: '!has(self.clusterName) || !has(self.nominatedClusterNames) || size(self.nominatedClusterNames)
                == 0'
            - fieldPath: .clusterName
              message: can be cleared but not changed
              rule: '!has(self.clusterName) || !has(oldSelf.clusterName) || self.clusterName == oldSelf.clusterName'
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - fieldPath: .spec
          message: podSets and queueName are immutable while quota is reserved
          rule: '!has(oldSelf.status) || !has(oldSelf.status.admission) || (has(self.spec.active) && !self.spec.active
            || self.spec.podSets == oldSelf.spec.podSets) && (has(self.spec.queueName) ? has(oldSelf.spec.queueName)
            && self.spec.queueName == oldSelf.spec.queueName : !has(oldSelf.spec.queueName))'
    additionalPrinterColumns:
    - name: Queue
      type: string
      jsonPath: .spec.queueName
    - name: Reserved in
      type: string
      jsonPath: .status.admission.clusterQueue
    - name: Admitted
      type: string
      jsonPath: .status.conditions[?(@.type=='Admitted')].status
    - name: Finished
      type: string
      jsonPath: .status.conditions[?(@.type=='Finished')].status
    - name: Cluster
      type: string
      jsonPath: .status.clusterName
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    subresources:
      status: {}
    selectableFields:
    - jsonPath: .status.admission.clusterQueue
  - name: v1beta1
    served: true
    storage: false
    schema:
      openAPIV3Schema:
        description: A job's claim on quota, and the record of its admission.
        properties:
          spec:
            properties:
              podSets:
                description: Groups of like pods. All are admitted together.
                items:
                  properties:
                    name:
                      default: main
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    count:
                      default: 1
                      format: int32
                      minimum: 0
                      type: integer
                    minCount:
                      description: The fewest pods with which the job may start. One pod set at most may
                        have it.
                      format: int32
                      minimum: 0
                      type: integer
                    template:
                      description: A pod template, as in a Job.
                      type: object
                      x-kubernetes-map-type: atomic
                      x-kubernetes-preserve-unknown-fields: true
                    topologyRequest:
                      properties:
                        required:
                          description: The level in one domain of which all the pods must run.
                          type: string
                        preferred:
                          description: The level to try first, before wider ones.
                          type: string
                        unconstrained:
                          description: The pods may run on any nodes with room.
                          type: boolean
                        podIndexLabel:
                          description: The pod label that gives a pod's rank.
                          type: string
                        subGroupIndexLabel:
                          description: The pod label that tells the replicas of a replicated job apart.
                          type: string
                        subGroupCount:
                          format: int32
                          type: integer
                        podSetGroupName:
                          type: string
                        podSetSliceRequiredTopology:
                          type: string
                        podSetSliceSize:
                          format: int32
                          type: integer
                      type: object
                      description: How close together the pods must run.
                  required:
                  - template
                  type: object
                maxItems: 18
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              queueName:
                description: A LocalQueue in the Workload's namespace.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              priority:
                description: Higher goes first. It may change at any time.
                format: int32
                type: integer
              active:
                default: true
                description: Set to false to stop the job and keep it out of the queue.
                type: boolean
              maximumExecutionTimeSeconds:
                description: The Workload is deactivated once it has been admitted for this long in all.
                format: int32
                minimum: 1
                type: integer
              priorityClassName:
                description: The class that the priority came from.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              priorityClassSource:
                default: ''
                description: The kind of that class.
                enum:
                - kueue.x-k8s.io/workloadpriorityclass
                - scheduling.k8s.io/priorityclass
                - ''
                type: string
            type: object
            required:
            - podSets
          status:
            properties:
              conditions:
                description: QuotaReserved, Admitted, PodsReady, Evicted and Finished, among others.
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
              admission:
                properties:
                  clusterQueue:
                    type: string
                  podSetAssignments:
                    items:
                      properties:
                        name:
                          default: main
                          type: string
                        count:
                          description: 'The pods admitted: fewer than asked for after a partial admission.'
                          format: int32
                          minimum: 0
                          type: integer
                        flavors:
                          additionalProperties:
                            type: string
                          description: The flavor of each resource.
                          type: object
                        resourceUsage:
                          additionalProperties:
                            anyOf:
                            - type: integer
                            - type: string
                            pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                            x-kubernetes-int-or-string: true
                          description: The quota charged for all of these pods.
                          type: object
                        topologyAssignment:
                          properties:
                            levels:
                              description: The node labels that identify a domain.
                              items:
                                type: string
                              maxItems: 16
                              minItems: 1
                              type: array
                              x-kubernetes-list-type: atomic
                            domains:
                              description: The domains in the order of the pods' ranks.
                              items:
                                properties:
                                  values:
                                    description: The label value at each level.
                                    items:
                                      type: string
                                    maxItems: 16
                                    minItems: 1
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  count:
                                    format: int32
                                    minimum: 1
                                    type: integer
                                required:
                                - values
                                - count
                                type: object
                              type: array
                          type: object
                          required:
                          - levels
                          - domains
                        delayedTopologyRequest:
                          description: Pending while placing the pods waits for new nodes or for a worker.
                          enum:
                          - Pending
                          - Ready
                          type: string
                      type: object
                    maxItems: 18
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                type: object
                description: The quota that the Workload holds.
              admissionChecks:
                description: All must be Ready before the job starts.
                items:
                  properties:
                    name:
                      maxLength: 316
                      minLength: 1
                      type: string
                    state:
                      description: Retry evicts and requeues the Workload. Rejected deactivates it.
                      enum:
                      - Pending
                      - Ready
                      - Retry
                      - Rejected
                      type: string
                    message:
                      maxLength: 32768
                      type: string
                    lastTransitionTime:
                      format: date-time
                      type: string
                    requeueAfterSeconds:
                      description: With Retry, how long the Workload stays out of the queue.
                      format: int32
                      minimum: 0
                      type: integer
                    retryCount:
                      format: int32
                      minimum: 0
                      type: integer
                    podSetUpdates:
                      description: What the check wants added to the pods when they start.
                      items:
                        properties:
                          name:
                            type: string
                          labels:
                            additionalProperties:
                              type: string
                            type: object
                          annotations:
                            additionalProperties:
                              type: string
                            type: object
                          nodeSelector:
                            additionalProperties:
                              type: string
                            type: object
                          tolerations:
                            items:
                              properties:
                                key:
                                  type: string
                                operator:
                                  description: Equal (the default) or Exists.
                                  type: string
                                value:
                                  type: string
                                effect:
                                  type: string
                                tolerationSeconds:
                                  format: int64
                                  type: integer
                              type: object
                            maxItems: 8
                            type: array
                            x-kubernetes-list-type: atomic
                        required:
                        - name
                        type: object
                      maxItems: 18
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - name
                  - state
                  - message
                  - lastTransitionTime
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              requeueState:
                properties:
                  count:
                    format: int32
                    minimum: 0
                    type: integer
                  requeueAt:
                    format: date-time
                    type: string
                type: object
                description: The back-off after an eviction.
              reclaimablePods:
                description: Pods of each set that are done for good, and so no longer charged.
                items:
                  properties:
                    name:
                      type: string
                    count:
                      format: int32
                      minimum: 0
                      type: integer
                  required:
                  - name
                  - count
                  type: object
                maxItems: 18
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              resourceRequests:
                description: What a waiting Workload would be charged.
                items:
                  properties:
                    name:
                      type: string
                    resources:
                      additionalProperties:
                        anyOf:
                        - type: integer
                        - type: string
                        pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                        x-kubernetes-int-or-string: true
                      type: object
                  required:
                  - name
                  type: object
                maxItems: 18
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              schedulingStats:
                properties:
                  evictions:
                    items:
                      properties:
                        reason:
                          maxLength: 316
                          type: string
                        underlyingCause:
                          maxLength: 316
                          type: string
                        count:
                          format: int32
                          minimum: 0
                          type: integer
                      required:
                      - reason
                      - underlyingCause
                      - count
                      type: object
                    maxItems: 256
                    type: array
                    x-kubernetes-list-map-keys:
                    - reason
                    - underlyingCause
                    x-kubernetes-list-type: map
                type: object
              nominatedClusterNames:
                description: The workers that are racing for the Workload.
                items:
                  maxLength: 256
                  type: string
                maxItems: 20
                type: array
                x-kubernetes-list-type: atomic
              clusterName:
                description: The worker that won the race.
                maxLength: 256
                type: string
              unhealthyNodes:
                description: Assigned nodes that have failed and await a replacement.
                items:
                  properties:
                    name:
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              accumulatedPastExexcutionTimeSeconds:
                description: Time spent admitted before the present admission. The misspelling is part
                  of the API.
                format: int32
                type: integer
            type: object
            x-kubernetes-validations:
            - fieldPath: .nominatedClusterNames
              message: must be empty while clusterName is set
              rule: '!has(self.clusterName) || !has(self.nominatedClusterNames) || size(self.nominatedClusterNames)
                == 0'
            - fieldPath: .clusterName
              message: can be cleared but not changed
              rule: '!has(self.clusterName) || !has(oldSelf.clusterName) || self.clusterName == oldSelf.clusterName'
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - fieldPath: .spec
          message: podSets and queueName are immutable while quota is reserved
          rule: '!has(oldSelf.status) || !has(oldSelf.status.admission) || (has(self.spec.active) && !self.spec.active
            || self.spec.podSets == oldSelf.spec.podSets) && (has(self.spec.queueName) ? has(oldSelf.spec.queueName)
            && self.spec.queueName == oldSelf.spec.queueName : !has(oldSelf.spec.queueName))'
    additionalPrinterColumns:
    - name: Queue
      type: string
      jsonPath: .spec.queueName
    - name: Reserved in
      type: string
      jsonPath: .status.admission.clusterQueue
    - name: Admitted
      type: string
      jsonPath: .status.conditions[?(@.type=='Admitted')].status
    - name: Finished
      type: string
      jsonPath: .status.conditions[?(@.type=='Finished')].status
    - name: Cluster
      type: string
      jsonPath: .status.clusterName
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
