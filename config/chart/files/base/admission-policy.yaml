# Copied from config/base/admission-policy.yaml by `npm run generate`.
# Makes the names on approvals and other controls trustworthy. It needs Kubernetes 1.30: on an older cluster, add the
# component no-admission-policy.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: rollingsync-controls
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [rollingsync.dev]
        apiVersions: ['*']
        operations: [CREATE, UPDATE]
        resources: [applicationsetrollouts, lanerollouts]
  # Whoever may write the status could record any approval there. They may create a rollout with other people's controls,
  # as the controller does after its CRD was deleted, and as a restore from a backup does.
  matchConditions:
    - name: not-a-restore
      expression: |-
        request.operation != 'CREATE' || !authorizer.requestResource.subresource('status').check('update').allowed()
  variables:
    - name: old
      expression: "oldObject == null ? dyn({}) : dyn(oldObject)"
    - name: requests
      expression: object.?spec.?requests.orValue([])
    - name: oldRequests
      expression: variables.old.?spec.?requests.orValue([])
    - name: addedRequests
      expression: variables.requests.filter(r, !(r in variables.oldRequests))
    - name: addedHolds
      expression: object.?spec.?holds.orValue([]).filter(h, !(h in variables.old.?spec.?holds.orValue([])))
    - name: addedNotes
      expression: object.?spec.?notes.orValue([]).filter(n, !(n in variables.old.?spec.?notes.orValue([])))
    - name: signed
      expression: (variables.addedRequests + variables.addedHolds + variables.addedNotes).filter(c, has(c.user))
    - name: releasesInFlight
      expression: |-
        variables.old.?status.?earlierReleases.orValue([]).map(r, r.id) + [variables.old.?status.?release.?id.orValue(0)]
    # Other people's requests that this edit removes or changes, though the controller may still take them up.
    - name: removedEarly
      expression: |-
        variables.old.?status.?observedGeneration.orValue(0) >= variables.old.?metadata.?generation.orValue(0) ? [] :
        variables.oldRequests.filter(r,
          (has(r.via) || r.?user.orValue('') != request.userInfo.username) &&
          (!has(r.release) || r.release in variables.releasesInFlight) &&
          !(r in variables.requests))
    # `rollingsync server` has this verb.
    - name: actsForArgoCDUsers
      expression: authorizer.requestResource.check('impersonate').allowed()
    - name: mayOnlyApprove
      expression: |-
        authorizer.requestResource.check('approve').allowed() && !authorizer.requestResource.check('update').allowed()
  validations:
    # The controller tests the policy with a false name, and looks for the words "must be your own user name".
    - expression: variables.signed.all(c, has(c.via) || c.user == request.userInfo.username)
      reason: Forbidden
      message: 'user: must be your own user name'
      messageExpression: "'user: must be your own user name, ' + request.userInfo.username"
    - expression: variables.signed.all(c, has(c.via) || c.?groups.orValue([]).all(g, g in request.userInfo.groups))
      reason: Forbidden
      message: 'groups: must be groups that you are in'
    - expression: variables.signed.all(c, c.?by.orValue(c.user) == c.user)
      reason: Forbidden
      message: 'by: must be the same as user, or be left out'
    - expression: variables.signed.all(c, !has(c.via)) || variables.actsForArgoCDUsers
      reason: Forbidden
      message: "via: only rollingsync's server may act for a user of Argo CD"
    - expression: variables.removedEarly.all(r, !has(r.user) || (has(r.via) && variables.actsForArgoCDUsers))
      reason: Forbidden
      message: "spec.requests: another person's request can't be changed or removed until the controller has taken it up"
    - expression: |-
        (
          variables.addedRequests.all(r, r.action == 'Approve' && has(r.user)) && size(variables.removedEarly) == 0 &&
          object.?spec.?paused.orValue(false) == variables.old.?spec.?paused.orValue(false) &&
          ['holds', 'notes'].all(f, object.?spec[?f].orValue([]) == variables.old.?spec[?f].orValue([])) &&
          ['labels', 'annotations', 'finalizers', 'ownerReferences'].all(f,
            dyn(object.metadata)[?f] == variables.old.?metadata[?f])
        ) || !variables.mayOnlyApprove
      reason: Forbidden
      message: your role may only approve steps, by adding an Approve request with your own name in user
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: rollingsync-controls
spec:
  policyName: rollingsync-controls
  validationActions: [Deny]
---
# RBAC can't limit a patch to one field, so it is the policy above that limits this role. Never install it without the policy.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rollingsync-approve-only
rules:
  - apiGroups: [argoproj.io]
    resources: [applications, applicationsets, appprojects]
    verbs: [get, list, watch]
  - apiGroups: [rollingsync.dev]
    resources: [applicationsetrollouts, lanerollouts, rolloutpieces, rolloutpolicies]
    verbs: [get, list, watch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list]
  # The policy limits those who have the verb approve and lack update.
  - apiGroups: [rollingsync.dev]
    resources: [applicationsetrollouts, lanerollouts]
    verbs: [patch, approve]
