# Made by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: multikueueclusters.kueue.x-k8s.io
  labels:
    kfleet.io/installed: 'true'
spec:
  group: kueue.x-k8s.io
  scope: Cluster
  names:
    kind: MultiKueueCluster
    listKind: MultiKueueClusterList
    plural: multikueueclusters
    singular: multikueuecluster
    shortNames:
    - mkc
  versions:
  - name: v1beta2
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        description: A worker cluster.
        properties:
          spec:
            properties:
              clusterSource:
                properties:
                  kubeConfig:
                    properties:
                      locationType:
                        default: Secret
                        enum:
                        - Secret
                        - Path
                        type: string
                      location:
                        description: A Secret in the manager's namespace with the key `kubeconfig`, or
                          a file's path.
                        maxLength: 256
                        minLength: 1
                        type: string
                    required:
                    - location
                    type: object
                    description: Where the worker's address and credentials are kept.
                  clusterProfileRef:
                    properties:
                      name:
                        maxLength: 256
                        minLength: 1
                        type: string
                    required:
                    - name
                    type: object
                    description: Accepted for compatibility with Kueue. kfleet does not act on it.
                type: object
                x-kubernetes-validations:
                - message: needs exactly one of kubeConfig and clusterProfileRef
                  rule: has(self.kubeConfig) != has(self.clusterProfileRef)
                description: How to reach the worker.
            required:
            - clusterSource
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
    - name: Active
      type: string
      jsonPath: .status.conditions[?(@.type=='Active')].status
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=='Active')].reason
    - name: State
      type: string
      jsonPath: .status.conditions[?(@.type=='kfleet.io/Schedulable')].reason
    - name: Version
      type: string
      jsonPath: .status.conditions[?(@.type=='kfleet.io/Kubernetes')].message
    - name: Runs
      type: string
      jsonPath: .status.conditions[?(@.type=='kfleet.io/View')].reason
    - name: Jobs
      type: string
      jsonPath: .status.conditions[?(@.type=='kfleet.io/Jobs')].message
    - name: Usage
      type: string
      jsonPath: .status.conditions[?(@.type=='kfleet.io/Usage')].message
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Since
      type: string
      jsonPath: .status.conditions[?(@.type=='Active')].lastTransitionTime
      priority: 1
    - name: Gates
      type: string
      jsonPath: .status.conditions[?(@.type=='kfleet.io/PreemptionGates')].reason
      priority: 1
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
        description: A worker cluster.
        properties:
          spec:
            properties:
              kubeConfig:
                properties:
                  locationType:
                    default: Secret
                    enum:
                    - Secret
                    - Path
                    type: string
                  location:
                    description: A Secret in the manager's namespace with the key `kubeconfig`, or a file's
                      path.
                    maxLength: 256
                    type: string
                required:
                - location
                type: object
                description: Where the worker's address and credentials are kept.
              clusterProfileRef:
                properties:
                  name:
                    maxLength: 256
                    minLength: 1
                    type: string
                required:
                - name
                type: object
                description: Accepted for compatibility with Kueue. kfleet does not act on it.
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
    - name: Active
      type: string
      jsonPath: .status.conditions[?(@.type=='Active')].status
    - name: Reason
      type: string
      jsonPath: .status.conditions[?(@.type=='Active')].reason
    - name: State
      type: string
      jsonPath: .status.conditions[?(@.type=='kfleet.io/Schedulable')].reason
    - name: Version
      type: string
      jsonPath: .status.conditions[?(@.type=='kfleet.io/Kubernetes')].message
    - name: Runs
      type: string
      jsonPath: .status.conditions[?(@.type=='kfleet.io/View')].reason
    - name: Jobs
      type: string
      jsonPath: .status.conditions[?(@.type=='kfleet.io/Jobs')].message
    - name: Usage
      type: string
      jsonPath: .status.conditions[?(@.type=='kfleet.io/Usage')].message
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Since
      type: string
      jsonPath: .status.conditions[?(@.type=='Active')].lastTransitionTime
      priority: 1
    - name: Gates
      type: string
      jsonPath: .status.conditions[?(@.type=='kfleet.io/PreemptionGates')].reason
      priority: 1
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
