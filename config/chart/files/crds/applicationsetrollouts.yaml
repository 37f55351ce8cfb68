# Generated from controller/api by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: applicationsetrollouts.rollingsync.dev
spec:
  group: rollingsync.dev
  scope: Namespaced
  names:
    kind: ApplicationSetRollout
    plural: applicationsetrollouts
    singular: applicationsetrollout
    shortNames:
      - asr
    categories:
      - rollingsync
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Phase
          jsonPath: .status.phase
          type: string
        - name: Step
          jsonPath: .status.step
          type: integer
        - name: Progress
          jsonPath: .status.progress
          type: string
        - name: Revision
          jsonPath: .status.revision
          type: string
        - name: Reason
          jsonPath: .status.reason
          type: string
        - name: Since
          jsonPath: .status.since
          type: date
        - name: Unhealthy
          jsonPath: .status.unhealthy
          type: integer
        - name: Message
          jsonPath: .status.message
          type: string
          priority: 1
      schema:
        openAPIV3Schema:
          type: object
          description: An ApplicationSetRollout shows and controls the rollout of the ApplicationSet with the same name. The controller creates it.
          properties:
            spec:
              type: object
              description: Manual controls for the rollout. Commands such as "rollingsync pause" and "rollingsync approve" edit these fields.
              properties:
                paused:
                  type: boolean
                  description: If true, the controller starts no sync, not even for self-heal, changes no Application's spec and deletes no Application. Syncs that are already running finish.
                holds:
                  type: array
                  description: Applications that the rollout neither changes nor waits for. A hold lasts across releases, until it is removed from spec.holds.
                  items:
                    type: object
                    description: A hold on one Application, or on all Applications on one cluster. Set either application or cluster.
                    properties:
                      application:
                        type: string
                        description: The name of the Application to hold.
                        minLength: 1
                        maxLength: 253
                      cluster:
                        type: string
                        description: A destination cluster, by name or server URL. The hold applies to all Applications on that cluster.
                        minLength: 1
                        maxLength: 253
                      by:
                        type: string
                        description: Who asked for this, as free text. It is not verified. If user is set, the two must be the same.
                        maxLength: 253
                      user:
                        type: string
                        description: Your user name, as "kubectl auth whoami" shows it. Where the admission policy is installed, it refuses any other name.
                        minLength: 1
                        maxLength: 253
                      via:
                        type: string
                        description: ArgoCD if the name is that of an Argo CD user, who acted through "rollingsync server".
                        enum:
                          - ArgoCD
                      reason:
                        type: string
                        description: Why this was asked for, as free text.
                        maxLength: 500
                    x-kubernetes-validations:
                      - rule: has(self.application) != has(self.cluster)
                        message: name either an application or a cluster
                  maxItems: 500
                notes:
                  type: array
                  description: Optional names and reasons for the latest changes of paused and holds. The controller copies them to status.release.actions.
                  items:
                    type: object
                    description: Who paused or resumed the rollout, or lifted a hold, and why. A note changes nothing by itself.
                    properties:
                      action:
                        type: string
                        description: The change that the note is about.
                        enum:
                          - Pause
                          - Resume
                          - Unhold
                      application:
                        type: string
                        description: 'For Unhold: the Application whose hold was lifted.'
                        minLength: 1
                        maxLength: 253
                      cluster:
                        type: string
                        description: 'For Unhold: the cluster whose hold was lifted.'
                        minLength: 1
                        maxLength: 253
                      generation:
                        type: integer
                        description: The metadata.generation that the change gives this object, which is one more than it had before. The note is never used for a later change.
                      by:
                        type: string
                        description: Who asked for this, as free text. It is not verified. If user is set, the two must be the same.
                        maxLength: 253
                      user:
                        type: string
                        description: Your user name, as "kubectl auth whoami" shows it. Where the admission policy is installed, it refuses any other name.
                        minLength: 1
                        maxLength: 253
                      via:
                        type: string
                        description: ArgoCD if the name is that of an Argo CD user, who acted through "rollingsync server".
                        enum:
                          - ArgoCD
                      reason:
                        type: string
                        description: Why this was asked for, as free text.
                        maxLength: 500
                    required:
                      - action
                      - generation
                  maxItems: 500
                requests:
                  type: array
                  description: One-time requests, such as approvals. The controller carries out each request once and lists it in status.release.actions, or ignores it if it does not apply. Removing a request afterwards does not undo it.
                  items:
                    type: object
                    description: A one-time request, such as an approval or a retry.
                    properties:
                      action:
                        type: string
                        description: What to do. Approve lets a step that needs approval start. ApproveDeletions confirms status.heldDeletion. Promote updates a step or an Application ahead of its turn. Skip leaves an Application out of this release. Retry repeats failed syncs and checks, or resumes a release that was aborted or rolled back. Abort stops the release where it is. Rollback undoes the release. RetryRollback repeats a rollback's failed syncs. Redeploy rolls out again a release that was rolled back.
                        enum:
                          - Approve
                          - ApproveDeletions
                          - Promote
                          - Skip
                          - Retry
                          - Abort
                          - Rollback
                          - RetryRollback
                          - Redeploy
                      release:
                        type: integer
                        description: The release that the request is for, from status.release.id or status.earlierReleases. The request is ignored if that release is no longer in flight. Required for every action except ApproveDeletions.
                      attempt:
                        type: integer
                        description: The attempt at the release that the request is for. Attempts count from 1, and a new attempt begins with each Abort or Rollback, and with the Retry or Redeploy that follows it. If set, the request is ignored during any other attempt.
                        minimum: 1
                      step:
                        type: integer
                        description: 'The number of the step to approve or promote. For Rollback with to: the first step that returns. The first step is 1.'
                        minimum: 1
                      to:
                        type: integer
                        description: 'For Rollback: the release to return to, from status.storedReleases. If omitted, the Applications return to what they ran before this release.'
                        minimum: 1
                      application:
                        type: string
                        description: The name of the Application that the action applies to, such as the Application to skip or promote.
                        minLength: 1
                        maxLength: 253
                      token:
                        type: string
                        description: 'For ApproveDeletions: the value of status.heldDeletion.token, which identifies the deletion to confirm.'
                        minLength: 1
                        maxLength: 253
                      revisions:
                        type: array
                        description: 'For Promote: the revisions that you expect to deploy. If the promotion would deploy other revisions, the request is ignored. If omitted, the newest revisions are deployed.'
                        items:
                          type: string
                          description: A commit SHA (the first 7 characters are enough), a chart version or a digest.
                          minLength: 1
                          maxLength: 253
                        maxItems: 20
                      at:
                        type: string
                        description: When the request was made. Identical requests are carried out only once, so change this time to repeat a request.
                        format: date-time
                      by:
                        type: string
                        description: Who asked for this, as free text. It is not verified. If user is set, the two must be the same.
                        maxLength: 253
                      user:
                        type: string
                        description: Your user name, as "kubectl auth whoami" shows it. Where the admission policy is installed, it refuses any other name.
                        minLength: 1
                        maxLength: 253
                      via:
                        type: string
                        description: ArgoCD if the name is that of an Argo CD user, who acted through "rollingsync server".
                        enum:
                          - ArgoCD
                      reason:
                        type: string
                        description: Why this was asked for, as free text.
                        maxLength: 500
                      groups:
                        type: array
                        description: Those of your groups that the step's approvers name. Where the admission policy is installed, it refuses a group that you are not in.
                        items:
                          type: string
                          description: A group's name.
                          minLength: 1
                          maxLength: 253
                        maxItems: 100
                    required:
                      - action
                    x-kubernetes-validations:
                      - rule: self.action == 'ApproveDeletions' || has(self.release)
                        message: release is required
                      - rule: self.action != 'ApproveDeletions' || has(self.token)
                        message: ApproveDeletions needs a token
                      - rule: self.action != 'Approve' || has(self.step)
                        message: Approve needs a step
                      - rule: self.action == 'Rollback' || !has(self.to)
                        message: only Rollback takes to
                      - rule: self.action != 'Skip' || has(self.application)
                        message: Skip needs an application
                      - rule: self.action != 'Promote' || has(self.step) != has(self.application)
                        message: Promote needs either a step or an application
                  maxItems: 500
            status:
              type: object
              description: The state of the rollout. Only the controller writes it.
              properties:
                observedSetGeneration:
                  type: integer
                  description: The metadata.generation of the ApplicationSet that this status describes.
                observedGeneration:
                  type: integer
                  description: The metadata.generation of this ApplicationSetRollout that the controller last acted on.
                phase:
                  type: string
                  description: 'The state of the rollout. Progressing: it is going on by itself. Waiting: it needs time to pass or a person to act. Halted: something needs a fix. Completed: nothing is left to roll out.'
                  enum:
                    - Progressing
                    - Waiting
                    - Halted
                    - Completed
                reason:
                  type: string
                  description: Why the rollout is in this phase, as one CamelCase word, such as Approval.
                message:
                  type: string
                  description: What the rollout is waiting for, and what you can do about it.
                since:
                  type: string
                  description: When the release, the phase or the current step last changed.
                  format: date-time
                step:
                  type: integer
                  description: The number of the current step. The first step is 1. Omitted if no step is in progress.
                progress:
                  type: string
                  description: How many Applications have passed, out of all Applications that are in a step, such as 2/3.
                unhealthy:
                  type: integer
                  description: The number of Applications that are Degraded, whose last sync failed, or that Argo CD can't compare, whether or not they have passed the release. Omitted if there are none.
                revision:
                  type: string
                  description: The revision of the release's first source, shortened.
                lanes:
                  type: object
                  description: Present while the ApplicationSet is split into lanes. Each lane's releases are then in its LaneRollout. The phase, reason and message here are those of the worst lane, and the steps count all lanes.
                  properties:
                    by:
                      type: array
                      description: The labels whose values name a lane.
                      items:
                        type: string
                        description: A label's name.
                    halted:
                      type: integer
                      description: How many lanes are Halted.
                    waiting:
                      type: integer
                      description: How many lanes are Waiting.
                    progressing:
                      type: integer
                      description: How many lanes are Progressing.
                    completed:
                      type: integer
                      description: How many lanes are Completed.
                    worst:
                      type: string
                      description: The lane that the phase, the reason and the message are about, unless all are Completed.
                  required:
                    - by
                    - halted
                    - waiting
                    - progressing
                    - completed
                release:
                  type: object
                  description: 'A release is what the ApplicationSet should run: a spec for each Application, and a revision for each source. status.release is the newest.'
                  properties:
                    id:
                      type: integer
                      description: The release's number. The first release is 1.
                    cause:
                      type: string
                      description: "Why the release started. Initial: the controller saw the ApplicationSet for the first time. Spec: an Application's spec changed. Commit: a source has a new revision. MovedUp: an earlier step was Synced only at a newer revision, so the rollout moved on to that revision. Dependant: an ApplicationSet that depends on this one is waiting for a commit. Regrouped: Applications came from another lane."
                      enum:
                        - Initial
                        - Spec
                        - Commit
                        - MovedUp
                        - Dependant
                        - Regrouped
                    startedAt:
                      type: string
                      description: When the release started.
                      format: date-time
                    askedAt:
                      type: string
                      description: When the repositories were asked for its revisions, if that was before they answered.
                      format: date-time
                    resolvedAt:
                      type: string
                      description: When its revisions were the newest, if that was before it started.
                      format: date-time
                    unproven:
                      type: boolean
                      description: True if the release is complete, but Argo CD reported an Application as Synced only at a newer revision. That revision may be a revert, so the release's own revision may never have run there.
                    sources:
                      type: array
                      description: The revision of each source. Every sync of the release uses these revisions.
                      items:
                        type: object
                        description: A repository or Helm chart, and the revision that its targetRevision resolved to.
                        properties:
                          repoURL:
                            type: string
                            description: The repository's URL, without credentials.
                          chart:
                            type: string
                            description: The chart's name, if the source is a Helm chart.
                          targetRevision:
                            type: string
                            description: The branch, tag or version range that the Applications track, followed by their tagPrefix if they have one.
                          revision:
                            type: string
                            description: The commit, chart version or digest that targetRevision resolved to.
                          resolvedAt:
                            type: string
                            description: When it was resolved, if that was before the release's other sources, as when lanes are regrouped.
                            format: date-time
                        required:
                          - repoURL
                          - targetRevision
                          - revision
                    steps:
                      type: array
                      description: The steps that have started.
                      items:
                        type: object
                        description: When a step started and finished.
                        properties:
                          step:
                            type: integer
                            description: The step's number. The first step is 1.
                          startedAt:
                            type: string
                            description: When the step started.
                            format: date-time
                          finishedAt:
                            type: string
                            description: When the step finished successfully.
                            format: date-time
                          failedCheck:
                            type: string
                            description: Why one of the step's checks failed. The failure halts the rollout until a retry or the next release.
                        required:
                          - step
                          - startedAt
                    tolerated:
                      type: array
                      description: The failed Applications that the release went on without, because maxFailures allowed it. At most 20 are listed.
                      items:
                        type: string
                        description: An Application's name.
                    actions:
                      type: array
                      description: The approvals, pauses, rollbacks and other actions during the release, oldest first.
                      items:
                        type: object
                        description: A request, a pause or a hold that the controller carried out, or an automatic rollback.
                        properties:
                          action:
                            type: string
                            description: What was done. ProposePromotion is a Promote request that had no effect yet, since more approvers had to ask for the same.
                            enum:
                              - Approve
                              - ApproveDeletions
                              - Promote
                              - Skip
                              - Retry
                              - Abort
                              - Rollback
                              - RetryRollback
                              - Redeploy
                              - ProposePromotion
                              - Pause
                              - Resume
                              - Hold
                              - Unhold
                          at:
                            type: string
                            description: When the controller carried out the action.
                            format: date-time
                          step:
                            type: integer
                            description: 'The number of the step to approve or promote. For Rollback with to: the first step that returns. The first step is 1.'
                            minimum: 1
                          to:
                            type: integer
                            description: 'For Rollback: the release to return to, from status.storedReleases. If omitted, the Applications return to what they ran before this release.'
                            minimum: 1
                          application:
                            type: string
                            description: The name of the Application that the action applies to, such as the Application to skip or promote.
                            minLength: 1
                            maxLength: 253
                          token:
                            type: string
                            description: 'For ApproveDeletions: the value of status.heldDeletion.token, which identifies the deletion to confirm.'
                            minLength: 1
                            maxLength: 253
                          revisions:
                            type: array
                            description: 'For Promote: the revisions that you expect to deploy. If the promotion would deploy other revisions, the request is ignored. If omitted, the newest revisions are deployed.'
                            items:
                              type: string
                              description: A commit SHA (the first 7 characters are enough), a chart version or a digest.
                              minLength: 1
                              maxLength: 253
                            maxItems: 20
                          cluster:
                            type: string
                            description: A destination cluster, by name or server URL. The hold applies to all Applications on that cluster.
                            minLength: 1
                            maxLength: 253
                          by:
                            type: string
                            description: Who asked for this.
                            maxLength: 253
                          verified:
                            type: boolean
                            description: True if the admission policy had checked the name. Otherwise anyone may have written it.
                          via:
                            type: string
                            description: ArgoCD if the name is that of an Argo CD user, who acted through "rollingsync server".
                            enum:
                              - ArgoCD
                          reason:
                            type: string
                            description: Why this was asked for, as free text.
                            maxLength: 500
                          groups:
                            type: array
                            description: The verified groups of the person who asked.
                            items:
                              type: string
                              description: A group's name.
                              minLength: 1
                              maxLength: 253
                          id:
                            type: string
                            description: Identifies the entry of spec.requests that caused this action.
                          members:
                            type: string
                            description: "For an action on a step: a hash of the names of the step's Applications. The action stops applying if an Application joins or leaves the step."
                          withdrawn:
                            type: boolean
                            description: 'For an approval or a promotion: it no longer counts, since an earlier release was rolled back or aborted after it, or since the step may now deploy something else.'
                          givenFor:
                            type: integer
                            description: "For an approval of an earlier release: that release's number. The approval counts for this release too, since the step's manifests are the same."
                        required:
                          - action
                          - at
                    omittedActions:
                      type: integer
                      description: How many older actions have been left out of actions, to keep this object small.
                    completedAt:
                      type: string
                      description: When the release finished its last step.
                      format: date-time
                    halt:
                      type: string
                      description: Why the release is halted. This can differ from status.message, which may report a problem with the whole ApplicationSet instead.
                    failingSince:
                      type: string
                      description: "When the current failure began, if the policy has onFailure: Rollback. The policy's rollbackAfter counts from this time."
                      format: date-time
                    takeovers:
                      type: integer
                      description: How many releases in a row, just before this release, were replaced by a newer release while still in progress.
                    generatorSources:
                      type: array
                      description: The commits at which the ApplicationSet's git generators were read for this release.
                      items:
                        type: object
                        description: A repository or Helm chart, and the revision that its targetRevision resolved to.
                        properties:
                          repoURL:
                            type: string
                            description: The repository's URL, without credentials.
                          chart:
                            type: string
                            description: The chart's name, if the source is a Helm chart.
                          targetRevision:
                            type: string
                            description: The branch, tag or version range that the Applications track, followed by their tagPrefix if they have one.
                          revision:
                            type: string
                            description: The commit, chart version or digest that targetRevision resolved to.
                          resolvedAt:
                            type: string
                            description: When it was resolved, if that was before the release's other sources, as when lanes are regrouped.
                            format: date-time
                        required:
                          - repoURL
                          - targetRevision
                          - revision
                    generatorsReadAt:
                      type: string
                      description: When the git generators were first read at those commits.
                      format: date-time
                    voidRequests:
                      type: array
                      description: The entries of spec.requests that did not apply when the controller first saw them. They are ignored for good.
                      items:
                        type: string
                        description: Identifies a request.
                    earlierApprovals:
                      type: array
                      description: Approvals of earlier releases, until the step's manifests have been compared. If those are the same, the approval moves to actions.
                      items:
                        type: object
                        description: A request, a pause or a hold that the controller carried out, or an automatic rollback.
                        properties:
                          action:
                            type: string
                            description: What was done. ProposePromotion is a Promote request that had no effect yet, since more approvers had to ask for the same.
                            enum:
                              - Approve
                              - ApproveDeletions
                              - Promote
                              - Skip
                              - Retry
                              - Abort
                              - Rollback
                              - RetryRollback
                              - Redeploy
                              - ProposePromotion
                              - Pause
                              - Resume
                              - Hold
                              - Unhold
                          at:
                            type: string
                            description: When the controller carried out the action.
                            format: date-time
                          step:
                            type: integer
                            description: 'The number of the step to approve or promote. For Rollback with to: the first step that returns. The first step is 1.'
                            minimum: 1
                          to:
                            type: integer
                            description: 'For Rollback: the release to return to, from status.storedReleases. If omitted, the Applications return to what they ran before this release.'
                            minimum: 1
                          application:
                            type: string
                            description: The name of the Application that the action applies to, such as the Application to skip or promote.
                            minLength: 1
                            maxLength: 253
                          token:
                            type: string
                            description: 'For ApproveDeletions: the value of status.heldDeletion.token, which identifies the deletion to confirm.'
                            minLength: 1
                            maxLength: 253
                          revisions:
                            type: array
                            description: 'For Promote: the revisions that you expect to deploy. If the promotion would deploy other revisions, the request is ignored. If omitted, the newest revisions are deployed.'
                            items:
                              type: string
                              description: A commit SHA (the first 7 characters are enough), a chart version or a digest.
                              minLength: 1
                              maxLength: 253
                            maxItems: 20
                          cluster:
                            type: string
                            description: A destination cluster, by name or server URL. The hold applies to all Applications on that cluster.
                            minLength: 1
                            maxLength: 253
                          by:
                            type: string
                            description: Who asked for this.
                            maxLength: 253
                          verified:
                            type: boolean
                            description: True if the admission policy had checked the name. Otherwise anyone may have written it.
                          via:
                            type: string
                            description: ArgoCD if the name is that of an Argo CD user, who acted through "rollingsync server".
                            enum:
                              - ArgoCD
                          reason:
                            type: string
                            description: Why this was asked for, as free text.
                            maxLength: 500
                          groups:
                            type: array
                            description: The verified groups of the person who asked.
                            items:
                              type: string
                              description: A group's name.
                              minLength: 1
                              maxLength: 253
                          id:
                            type: string
                            description: Identifies the entry of spec.requests that caused this action.
                          members:
                            type: string
                            description: "For an action on a step: a hash of the names of the step's Applications. The action stops applying if an Application joins or leaves the step."
                          withdrawn:
                            type: boolean
                            description: 'For an approval or a promotion: it no longer counts, since an earlier release was rolled back or aborted after it, or since the step may now deploy something else.'
                          givenFor:
                            type: integer
                            description: "For an approval of an earlier release: that release's number. The approval counts for this release too, since the step's manifests are the same."
                        required:
                          - action
                          - at
                    heldBack:
                      type: object
                      description: Newer commits or specs that are not rolled out, since they would bring back the change that was rolled back or aborted, or is about to be rolled back.
                      properties:
                        reason:
                          type: string
                          description: 'Rendering: their manifests are being compared with those of the release. SameManifests: they change nothing in the Applications that the release changed. PartialRevert: they revert the release in an earlier step, but a later step would still get its change. RenderingFailed: the manifests could not be compared.'
                          enum:
                            - Rendering
                            - SameManifests
                            - PartialRevert
                            - RenderingFailed
                        revisions:
                          type: array
                          description: The newest revision of each source that has moved on, for the first 5 sources. Empty if only the ApplicationSet's specs have changed.
                          items:
                            type: string
                            description: A commit, a chart version or a digest.
                        applications:
                          type: array
                          description: The first 5 Applications that would get the stopped change again.
                          items:
                            type: string
                            description: An Application's name.
                        specs:
                          type: string
                          description: A digest of the ApplicationSet's specs, if they are not the release's.
                        cause:
                          type: string
                          description: 'For RenderingFailed: the Application and its error.'
                      required:
                        - reason
                        - revisions
                    unchangedAt:
                      type: array
                      description: 'With pinRevisions, and in a halted lane: newer revisions that change no manifest of the Applications that the release has reached, and so start no release. At most 5 are listed.'
                      items:
                        type: string
                        description: A commit, a chart version or a digest.
                    continuesFrom:
                      type: string
                      description: 'Set if this release carries on the changes of earlier, unfinished releases: when the first of those started. A rollback undoes every change since this time.'
                      format: date-time
                    outdatedAt:
                      type: string
                      description: 'In a pipeline: the earliest time at which the set can have had other specs than this release. It dates what a prerequisite on this release lacks.'
                      format: date-time
                    approvalFrom:
                      type: integer
                      description: Set after a rollback whose change this release may still hold, or if the set was split into lanes while its release was held up. From this step on, the first step that the release changes needs an approval.
                    approvalCause:
                      type: string
                      description: Why approvalFrom is set, unless a rollback or an abort is the cause.
                      enum:
                        - SplitIntoLanes
                    verdict:
                      type: object
                      description: Where this release stands, while other releases are in flight too. The phase, reason, message and step of the status are those of the release that most needs attention.
                      properties:
                        phase:
                          type: string
                          description: As status.phase.
                          enum:
                            - Progressing
                            - Waiting
                            - Halted
                            - Completed
                        reason:
                          type: string
                          description: As status.reason.
                        message:
                          type: string
                          description: As status.message.
                        step:
                          type: integer
                          description: As status.step.
                      required:
                        - phase
                        - reason
                        - message
                  required:
                    - id
                    - cause
                    - startedAt
                    - sources
                    - steps
                    - takeovers
                earlierReleases:
                  type: array
                  description: 'With onNewRelease: Pipeline: the older releases that a step is on or may still take, newest first. Each has the fields of status.release.'
                  items:
                    type: object
                    description: 'A release is what the ApplicationSet should run: a spec for each Application, and a revision for each source. status.release is the newest.'
                    properties:
                      id:
                        type: integer
                        description: The release's number. The first release is 1.
                      cause:
                        type: string
                        description: "Why the release started. Initial: the controller saw the ApplicationSet for the first time. Spec: an Application's spec changed. Commit: a source has a new revision. MovedUp: an earlier step was Synced only at a newer revision, so the rollout moved on to that revision. Dependant: an ApplicationSet that depends on this one is waiting for a commit. Regrouped: Applications came from another lane."
                        enum:
                          - Initial
                          - Spec
                          - Commit
                          - MovedUp
                          - Dependant
                          - Regrouped
                      startedAt:
                        type: string
                        description: When the release started.
                        format: date-time
                      askedAt:
                        type: string
                        description: When the repositories were asked for its revisions, if that was before they answered.
                        format: date-time
                      resolvedAt:
                        type: string
                        description: When its revisions were the newest, if that was before it started.
                        format: date-time
                      unproven:
                        type: boolean
                        description: True if the release is complete, but Argo CD reported an Application as Synced only at a newer revision. That revision may be a revert, so the release's own revision may never have run there.
                      sources:
                        type: array
                        description: The revision of each source. Every sync of the release uses these revisions.
                        items:
                          type: object
                          description: A repository or Helm chart, and the revision that its targetRevision resolved to.
                          properties:
                            repoURL:
                              type: string
                              description: The repository's URL, without credentials.
                            chart:
                              type: string
                              description: The chart's name, if the source is a Helm chart.
                            targetRevision:
                              type: string
                              description: The branch, tag or version range that the Applications track, followed by their tagPrefix if they have one.
                            revision:
                              type: string
                              description: The commit, chart version or digest that targetRevision resolved to.
                            resolvedAt:
                              type: string
                              description: When it was resolved, if that was before the release's other sources, as when lanes are regrouped.
                              format: date-time
                          required:
                            - repoURL
                            - targetRevision
                            - revision
                      steps:
                        type: array
                        description: The steps that have started.
                        items:
                          type: object
                          description: When a step started and finished.
                          properties:
                            step:
                              type: integer
                              description: The step's number. The first step is 1.
                            startedAt:
                              type: string
                              description: When the step started.
                              format: date-time
                            finishedAt:
                              type: string
                              description: When the step finished successfully.
                              format: date-time
                            failedCheck:
                              type: string
                              description: Why one of the step's checks failed. The failure halts the rollout until a retry or the next release.
                          required:
                            - step
                            - startedAt
                      tolerated:
                        type: array
                        description: The failed Applications that the release went on without, because maxFailures allowed it. At most 20 are listed.
                        items:
                          type: string
                          description: An Application's name.
                      actions:
                        type: array
                        description: The approvals, pauses, rollbacks and other actions during the release, oldest first.
                        items:
                          type: object
                          description: A request, a pause or a hold that the controller carried out, or an automatic rollback.
                          properties:
                            action:
                              type: string
                              description: What was done. ProposePromotion is a Promote request that had no effect yet, since more approvers had to ask for the same.
                              enum:
                                - Approve
                                - ApproveDeletions
                                - Promote
                                - Skip
                                - Retry
                                - Abort
                                - Rollback
                                - RetryRollback
                                - Redeploy
                                - ProposePromotion
                                - Pause
                                - Resume
                                - Hold
                                - Unhold
                            at:
                              type: string
                              description: When the controller carried out the action.
                              format: date-time
                            step:
                              type: integer
                              description: 'The number of the step to approve or promote. For Rollback with to: the first step that returns. The first step is 1.'
                              minimum: 1
                            to:
                              type: integer
                              description: 'For Rollback: the release to return to, from status.storedReleases. If omitted, the Applications return to what they ran before this release.'
                              minimum: 1
                            application:
                              type: string
                              description: The name of the Application that the action applies to, such as the Application to skip or promote.
                              minLength: 1
                              maxLength: 253
                            token:
                              type: string
                              description: 'For ApproveDeletions: the value of status.heldDeletion.token, which identifies the deletion to confirm.'
                              minLength: 1
                              maxLength: 253
                            revisions:
                              type: array
                              description: 'For Promote: the revisions that you expect to deploy. If the promotion would deploy other revisions, the request is ignored. If omitted, the newest revisions are deployed.'
                              items:
                                type: string
                                description: A commit SHA (the first 7 characters are enough), a chart version or a digest.
                                minLength: 1
                                maxLength: 253
                              maxItems: 20
                            cluster:
                              type: string
                              description: A destination cluster, by name or server URL. The hold applies to all Applications on that cluster.
                              minLength: 1
                              maxLength: 253
                            by:
                              type: string
                              description: Who asked for this.
                              maxLength: 253
                            verified:
                              type: boolean
                              description: True if the admission policy had checked the name. Otherwise anyone may have written it.
                            via:
                              type: string
                              description: ArgoCD if the name is that of an Argo CD user, who acted through "rollingsync server".
                              enum:
                                - ArgoCD
                            reason:
                              type: string
                              description: Why this was asked for, as free text.
                              maxLength: 500
                            groups:
                              type: array
                              description: The verified groups of the person who asked.
                              items:
                                type: string
                                description: A group's name.
                                minLength: 1
                                maxLength: 253
                            id:
                              type: string
                              description: Identifies the entry of spec.requests that caused this action.
                            members:
                              type: string
                              description: "For an action on a step: a hash of the names of the step's Applications. The action stops applying if an Application joins or leaves the step."
                            withdrawn:
                              type: boolean
                              description: 'For an approval or a promotion: it no longer counts, since an earlier release was rolled back or aborted after it, or since the step may now deploy something else.'
                            givenFor:
                              type: integer
                              description: "For an approval of an earlier release: that release's number. The approval counts for this release too, since the step's manifests are the same."
                          required:
                            - action
                            - at
                      omittedActions:
                        type: integer
                        description: How many older actions have been left out of actions, to keep this object small.
                      completedAt:
                        type: string
                        description: When the release finished its last step.
                        format: date-time
                      halt:
                        type: string
                        description: Why the release is halted. This can differ from status.message, which may report a problem with the whole ApplicationSet instead.
                      failingSince:
                        type: string
                        description: "When the current failure began, if the policy has onFailure: Rollback. The policy's rollbackAfter counts from this time."
                        format: date-time
                      takeovers:
                        type: integer
                        description: How many releases in a row, just before this release, were replaced by a newer release while still in progress.
                      generatorSources:
                        type: array
                        description: The commits at which the ApplicationSet's git generators were read for this release.
                        items:
                          type: object
                          description: A repository or Helm chart, and the revision that its targetRevision resolved to.
                          properties:
                            repoURL:
                              type: string
                              description: The repository's URL, without credentials.
                            chart:
                              type: string
                              description: The chart's name, if the source is a Helm chart.
                            targetRevision:
                              type: string
                              description: The branch, tag or version range that the Applications track, followed by their tagPrefix if they have one.
                            revision:
                              type: string
                              description: The commit, chart version or digest that targetRevision resolved to.
                            resolvedAt:
                              type: string
                              description: When it was resolved, if that was before the release's other sources, as when lanes are regrouped.
                              format: date-time
                          required:
                            - repoURL
                            - targetRevision
                            - revision
                      generatorsReadAt:
                        type: string
                        description: When the git generators were first read at those commits.
                        format: date-time
                      voidRequests:
                        type: array
                        description: The entries of spec.requests that did not apply when the controller first saw them. They are ignored for good.
                        items:
                          type: string
                          description: Identifies a request.
                      earlierApprovals:
                        type: array
                        description: Approvals of earlier releases, until the step's manifests have been compared. If those are the same, the approval moves to actions.
                        items:
                          type: object
                          description: A request, a pause or a hold that the controller carried out, or an automatic rollback.
                          properties:
                            action:
                              type: string
                              description: What was done. ProposePromotion is a Promote request that had no effect yet, since more approvers had to ask for the same.
                              enum:
                                - Approve
                                - ApproveDeletions
                                - Promote
                                - Skip
                                - Retry
                                - Abort
                                - Rollback
                                - RetryRollback
                                - Redeploy
                                - ProposePromotion
                                - Pause
                                - Resume
                                - Hold
                                - Unhold
                            at:
                              type: string
                              description: When the controller carried out the action.
                              format: date-time
                            step:
                              type: integer
                              description: 'The number of the step to approve or promote. For Rollback with to: the first step that returns. The first step is 1.'
                              minimum: 1
                            to:
                              type: integer
                              description: 'For Rollback: the release to return to, from status.storedReleases. If omitted, the Applications return to what they ran before this release.'
                              minimum: 1
                            application:
                              type: string
                              description: The name of the Application that the action applies to, such as the Application to skip or promote.
                              minLength: 1
                              maxLength: 253
                            token:
                              type: string
                              description: 'For ApproveDeletions: the value of status.heldDeletion.token, which identifies the deletion to confirm.'
                              minLength: 1
                              maxLength: 253
                            revisions:
                              type: array
                              description: 'For Promote: the revisions that you expect to deploy. If the promotion would deploy other revisions, the request is ignored. If omitted, the newest revisions are deployed.'
                              items:
                                type: string
                                description: A commit SHA (the first 7 characters are enough), a chart version or a digest.
                                minLength: 1
                                maxLength: 253
                              maxItems: 20
                            cluster:
                              type: string
                              description: A destination cluster, by name or server URL. The hold applies to all Applications on that cluster.
                              minLength: 1
                              maxLength: 253
                            by:
                              type: string
                              description: Who asked for this.
                              maxLength: 253
                            verified:
                              type: boolean
                              description: True if the admission policy had checked the name. Otherwise anyone may have written it.
                            via:
                              type: string
                              description: ArgoCD if the name is that of an Argo CD user, who acted through "rollingsync server".
                              enum:
                                - ArgoCD
                            reason:
                              type: string
                              description: Why this was asked for, as free text.
                              maxLength: 500
                            groups:
                              type: array
                              description: The verified groups of the person who asked.
                              items:
                                type: string
                                description: A group's name.
                                minLength: 1
                                maxLength: 253
                            id:
                              type: string
                              description: Identifies the entry of spec.requests that caused this action.
                            members:
                              type: string
                              description: "For an action on a step: a hash of the names of the step's Applications. The action stops applying if an Application joins or leaves the step."
                            withdrawn:
                              type: boolean
                              description: 'For an approval or a promotion: it no longer counts, since an earlier release was rolled back or aborted after it, or since the step may now deploy something else.'
                            givenFor:
                              type: integer
                              description: "For an approval of an earlier release: that release's number. The approval counts for this release too, since the step's manifests are the same."
                          required:
                            - action
                            - at
                      heldBack:
                        type: object
                        description: Newer commits or specs that are not rolled out, since they would bring back the change that was rolled back or aborted, or is about to be rolled back.
                        properties:
                          reason:
                            type: string
                            description: 'Rendering: their manifests are being compared with those of the release. SameManifests: they change nothing in the Applications that the release changed. PartialRevert: they revert the release in an earlier step, but a later step would still get its change. RenderingFailed: the manifests could not be compared.'
                            enum:
                              - Rendering
                              - SameManifests
                              - PartialRevert
                              - RenderingFailed
                          revisions:
                            type: array
                            description: The newest revision of each source that has moved on, for the first 5 sources. Empty if only the ApplicationSet's specs have changed.
                            items:
                              type: string
                              description: A commit, a chart version or a digest.
                          applications:
                            type: array
                            description: The first 5 Applications that would get the stopped change again.
                            items:
                              type: string
                              description: An Application's name.
                          specs:
                            type: string
                            description: A digest of the ApplicationSet's specs, if they are not the release's.
                          cause:
                            type: string
                            description: 'For RenderingFailed: the Application and its error.'
                        required:
                          - reason
                          - revisions
                      unchangedAt:
                        type: array
                        description: 'With pinRevisions, and in a halted lane: newer revisions that change no manifest of the Applications that the release has reached, and so start no release. At most 5 are listed.'
                        items:
                          type: string
                          description: A commit, a chart version or a digest.
                      continuesFrom:
                        type: string
                        description: 'Set if this release carries on the changes of earlier, unfinished releases: when the first of those started. A rollback undoes every change since this time.'
                        format: date-time
                      outdatedAt:
                        type: string
                        description: 'In a pipeline: the earliest time at which the set can have had other specs than this release. It dates what a prerequisite on this release lacks.'
                        format: date-time
                      approvalFrom:
                        type: integer
                        description: Set after a rollback whose change this release may still hold, or if the set was split into lanes while its release was held up. From this step on, the first step that the release changes needs an approval.
                      approvalCause:
                        type: string
                        description: Why approvalFrom is set, unless a rollback or an abort is the cause.
                        enum:
                          - SplitIntoLanes
                      verdict:
                        type: object
                        description: Where this release stands, while other releases are in flight too. The phase, reason, message and step of the status are those of the release that most needs attention.
                        properties:
                          phase:
                            type: string
                            description: As status.phase.
                            enum:
                              - Progressing
                              - Waiting
                              - Halted
                              - Completed
                          reason:
                            type: string
                            description: As status.reason.
                          message:
                            type: string
                            description: As status.message.
                          step:
                            type: integer
                            description: As status.step.
                        required:
                          - phase
                          - reason
                          - message
                    required:
                      - id
                      - cause
                      - startedAt
                      - sources
                      - steps
                      - takeovers
                stages:
                  type: array
                  description: Which release each step is on.
                  items:
                    type: object
                    description: The releases of one step.
                    properties:
                      step:
                        type: integer
                        description: The step's number.
                      release:
                        type: integer
                        description: 'The release that the step works on or is offered. Omitted if that is status.release, as it always is unless the policy has onNewRelease: Pipeline.'
                      runs:
                        type: integer
                        description: The newest release that the step has begun or passed, or the release that a rollback returned it to.
                      ranBefore:
                        type: integer
                        description: The last release that the step had passed before it began that one.
                      returnedFrom:
                        type: integer
                        description: The release that the step was rolled back from, until it begins another.
                      continuesFrom:
                        type: string
                        description: 'Set if the step gave up an unfinished release for this one: when that release started. A rollback undoes every change to the step since this time.'
                        format: date-time
                    required:
                      - step
                storedReleases:
                  type: array
                  description: The releases that "rollingsync rollback --to" can return to, newest first.
                  items:
                    type: object
                    description: A release whose specs and revisions are stored, so that a step can take it or return to it.
                    properties:
                      id:
                        type: integer
                        description: The release's number.
                      startedAt:
                        type: string
                        description: When the release started.
                        format: date-time
                      revision:
                        type: string
                        description: The revision of the release's first source.
                      snapshot:
                        type: string
                        description: Identifies the ReleaseSnapshot that holds it.
                      passed:
                        type: array
                        description: The steps that have passed it.
                        items:
                          type: integer
                          description: A step's number.
                      untried:
                        type: array
                        description: Those of the passed steps in which it never ran, since their Applications were skipped, held or left behind. They cannot return to it.
                        items:
                          type: integer
                          description: A step's number.
                    required:
                      - id
                      - startedAt
                      - snapshot
                      - passed
                steps:
                  type: array
                  description: The progress of every step, in order.
                  items:
                    type: object
                    description: The progress of one step.
                    properties:
                      step:
                        type: integer
                        description: The step's number. The first step is 1.
                      release:
                        type: integer
                        description: The newest release that the step has begun or passed, or the release that a rollback returned it to. Omitted if there is none yet.
                      queued:
                        type: array
                        description: The releases that the step may take next, since all steps before it have passed them, newest first. Present, even if empty, only while the set is pipelined.
                        items:
                          type: integer
                          description: A release's number.
                      total:
                        type: integer
                        description: The number of Applications in the step.
                      passed:
                        type: integer
                        description: The number of Applications that have passed, which normally means that they are Synced and Healthy at the release.
                      updating:
                        type: integer
                        description: The number of Applications whose update has started, and that have not passed yet.
                      failed:
                        type: integer
                        description: The number of Applications that have failed and need a fix.
                      blocked:
                        type: integer
                        description: How many of the failed Applications have no failure of their own, and only require one that has failed. Omitted if there are none.
                      unhealthy:
                        type: integer
                        description: The number of Applications that are Degraded, whose last sync failed, or that Argo CD can't compare, whether or not they have passed the release. Omitted if there are none.
                      maxUpdate:
                        type: integer
                        description: How many of the step's Applications may be updating at the same time.
                      waves:
                        type: integer
                        description: How many waves the step has. Omitted if it has only one.
                      wave:
                        type: integer
                        description: The wave whose turn it is, from 1. Omitted unless the step is open and has several.
                      gates:
                        type: array
                        description: What the RolloutPolicy requires of the step.
                        items:
                          type: string
                          description: A requirement, such as "approval", "soak 10m" or "check errors".
                      approvers:
                        type: array
                        description: One entry for each of the approvers settings of the RolloutPolicy that apply to the step. The step needs all of them.
                        items:
                          type: object
                          description: Who may approve a step, and who has approved the release that the step is on.
                          properties:
                            users:
                              type: array
                              description: These people count.
                              items:
                                type: string
                                description: A user name, in Kubernetes or in Argo CD.
                                minLength: 1
                                maxLength: 253
                              maxItems: 100
                            groups:
                              type: array
                              description: The members of these groups count.
                              items:
                                type: string
                                description: A group's name.
                                minLength: 1
                                maxLength: 253
                              maxItems: 20
                            minimum:
                              type: integer
                              description: How many people must approve. The default is 1.
                              minimum: 1
                              maximum: 20
                            approvedBy:
                              type: array
                              description: Those of them who have approved.
                              items:
                                type: string
                                description: A verified user name.
                            missing:
                              type: integer
                              description: How many more must approve.
                          required:
                            - minimum
                            - approvedBy
                            - missing
                blockers:
                  type: array
                  description: Up to 20 of the Applications that the rollout waits for, the most serious first.
                  items:
                    type: object
                    description: An Application that the rollout waits for.
                    properties:
                      name:
                        type: string
                        description: The Application's name.
                      step:
                        type: integer
                        description: The number of the Application's step, or -1 if no step selects the Application.
                      reason:
                        type: string
                        description: Why the rollout waits for the Application, as one CamelCase word, such as Degraded.
                      message:
                        type: string
                        description: Why the rollout waits for the Application, and what you can do about it. Omitted if the reason says it all.
                      failedPrerequisite:
                        type: string
                        description: 'With the reason PrerequisiteFailed: the required Application at the end of the chain, which is the one to look at.'
                degraded:
                  type: array
                  description: Up to 5 Degraded Applications whose cause Argo CD does not store, and that the controller found by reading the Application's workloads.
                  items:
                    type: object
                    description: Why an Application is Degraded.
                    properties:
                      name:
                        type: string
                        description: The Application's name.
                      cause:
                        type: string
                        description: The workloads that have failed, and what their conditions say.
                    required:
                      - name
                      - cause
                warnings:
                  type: array
                  description: Problems that deserve a look, but do not block the rollout.
                  items:
                    type: object
                    description: A warning.
                    properties:
                      reason:
                        type: string
                        description: The kind of warning, as one CamelCase word, such as EmptyStep.
                      message:
                        type: string
                        description: The warning, for people to read.
                      lane:
                        type: string
                        description: "In the status of a set with lanes: the first lane that has this warning, unless it is the whole set's."
                policy:
                  type: string
                  description: "The name of the RolloutPolicy in use: the policy that the ApplicationSet names, or the controller's default policy."
                policySteps:
                  type: array
                  description: The policy's rollingSync.steps, if the ApplicationSet has none of its own. They are kept while the policy is missing or invalid, or has lost them. The list is empty until the policy has been read.
                  items:
                    type: object
                    description: A step, as in an ApplicationSet's strategy.
                    properties:
                      matchExpressions:
                        type: array
                        description: The step selects the Applications whose labels match all of these. Without any, it selects all that are left.
                        items:
                          type: object
                          description: A condition on one label.
                          properties:
                            key:
                              type: string
                              description: The label's name.
                              minLength: 1
                              maxLength: 317
                            operator:
                              type: string
                              description: An Application without the label matches NotIn.
                              enum:
                                - In
                                - NotIn
                            values:
                              type: array
                              description: The label's values.
                              items:
                                type: string
                                description: A value.
                                maxLength: 63
                              minItems: 1
                              maxItems: 1000
                          required:
                            - key
                            - operator
                            - values
                        maxItems: 20
                      maxUpdate:
                        description: "How many of the step's Applications may be updating at the same time: a number, or a percentage such as 25%. The default is all."
                        x-kubernetes-int-or-string: true
                        pattern: ^([0-9]{1,9}|(100|[0-9]{1,2})%)$
                        minimum: 0
                invalidPolicy:
                  type: object
                  description: 'While the reason is InvalidPolicy: the RolloutPolicy that the controller looked at.'
                  properties:
                    namespace:
                      type: string
                      description: The policy's namespace.
                    version:
                      type: string
                      description: The policy's uid and generation. Absent if there was no such policy.
                  required:
                    - namespace
                controller:
                  type: object
                  description: The controller that wrote this status. The commands use it to tell whether the set is still served.
                  properties:
                    lease:
                      type: string
                      description: The Lease that the controller holds, as namespace/name. Absent without leader election.
                    onlyManaged:
                      type: boolean
                      description: True if the controller takes only the sets that have opted in.
                    shardSelector:
                      type: string
                      description: The label selector of the sets that the controller takes.
                paused:
                  type: boolean
                  description: True once the controller has put spec.paused into effect.
                pause:
                  type: object
                  description: Since when the rollout is paused, by whom and why.
                  properties:
                    at:
                      type: string
                      description: When the controller put the pause into effect.
                      format: date-time
                    by:
                      type: string
                      description: Who asked for this.
                      maxLength: 253
                    verified:
                      type: boolean
                      description: True if the admission policy had checked the name. Otherwise anyone may have written it.
                    via:
                      type: string
                      description: ArgoCD if the name is that of an Argo CD user, who acted through "rollingsync server".
                      enum:
                        - ArgoCD
                    reason:
                      type: string
                      description: Why this was asked for, as free text.
                      maxLength: 500
                lanePaused:
                  type: boolean
                  description: "Only in a LaneRollout: true if the lane's own spec.paused is in effect, whether or not its set is paused too."
                holds:
                  type: array
                  description: Applications that the rollout neither changes nor waits for. A hold lasts across releases, until it is removed from spec.holds.
                  items:
                    type: object
                    description: A hold on one Application, or on all Applications on one cluster. Set either application or cluster.
                    properties:
                      application:
                        type: string
                        description: The name of the Application to hold.
                        minLength: 1
                        maxLength: 253
                      cluster:
                        type: string
                        description: A destination cluster, by name or server URL. The hold applies to all Applications on that cluster.
                        minLength: 1
                        maxLength: 253
                      by:
                        type: string
                        description: Who asked for this, as free text. It is not verified. If user is set, the two must be the same.
                        maxLength: 253
                      user:
                        type: string
                        description: Your user name, as "kubectl auth whoami" shows it. Where the admission policy is installed, it refuses any other name.
                        minLength: 1
                        maxLength: 253
                      via:
                        type: string
                        description: ArgoCD if the name is that of an Argo CD user, who acted through "rollingsync server".
                        enum:
                          - ArgoCD
                      reason:
                        type: string
                        description: Why this was asked for, as free text.
                        maxLength: 500
                    x-kubernetes-validations:
                      - rule: has(self.application) != has(self.cluster)
                        message: name either an application or a cluster
                  maxItems: 500
                soakEndsAt:
                  type: string
                  description: When the current step's soak will end, if its Applications stay Healthy.
                  format: date-time
                heldDeletion:
                  type: object
                  description: Set while Applications are due to be deleted, and a person must confirm that first, for example with "rollingsync approve --deletions".
                  properties:
                    token:
                      type: string
                      description: Identifies this deletion. To confirm the deletion, give this token in an ApproveDeletions request.
                    count:
                      type: integer
                      description: The number of Applications that would be deleted.
                setDeleted:
                  type: boolean
                  description: True if the ApplicationSet has been deleted, and some of its Applications still exist.
                history:
                  type: array
                  description: The last 10 releases that are no longer in flight, newest first.
                  items:
                    type: object
                    description: A past release. It keeps its first 5 sources, its last 40 approvals, promotions, aborts and rollbacks, and its last 20 other actions.
                    properties:
                      id:
                        type: integer
                        description: The release's number. The first release is 1.
                      cause:
                        type: string
                        description: "Why the release started. Initial: the controller saw the ApplicationSet for the first time. Spec: an Application's spec changed. Commit: a source has a new revision. MovedUp: an earlier step was Synced only at a newer revision, so the rollout moved on to that revision. Dependant: an ApplicationSet that depends on this one is waiting for a commit. Regrouped: Applications came from another lane."
                        enum:
                          - Initial
                          - Spec
                          - Commit
                          - MovedUp
                          - Dependant
                          - Regrouped
                      startedAt:
                        type: string
                        description: When the release started.
                        format: date-time
                      askedAt:
                        type: string
                        description: When the repositories were asked for its revisions, if that was before they answered.
                        format: date-time
                      resolvedAt:
                        type: string
                        description: When its revisions were the newest, if that was before it started.
                        format: date-time
                      unproven:
                        type: boolean
                        description: True if the release is complete, but Argo CD reported an Application as Synced only at a newer revision. That revision may be a revert, so the release's own revision may never have run there.
                      sources:
                        type: array
                        description: The revision of each source. Every sync of the release uses these revisions.
                        items:
                          type: object
                          description: A repository or Helm chart, and the revision that its targetRevision resolved to.
                          properties:
                            repoURL:
                              type: string
                              description: The repository's URL, without credentials.
                            chart:
                              type: string
                              description: The chart's name, if the source is a Helm chart.
                            targetRevision:
                              type: string
                              description: The branch, tag or version range that the Applications track, followed by their tagPrefix if they have one.
                            revision:
                              type: string
                              description: The commit, chart version or digest that targetRevision resolved to.
                            resolvedAt:
                              type: string
                              description: When it was resolved, if that was before the release's other sources, as when lanes are regrouped.
                              format: date-time
                          required:
                            - repoURL
                            - targetRevision
                            - revision
                      steps:
                        type: array
                        description: The steps that have started.
                        items:
                          type: object
                          description: When a step started and finished.
                          properties:
                            step:
                              type: integer
                              description: The step's number. The first step is 1.
                            startedAt:
                              type: string
                              description: When the step started.
                              format: date-time
                            finishedAt:
                              type: string
                              description: When the step finished successfully.
                              format: date-time
                            failedCheck:
                              type: string
                              description: Why one of the step's checks failed. The failure halts the rollout until a retry or the next release.
                          required:
                            - step
                            - startedAt
                      tolerated:
                        type: array
                        description: The failed Applications that the release went on without, because maxFailures allowed it. At most 20 are listed.
                        items:
                          type: string
                          description: An Application's name.
                      actions:
                        type: array
                        description: The approvals, pauses, rollbacks and other actions during the release, oldest first.
                        items:
                          type: object
                          description: A request, a pause or a hold that the controller carried out, or an automatic rollback.
                          properties:
                            action:
                              type: string
                              description: What was done. ProposePromotion is a Promote request that had no effect yet, since more approvers had to ask for the same.
                              enum:
                                - Approve
                                - ApproveDeletions
                                - Promote
                                - Skip
                                - Retry
                                - Abort
                                - Rollback
                                - RetryRollback
                                - Redeploy
                                - ProposePromotion
                                - Pause
                                - Resume
                                - Hold
                                - Unhold
                            at:
                              type: string
                              description: When the controller carried out the action.
                              format: date-time
                            step:
                              type: integer
                              description: 'The number of the step to approve or promote. For Rollback with to: the first step that returns. The first step is 1.'
                              minimum: 1
                            to:
                              type: integer
                              description: 'For Rollback: the release to return to, from status.storedReleases. If omitted, the Applications return to what they ran before this release.'
                              minimum: 1
                            application:
                              type: string
                              description: The name of the Application that the action applies to, such as the Application to skip or promote.
                              minLength: 1
                              maxLength: 253
                            token:
                              type: string
                              description: 'For ApproveDeletions: the value of status.heldDeletion.token, which identifies the deletion to confirm.'
                              minLength: 1
                              maxLength: 253
                            revisions:
                              type: array
                              description: 'For Promote: the revisions that you expect to deploy. If the promotion would deploy other revisions, the request is ignored. If omitted, the newest revisions are deployed.'
                              items:
                                type: string
                                description: A commit SHA (the first 7 characters are enough), a chart version or a digest.
                                minLength: 1
                                maxLength: 253
                              maxItems: 20
                            cluster:
                              type: string
                              description: A destination cluster, by name or server URL. The hold applies to all Applications on that cluster.
                              minLength: 1
                              maxLength: 253
                            by:
                              type: string
                              description: Who asked for this.
                              maxLength: 253
                            verified:
                              type: boolean
                              description: True if the admission policy had checked the name. Otherwise anyone may have written it.
                            via:
                              type: string
                              description: ArgoCD if the name is that of an Argo CD user, who acted through "rollingsync server".
                              enum:
                                - ArgoCD
                            reason:
                              type: string
                              description: Why this was asked for, as free text.
                              maxLength: 500
                            groups:
                              type: array
                              description: The verified groups of the person who asked.
                              items:
                                type: string
                                description: A group's name.
                                minLength: 1
                                maxLength: 253
                            id:
                              type: string
                              description: Identifies the entry of spec.requests that caused this action.
                            members:
                              type: string
                              description: "For an action on a step: a hash of the names of the step's Applications. The action stops applying if an Application joins or leaves the step."
                            withdrawn:
                              type: boolean
                              description: 'For an approval or a promotion: it no longer counts, since an earlier release was rolled back or aborted after it, or since the step may now deploy something else.'
                            givenFor:
                              type: integer
                              description: "For an approval of an earlier release: that release's number. The approval counts for this release too, since the step's manifests are the same."
                          required:
                            - action
                            - at
                      omittedActions:
                        type: integer
                        description: How many older actions have been left out of actions, to keep this object small.
                      outcome:
                        type: string
                        description: How the release ended. Superseded means that a newer release replaced it before it was complete.
                        enum:
                          - Completed
                          - Halted
                          - Superseded
                          - Aborted
                          - RolledBack
                      finishedAt:
                        type: string
                        description: When the release ended.
                        format: date-time
                      message:
                        type: string
                        description: Why the release halted, if it did.
                    required:
                      - id
                      - cause
                      - startedAt
                      - sources
                      - steps
                      - outcome
                      - finishedAt
                revisionInfo:
                  type: array
                  description: The subject, author and link of the first 5 sources of each release in flight and of each past release. A revision is missing until the repo-server has described it.
                  items:
                    type: object
                    description: What a commit, a chart version or an OCI artifact says about itself. Its author wrote this text, and nothing verifies it.
                    properties:
                      repoURL:
                        type: string
                        description: The repository's URL, as in the release's sources.
                      chart:
                        type: string
                        description: The chart's name, if the source is a Helm chart.
                      revision:
                        type: string
                        description: The commit, chart version or digest.
                      subject:
                        type: string
                        description: The first line of the commit's message, or of the chart's or artifact's description.
                      author:
                        type: string
                        description: The name of the commit's or artifact's author, or of the chart's first maintainer.
                      date:
                        type: string
                        description: When the commit was authored, or the artifact was created.
                        format: date-time
                      link:
                        type: string
                        description: The commit's web page, the chart's home page or the artifact's source, as an http or https URL.
                    required:
                      - repoURL
                      - revision
                conditions:
                  type: array
                  description: The same conditions as on the ApplicationSet, and a Completed condition.
                  items:
                    type: object
                    description: A standard Kubernetes condition.
                    properties:
                      type:
                        type: string
                        description: The condition's type, such as Completed.
                      status:
                        type: string
                        description: Whether the condition is true.
                        enum:
                          - 'True'
                          - 'False'
                          - Unknown
                      reason:
                        type: string
                        description: Why the condition has this status, as one CamelCase word.
                      message:
                        type: string
                        description: Why the condition has this status, for people to read.
                      lastTransitionTime:
                        type: string
                        description: When the status or the reason last changed.
                        format: date-time
                    required:
                      - type
                      - status
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                standings:
                  type: string
                  description: The step and the state of every Application, in an internal format. For a large rollout it names RolloutPieces. Read it with "rollingsync status".
                ledger:
                  type: string
                  description: The controller's saved state for each Application, in an internal format. For a large rollout it names RolloutPieces. Do not edit it.
              required:
                - phase
                - reason
                - message
                - since
                - progress
                - steps
                - blockers
                - warnings
                - history
                - conditions
