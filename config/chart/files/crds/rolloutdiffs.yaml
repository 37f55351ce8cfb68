# Generated from controller/api by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: rolloutdiffs.rollingsync.dev
spec:
  group: rollingsync.dev
  scope: Namespaced
  names:
    kind: RolloutDiff
    plural: rolloutdiffs
    singular: rolloutdiff
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Set
          jsonPath: .spec.applicationSet
          type: string
        - name: Release
          jsonPath: .spec.release
          type: integer
        - name: Step
          jsonPath: .spec.step
          type: integer
        - name: Changed
          jsonPath: .diff.counts.applications.changed
          type: integer
        - name: Failed
          jsonPath: .diff.counts.applications.failed
          type: integer
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          type: object
          description: A RolloutDiff holds what one release changes in the manifests of one step of an ApplicationSet. The controller creates and deletes it, and "rollingsync diff" shows it. It holds no value of a Secret, but it does show ConfigMaps.
          properties:
            spec:
              type: object
              description: What the diff was made for.
              properties:
                applicationSet:
                  type: string
                  description: The ApplicationSet's name.
                release:
                  type: integer
                  description: The release's number.
                releaseStartedAt:
                  type: string
                  description: When the release began. This tells it from an earlier release with the same number.
                  format: date-time
                step:
                  type: integer
                  description: The step's number.
                members:
                  type: string
                  description: A digest of the names of the step's Applications.
                inputs:
                  type: string
                  description: Digests of what each Application ran and what the release has for it, compressed. The format is the controller's own.
                failedRenderings:
                  type: integer
                  description: How many Applications of this step and of earlier steps could not be rendered. The controller tries those again.
              required:
                - applicationSet
                - release
                - releaseStartedAt
                - step
                - members
                - inputs
                - failedRenderings
            diff:
              type: object
              description: What changes in the manifests of one step. It holds no value of a Secret.
              properties:
                step:
                  type: integer
                  description: The step's number. Omitted for the Applications that are in no step.
                counts:
                  type: object
                  description: How much changes. The counts are never cut.
                  properties:
                    applications:
                      type: object
                      description: Numbers of Applications.
                      properties:
                        total:
                          type: integer
                          description: Those that the step has, and those that it loses.
                        changed:
                          type: integer
                          description: Those whose manifests change, or that are created or deleted.
                        created:
                          type: integer
                          description: Those that are created.
                        deleted:
                          type: integer
                          description: Those that are deleted.
                        failed:
                          type: integer
                          description: Those that could not be rendered.
                      required:
                        - total
                        - changed
                        - created
                        - deleted
                        - failed
                    resources:
                      type: object
                      description: Numbers of resources, over all Applications.
                      properties:
                        added:
                          type: integer
                          description: Those that are added.
                        changed:
                          type: integer
                          description: Those that change. A hook that is removed counts here, since nothing is pruned for it.
                        pruned:
                          type: integer
                          description: Those that are no longer in the manifests.
                        recreated:
                          type: integer
                          description: Those that must be deleted and created again.
                        untried:
                          type: integer
                          description: Those with a change that no earlier step has had.
                      required:
                        - added
                        - changed
                        - pruned
                        - recreated
                        - untried
                  required:
                    - applications
                    - resources
                prunedOrRecreated:
                  type: array
                  description: The resources that are pruned or recreated.
                  items:
                    type: object
                    description: A change that deserves attention. The resource is named as in the first Application.
                    properties:
                      group:
                        type: string
                        description: The resource's API group. Omitted for the core group.
                      kind:
                        type: string
                        description: The resource's kind.
                      namespace:
                        type: string
                        description: The resource's namespace.
                      name:
                        type: string
                        description: The resource's name.
                      action:
                        type: string
                        description: What happens to the resource. pruned means that it is no longer in the manifests. recreated means that it must be deleted and created again, as far as the manifests tell.
                        enum:
                          - added
                          - changed
                          - pruned
                          - recreated
                      hook:
                        type: boolean
                        description: The resource is a hook.
                      note:
                        type: string
                        description: Why the resource is recreated, or why Argo CD will not prune it.
                      count:
                        type: integer
                        description: The number of Applications.
                      applications:
                        type: array
                        description: The Applications' names. A cut may shorten the list.
                        items:
                          type: string
                          description: An Application's name.
                      fields:
                        type: array
                        description: In a changed resource, the first few fields that no earlier step has had.
                        items:
                          type: string
                          description: A path, such as spec.replicas.
                    required:
                      - kind
                      - name
                      - action
                      - count
                      - applications
                untried:
                  type: array
                  description: What reaches this step without any earlier step having had it. Empty in the first step that has Applications.
                  items:
                    type: object
                    description: A change that deserves attention. The resource is named as in the first Application.
                    properties:
                      group:
                        type: string
                        description: The resource's API group. Omitted for the core group.
                      kind:
                        type: string
                        description: The resource's kind.
                      namespace:
                        type: string
                        description: The resource's namespace.
                      name:
                        type: string
                        description: The resource's name.
                      action:
                        type: string
                        description: What happens to the resource. pruned means that it is no longer in the manifests. recreated means that it must be deleted and created again, as far as the manifests tell.
                        enum:
                          - added
                          - changed
                          - pruned
                          - recreated
                      hook:
                        type: boolean
                        description: The resource is a hook.
                      note:
                        type: string
                        description: Why the resource is recreated, or why Argo CD will not prune it.
                      count:
                        type: integer
                        description: The number of Applications.
                      applications:
                        type: array
                        description: The Applications' names. A cut may shorten the list.
                        items:
                          type: string
                          description: An Application's name.
                      fields:
                        type: array
                        description: In a changed resource, the first few fields that no earlier step has had.
                        items:
                          type: string
                          description: A path, such as spec.replicas.
                    required:
                      - kind
                      - name
                      - action
                      - count
                      - applications
                failures:
                  type: array
                  description: The Applications whose changes are not shown.
                  items:
                    type: object
                    description: Applications that could not be rendered, for the same cause.
                    properties:
                      count:
                        type: integer
                        description: The number of Applications.
                      applications:
                        type: array
                        description: The Applications' names. A cut may shorten the list.
                        items:
                          type: string
                          description: An Application's name.
                      side:
                        type: string
                        description: Whether that concerns what they ran before the change, or what they run after it.
                        enum:
                          - before
                          - after
                      cause:
                        type: string
                        description: The error.
                    required:
                      - count
                      - applications
                      - side
                      - cause
                groups:
                  type: array
                  description: The changes.
                  items:
                    type: object
                    description: Applications whose changed lines are the same, apart from their own names. The text is that of the first.
                    properties:
                      count:
                        type: integer
                        description: The number of Applications.
                      applications:
                        type: array
                        description: The Applications' names. A cut may shorten the list.
                        items:
                          type: string
                          description: An Application's name.
                      fate:
                        type: string
                        description: Present if the Applications themselves are created or deleted.
                        enum:
                          - created
                          - deleted
                      resources:
                        type: array
                        description: The resources that change.
                        items:
                          type: object
                          description: The diff of one resource.
                          properties:
                            group:
                              type: string
                              description: The resource's API group. Omitted for the core group.
                            kind:
                              type: string
                              description: The resource's kind.
                            namespace:
                              type: string
                              description: The resource's namespace.
                            name:
                              type: string
                              description: The resource's name.
                            action:
                              type: string
                              description: What happens to the resource. pruned means that it is no longer in the manifests. recreated means that it must be deleted and created again, as far as the manifests tell.
                              enum:
                                - added
                                - changed
                                - pruned
                                - recreated
                            hook:
                              type: boolean
                              description: The resource is a hook.
                            note:
                              type: string
                              description: Why the resource is recreated, or why Argo CD will not prune it.
                            lines:
                              type: array
                              description: A unified diff of the resource's YAML.
                              items:
                                type: string
                                description: A line that starts with @@, +, - or a space.
                            untried:
                              type: array
                              description: Present if no earlier step has had some of this change. A cut may leave it empty.
                              items:
                                type: integer
                                description: The index in lines of such a line.
                            omittedLines:
                              type: integer
                              description: How many lines a cut has left out.
                          required:
                            - kind
                            - name
                            - action
                            - lines
                      omittedResources:
                        type: integer
                        description: How many resources a cut has left out.
                    required:
                      - count
                      - applications
                      - resources
                cut:
                  type: boolean
                  description: Something was left out or shortened, to keep within a limit.
              required:
                - counts
                - prunedOrRecreated
                - untried
                - failures
                - groups
          required:
            - spec
            - diff
