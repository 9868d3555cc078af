# Made by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: budgets.kfleet.io
  labels:
    kfleet.io/installed: 'true'
spec:
  group: kfleet.io
  scope: Cluster
  names:
    kind: Budget
    listKind: BudgetList
    plural: budgets
    singular: budget
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        description: How many resource-hours or how much money a team or a worker may use in a period.
        properties:
          spec:
            properties:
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
              cost:
                description: How much may be spent in a period, at the prices in the workers' kfleet.io/prices.
                maximum: 1000000000000000.0
                minimum: 0
                type: number
              defaultTimeLimit:
                default: 24h
                description: The time limit of a job that gets none from its user or from its ClusterQueue.
                maxLength: 32
                pattern: ^[1-9][0-9]{0,4}[hms]([0-9]{1,4}[ms]){0,2}$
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
              periodStart:
                format: date-time
                type: string
              countedUntil:
                description: '`used` covers the time from `periodStart` until this.'
                format: date-time
                type: string
              used:
                additionalProperties:
                  type: number
                description: By resource, the hours that jobs have used. The entry `cost` is the money.
                maxProperties: 256
                type: object
              committed:
                additionalProperties:
                  type: number
                description: What running jobs will use besides, if each runs to its time limit.
                maxProperties: 256
                type: object
              recorded:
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
                description: What the archive's history has of pods that have ended. `used` is raised
                  to at least this.
              summary:
                description: How much of its tightest limit is used, for people.
                type: string
              conditions:
                description: '`NearlySpent` is true from 80% of any limit, and `Spent` from 100%.'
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
    - name: Team
      type: string
      jsonPath: .spec.team
    - name: Worker
      type: string
      jsonPath: .spec.worker
    - name: Period
      type: string
      jsonPath: .spec.period
    - name: Used
      type: string
      jsonPath: .status.summary
    - name: Spent
      type: string
      jsonPath: .status.conditions[?(@.type=='Spent')].status
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    subresources:
      status: {}
  conversion:
    strategy: None
