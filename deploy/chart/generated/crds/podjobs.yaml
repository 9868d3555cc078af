# Made by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: podjobs.kfleet.io
  labels:
    kfleet.io/installed: 'true'
spec:
  group: kfleet.io
  scope: Namespaced
  names:
    kind: PodJob
    listKind: PodJobList
    plural: podjobs
    singular: podjob
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        description: A plain Pod or a pod group, as a job. kfleet creates and deletes it with the pods.
        properties:
          spec:
            properties:
              roles:
                items:
                  properties:
                    name:
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    count:
                      format: int32
                      minimum: 1
                      type: integer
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
              podUid:
                description: The UID of the one Pod that it stands for. A group has none.
                type: string
              serving:
                description: Whether the group never ends, and its pods are always replaced.
                type: boolean
              suspend:
                type: boolean
              managedBy:
                type: string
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
              conditions:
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
              active:
                format: int32
                minimum: 0
                type: integer
              ready:
                format: int32
                minimum: 0
                type: integer
              pods:
                items:
                  properties:
                    member:
                      description: The UID of the user's Pod.
                      type: string
                    name:
                      type: string
                    uid:
                      description: The UID of the pod that was let run for it. No second one ever is.
                      type: string
                    role:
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
                    exitCode:
                      format: int32
                      type: integer
                    final:
                      description: Whether the pod is not retriable in its group.
                      type: boolean
                  required:
                  - member
                  - name
                  - uid
                  - role
                  - phase
                  type: object
                type: array
                x-kubernetes-list-type: atomic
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
      type: integer
      jsonPath: .status.active
    - name: Complete
      type: string
      jsonPath: .status.conditions[?(@.type=='Complete')].status
    - name: Failed
      type: string
      jsonPath: .status.conditions[?(@.type=='Failed')].status
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    subresources:
      status: {}
  conversion:
    strategy: None
