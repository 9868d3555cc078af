# Made by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
  labels:
    kfleet.io/installed: 'true'
  name: admissionchecks.kueue.x-k8s.io
spec:
  conversion:
    strategy: Webhook
    webhook:
      clientConfig:
        service:
          name: kfleet-webhook
          namespace: kueue-system
          path: /convert
      conversionReviewVersions:
      - v1
  group: kueue.x-k8s.io
  names:
    kind: AdmissionCheck
    listKind: AdmissionCheckList
    plural: admissionchecks
    shortNames:
    - ac
    singular: admissioncheck
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.controllerName
      name: Controller
      type: string
    - jsonPath: .status.conditions[?(@.type=='Active')].status
      name: Active
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=='Active')].message
      name: Message
      priority: 1
      type: string
    name: v1beta2
    schema:
      openAPIV3Schema:
        description: A step that a Workload must pass between reserving quota and starting.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              controllerName:
                description: Who answers the check. kueue.x-k8s.io/multikueue sends the job to a worker
                  cluster.
                maxLength: 253
                minLength: 1
                type: string
                x-kubernetes-validations:
                - message: is immutable; delete the object and create it again
                  rule: self == oldSelf
              parameters:
                description: The object that configures the check, such as a MultiKueueConfig.
                properties:
                  apiGroup:
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  kind:
                    maxLength: 63
                    pattern: ^[A-Za-z]([-A-Za-z0-9]*[A-Za-z0-9])?$
                    type: string
                  name:
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - apiGroup
                - kind
                - name
                type: object
            required:
            - controllerName
            type: object
          status:
            properties:
              conditions:
                description: '`Active` says whether the object can be used, and if not, why.'
                items:
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause in a sentence, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the object that was judged.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: The cause in one word, for programs.
                      maxLength: 1024
                      minLength: 1
                      type: string
                    status:
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    type:
                      maxLength: 316
                      minLength: 1
                      type: string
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
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .spec.controllerName
      name: Controller
      type: string
    - jsonPath: .status.conditions[?(@.type=='Active')].status
      name: Active
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=='Active')].message
      name: Message
      priority: 1
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: A step that a Workload must pass between reserving quota and starting.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              controllerName:
                description: Who answers the check. kueue.x-k8s.io/multikueue sends the job to a worker
                  cluster.
                maxLength: 253
                minLength: 1
                type: string
                x-kubernetes-validations:
                - message: is immutable; delete the object and create it again
                  rule: self == oldSelf
              parameters:
                description: The object that configures the check, such as a MultiKueueConfig.
                properties:
                  apiGroup:
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  kind:
                    maxLength: 63
                    pattern: ^[A-Za-z]([-A-Za-z0-9]*[A-Za-z0-9])?$
                    type: string
                  name:
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - apiGroup
                - kind
                - name
                type: object
              retryDelayMinutes:
                default: 15
                description: Accepted for compatibility with Kueue. kfleet does not act on it.
                format: int64
                type: integer
            required:
            - controllerName
            type: object
          status:
            properties:
              conditions:
                description: '`Active` says whether the object can be used, and if not, why.'
                items:
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause in a sentence, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the object that was judged.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: The cause in one word, for programs.
                      maxLength: 1024
                      minLength: 1
                      type: string
                    status:
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    type:
                      maxLength: 316
                      minLength: 1
                      type: string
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
            type: object
        required:
        - spec
        type: object
    served: true
    storage: false
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
  labels:
    kfleet.io/installed: 'true'
  name: applicationprofiles.kjobctl.x-k8s.io
spec:
  conversion:
    strategy: None
  group: kjobctl.x-k8s.io
  names:
    kind: ApplicationProfile
    listKind: ApplicationProfileList
    plural: applicationprofiles
    singular: applicationprofile
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.volumeBundles
      name: Volume bundles
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: 'What a user chooses with --profile: a template for each mode, and volumes.'
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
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
                    template:
                      description: A JobTemplate in the same namespace.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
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
        type: object
    served: true
    storage: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
  labels:
    kfleet.io/installed: 'true'
  name: budgets.kfleet.io
spec:
  conversion:
    strategy: None
  group: kfleet.io
  names:
    kind: Budget
    listKind: BudgetList
    plural: budgets
    singular: budget
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.team
      name: Team
      type: string
    - jsonPath: .spec.worker
      name: Worker
      type: string
    - jsonPath: .spec.period
      name: Period
      type: string
    - jsonPath: .status.summary
      name: Used
      type: string
    - jsonPath: .status.conditions[?(@.type=='Spent')].status
      name: Spent
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: How many resource-hours or how much money a team or a worker may use in a period.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              cost:
                description: How much may be spent in a period, at the prices in the workers' kfleet.io/prices.
                maximum: 1000000000000000
                minimum: 0
                type: number
              defaultTimeLimit:
                default: 24h
                description: The time limit of a job that gets none from its user or from its ClusterQueue.
                maxLength: 32
                pattern: ^[1-9][0-9]{0,4}[hms]([0-9]{1,4}[ms]){0,2}$
                type: string
              period:
                default: Month
                description: The budget starts anew with each calendar month or quarter, in UTC.
                enum:
                - Month
                - Quarter
                type: string
              resources:
                additionalProperties:
                  maxLength: 32
                  pattern: ^[0-9]{1,12}(\.[0-9]{1,6})?[hms]$
                  type: string
                description: 'By resource: for how long one CPU, GiB or device may be used in a period,
                  such as 1000h.'
                maxProperties: 16
                type: object
              team:
                description: The namespace whose jobs it covers. Without one, it covers every namespace.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              worker:
                description: The MultiKueueCluster that it covers. Without one, it covers jobs wherever
                  they run.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
            type: object
            x-kubernetes-validations:
            - message: must name a team, a worker, or both
              rule: has(self.team) || has(self.worker)
            - message: must limit some resources, the cost, or both
              rule: has(self.cost) || (has(self.resources) && size(self.resources) > 0)
            - fieldPath: .resources
              message: must name resources as pods request them, such as nvidia.com/gpu
              rule: '!has(self.resources) || !self.resources.exists(name, name in [''gpu'', ''cost''])'
            - fieldPath: .team
              message: is immutable; create another Budget
              rule: '(has(self.team) ? has(oldSelf.team) && self.team == oldSelf.team : !has(oldSelf.team))'
            - fieldPath: .worker
              message: is immutable; create another Budget
              rule: '(has(self.worker) ? has(oldSelf.worker) && self.worker == oldSelf.worker : !has(oldSelf.worker))'
          status:
            properties:
              committed:
                additionalProperties:
                  type: number
                description: What running jobs will use besides, if each runs to its time limit.
                maxProperties: 256
                type: object
              conditions:
                description: '`NearlySpent` is true from 80% of any limit, and `Spent` from 100%.'
                items:
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause in a sentence, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the object that was judged.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: The cause in one word, for programs.
                      maxLength: 1024
                      minLength: 1
                      type: string
                    status:
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    type:
                      maxLength: 316
                      minLength: 1
                      type: string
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
              countedUntil:
                description: '`used` covers the time from `periodStart` until this.'
                format: date-time
                type: string
              periodStart:
                format: date-time
                type: string
              recorded:
                description: What the archive's history has of pods that have ended. `used` is raised
                  to at least this.
                properties:
                  periodStart:
                    format: date-time
                    type: string
                  used:
                    additionalProperties:
                      type: number
                    maxProperties: 256
                    type: object
                type: object
              summary:
                description: How much of its tightest limit is used, for people.
                type: string
              used:
                additionalProperties:
                  type: number
                description: By resource, the hours that jobs have used. The entry `cost` is the money.
                maxProperties: 256
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
  labels:
    kfleet.io/installed: 'true'
  name: clusterqueues.kueue.x-k8s.io
spec:
  conversion:
    strategy: Webhook
    webhook:
      clientConfig:
        service:
          name: kfleet-webhook
          namespace: kueue-system
          path: /convert
      conversionReviewVersions:
      - v1
  group: kueue.x-k8s.io
  names:
    kind: ClusterQueue
    listKind: ClusterQueueList
    plural: clusterqueues
    shortNames:
    - cq
    singular: clusterqueue
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.cohortName
      name: Cohort
      type: string
    - jsonPath: .spec.queueingStrategy
      name: Strategy
      priority: 1
      type: string
    - jsonPath: .status.pendingWorkloads
      name: Pending Workloads
      type: integer
    - jsonPath: .status.admittedWorkloads
      name: Admitted Workloads
      priority: 1
      type: integer
    name: v1beta2
    schema:
      openAPIV3Schema:
        description: A pool of quota, and the rules by which Workloads get it.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              admissionChecksStrategy:
                description: Checks that a Workload must pass after its quota is reserved.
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
              admissionScope:
                description: How this queue's LocalQueues take turns.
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
              cohortName:
                description: Queues of one cohort lend each other idle quota. The Cohort object need not
                  exist.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              concurrentAdmissionPolicy:
                description: Accepted for compatibility with Kueue. kfleet does not act on it.
                properties:
                  migration:
                    properties:
                      constraints:
                        properties:
                          lastAcceptableFlavorName:
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                            type: string
                        type: object
                      mode:
                        enum:
                        - TryPreferredFlavors
                        - RetainFirstAdmission
                        type: string
                    required:
                    - mode
                    type: object
                required:
                - migration
                type: object
              fairSharing:
                description: This queue's claim on the cohort's idle quota.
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
              flavorFungibility:
                default: {}
                description: When the search through the flavors stops.
                properties:
                  preference:
                    description: Which is the lesser evil once every flavor has been tried.
                    enum:
                    - BorrowingOverPreemption
                    - PreemptionOverBorrowing
                    type: string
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
                type: object
                x-kubernetes-validations:
                - fieldPath: .preference
                  message: needs both whenCanBorrow and whenCanPreempt to be TryNextFlavor
                  rule: '!has(self.preference) || self.whenCanBorrow == ''TryNextFlavor'' && self.whenCanPreempt
                    == ''TryNextFlavor'''
              namespaceSelector:
                description: 'The namespaces that may use this queue: none if unset, all if {}.'
                properties:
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
                  matchLabels:
                    additionalProperties:
                      type: string
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              preemption:
                default: {}
                description: Who may be evicted to make room.
                properties:
                  borrowWithinCohort:
                    default: {}
                    description: Which borrowers may be preempted by a Workload that has to borrow too.
                    properties:
                      maxPriorityThreshold:
                        description: Workloads of a higher priority than this are spared.
                        format: int32
                        type: integer
                      policy:
                        default: Never
                        enum:
                        - Never
                        - LowerPriority
                        type: string
                    type: object
                  reclaimWithinCohort:
                    default: Never
                    description: Which borrowers may be preempted to get this queue's nominal quota back.
                    enum:
                    - Never
                    - LowerPriority
                    - Any
                    type: string
                  withinClusterQueue:
                    default: Never
                    description: Which of this queue's own Workloads a waiting one may preempt.
                    enum:
                    - Never
                    - LowerPriority
                    - LowerOrNewerEqualPriority
                    type: string
                type: object
                x-kubernetes-validations:
                - fieldPath: .borrowWithinCohort
                  message: 'needs reclaimWithinCohort to be LowerPriority or Any: a queue that preempts
                    to borrow must also preempt to reclaim'
                  rule: self.?reclaimWithinCohort.orValue('Never') != 'Never' || self.?borrowWithinCohort.?policy.orValue('Never')
                    == 'Never'
              queueingStrategy:
                default: BestEffortFIFO
                description: Under StrictFIFO a Workload that does not fit holds up those behind it.
                enum:
                - StrictFIFO
                - BestEffortFIFO
                type: string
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
              stopPolicy:
                default: None
                description: Hold admits nothing more. HoldAndDrain also evicts what runs.
                enum:
                - None
                - Hold
                - HoldAndDrain
                type: string
            type: object
          status:
            properties:
              admittedWorkloads:
                description: Workloads that hold quota and have passed their admission checks.
                format: int32
                type: integer
              conditions:
                description: '`Active` says whether the queue admits Workloads, and if not, why.'
                items:
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause in a sentence, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the object that was judged.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: The cause in one word, for programs.
                      maxLength: 1024
                      minLength: 1
                      type: string
                    status:
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    type:
                      maxLength: 316
                      minLength: 1
                      type: string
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
                          borrowed:
                            anyOf:
                            - type: integer
                            - type: string
                            description: The part of the total that is above the nominal quota.
                            pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                            x-kubernetes-int-or-string: true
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
                          borrowed:
                            anyOf:
                            - type: integer
                            - type: string
                            description: The part of the total that is above the nominal quota.
                            pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                            x-kubernetes-int-or-string: true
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
              pendingWorkloads:
                description: Workloads that wait for quota.
                format: int32
                type: integer
              reservingWorkloads:
                description: Workloads that hold quota.
                format: int32
                type: integer
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .spec.cohort
      name: Cohort
      type: string
    - jsonPath: .spec.queueingStrategy
      name: Strategy
      priority: 1
      type: string
    - jsonPath: .status.pendingWorkloads
      name: Pending Workloads
      type: integer
    - jsonPath: .status.admittedWorkloads
      name: Admitted Workloads
      priority: 1
      type: integer
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: A pool of quota, and the rules by which Workloads get it.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              admissionChecks:
                description: AdmissionChecks that every Workload must pass.
                items:
                  maxLength: 316
                  minLength: 1
                  type: string
                maxItems: 64
                type: array
              admissionChecksStrategy:
                description: AdmissionChecks that may be limited to some flavors.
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
              admissionScope:
                description: How this queue's LocalQueues take turns.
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
              cohort:
                description: Queues of one cohort lend each other idle quota. The Cohort object need not
                  exist.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              fairSharing:
                description: This queue's claim on the cohort's idle quota.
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
              flavorFungibility:
                default: {}
                description: When the search through the flavors stops.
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
                x-kubernetes-validations:
                - fieldPath: .preference
                  message: needs both whenCanBorrow and whenCanPreempt to be TryNextFlavor
                  rule: '!has(self.preference) || self.whenCanBorrow == ''TryNextFlavor'' && self.whenCanPreempt
                    == ''TryNextFlavor'''
              namespaceSelector:
                description: 'The namespaces that may use this queue: none if unset, all if {}.'
                properties:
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
                  matchLabels:
                    additionalProperties:
                      type: string
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              preemption:
                default: {}
                description: Who may be evicted to make room.
                properties:
                  borrowWithinCohort:
                    default: {}
                    description: Which borrowers may be preempted by a Workload that has to borrow too.
                    properties:
                      maxPriorityThreshold:
                        description: Workloads of a higher priority than this are spared.
                        format: int32
                        type: integer
                      policy:
                        default: Never
                        enum:
                        - Never
                        - LowerPriority
                        type: string
                    type: object
                  reclaimWithinCohort:
                    default: Never
                    description: Which borrowers may be preempted to get this queue's nominal quota back.
                    enum:
                    - Never
                    - LowerPriority
                    - Any
                    type: string
                  withinClusterQueue:
                    default: Never
                    description: Which of this queue's own Workloads a waiting one may preempt.
                    enum:
                    - Never
                    - LowerPriority
                    - LowerOrNewerEqualPriority
                    type: string
                type: object
                x-kubernetes-validations:
                - fieldPath: .borrowWithinCohort
                  message: 'needs reclaimWithinCohort to be LowerPriority or Any: a queue that preempts
                    to borrow must also preempt to reclaim'
                  rule: self.?reclaimWithinCohort.orValue('Never') != 'Never' || self.?borrowWithinCohort.?policy.orValue('Never')
                    == 'Never'
              queueingStrategy:
                default: BestEffortFIFO
                description: Under StrictFIFO a Workload that does not fit holds up those behind it.
                enum:
                - StrictFIFO
                - BestEffortFIFO
                type: string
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
              stopPolicy:
                default: None
                description: Hold admits nothing more. HoldAndDrain also evicts what runs.
                enum:
                - None
                - Hold
                - HoldAndDrain
                type: string
            type: object
          status:
            properties:
              admittedWorkloads:
                description: Workloads that hold quota and have passed their admission checks.
                format: int32
                type: integer
              conditions:
                description: '`Active` says whether the queue admits Workloads, and if not, why.'
                items:
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause in a sentence, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the object that was judged.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: The cause in one word, for programs.
                      maxLength: 1024
                      minLength: 1
                      type: string
                    status:
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    type:
                      maxLength: 316
                      minLength: 1
                      type: string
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
              fairSharing:
                properties:
                  admissionFairSharingStatus:
                    description: kfleet does not write this.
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
                  weightedShare:
                    description: The largest borrowed fraction of any resource, in thousandths, divided
                      by the weight.
                    format: int64
                    type: integer
                required:
                - weightedShare
                type: object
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
                          borrowed:
                            anyOf:
                            - type: integer
                            - type: string
                            description: The part of the total that is above the nominal quota.
                            pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                            x-kubernetes-int-or-string: true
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
                          borrowed:
                            anyOf:
                            - type: integer
                            - type: string
                            description: The part of the total that is above the nominal quota.
                            pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$
                            x-kubernetes-int-or-string: true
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
              pendingWorkloads:
                description: Workloads that wait for quota.
                format: int32
                type: integer
              pendingWorkloadsStatus:
                description: kfleet does not write this.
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
              reservingWorkloads:
                description: Workloads that hold quota.
                format: int32
                type: integer
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
  labels:
    kfleet.io/installed: 'true'
  name: cohorts.kueue.x-k8s.io
spec:
  conversion:
    strategy: Webhook
    webhook:
      clientConfig:
        service:
          name: kfleet-webhook
          namespace: kueue-system
          path: /convert
      conversionReviewVersions:
      - v1
  group: kueue.x-k8s.io
  names:
    kind: Cohort
    listKind: CohortList
    plural: cohorts
    shortNames:
    - co
    singular: cohort
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.parentName
      name: Parent
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta2
    schema:
      openAPIV3Schema:
        description: A node in the tree through which ClusterQueues share quota.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              fairSharing:
                description: This subtree's claim on its parent's idle quota.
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
        type: object
    served: true
    storage: true
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .spec.parentName
      name: Parent
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: A node in the tree through which ClusterQueues share quota.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              fairSharing:
                description: This subtree's claim on its parent's idle quota.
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
            type: object
          status:
            properties:
              fairSharing:
                properties:
                  admissionFairSharingStatus:
                    description: kfleet does not write this.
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
                  weightedShare:
                    description: The largest borrowed fraction of any resource, in thousandths, divided
                      by the weight.
                    format: int64
                    type: integer
                required:
                - weightedShare
                type: object
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
  labels:
    kfleet.io/installed: 'true'
  name: jobtemplates.kjobctl.x-k8s.io
spec:
  conversion:
    strategy: None
  group: kjobctl.x-k8s.io
  names:
    kind: JobTemplate
    listKind: JobTemplateList
    plural: jobtemplates
    singular: jobtemplate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: The Job that a profile starts from.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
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
        type: object
    served: true
    storage: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
  labels:
    kfleet.io/installed: 'true'
  name: localqueues.kueue.x-k8s.io
spec:
  conversion:
    strategy: Webhook
    webhook:
      clientConfig:
        service:
          name: kfleet-webhook
          namespace: kueue-system
          path: /convert
      conversionReviewVersions:
      - v1
  group: kueue.x-k8s.io
  names:
    kind: LocalQueue
    listKind: LocalQueueList
    plural: localqueues
    shortNames:
    - queue
    - queues
    - lq
    singular: localqueue
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.clusterQueue
      name: ClusterQueue
      type: string
    - jsonPath: .status.pendingWorkloads
      name: Pending Workloads
      type: integer
    - jsonPath: .status.admittedWorkloads
      name: Admitted Workloads
      type: integer
    name: v1beta2
    schema:
      openAPIV3Schema:
        description: A namespace's entrance to a ClusterQueue. Jobs name it in their queue-name label.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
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
              fairSharing:
                description: This queue's claim against the other LocalQueues of its ClusterQueue.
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
              stopPolicy:
                default: None
                description: Hold admits nothing more. HoldAndDrain also evicts what runs.
                enum:
                - None
                - Hold
                - HoldAndDrain
                type: string
            type: object
          status:
            properties:
              admittedWorkloads:
                description: Workloads that hold quota and have passed their admission checks.
                format: int32
                type: integer
              conditions:
                description: '`Active` says whether the queue admits Workloads, and if not, why.'
                items:
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause in a sentence, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the object that was judged.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: The cause in one word, for programs.
                      maxLength: 1024
                      minLength: 1
                      type: string
                    status:
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    type:
                      maxLength: 316
                      minLength: 1
                      type: string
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
              fairSharing:
                properties:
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
                  weightedShare:
                    description: The largest borrowed fraction of any resource, in thousandths, divided
                      by the weight.
                    format: int64
                    type: integer
                required:
                - weightedShare
                type: object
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
              pendingWorkloads:
                description: Workloads that wait for quota.
                format: int32
                type: integer
              reservingWorkloads:
                description: Workloads that hold quota.
                format: int32
                type: integer
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .spec.clusterQueue
      name: ClusterQueue
      type: string
    - jsonPath: .status.pendingWorkloads
      name: Pending Workloads
      type: integer
    - jsonPath: .status.admittedWorkloads
      name: Admitted Workloads
      type: integer
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: A namespace's entrance to a ClusterQueue. Jobs name it in their queue-name label.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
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
              fairSharing:
                description: This queue's claim against the other LocalQueues of its ClusterQueue.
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
              stopPolicy:
                default: None
                description: Hold admits nothing more. HoldAndDrain also evicts what runs.
                enum:
                - None
                - Hold
                - HoldAndDrain
                type: string
            type: object
          status:
            properties:
              admittedWorkloads:
                description: Workloads that hold quota and have passed their admission checks.
                format: int32
                type: integer
              conditions:
                description: '`Active` says whether the queue admits Workloads, and if not, why.'
                items:
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause in a sentence, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the object that was judged.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: The cause in one word, for programs.
                      maxLength: 1024
                      minLength: 1
                      type: string
                    status:
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    type:
                      maxLength: 316
                      minLength: 1
                      type: string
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
              fairSharing:
                properties:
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
                  weightedShare:
                    description: The largest borrowed fraction of any resource, in thousandths, divided
                      by the weight.
                    format: int64
                    type: integer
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
                    nodeLabels:
                      additionalProperties:
                        type: string
                      maxProperties: 8
                      type: object
                      x-kubernetes-map-type: atomic
                    nodeTaints:
                      items:
                        properties:
                          effect:
                            description: NoSchedule, PreferNoSchedule or NoExecute.
                            type: string
                          key:
                            type: string
                          timeAdded:
                            format: date-time
                            type: string
                          value:
                            type: string
                        required:
                        - key
                        - effect
                        type: object
                      maxItems: 8
                      type: array
                      x-kubernetes-list-type: atomic
                    resources:
                      items:
                        type: string
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: set
                    topology:
                      properties:
                        levels:
                          items:
                            type: string
                          maxItems: 16
                          minItems: 1
                          type: array
                          x-kubernetes-list-type: atomic
                        name:
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                          type: string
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
              pendingWorkloads:
                description: Workloads that wait for quota.
                format: int32
                type: integer
              reservingWorkloads:
                description: Workloads that hold quota.
                format: int32
                type: integer
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
  labels:
    kfleet.io/installed: 'true'
  name: multikueueclusters.kueue.x-k8s.io
spec:
  conversion:
    strategy: Webhook
    webhook:
      clientConfig:
        service:
          name: kfleet-webhook
          namespace: kueue-system
          path: /convert
      conversionReviewVersions:
      - v1
  group: kueue.x-k8s.io
  names:
    kind: MultiKueueCluster
    listKind: MultiKueueClusterList
    plural: multikueueclusters
    shortNames:
    - mkc
    singular: multikueuecluster
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=='Active')].status
      name: Active
      type: string
    - jsonPath: .status.conditions[?(@.type=='Active')].reason
      name: Reason
      type: string
    - jsonPath: .status.conditions[?(@.type=='kfleet.io/Schedulable')].reason
      name: State
      type: string
    - jsonPath: .status.conditions[?(@.type=='kfleet.io/Kubernetes')].message
      name: Version
      type: string
    - jsonPath: .status.conditions[?(@.type=='kfleet.io/View')].reason
      name: Runs
      type: string
    - jsonPath: .status.conditions[?(@.type=='kfleet.io/Jobs')].message
      name: Jobs
      type: string
    - jsonPath: .status.conditions[?(@.type=='kfleet.io/Usage')].message
      name: Usage
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=='Active')].lastTransitionTime
      name: Since
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=='kfleet.io/PreemptionGates')].reason
      name: Gates
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=='Active')].message
      name: Message
      priority: 1
      type: string
    name: v1beta2
    schema:
      openAPIV3Schema:
        description: A worker cluster.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              clusterSource:
                description: How to reach the worker.
                properties:
                  clusterProfileRef:
                    description: Accepted for compatibility with Kueue. kfleet does not act on it.
                    properties:
                      name:
                        maxLength: 256
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                  kubeConfig:
                    description: Where the worker's address and credentials are kept.
                    properties:
                      location:
                        description: A Secret in the manager's namespace with the key `kubeconfig`, or
                          a file's path.
                        maxLength: 256
                        minLength: 1
                        type: string
                      locationType:
                        default: Secret
                        enum:
                        - Secret
                        - Path
                        type: string
                    required:
                    - location
                    type: object
                type: object
                x-kubernetes-validations:
                - message: needs exactly one of kubeConfig and clusterProfileRef
                  rule: has(self.kubeConfig) != has(self.clusterProfileRef)
            required:
            - clusterSource
            type: object
          status:
            properties:
              conditions:
                description: '`Active` says whether the object can be used, and if not, why.'
                items:
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause in a sentence, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the object that was judged.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: The cause in one word, for programs.
                      maxLength: 1024
                      minLength: 1
                      type: string
                    status:
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    type:
                      maxLength: 316
                      minLength: 1
                      type: string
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
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=='Active')].status
      name: Active
      type: string
    - jsonPath: .status.conditions[?(@.type=='Active')].reason
      name: Reason
      type: string
    - jsonPath: .status.conditions[?(@.type=='kfleet.io/Schedulable')].reason
      name: State
      type: string
    - jsonPath: .status.conditions[?(@.type=='kfleet.io/Kubernetes')].message
      name: Version
      type: string
    - jsonPath: .status.conditions[?(@.type=='kfleet.io/View')].reason
      name: Runs
      type: string
    - jsonPath: .status.conditions[?(@.type=='kfleet.io/Jobs')].message
      name: Jobs
      type: string
    - jsonPath: .status.conditions[?(@.type=='kfleet.io/Usage')].message
      name: Usage
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=='Active')].lastTransitionTime
      name: Since
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=='kfleet.io/PreemptionGates')].reason
      name: Gates
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=='Active')].message
      name: Message
      priority: 1
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: A worker cluster.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              clusterProfileRef:
                description: Accepted for compatibility with Kueue. kfleet does not act on it.
                properties:
                  name:
                    maxLength: 256
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              kubeConfig:
                description: Where the worker's address and credentials are kept.
                properties:
                  location:
                    description: A Secret in the manager's namespace with the key `kubeconfig`, or a file's
                      path.
                    maxLength: 256
                    type: string
                  locationType:
                    default: Secret
                    enum:
                    - Secret
                    - Path
                    type: string
                required:
                - location
                type: object
            type: object
            x-kubernetes-validations:
            - message: needs exactly one of kubeConfig.location and clusterProfileRef
              rule: (has(self.kubeConfig) && self.kubeConfig.location != '') != has(self.clusterProfileRef)
          status:
            properties:
              conditions:
                description: '`Active` says whether the object can be used, and if not, why.'
                items:
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause in a sentence, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the object that was judged.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: The cause in one word, for programs.
                      maxLength: 1024
                      minLength: 1
                      type: string
                    status:
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    type:
                      maxLength: 316
                      minLength: 1
                      type: string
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
            type: object
        required:
        - spec
        type: object
    served: true
    storage: false
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
  labels:
    kfleet.io/installed: 'true'
  name: multikueueconfigs.kueue.x-k8s.io
spec:
  conversion:
    strategy: Webhook
    webhook:
      clientConfig:
        service:
          name: kfleet-webhook
          namespace: kueue-system
          path: /convert
      conversionReviewVersions:
      - v1
  group: kueue.x-k8s.io
  names:
    kind: MultiKueueConfig
    listKind: MultiKueueConfigList
    plural: multikueueconfigs
    shortNames:
    - mkconf
    singular: multikueueconfig
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.clusters
      name: Clusters
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta2
    schema:
      openAPIV3Schema:
        description: The workers that race for the jobs of a dispatching queue.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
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
        required:
        - spec
        type: object
    served: true
    storage: true
  - additionalPrinterColumns:
    - jsonPath: .spec.clusters
      name: Clusters
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: The workers that race for the jobs of a dispatching queue.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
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
            required:
            - clusters
            type: object
        required:
        - spec
        type: object
    served: true
    storage: false
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
  labels:
    kfleet.io/installed: 'true'
  name: podjobs.kfleet.io
spec:
  conversion:
    strategy: None
  group: kfleet.io
  names:
    kind: PodJob
    listKind: PodJobList
    plural: podjobs
    singular: podjob
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.active
      name: Active
      type: integer
    - jsonPath: .status.conditions[?(@.type=='Complete')].status
      name: Complete
      type: string
    - jsonPath: .status.conditions[?(@.type=='Failed')].status
      name: Failed
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A plain Pod or a pod group, as a job. kfleet creates and deletes it with the pods.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              managedBy:
                type: string
              podUid:
                description: The UID of the one Pod that it stands for. A group has none.
                type: string
              roles:
                items:
                  properties:
                    count:
                      format: int32
                      minimum: 1
                      type: integer
                    name:
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    template:
                      description: What the role's pods have in common. Each keeps its own commands and
                        literal variables.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - name
                  - count
                  - template
                  type: object
                maxItems: 18
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              serving:
                description: Whether the group never ends, and its pods are always replaced.
                type: boolean
              suspend:
                type: boolean
            required:
            - roles
            type: object
            x-kubernetes-validations:
            - fieldPath: .managedBy
              message: is immutable
              rule: '(has(self.managedBy) ? has(oldSelf.managedBy) && self.managedBy == oldSelf.managedBy
                : !has(oldSelf.managedBy))'
          status:
            properties:
              active:
                format: int32
                minimum: 0
                type: integer
              conditions:
                items:
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause in a sentence, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the object that was judged.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: The cause in one word, for programs.
                      maxLength: 1024
                      minLength: 1
                      type: string
                    status:
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    type:
                      maxLength: 316
                      minLength: 1
                      type: string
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
              pods:
                items:
                  properties:
                    exitCode:
                      format: int32
                      type: integer
                    final:
                      description: Whether the pod is not retriable in its group.
                      type: boolean
                    member:
                      description: The UID of the user's Pod.
                      type: string
                    name:
                      type: string
                    phase:
                      description: A pod is Lost if it was deleted before it had finished.
                      enum:
                      - Active
                      - Stopping
                      - Succeeded
                      - Failed
                      - Lost
                      type: string
                    role:
                      type: string
                    uid:
                      description: The UID of the pod that was let run for it. No second one ever is.
                      type: string
                  required:
                  - member
                  - name
                  - uid
                  - role
                  - phase
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              ready:
                format: int32
                minimum: 0
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
  labels:
    kfleet.io/installed: 'true'
  name: provisioningrequestconfigs.kueue.x-k8s.io
spec:
  conversion:
    strategy: Webhook
    webhook:
      clientConfig:
        service:
          name: kfleet-webhook
          namespace: kueue-system
          path: /convert
      conversionReviewVersions:
      - v1
  group: kueue.x-k8s.io
  names:
    kind: ProvisioningRequestConfig
    listKind: ProvisioningRequestConfigList
    plural: provisioningrequestconfigs
    shortNames:
    - prc
    singular: provisioningrequestconfig
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.provisioningClassName
      name: Class
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta2
    schema:
      openAPIV3Schema:
        description: How an admission check asks the cluster autoscaler for nodes.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              managedResources:
                description: Nodes are requested only for pod sets that use one of these. Empty means
                  all pod sets.
                items:
                  type: string
                maxItems: 100
                type: array
                x-kubernetes-list-type: set
              parameters:
                additionalProperties:
                  maxLength: 255
                  type: string
                description: Passed on in every request.
                maxProperties: 100
                type: object
              podSetMergePolicy:
                description: Which pod sets are alike enough to be requested as one.
                enum:
                - IdenticalPodTemplates
                - IdenticalWorkloadSchedulingRequirements
                type: string
              podSetUpdates:
                description: Steers the pods to the nodes that were provided.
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
              provisioningClassName:
                description: The autoscaler's way of providing the nodes.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              retryStrategy:
                default: {}
                properties:
                  backoffBaseSeconds:
                    default: 60
                    description: The first wait. Each later one is twice as long.
                    format: int32
                    type: integer
                  backoffLimitCount:
                    default: 3
                    description: How often a failed request is retried before the Workload is deactivated.
                    format: int32
                    type: integer
                  backoffMaxSeconds:
                    default: 1800
                    description: The longest wait.
                    format: int32
                    type: integer
                type: object
            required:
            - provisioningClassName
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
  - additionalPrinterColumns:
    - jsonPath: .spec.provisioningClassName
      name: Class
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: How an admission check asks the cluster autoscaler for nodes.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              managedResources:
                description: Nodes are requested only for pod sets that use one of these. Empty means
                  all pod sets.
                items:
                  type: string
                maxItems: 100
                type: array
                x-kubernetes-list-type: set
              parameters:
                additionalProperties:
                  maxLength: 255
                  type: string
                description: Passed on in every request.
                maxProperties: 100
                type: object
              podSetMergePolicy:
                description: Which pod sets are alike enough to be requested as one.
                enum:
                - IdenticalPodTemplates
                - IdenticalWorkloadSchedulingRequirements
                type: string
              podSetUpdates:
                description: Steers the pods to the nodes that were provided.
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
              provisioningClassName:
                description: The autoscaler's way of providing the nodes.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              retryStrategy:
                default: {}
                properties:
                  backoffBaseSeconds:
                    default: 60
                    description: The first wait. Each later one is twice as long.
                    format: int32
                    type: integer
                  backoffLimitCount:
                    default: 3
                    description: How often a failed request is retried before the Workload is deactivated.
                    format: int32
                    type: integer
                  backoffMaxSeconds:
                    default: 1800
                    description: The longest wait.
                    format: int32
                    type: integer
                type: object
            required:
            - provisioningClassName
            type: object
        required:
        - spec
        type: object
    served: true
    storage: false
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
  labels:
    kfleet.io/installed: 'true'
  name: resourceflavors.kueue.x-k8s.io
spec:
  conversion:
    strategy: Webhook
    webhook:
      clientConfig:
        service:
          name: kfleet-webhook
          namespace: kueue-system
          path: /convert
      conversionReviewVersions:
      - v1
  group: kueue.x-k8s.io
  names:
    kind: ResourceFlavor
    listKind: ResourceFlavorList
    plural: resourceflavors
    shortNames:
    - flavor
    - flavors
    - rf
    singular: resourceflavor
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta2
    schema:
      openAPIV3Schema:
        description: One sort of node, such as spot instances or one GPU model.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              nodeLabels:
                additionalProperties:
                  type: string
                description: The labels of this flavor's nodes. Admitted pods get them as a node selector.
                maxProperties: 8
                type: object
                x-kubernetes-map-type: atomic
              nodeTaints:
                description: Only pods that tolerate these may use the flavor.
                items:
                  properties:
                    effect:
                      description: NoSchedule, PreferNoSchedule or NoExecute.
                      type: string
                    key:
                      type: string
                    timeAdded:
                      format: date-time
                      type: string
                    value:
                      type: string
                  required:
                  - key
                  - effect
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-type: atomic
              tolerations:
                description: Added to the pods that are admitted in this flavor.
                items:
                  properties:
                    effect:
                      type: string
                    key:
                      type: string
                    operator:
                      description: Equal (the default) or Exists.
                      type: string
                    tolerationSeconds:
                      format: int64
                      type: integer
                    value:
                      type: string
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-type: atomic
              topologyName:
                description: The Topology by which pods are placed on this flavor's nodes.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
            type: object
            x-kubernetes-validations:
            - fieldPath: .nodeLabels
              message: a flavor with a topologyName needs at least one node label
              rule: '!has(self.topologyName) || has(self.nodeLabels) && size(self.nodeLabels) > 0'
            - fieldPath: .topologyName
              message: is immutable once the flavor has a topologyName
              rule: '!has(oldSelf.topologyName) || (has(self.topologyName) ? has(oldSelf.topologyName)
                && self.topologyName == oldSelf.topologyName : !has(oldSelf.topologyName))'
        type: object
    served: true
    storage: true
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: One sort of node, such as spot instances or one GPU model.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              nodeLabels:
                additionalProperties:
                  type: string
                description: The labels of this flavor's nodes. Admitted pods get them as a node selector.
                maxProperties: 8
                type: object
                x-kubernetes-map-type: atomic
              nodeTaints:
                description: Only pods that tolerate these may use the flavor.
                items:
                  properties:
                    effect:
                      description: NoSchedule, PreferNoSchedule or NoExecute.
                      type: string
                    key:
                      type: string
                    timeAdded:
                      format: date-time
                      type: string
                    value:
                      type: string
                  required:
                  - key
                  - effect
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-type: atomic
              tolerations:
                description: Added to the pods that are admitted in this flavor.
                items:
                  properties:
                    effect:
                      type: string
                    key:
                      type: string
                    operator:
                      description: Equal (the default) or Exists.
                      type: string
                    tolerationSeconds:
                      format: int64
                      type: integer
                    value:
                      type: string
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-type: atomic
              topologyName:
                description: The Topology by which pods are placed on this flavor's nodes.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
            type: object
            x-kubernetes-validations:
            - fieldPath: .nodeLabels
              message: a flavor with a topologyName needs at least one node label
              rule: '!has(self.topologyName) || has(self.nodeLabels) && size(self.nodeLabels) > 0'
            - fieldPath: .topologyName
              message: is immutable once the flavor has a topologyName
              rule: '!has(oldSelf.topologyName) || (has(self.topologyName) ? has(oldSelf.topologyName)
                && self.topologyName == oldSelf.topologyName : !has(oldSelf.topologyName))'
        type: object
    served: true
    storage: false
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
  labels:
    kfleet.io/installed: 'true'
  name: topologies.kueue.x-k8s.io
spec:
  conversion:
    strategy: Webhook
    webhook:
      clientConfig:
        service:
          name: kfleet-webhook
          namespace: kueue-system
          path: /convert
      conversionReviewVersions:
      - v1
  group: kueue.x-k8s.io
  names:
    kind: Topology
    listKind: TopologyList
    plural: topologies
    shortNames:
    - topo
    singular: topology
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta2
    schema:
      openAPIV3Schema:
        description: How nodes nest into domains that are close on the network.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              levels:
                description: From the widest to the narrowest, such as block, rack, host.
                items:
                  properties:
                    nodeLabel:
                      description: The node label whose values tell this level's domains apart.
                      maxLength: 317
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                      type: string
                  required:
                  - nodeLabel
                  type: object
                maxItems: 16
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
                x-kubernetes-validations:
                - message: is immutable, unless kubernetes.io/hostname is and stays the last level
                  rule: self == oldSelf || self[size(self) - 1].nodeLabel == 'kubernetes.io/hostname'
                    && oldSelf[size(oldSelf) - 1].nodeLabel == 'kubernetes.io/hostname'
                - message: must not repeat an entry
                  rule: self.all(a, self.exists_one(b, a == b))
                - message: kubernetes.io/hostname must be the last level
                  rule: self.all(level, level.nodeLabel != 'kubernetes.io/hostname' || level == self[size(self)
                    - 1])
            required:
            - levels
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: How nodes nest into domains that are close on the network.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              levels:
                description: From the widest to the narrowest, such as block, rack, host.
                items:
                  properties:
                    nodeLabel:
                      description: The node label whose values tell this level's domains apart.
                      maxLength: 317
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$
                      type: string
                  required:
                  - nodeLabel
                  type: object
                maxItems: 16
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
                x-kubernetes-validations:
                - message: is immutable, unless kubernetes.io/hostname is and stays the last level
                  rule: self == oldSelf || self[size(self) - 1].nodeLabel == 'kubernetes.io/hostname'
                    && oldSelf[size(oldSelf) - 1].nodeLabel == 'kubernetes.io/hostname'
                - message: must not repeat an entry
                  rule: self.all(a, self.exists_one(b, a == b))
                - message: kubernetes.io/hostname must be the last level
                  rule: self.all(level, level.nodeLabel != 'kubernetes.io/hostname' || level == self[size(self)
                    - 1])
            required:
            - levels
            type: object
        required:
        - spec
        type: object
    served: true
    storage: false
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
  labels:
    kfleet.io/installed: 'true'
  name: volumebundles.kjobctl.x-k8s.io
spec:
  conversion:
    strategy: None
  group: kjobctl.x-k8s.io
  names:
    kind: VolumeBundle
    listKind: VolumeBundleList
    plural: volumebundles
    singular: volumebundle
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Volumes, where containers mount them, and variables that say so.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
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
              volumes:
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                maxItems: 1000
                minItems: 1
                type: array
            required:
            - volumes
            - containerVolumeMounts
            type: object
        type: object
    served: true
    storage: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
  labels:
    kfleet.io/installed: 'true'
  name: workloadpriorityclasses.kueue.x-k8s.io
spec:
  conversion:
    strategy: Webhook
    webhook:
      clientConfig:
        service:
          name: kfleet-webhook
          namespace: kueue-system
          path: /convert
      conversionReviewVersions:
      - v1
  group: kueue.x-k8s.io
  names:
    kind: WorkloadPriorityClass
    listKind: WorkloadPriorityClassList
    plural: workloadpriorityclasses
    shortNames:
    - wpc
    singular: workloadpriorityclass
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .value
      name: Value
      type: integer
    name: v1beta2
    schema:
      openAPIV3Schema:
        description: A priority for queueing and preemption that leaves the pods' own priority alone.
        properties:
          apiVersion:
            type: string
          description:
            description: When to use this class.
            maxLength: 2048
            type: string
          kind:
            type: string
          metadata:
            type: object
          value:
            description: Higher goes first.
            format: int32
            type: integer
        required:
        - value
        type: object
    served: true
    storage: true
  - additionalPrinterColumns:
    - jsonPath: .value
      name: Value
      type: integer
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: A priority for queueing and preemption that leaves the pods' own priority alone.
        properties:
          apiVersion:
            type: string
          description:
            description: When to use this class.
            maxLength: 2048
            type: string
          kind:
            type: string
          metadata:
            type: object
          value:
            description: Higher goes first.
            format: int32
            type: integer
        required:
        - value
        type: object
    served: true
    storage: false
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
  labels:
    kfleet.io/installed: 'true'
  name: workloads.kueue.x-k8s.io
spec:
  conversion:
    strategy: None
  group: kueue.x-k8s.io
  names:
    kind: Workload
    listKind: WorkloadList
    plural: workloads
    shortNames:
    - kwl
    - kueueworkload
    - kueueworkloads
    singular: workload
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.queueName
      name: Queue
      type: string
    - jsonPath: .status.admission.clusterQueue
      name: Reserved in
      type: string
    - jsonPath: .status.conditions[?(@.type=='Admitted')].status
      name: Admitted
      type: string
    - jsonPath: .status.conditions[?(@.type=='Finished')].status
      name: Finished
      type: string
    - jsonPath: .status.clusterName
      name: Cluster
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta2
    schema:
      openAPIV3Schema:
        description: A job's claim on quota, and the record of its admission.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              active:
                default: true
                description: Set to false to stop the job and keep it out of the queue.
                type: boolean
              maximumExecutionTimeSeconds:
                description: The Workload is deactivated once it has been admitted for this long in all.
                format: int32
                minimum: 1
                type: integer
              podSets:
                description: Groups of like pods. All are admitted together.
                items:
                  properties:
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
                    name:
                      default: main
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    template:
                      description: A pod template, as in a Job.
                      type: object
                      x-kubernetes-map-type: atomic
                      x-kubernetes-preserve-unknown-fields: true
                    topologyRequest:
                      description: How close together the pods must run.
                      properties:
                        podIndexLabel:
                          description: The pod label that gives a pod's rank.
                          type: string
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
                              size:
                                format: int32
                                minimum: 1
                                type: integer
                              topology:
                                type: string
                            required:
                            - topology
                            - size
                            type: object
                          maxItems: 3
                          type: array
                          x-kubernetes-list-type: atomic
                        preferred:
                          description: The level to try first, before wider ones.
                          type: string
                        required:
                          description: The level in one domain of which all the pods must run.
                          type: string
                        subGroupCount:
                          format: int32
                          type: integer
                        subGroupIndexLabel:
                          description: The pod label that tells the replicas of a replicated job apart.
                          type: string
                        unconstrained:
                          description: The pods may run on any nodes with room.
                          type: boolean
                      type: object
                  required:
                  - template
                  type: object
                maxItems: 18
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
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
              priority:
                description: Higher goes first. It may change at any time.
                format: int32
                type: integer
              priorityClassRef:
                description: Where the priority came from.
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
              queueName:
                description: A LocalQueue in the Workload's namespace.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
            required:
            - podSets
            type: object
          status:
            properties:
              accumulatedPastExecutionTimeSeconds:
                description: Time spent admitted before the present admission.
                format: int32
                type: integer
              admission:
                description: The quota that the Workload holds.
                properties:
                  clusterQueue:
                    type: string
                  podSetAssignments:
                    items:
                      properties:
                        count:
                          description: 'The pods admitted: fewer than asked for after a partial admission.'
                          format: int32
                          minimum: 0
                          type: integer
                        delayedTopologyRequest:
                          description: Pending while placing the pods waits for new nodes or for a worker.
                          enum:
                          - Pending
                          - Ready
                          type: string
                        flavors:
                          additionalProperties:
                            type: string
                          description: The flavor of each resource.
                          type: object
                        name:
                          default: main
                          type: string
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
                                  podCounts:
                                    properties:
                                      individual:
                                        items:
                                          format: int32
                                          minimum: 1
                                          type: integer
                                        maxItems: 100000
                                        minItems: 1
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      universal:
                                        description: The count that all domains of the slice share.
                                        format: int32
                                        minimum: 1
                                        type: integer
                                    type: object
                                  valuesPerLevel:
                                    items:
                                      properties:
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
                                        universal:
                                          description: The label value that all domains of the slice share.
                                          type: string
                                      type: object
                                    maxItems: 16
                                    minItems: 1
                                    type: array
                                    x-kubernetes-list-type: atomic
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
                      type: object
                    maxItems: 18
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                type: object
              admissionChecks:
                description: All must be Ready before the job starts.
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      maxLength: 32768
                      type: string
                    name:
                      maxLength: 316
                      minLength: 1
                      type: string
                    podSetUpdates:
                      description: What the check wants added to the pods when they start.
                      items:
                        properties:
                          annotations:
                            additionalProperties:
                              type: string
                            type: object
                          labels:
                            additionalProperties:
                              type: string
                            type: object
                          name:
                            type: string
                          nodeSelector:
                            additionalProperties:
                              type: string
                            type: object
                          tolerations:
                            items:
                              properties:
                                effect:
                                  type: string
                                key:
                                  type: string
                                operator:
                                  description: Equal (the default) or Exists.
                                  type: string
                                tolerationSeconds:
                                  format: int64
                                  type: integer
                                value:
                                  type: string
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
                    requeueAfterSeconds:
                      description: With Retry, how long the Workload stays out of the queue.
                      format: int32
                      minimum: 0
                      type: integer
                    retryCount:
                      format: int32
                      minimum: 0
                      type: integer
                    state:
                      description: Retry evicts and requeues the Workload. Rejected deactivates it.
                      enum:
                      - Pending
                      - Ready
                      - Retry
                      - Rejected
                      type: string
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
              clusterName:
                description: The worker that won the race.
                maxLength: 256
                type: string
              conditions:
                description: QuotaReserved, Admitted, PodsReady, Evicted and Finished, among others.
                items:
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause in a sentence, for people.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: The generation of the object that was judged.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: The cause in one word, for programs.
                      maxLength: 1024
                      minLength: 1
                      type: string
                    status:
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    type:
                      maxLength: 316
                      minLength: 1
                      type: string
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
              nominatedClusterNames:
                description: The workers that are racing for the Workload.
                items:
                  maxLength: 256
                  type: string
                maxItems: 20
                type: array
                x-kubernetes-list-type: atomic
              preemptionGates:
                description: A gate of the spec that has no entry here is closed.
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    name:
                      maxLength: 63
                      minLength: 1
                      type: string
                    position:
                      enum:
                      - Closed
                      - Open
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
              reclaimablePods:
                description: Pods of each set that are done for good, and so no longer charged.
                items:
                  properties:
                    count:
                      format: int32
                      minimum: 0
                      type: integer
                    name:
                      type: string
                  required:
                  - name
                  - count
                  type: object
                maxItems: 18
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              requeueState:
                description: The back-off after an eviction.
                properties:
                  count:
                    format: int32
                    minimum: 0
                    type: integer
                  requeueAt:
                    format: date-time
                    type: string
                type: object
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
                        count:
                          format: int32
                          minimum: 0
                          type: integer
                        reason:
                          maxLength: 316
                          type: string
                        underlyingCause:
                          maxLength: 316
                          type: string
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
            type: object
            x-kubernetes-validations:
            - fieldPath: .nominatedClusterNames
              message: must be empty while clusterName is set
              rule: '!has(self.clusterName) || !has(self.nominatedClusterNames) || size(self.nominatedClusterNames)
                == 0'
            - fieldPath: .clusterName
              message: can be cleared but not changed
              rule: '!has(self.clusterName) || !has(oldSelf.clusterName) || self.clusterName == oldSelf.clusterName'
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - fieldPath: .spec
          message: podSets and queueName are immutable while quota is reserved
          rule: '!has(oldSelf.status) || !has(oldSelf.status.admission) || (has(self.spec.active) && !self.spec.active
            || self.spec.podSets == oldSelf.spec.podSets) && (has(self.spec.queueName) ? has(oldSelf.spec.queueName)
            && self.spec.queueName == oldSelf.spec.queueName : !has(oldSelf.spec.queueName))'
    selectableFields:
    - jsonPath: .status.admission.clusterQueue
    served: true
    storage: true
    subresources:
      status: {}
