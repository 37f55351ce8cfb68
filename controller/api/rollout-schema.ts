/** The fields of an ApplicationSetRollout. `rollout.ts` derives the types from these schemas. */
import { HOLDS, NOTE, PAUSE, REQUEST } from './control-schema.ts';
import { DESCRIBED_REVISION, PAST_RELEASE, RELEASE, STAGE, STORED_RELEASE } from './release-schema.ts';
import { PHASES } from './rollout.ts';
import { choice, fields, flag, integer, list, text, time } from './schema.ts';
import { SHARED_STEP } from './step-schema.ts';
import { APPROVERS } from './approvers-schema.ts';

const UNHEALTHY =
  "The number of Applications that are Degraded, whose last sync failed, or that Argo CD can't compare, whether or not they have passed the release. Omitted if there are none.";

export const APPROVER_COUNT = fields(
  'Who may approve a step, and who has approved the release that the step is on.',
  {
    ...APPROVERS.properties,
    approvedBy: list('Those of them who have approved.', text('A verified user name.')),
    missing: integer('How many more must approve.'),
  },
  ['minimum', 'approvedBy', 'missing'],
);

export const STEP = fields('The progress of one step.', {
  step: integer("The step's number. The first step is 1."),
  release: integer(
    'The newest release that the step has begun or passed, or the release that a rollback returned it to. Omitted if there is none yet.',
  ),
  queued: list(
    'The releases that the step may take next, since all steps before it have passed them, newest first. Present, even if empty, only while the set is pipelined.',
    integer("A release's number."),
  ),
  total: integer('The number of Applications in the step.'),
  passed: integer(
    'The number of Applications that have passed, which normally means that they are Synced and Healthy at the release.',
  ),
  updating: integer('The number of Applications whose update has started, and that have not passed yet.'),
  failed: integer('The number of Applications that have failed and need a fix.'),
  blocked: integer(
    'How many of the failed Applications have no failure of their own, and only require one that has failed. Omitted if there are none.',
  ),
  unhealthy: integer(UNHEALTHY),
  maxUpdate: integer("How many of the step's Applications may be updating at the same time."),
  waves: integer('How many waves the step has. Omitted if it has only one.'),
  wave: integer('The wave whose turn it is, from 1. Omitted unless the step is open and has several.'),
  gates: list(
    'What the RolloutPolicy requires of the step.',
    text('A requirement, such as "approval", "soak 10m" or "check errors".'),
  ),
  approvers: list(
    'One entry for each of the approvers settings of the RolloutPolicy that apply to the step. The step needs all of them.',
    APPROVER_COUNT,
  ),
});

export const BLOCKER = fields('An Application that the rollout waits for.', {
  name: text("The Application's name."),
  step: integer("The number of the Application's step, or -1 if no step selects the Application."),
  reason: text('Why the rollout waits for the Application, as one CamelCase word, such as Degraded.'),
  message: text(
    'Why the rollout waits for the Application, and what you can do about it. Omitted if the reason says it all.',
  ),
  failedPrerequisite: text(
    'With the reason PrerequisiteFailed: the required Application at the end of the chain, which is the one to look at.',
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
  lane: text("In the status of a set with lanes: the first lane that has this warning, unless it is the whole set's."),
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

export const LANES = fields(
  "Present while the ApplicationSet is split into lanes. Each lane's releases are then in its LaneRollout. The phase, reason and message here are those of the worst lane, and the steps count all lanes.",
  {
    by: list('The labels whose values name a lane.', text("A label's name.")),
    halted: integer('How many lanes are Halted.'),
    waiting: integer('How many lanes are Waiting.'),
    progressing: integer('How many lanes are Progressing.'),
    completed: integer('How many lanes are Completed.'),
    worst: text('The lane that the phase, the reason and the message are about, unless all are Completed.'),
  },
  ['by', 'halted', 'waiting', 'progressing', 'completed'],
);

export const STATUS_FIELDS = {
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
  lanes: LANES,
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
  policySteps: list(
    "The policy's rollingSync.steps, if the ApplicationSet has none of its own. They are kept while the policy is missing or invalid, or has lost them. The list is empty until the policy has been read.",
    SHARED_STEP,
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
  lanePaused: flag(
    "Only in a LaneRollout: true if the lane's own spec.paused is in effect, whether or not its set is paused too.",
  ),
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
    'The step and the state of every Application, in an internal format. For a large rollout it names RolloutPieces. Read it with "rollingsync status".',
  ),
  ledger: text(
    "The controller's saved state for each Application, in an internal format. For a large rollout it names RolloutPieces. Do not edit it.",
  ),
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

export const ALWAYS_IN_STATUS = [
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
] as const;

export const STATUS = fields(
  'The state of the rollout. Only the controller writes it.',
  STATUS_FIELDS,
  ALWAYS_IN_STATUS,
);

export const ROLLOUT_SCHEMA = fields(
  'An ApplicationSetRollout shows and controls the rollout of the ApplicationSet with the same name. The controller creates it.',
  {
    spec: SPEC,
    status: STATUS,
  },
);
