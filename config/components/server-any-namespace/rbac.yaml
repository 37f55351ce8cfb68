apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rollingsync-server-read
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: rollingsync-server-read
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: rollingsync-server-read }
subjects:
  - { kind: ServiceAccount, name: rollingsync-server, namespace: argocd }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rollingsync-server-write
rules:
  # With impersonate, the admission policy lets it record a control under the name of a user of Argo CD.
  - apiGroups: [rollingsync.dev]
    resources: [applicationsetrollouts, lanerollouts]
    verbs: [patch, impersonate]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: rollingsync-server-write
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: rollingsync-server-write }
subjects:
  - { kind: ServiceAccount, name: rollingsync-server, namespace: argocd }
