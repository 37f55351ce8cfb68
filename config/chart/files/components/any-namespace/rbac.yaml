# Copied from config/components/any-namespace/rbac.yaml by `npm run generate`.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rollingsync-read
rules:
  - apiGroups: [argoproj.io]
    resources: [applications, applicationsets]
    verbs: [get, list, watch]
  - apiGroups: [rollingsync.dev]
    resources: [applicationsetrollouts, lanerollouts, rolloutpolicies]
    verbs: [get, list, watch]
  - apiGroups: [rollingsync.dev]
    resources: [rolloutpieces]
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: rollingsync-read
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: rollingsync-read }
subjects:
  - { kind: ServiceAccount, name: rollingsync, namespace: argocd }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rollingsync-write
rules:
  - apiGroups: [argoproj.io]
    resources: [applications]
    verbs: [create, patch, delete]
  - apiGroups: [argoproj.io]
    resources: [applicationsets, applicationsets/status]
    verbs: [patch]
  - apiGroups: [argoproj.io]
    resources: [applicationsets/finalizers]
    verbs: [update]
  - apiGroups: [rollingsync.dev]
    resources: [applicationsetrollouts, lanerollouts]
    verbs: [create, patch, delete]
  - apiGroups: [rollingsync.dev]
    resources: [applicationsetrollouts/status, lanerollouts/status]
    verbs: [update]
  - apiGroups: [rollingsync.dev]
    resources: [deletionmarkers]
    verbs: [get, create, delete]
  - apiGroups: [rollingsync.dev]
    resources: [rolloutdiffs]
    verbs: [list, create, update, delete]
  - apiGroups: [rollingsync.dev]
    resources: [releasesnapshots]
    verbs: [get, list, create, patch, delete]
  - apiGroups: [rollingsync.dev]
    resources: [rolloutpieces]
    verbs: [create, delete]
  - apiGroups: ['']
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: rollingsync-write
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: rollingsync-write }
subjects:
  - { kind: ServiceAccount, name: rollingsync, namespace: argocd }
---
# Bind this with a RoleBinding in each namespace whose sets or policies name a Secret.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rollingsync-secret-reader
rules:
  - apiGroups: ['']
    resources: [secrets]
    verbs: [get]
