apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-rbac-cm
data:
  # Give people one of the two roles in your own policy.csv. Neither role shows any Application by itself.
  policy.rollingsync.csv: |
    p, role:rollingsync-viewer, extensions, invoke, rollingsync, allow
    p, role:rollingsync-approver, extensions, invoke, rollingsync-steer, allow
    g, role:rollingsync-approver, role:rollingsync-viewer
    g, role:readonly, role:rollingsync-viewer
    g, role:admin, role:rollingsync-approver
