# Made by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: resourceflavors.kueue.x-k8s.io
  labels:
    kfleet.io/installed: 'true'
spec:
  group: kueue.x-k8s.io
  scope: Cluster
  names:
    kind: ResourceFlavor
    listKind: ResourceFlavorList
    plural: resourceflavors
    singular: resourceflavor
    shortNames:
    - flavor
    - flavors
    - rf
  versions:
  - name: v1beta2
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        description: One sort of node, such as spot instances or one GPU model.
        properties:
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
              tolerations:
                description: Added to the pods that are admitted in this flavor.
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
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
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
        description: One sort of node, such as spot instances or one GPU model.
        properties:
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
              tolerations:
                description: Added to the pods that are admitted in this flavor.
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
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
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
