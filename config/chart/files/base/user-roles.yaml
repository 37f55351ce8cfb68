# Copied from config/base/user-roles.yaml by `npm run generate`.
# For people. Bind them with a RoleBinding in the namespace of the sets.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rollingsync-viewer
rules:
  - apiGroups: [argoproj.io]
    resources: [applications, applicationsets, appprojects]
    verbs: [get, list, watch]
  - apiGroups: [rollingsync.dev]
    resources: [applicationsetrollouts, lanerollouts, rolloutpieces, rolloutpolicies]
    verbs: [get, list, watch]
  # The controller's Lease says whether it runs, and which sets it takes.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rollingsync-approver
rules:
  - apiGroups: [argoproj.io]
    resources: [applications, applicationsets, appprojects]
    verbs: [get, list, watch]
  - apiGroups: [rollingsync.dev]
    resources: [applicationsetrollouts, lanerollouts, rolloutpieces, rolloutpolicies]
    verbs: [get, list, watch]
  # The controller's Lease says whether it runs, and which sets it takes.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list]
  # Approvals, pauses, skips and rollbacks are the rollout's spec. Its status is the controller's alone.
  - apiGroups: [rollingsync.dev]
    resources: [applicationsetrollouts, lanerollouts]
    verbs: [patch, update]
---
# Bind this beside one of the roles above. A diff shows manifests, ConfigMaps included, which neither of them can read.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rollingsync-diff-reader
rules:
  - apiGroups: [rollingsync.dev]
    resources: [rolloutdiffs]
    verbs: [get, list, watch]
