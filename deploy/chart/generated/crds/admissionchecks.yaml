# Made by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: admissionchecks.kueue.x-k8s.io
  labels:
    kfleet.io/installed: 'true'
spec:
  group: kueue.x-k8s.io
  scope: Cluster
  names:
    kind: AdmissionCheck
    listKind: AdmissionCheckList
    plural: admissionchecks
    singular: admissioncheck
    shortNames:
    - ac
  versions:
  - name: v1beta2
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        description: A step that a Workload must pass between reserving quota and starting.
        properties:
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
                description: The object that configures the check, such as a MultiKueueConfig.
            required:
            - controllerName
            type: object
          status:
            properties:
              conditions:
                description: '`Active` says whether the object can be used, and if not, why.'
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
    - name: Controller
      type: string
      jsonPath: .spec.controllerName
    - name: Active
      type: string
      jsonPath: .status.conditions[?(@.type=='Active')].status
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=='Active')].message
      priority: 1
    subresources:
      status: {}
  - name: v1beta1
    served: true
    storage: false
    schema:
      openAPIV3Schema:
        description: A step that a Workload must pass between reserving quota and starting.
        properties:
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
                description: The object that configures the check, such as a MultiKueueConfig.
              retryDelayMinutes:
                default: 15
                description: Accepted for compatibility with Kueue. kfleet does not act on it.
                format: int64
                type: integer
            type: object
            required:
            - controllerName
          status:
            properties:
              conditions:
                description: '`Active` says whether the object can be used, and if not, why.'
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
    - name: Controller
      type: string
      jsonPath: .spec.controllerName
    - name: Active
      type: string
      jsonPath: .status.conditions[?(@.type=='Active')].status
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.conditions[?(@.type=='Active')].message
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
