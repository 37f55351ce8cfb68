# The backend of the extension for Argo CD's UI. It needs the Secret rollingsync-server, and config/argocd-extension
# in Argo CD's own kustomization: see docs/reference/server.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - deployment.yaml
  - service.yaml
  - rbac.yaml
  - network-policy.yaml
