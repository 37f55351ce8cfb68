# Copied from config/components/server/rbac.yaml by `npm run generate`.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: rollingsync-server
  namespace: argocd
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rollingsync-server-read
  namespace: argocd
rules:
  - apiGroups: [argoproj.io]
    resources: [applications]
    verbs: [list, watch]
  - apiGroups: [argoproj.io]
    resources: [applicationsets]
    verbs: [get, list, watch]
  - apiGroups: [rollingsync.dev]
    resources: [applicationsetrollouts, lanerollouts]
    verbs: [get, list, watch]
  - apiGroups: [rollingsync.dev]
    resources: [rolloutpieces]
    verbs: [get, list]
  # Without this rule, Argo CD shows no diffs.
  - apiGroups: [rollingsync.dev]
    resources: [rolloutdiffs]
    verbs: [list]
  # The controller's Lease says whether it runs.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: rollingsync-server-read
  namespace: argocd
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: rollingsync-server-read }
subjects:
  - { kind: ServiceAccount, name: rollingsync-server, namespace: argocd }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rollingsync-server-write
  namespace: argocd
rules:
  # With impersonate, the admission policy lets it record a control under the name of a user of Argo CD.
  - apiGroups: [rollingsync.dev]
    resources: [applicationsetrollouts, lanerollouts]
    verbs: [patch, impersonate]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: rollingsync-server-write
  namespace: argocd
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: rollingsync-server-write }
subjects:
  - { kind: ServiceAccount, name: rollingsync-server, namespace: argocd }
