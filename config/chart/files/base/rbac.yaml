# Copied from config/base/rbac.yaml by `npm run generate`.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rollingsync-read
rules:
  - apiGroups: [argoproj.io]
    resources: [applications, applicationsets, appprojects]
    verbs: [get, list, watch]
  - apiGroups: [rollingsync.dev]
    resources: [applicationsetrollouts, lanerollouts, rolloutpolicies]
    verbs: [get, list, watch]
  - apiGroups: [rollingsync.dev]
    resources: [rolloutpieces]
    verbs: [get, list]
  # Clusters, repository credentials, the tokens of generators and policies, and Argo CD's settings.
  - apiGroups: ['']
    resources: [secrets, configmaps]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: rollingsync-read
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: rollingsync-read }
subjects:
  - { kind: ServiceAccount, name: rollingsync, namespace: argocd }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rollingsync-write
rules:
  - apiGroups: [argoproj.io]
    resources: [applications]
    verbs: [create, patch, delete]
  # A set itself is patched for its finalizer and its refresh annotation.
  - apiGroups: [argoproj.io]
    resources: [applicationsets, applicationsets/status]
    verbs: [patch]
  # Some clusters, OpenShift among them, ask for this before an Application may block its set's deletion.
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
kind: RoleBinding
metadata:
  name: rollingsync-write
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: rollingsync-write }
subjects:
  - { kind: ServiceAccount, name: rollingsync, namespace: argocd }
