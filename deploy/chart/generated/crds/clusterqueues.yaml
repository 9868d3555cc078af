# Made by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterqueues.kueue.x-k8s.io
  labels:
    kfleet.io/installed: 'true'
spec:
  group: kueue.x-k8s.io
  scope: Cluster
  names:
    kind: ClusterQueue
    listKind: ClusterQueueList
    plural: clusterqueues
    singular: clusterqueue
    shortNames:
    - cq
  versions:
  - name: v1beta2
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        description: A pool of quota, and the rules by which Workloads get it.
        properties:
          spec:
            properties:
              resourceGroups:
                description: The quota. A resource or a flavor may be in one group only.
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
              cohortName:
                description: Queues of one cohort lend each other idle quota. The Cohort object need not
                  exist.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              queueingStrategy:
                default: BestEffortFIFO
                description: Under StrictFIFO a Workload that does not fit holds up those behind it.
                enum:
                - StrictFIFO
                - BestEffortFIFO
                type: string
              namespaceSelector:
                properties:
                  matchLabels:
                    additionalProperties:
                      type: string
                    type: object
                  matchExpressions:
                    items:
                      properties:
                        key:
                          type: string
                        operator:
                          description: In, NotIn, Exists or DoesNotExist.
                          type: string
                        values:
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
                description: 'The namespaces that may use this queue: none if unset, all if {}.'
                x-kubernetes-map-type: atomic
              flavorFungibility:
                properties:
                  whenCanBorrow:
                    default: MayStopSearch
                    description: Whether to take a flavor that fits only by borrowing, or to look further.
                    enum:
                    - MayStopSearch
                    - TryNextFlavor
                    type: string
                  whenCanPreempt:
                    default: TryNextFlavor
                    description: Whether to take a flavor that fits only by preempting, or to look further.
                    enum:
                    - MayStopSearch
                    - TryNextFlavor
                    type: string
                  preference:
                    description: Which is the lesser evil once every flavor has been tried.
                    enum:
                    - BorrowingOverPreemption
                    - PreemptionOverBorrowing
                    type: string
                type: object
                x-kubernetes-validations:
                - fieldPath: .preference
                  message: needs both whenCanBorrow and whenCanPreempt to be TryNextFlavor
                  rule: '!has(self.preference) || self.whenCanBorrow == ''TryNextFlavor'' && self.whenCanPreempt
                    == ''TryNextFlavor'''
                default: {}
                description: When the search through the flavors stops.
              preemption:
                properties:
                  withinClusterQueue:
                    default: Never
                    description: Which of this queue's own Workloads a waiting one may preempt.
                    enum:
                    - Never
                    - LowerPriority
                    - LowerOrNewerEqualPriority
                    type: string
                  reclaimWithinCohort:
                    default: Never
                    description: Which borrowers may be preempted to get this queue's nominal quota back.
                    enum:
                    - Never
                    - LowerPriority
                    - Any
                    type: string
                  borrowWithinCohort:
                    properties:
                      policy:
                        default: Never
                        enum:
                        - Never
                        - LowerPriority
                        type: string
                      maxPriorityThreshold:
                        description: Workloads of a higher priority than this are spared.
                        format: int32
                        type: integer
                    type: object
                    default: {}
                    description: Which borrowers may be preempted by a Workload that has to borrow too.
                type: object
                x-kubernetes-validations:
                - fieldPath: .borrowWithinCohort
                  message: 'needs reclaimWithinCohort to be LowerPriority or Any: a queue that preempts
                    to borrow must also preempt to reclaim'
                  rule: self.?reclaimWithinCohort.orValue('Never') != 'Never' || self.?borrowWithinCohort.?policy.orValue('Never')
                    == 'Never'
                default: {}
                description: Who may be evicted to make room.
              admissionChecksStrategy:
                properties:
                  admissionChecks:
                    items:
                      properties:
                        name:
                          description: An AdmissionCheck.
                          maxLength: 316
                          minLength: 1
                          type: string
                        onFlavors:
                          description: Run the check only for Workloads given one of these flavors. Empty
                            means all.
                          items:
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: set
                      required:
                      - name
                      type: object
                    maxItems: 64
                    minItems: 1
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                required:
                - admissionChecks
                type: object
                description: Checks that a Workload must pass after its quota is reserved.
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
                description: This queue's claim on the cohort's idle quota.
              admissionScope:
                properties:
                  admissionMode:
                    description: Whether LocalQueues that have used less lately go first.
                    enum:
                    - UsageBasedAdmissionFairSharing
                    - NoAdmissionFairSharing
                    type: string
                required:
                - admissionMode
                type: object
                description: How this queue's LocalQueues take turns.
              concurrentAdmissionPolicy:
                properties:
                  migration:
                    properties:
                      mode:
                        enum:
                        - TryPreferredFlavors
                        - RetainFirstAdmission
                        type: string
                      constraints:
                        properties:
                          lastAcceptableFlavorName:
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                        type: object
                    required:
                    - mode
                    type: object
                required:
                - migration
                type: object
                description: Accepted for compatibility with Kueue. kfleet does not act on it.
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
                          borrowed:
                            anyOf:
                            - type: integer
                            - type: string
                            description: The part of the total that is above the nominal quota.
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
                          borrowed:
                            anyOf:
                            - type: integer
                            - type: string
                            description: The part of the total that is above the nominal quota.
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
    - name: Cohort
      type: string
      jsonPath: .spec.cohortName
    - name: Strategy
      type: string
      jsonPath: .spec.queueingStrategy
      priority: 1
    - name: Pending Workloads
      type: integer
      jsonPath: .status.pendingWorkloads
    - name: Admitted Workloads
      type: integer
      jsonPath: .status.admittedWorkloads
      priority: 1
    subresources:
      status: {}
  - name: v1beta1
    served: true
    storage: false
    schema:
      openAPIV3Schema:
        description: A pool of quota, and the rules by which Workloads get it.
        properties:
          spec:
            properties:
              resourceGroups:
                description: The quota. A resource or a flavor may be in one group only.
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
              queueingStrategy:
                default: BestEffortFIFO
                description: Under StrictFIFO a Workload that does not fit holds up those behind it.
                enum:
                - StrictFIFO
                - BestEffortFIFO
                type: string
              namespaceSelector:
                properties:
                  matchLabels:
                    additionalProperties:
                      type: string
                    type: object
                  matchExpressions:
                    items:
                      properties:
                        key:
                          type: string
                        operator:
                          description: In, NotIn, Exists or DoesNotExist.
                          type: string
                        values:
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
                description: 'The namespaces that may use this queue: none if unset, all if {}.'
                x-kubernetes-map-type: atomic
              flavorFungibility:
                properties:
                  preference:
                    description: Which is the lesser evil once every flavor has been tried.
                    enum:
                    - BorrowingOverPreemption
                    - PreemptionOverBorrowing
                    type: string
                  whenCanBorrow:
                    default: MayStopSearch
                    description: Whether to take a flavor that fits only by borrowing. Borrow means MayStopSearch.
                    enum:
                    - MayStopSearch
                    - TryNextFlavor
                    - Borrow
                    type: string
                  whenCanPreempt:
                    default: TryNextFlavor
                    description: Whether to take a flavor that fits only by preempting. Preempt means
                      MayStopSearch.
                    enum:
                    - MayStopSearch
                    - TryNextFlavor
                    - Preempt
                    type: string
                type: object
                default: {}
                description: When the search through the flavors stops.
                x-kubernetes-validations:
                - fieldPath: .preference
                  message: needs both whenCanBorrow and whenCanPreempt to be TryNextFlavor
                  rule: '!has(self.preference) || self.whenCanBorrow == ''TryNextFlavor'' && self.whenCanPreempt
                    == ''TryNextFlavor'''
              preemption:
                properties:
                  withinClusterQueue:
                    default: Never
                    description: Which of this queue's own Workloads a waiting one may preempt.
                    enum:
                    - Never
                    - LowerPriority
                    - LowerOrNewerEqualPriority
                    type: string
                  reclaimWithinCohort:
                    default: Never
                    description: Which borrowers may be preempted to get this queue's nominal quota back.
                    enum:
                    - Never
                    - LowerPriority
                    - Any
                    type: string
                  borrowWithinCohort:
                    properties:
                      policy:
                        default: Never
                        enum:
                        - Never
                        - LowerPriority
                        type: string
                      maxPriorityThreshold:
                        description: Workloads of a higher priority than this are spared.
                        format: int32
                        type: integer
                    type: object
                    default: {}
                    description: Which borrowers may be preempted by a Workload that has to borrow too.
                type: object
                x-kubernetes-validations:
                - fieldPath: .borrowWithinCohort
                  message: 'needs reclaimWithinCohort to be LowerPriority or Any: a queue that preempts
                    to borrow must also preempt to reclaim'
                  rule: self.?reclaimWithinCohort.orValue('Never') != 'Never' || self.?borrowWithinCohort.?policy.orValue('Never')
                    == 'Never'
                default: {}
                description: Who may be evicted to make room.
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
                description: This queue's claim on the cohort's idle quota.
              admissionScope:
                properties:
                  admissionMode:
                    description: Whether LocalQueues that have used less lately go first.
                    enum:
                    - UsageBasedAdmissionFairSharing
                    - NoAdmissionFairSharing
                    type: string
                required:
                - admissionMode
                type: object
                description: How this queue's LocalQueues take turns.
              cohort:
                description: Queues of one cohort lend each other idle quota. The Cohort object need not
                  exist.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              admissionChecks:
                description: AdmissionChecks that every Workload must pass.
                items:
                  maxLength: 316
                  minLength: 1
                  type: string
                maxItems: 64
                type: array
              admissionChecksStrategy:
                properties:
                  admissionChecks:
                    items:
                      properties:
                        name:
                          description: An AdmissionCheck.
                          maxLength: 316
                          minLength: 1
                          type: string
                        onFlavors:
                          description: Run the check only for Workloads given one of these flavors. Empty
                            means all.
                          items:
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: set
                      required:
                      - name
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                type: object
                description: AdmissionChecks that may be limited to some flavors.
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
                          borrowed:
                            anyOf:
                            - type: integer
                            - type: string
                            description: The part of the total that is above the nominal quota.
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
                          borrowed:
                            anyOf:
                            - type: integer
                            - type: string
                            description: The part of the total that is above the nominal quota.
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
                    description: kfleet does not write this.
                type: object
                required:
                - weightedShare
              pendingWorkloadsStatus:
                properties:
                  clusterQueuePendingWorkload:
                    items:
                      properties:
                        name:
                          type: string
                        namespace:
                          type: string
                      required:
                      - name
                      - namespace
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  lastChangeTime:
                    format: date-time
                    type: string
                required:
                - lastChangeTime
                type: object
                description: kfleet does not write this.
            type: object
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
        type: object
    additionalPrinterColumns:
    - name: Cohort
      type: string
      jsonPath: .spec.cohort
    - name: Strategy
      type: string
      jsonPath: .spec.queueingStrategy
      priority: 1
    - name: Pending Workloads
      type: integer
      jsonPath: .status.pendingWorkloads
    - name: Admitted Workloads
      type: integer
      jsonPath: .status.admittedWorkloads
      priority: 1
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
