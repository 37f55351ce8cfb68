# Runs beside the stock controller, and takes only the sets annotated rollingsync.dev/managed=true.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: argocd
resources:
  - ../../crds
  - service-account.yaml
  - rbac.yaml
  - user-roles.yaml
  - admission-policy.yaml
  - network-policies.yaml
  - controller
