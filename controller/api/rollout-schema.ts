/** The fields of an ApplicationSetRollout. `rollout.ts` derives the types from these schemas. */
import { ACTIONS, OUTCOMES, PHASES, RELEASE_CAUSES, REQUEST_ACTIONS } from './rollout.ts';
import { choice, fields, flag, integer, list, rules, text, time } from './schema.ts';

export const SOURCE = fields(
  'A repository or Helm chart, and the revision that its targetRevision resolved to.',
  {
    repoURL: text("The repository's URL, without credentials."),
    chart: text("The chart's name, if the source is a Helm chart."),
    targetRevision: text(
      'The branch, tag or version range that the Applications track, followed by their tagPrefix if they have one.',
    ),
    revision: text('The commit, chart version or digest that targetRevision resolved to.'),
  },
  ['repoURL', 'targetRevision', 'revision'],
);

export const DESCRIBED_REVISION = fields(
  'What a commit, a chart version or an OCI artifact says about itself. Its author wrote this text, and nothing verifies it.',
  {
    repoURL: text("The repository's URL, as in the release's sources."),
    chart: text("The chart's name, if the source is a Helm chart."),
    revision: text('The commit, chart version or digest.'),
    subject: text("The first line of the commit's message, or of the chart's or artifact's description."),
    author: text("The name of the commit's or artifact's author, or of the chart's first maintainer."),
    date: time('When the commit was authored, or the artifact was created.'),
    link: text("The commit's web page, the chart's home page or the artifact's source, as an http or https URL."),
  },
  ['repoURL', 'revision'],
);

const NAME = { minLength: 1, maxLength: 253 };
const SIGNATURE = {
  by: text("Who asked for this. The value is not verified; the API server's audit log records the real user.", {
    maxLength: 253,
  }),
  reason: text('Why this was asked for, as free text.', { maxLength: 500 }),
};
const SUBJECT = {
  step: integer(
    'The number of the step to approve or promote. For Rollback with to: the first step that returns. The first step is 1.',
    { minimum: 1 },
  ),
  to: integer(
    'For Rollback: the release to return to, from status.storedReleases. If omitted, the Applications return to what they ran before this release.',
    { minimum: 1 },
  ),
  application: text(
    'The name of the Application that the action applies to, such as the Application to skip or promote.',
    NAME,
  ),
  token: text(
    'For ApproveDeletions: the value of status.heldDeletion.token, which identifies the deletion to confirm.',
    NAME,
  ),
  revisions: list(
    'For Promote: the revisions that you expect to deploy. If the promotion would deploy other revisions, the request is ignored. If omitted, the newest revisions are deployed.',
    text('A commit SHA (the first 7 characters are enough), a chart version or a digest.', NAME),
    { maxItems: 20 },
  ),
};
const CLUSTER = text(
  'A destination cluster, by name or server URL. The hold applies to all Applications on that cluster.',
  NAME,
);

export const HOLD = fields(
  'A hold on one Application, or on all Applications on one cluster. Set either application or cluster.',
  { application: text('The name of the Application to hold.', NAME), cluster: CLUSTER, ...SIGNATURE },
  [],
  rules({ 'name either an application or a cluster': 'has(self.application) != has(self.cluster)' }),
);

const HOLDS = list(
  'Applications that the rollout neither changes nor waits for. A hold lasts across releases, until it is removed from spec.holds.',
  HOLD,
  { maxItems: 500 },
);

export const NOTE = fields(
  'Who paused or resumed the rollout, or lifted a hold, and why. A note changes nothing by itself.',
  {
    action: choice('The change that the note is about.', ['Pause', 'Resume', 'Unhold']),
    application: text('For Unhold: the Application whose hold was lifted.', NAME),
    cluster: text('For Unhold: the cluster whose hold was lifted.', NAME),
    generation: integer(
      'The metadata.generation that the change gives this object, which is one more than it had before. The note is never used for a later change.',
    ),
    ...SIGNATURE,
  },
  ['action', 'generation'],
);

export const PAUSE = fields('Since when the rollout is paused, by whom and why.', {
  at: time('When the controller put the pause into effect.'),
  ...SIGNATURE,
});

export const REQUEST = fields(
  'A one-time request, such as an approval or a retry.',
  {
    action: choice(
      "What to do. Approve lets a step that needs approval start. ApproveDeletions confirms status.heldDeletion. Promote updates a step or an Application ahead of its turn. Skip leaves an Application out of this release. Retry repeats failed syncs and checks, or resumes a release that was aborted or rolled back. Abort stops the release where it is. Rollback undoes the release. RetryRollback repeats a rollback's failed syncs. Redeploy rolls out again a release that was rolled back.",
      REQUEST_ACTIONS,
    ),
    release: integer(
      'The release that the request is for, from status.release.id or status.earlierReleases. The request is ignored if that release is no longer in flight. Required for every action except ApproveDeletions.',
    ),
    attempt: integer(
      'The attempt at the release that the request is for. Attempts count from 1, and a new attempt begins with each Abort or Rollback, and with the Retry or Redeploy that follows it. If set, the request is ignored during any other attempt.',
      { minimum: 1 },
    ),
    ...SUBJECT,
    at: time(
      'When the request was made. Identical requests are carried out only once, so change this time to repeat a request.',
    ),
    ...SIGNATURE,
  },
  ['action'],
  rules({
    'release is required': "self.action == 'ApproveDeletions' || has(self.release)",
    'ApproveDeletions needs a token': "self.action != 'ApproveDeletions' || has(self.token)",
    'Approve needs a step': "self.action != 'Approve' || has(self.step)",
    'only Rollback takes to': "self.action == 'Rollback' || !has(self.to)",
    'Skip needs an application': "self.action != 'Skip' || has(self.application)",
    'Promote needs either a step or an application':
      "self.action != 'Promote' || has(self.step) != has(self.application)",
  }),
);

export const ACTION = fields(
  'A request, a pause or a hold that the controller carried out, or an automatic rollback.',
  {
    action: choice('What was done.', ACTIONS),
    at: time('When the controller carried out the action.'),
    ...SUBJECT,
    cluster: CLUSTER,
    ...SIGNATURE,
    id: text('Identifies the entry of spec.requests that caused this action.'),
    members: text(
      "For an action on a step: a hash of the names of the step's Applications. The action stops applying if an Application joins or leaves the step.",
    ),
    withdrawn: flag(
      'For an approval: it no longer counts, since an earlier release was rolled back or aborted after it.',
    ),
    givenFor: integer(
      "For an approval of an earlier release: that release's number. The approval counts for this release too, since the step's manifests are the same.",
    ),
  },
  ['action', 'at'],
);

export const STEP_TIMES = fields(
  'When a step started and finished.',
  {
    step: integer("The step's number. The first step is 1."),
    startedAt: time('When the step started.'),
    finishedAt: time('When the step finished successfully.'),
    failedCheck: text(
      "Why one of the step's checks failed. The failure halts the rollout until a retry or the next release.",
    ),
  },
  ['step', 'startedAt'],
);

export const HELD_BACK = fields(
  'Newer commits or specs that are not rolled out, since they would bring back the change that was rolled back or aborted, or is about to be rolled back.',
  {
    reason: choice(
      'Rendering: their manifests are being compared with those of the release. SameManifests: they change nothing in the Applications that the release changed. PartialRevert: they revert the release in an earlier step, but a later step would still get its change. RenderingFailed: the manifests could not be compared.',
      ['Rendering', 'SameManifests', 'PartialRevert', 'RenderingFailed'],
    ),
    revisions: list(
      "The newest revision of each source that has moved on, for the first 5 sources. Empty if only the ApplicationSet's specs have changed.",
      text('A commit, a chart version or a digest.'),
    ),
    applications: list(
      'The first 5 Applications that would get the stopped change again.',
      text("An Application's name."),
    ),
    cause: text('For RenderingFailed: the Application and its error.'),
  },
  ['reason', 'revisions'],
);

const RELEASE_FIELDS = {
  id: integer("The release's number. The first release is 1."),
  cause: choice(
    "Why the release started. Initial: the controller saw the ApplicationSet for the first time. Spec: an Application's spec changed. Commit: a source has a new revision. MovedUp: an earlier step was Synced only at a newer revision, so the rollout moved on to that revision. Dependant: an ApplicationSet that depends on this one is waiting for a commit.",
    RELEASE_CAUSES,
  ),
  startedAt: time('When the release started.'),
  unproven: flag(
    "True if the release is complete, but Argo CD reported an Application as Synced only at a newer revision. That revision may be a revert, so the release's own revision may never have run there.",
  ),
  sources: list('The revision of each source. Every sync of the release uses these revisions.', SOURCE),
  steps: list('The steps that have started.', STEP_TIMES),
  actions: list('The approvals, pauses, rollbacks and other actions during the release, oldest first.', ACTION),
  omittedActions: integer('How many older actions have been left out of actions, to keep this object small.'),
};
const IN_EVERY_RELEASE = ['id', 'cause', 'startedAt', 'sources', 'steps'] as const;

export const RELEASE_VERDICT = fields(
  'Where this release stands, while other releases are in flight too. The phase, reason, message and step of the status are those of the release that most needs attention.',
  {
    phase: choice('As status.phase.', PHASES),
    reason: text('As status.reason.'),
    message: text('As status.message.'),
    step: integer('As status.step.'),
  },
  ['phase', 'reason', 'message'],
);

export const RELEASE = fields(
  'A release is what the ApplicationSet should run: a spec for each Application, and a revision for each source. status.release is the newest.',
  {
    ...RELEASE_FIELDS,
    completedAt: time('When the release finished its last step.'),
    halt: text(
      'Why the release is halted. This can differ from status.message, which may report a problem with the whole ApplicationSet instead.',
    ),
    failingSince: time(
      "When the current failure began, if the policy has onFailure: Rollback. The policy's rollbackAfter counts from this time.",
    ),
    takeovers: integer(
      'How many releases in a row, just before this release, were replaced by a newer release while still in progress.',
    ),
    generatorSources: list(
      "The commits at which the ApplicationSet's git generators were read for this release.",
      SOURCE,
    ),
    voidRequests: list(
      'The entries of spec.requests that did not apply when the controller first saw them. They are ignored for good.',
      text('Identifies a request.'),
    ),
    earlierApprovals: list(
      "Approvals of earlier releases, until the step's manifests have been compared. If those are the same, the approval moves to actions.",
      ACTION,
    ),
    heldBack: HELD_BACK,
    unchangedAt: list(
      'With pinRevisions: newer revisions that change no manifest of the Applications that the release has reached, and so start no release. At most 5 are listed.',
      text('A commit, a chart version or a digest.'),
    ),
    continuesFrom: time(
      'Set if this release carries on the changes of earlier, unfinished releases: when the first of those started. A rollback undoes every change since this time.',
    ),
    approvalFrom: integer(
      'Set after a rollback whose change this release may still hold. From this step on, the first step that the release changes needs an approval.',
    ),
    verdict: RELEASE_VERDICT,
  },
  [...IN_EVERY_RELEASE, 'takeovers'],
);

export const PAST_RELEASE = fields(
  'A past release. It keeps its first 5 sources, its last 40 approvals, promotions, aborts and rollbacks, and its last 20 other actions.',
  {
    ...RELEASE_FIELDS,
    outcome: choice(
      'How the release ended. Superseded means that a newer release replaced it before it was complete.',
      OUTCOMES,
    ),
    finishedAt: time('When the release ended.'),
    message: text('Why the release halted, if it did.'),
  },
  [...IN_EVERY_RELEASE, 'outcome', 'finishedAt'],
);

export const STORED_RELEASE = fields(
  'A release whose specs and revisions are stored, so that a step can take it or return to it.',
  {
    id: integer("The release's number."),
    startedAt: time('When the release started.'),
    revision: text("The revision of the release's first source."),
    snapshot: text('Identifies the ReleaseSnapshot that holds it.'),
    passed: list('The steps that have passed it.', integer("A step's number.")),
  },
  ['id', 'startedAt', 'snapshot', 'passed'],
);

export const STAGE = fields(
  'The releases of one step.',
  {
    step: integer("The step's number."),
    release: integer(
      'The release that the step works on or is offered. Omitted if that is status.release, as it always is unless the policy has onNewRelease: Pipeline.',
    ),
    runs: integer(
      'The newest release that the step has begun or passed, or the release that a rollback returned it to.',
    ),
    ranBefore: integer('The last release that the step had passed before it began that one.'),
    returnedFrom: integer('The release that the step was rolled back from, until it begins another.'),
    continuesFrom: time(
      'Set if the step gave up an unfinished release for this one: when that release started. A rollback undoes every change to the step since this time.',
    ),
  },
  ['step'],
);

const UNHEALTHY =
  "The number of Applications that are Degraded, whose last sync failed, or that Argo CD can't compare, whether or not they have passed the release. Omitted if there are none.";

export const STEP = fields('The progress of one step.', {
  step: integer("The step's number. The first step is 1."),
  release: integer(
    'The newest release that the step has begun or passed, or the release that a rollback returned it to. Omitted if there is none yet.',
  ),
  queued: list(
    'The releases that the step may take next, since all steps before it have passed them, newest first.',
    integer("A release's number."),
  ),
  total: integer('The number of Applications in the step.'),
  passed: integer(
    'The number of Applications that have passed, which normally means that they are Synced and Healthy at the release.',
  ),
  updating: integer('The number of Applications whose update has started, and that have not passed yet.'),
  failed: integer('The number of Applications that have failed and need a fix.'),
  unhealthy: integer(UNHEALTHY),
  maxUpdate: integer("How many of the step's Applications may be updating at the same time."),
  gates: list(
    'What the RolloutPolicy requires of the step.',
    text('A requirement, such as "approval", "soak 10m" or "check errors".'),
  ),
});

export const BLOCKER = fields('An Application that the rollout waits for.', {
  name: text("The Application's name."),
  step: integer("The number of the Application's step, or -1 if no step selects the Application."),
  reason: text('Why the rollout waits for the Application, as one CamelCase word, such as Degraded.'),
  message: text(
    'Why the rollout waits for the Application, and what you can do about it. Omitted if the reason says it all.',
  ),
});

export const DEGRADED = fields(
  'Why an Application is Degraded.',
  {
    name: text("The Application's name."),
    cause: text('The workloads that have failed, and what their conditions say.'),
  },
  ['name', 'cause'],
);

export const WARNING = fields('A warning.', {
  reason: text('The kind of warning, as one CamelCase word, such as EmptyStep.'),
  message: text('The warning, for people to read.'),
});

export const HELD_DELETION = fields(
  'Set while Applications are due to be deleted, and a person must confirm that first, for example with "rollingsync approve --deletions".',
  {
    token: text('Identifies this deletion. To confirm the deletion, give this token in an ApproveDeletions request.'),
    count: integer('The number of Applications that would be deleted.'),
  },
);

const CONDITION = fields(
  'A standard Kubernetes condition.',
  {
    type: text("The condition's type, such as Completed."),
    status: choice('Whether the condition is true.', ['True', 'False', 'Unknown']),
    reason: text('Why the condition has this status, as one CamelCase word.'),
    message: text('Why the condition has this status, for people to read.'),
    lastTransitionTime: time('When the status or the reason last changed.'),
  },
  ['type', 'status'],
);

const STATUS_FIELDS = {
  observedSetGeneration: integer('The metadata.generation of the ApplicationSet that this status describes.'),
  observedGeneration: integer(
    'The metadata.generation of this ApplicationSetRollout that the controller last acted on.',
  ),
  phase: choice(
    'The state of the rollout. Progressing: it is going on by itself. Waiting: it needs time to pass or a person to act. Halted: something needs a fix. Completed: nothing is left to roll out.',
    PHASES,
  ),
  reason: text('Why the rollout is in this phase, as one CamelCase word, such as Approval.'),
  message: text('What the rollout is waiting for, and what you can do about it.'),
  since: time('When the release, the phase or the current step last changed.'),
  step: integer('The number of the current step. The first step is 1. Omitted if no step is in progress.'),
  progress: text('How many Applications have passed, out of all Applications that are in a step, such as 2/3.'),
  unhealthy: integer(UNHEALTHY),
  revision: text("The revision of the release's first source, shortened."),
  release: RELEASE,
  earlierReleases: list(
    'With onNewRelease: Pipeline: the older releases that a step is on or may still take, newest first. Each has the fields of status.release.',
    RELEASE,
  ),
  stages: list('Which release each step is on.', STAGE),
  storedReleases: list('The releases that "rollingsync rollback --to" can return to, newest first.', STORED_RELEASE),
  steps: list('The progress of every step, in order.', STEP),
  blockers: list('Up to 20 of the Applications that the rollout waits for, the most serious first.', BLOCKER),
  degraded: list(
    "Up to 5 Degraded Applications whose cause Argo CD does not store, and that the controller found by reading the Application's workloads.",
    DEGRADED,
  ),
  warnings: list('Problems that deserve a look, but do not block the rollout.', WARNING),
  policy: text(
    "The name of the RolloutPolicy in use: the policy that the ApplicationSet names, or the controller's default policy.",
  ),
  invalidPolicy: fields(
    'While the reason is InvalidPolicy: the RolloutPolicy that the controller looked at.',
    {
      namespace: text("The policy's namespace."),
      version: text("The policy's uid and generation. Absent if there was no such policy."),
    },
    ['namespace'],
  ),
  controller: fields(
    'The controller that wrote this status. The commands use it to tell whether the set is still served.',
    {
      lease: text('The Lease that the controller holds, as namespace/name. Absent without leader election.'),
      onlyManaged: flag('True if the controller takes only the sets that have opted in.'),
      shardSelector: text('The label selector of the sets that the controller takes.'),
    },
  ),
  paused: flag('True once the controller has put spec.paused into effect.'),
  pause: PAUSE,
  holds: HOLDS,
  soakEndsAt: time("When the current step's soak will end, if its Applications stay Healthy."),
  heldDeletion: HELD_DELETION,
  setDeleted: flag('True if the ApplicationSet has been deleted, and some of its Applications still exist.'),
  history: list('The last 10 releases that are no longer in flight, newest first.', PAST_RELEASE),
  revisionInfo: list(
    'The subject, author and link of the first 5 sources of each release in flight and of each past release. A revision is missing until the repo-server has described it.',
    DESCRIBED_REVISION,
  ),
  conditions: list('The same conditions as on the ApplicationSet, and a Completed condition.', CONDITION, {
    'x-kubernetes-list-type': 'map',
    'x-kubernetes-list-map-keys': ['type'],
  }),
  standings: text(
    'The step and the state of every Application, in an internal format. Read it with "rollingsync status".',
  ),
  ledger: text("The controller's saved state for each Application, in an internal format. Do not edit it."),
};

export const SPEC = fields(
  'Manual controls for the rollout. Commands such as "rollingsync pause" and "rollingsync approve" edit these fields.',
  {
    paused: flag(
      "If true, the controller starts no sync, not even for self-heal, changes no Application's spec and deletes no Application. Syncs that are already running finish.",
    ),
    holds: HOLDS,
    notes: list(
      'Optional names and reasons for the latest changes of paused and holds. The controller copies them to status.release.actions.',
      NOTE,
      { maxItems: 500 },
    ),
    requests: list(
      'One-time requests, such as approvals. The controller carries out each request once and lists it in status.release.actions, or ignores it if it does not apply. Removing a request afterwards does not undo it.',
      REQUEST,
      {
        maxItems: 500,
      },
    ),
  },
);

export const STATUS = fields('The state of the rollout. Only the controller writes it.', STATUS_FIELDS, [
  'phase',
  'reason',
  'message',
  'since',
  'progress',
  'steps',
  'blockers',
  'warnings',
  'history',
  'conditions',
]);

export const ROLLOUT_SCHEMA = fields(
  'An ApplicationSetRollout shows and controls the rollout of the ApplicationSet with the same name. The controller creates it.',
  {
    spec: SPEC,
    status: STATUS,
  },
);
