# Made by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: topologies.kueue.x-k8s.io
  labels:
    kfleet.io/installed: 'true'
spec:
  group: kueue.x-k8s.io
  scope: Cluster
  names:
    kind: Topology
    listKind: TopologyList
    plural: topologies
    singular: topology
    shortNames:
    - topo
  versions:
  - name: v1beta2
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        description: How nodes nest into domains that are close on the network.
        properties:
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
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
  - name: v1beta1
    served: true
    storage: false
    schema:
      openAPIV3Schema:
        description: How nodes nest into domains that are close on the network.
        properties:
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
