# For Kubernetes 1.27 to 1.29, which lack the API. No name is then verified, and a step with approvers holds.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: { name: 'rollingsync-(controls|approve-only)' }
    patch: |
      $patch: delete
      kind: any
      metadata:
        name: any
