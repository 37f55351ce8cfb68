# Generated from controller/api by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: releasesnapshots.rollingsync.dev
spec:
  group: rollingsync.dev
  scope: Namespaced
  names:
    kind: ReleaseSnapshot
    plural: releasesnapshots
    singular: releasesnapshot
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Set
          jsonPath: .spec.applicationSet
          type: string
        - name: Age
          jsonPath: .metadata.creationTimestamp
          type: date
      schema:
        openAPIV3Schema:
          type: object
          description: A ReleaseSnapshot holds the revisions of a release of an ApplicationSet, or the specs of some of its Applications. Releases share the specs that they have in common. The controller creates and deletes it. Let only those read it who may read Applications.
          properties:
            spec:
              type: object
              description: What is stored. It is never changed.
              properties:
                applicationSet:
                  type: string
                  description: The ApplicationSet's name.
                id:
                  type: string
                  description: A digest of the content.
                parts:
                  type: array
                  description: The ReleaseSnapshots that hold this release's specs.
                  items:
                    type: string
                    description: A ReleaseSnapshot's spec.id.
                data:
                  type: string
                  description: The revisions or the specs, compressed. The format is the controller's own.
              required:
                - applicationSet
                - id
                - data
          required:
            - spec
