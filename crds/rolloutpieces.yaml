# Generated from controller/api by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: rolloutpieces.rollingsync.dev
spec:
  group: rollingsync.dev
  scope: Namespaced
  names:
    kind: RolloutPiece
    plural: rolloutpieces
    singular: rolloutpiece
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
          description: A RolloutPiece holds the state of some Applications of a rollout that is too large for one object. The status of the ApplicationSetRollout or LaneRollout names its pieces. The controller creates and deletes them.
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
                  description: What the status calls this piece. It ends with a digest of the data.
                data:
                  type: string
                  description: The entries, compressed. The format is the controller's own.
              required:
                - applicationSet
                - id
                - data
          required:
            - spec
