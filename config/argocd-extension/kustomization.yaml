# A component for the kustomization that installs Argo CD. It adds the extension to the UI, and lets argocd-server pass
# the extension's calls on to rollingsync's server. See docs/reference/server.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: argocd-cm.yaml
  - path: argocd-rbac-cm.yaml
  - path: argocd-cmd-params-cm.yaml
  - path: argocd-server.yaml
