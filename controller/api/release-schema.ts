/** The fields of an ApplicationSetRollout that describe its releases. */
import { ACTION } from './control-schema.ts';
import { OUTCOMES, PHASES, RELEASE_CAUSES } from './rollout.ts';
import { choice, fields, flag, integer, list, text, time } from './schema.ts';

export const SOURCE = fields(
  'A repository or Helm chart, and the revision that its targetRevision resolved to.',
  {
    repoURL: text("The repository's URL, without credentials."),
    chart: text("The chart's name, if the source is a Helm chart."),
    targetRevision: text(
      'The branch, tag or version range that the Applications track, followed by their tagPrefix if they have one.',
    ),
    revision: text('The commit, chart version or digest that targetRevision resolved to.'),
    resolvedAt: time(
      "When it was resolved, if that was before the release's other sources, as when lanes are regrouped.",
    ),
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
    specs: text("A digest of the ApplicationSet's specs, if they are not the release's."),
    cause: text('For RenderingFailed: the Application and its error.'),
  },
  ['reason', 'revisions'],
);

const RELEASE_FIELDS = {
  id: integer("The release's number. The first release is 1."),
  cause: choice(
    "Why the release started. Initial: the controller saw the ApplicationSet for the first time. Spec: an Application's spec changed. Commit: a source has a new revision. MovedUp: an earlier step was Synced only at a newer revision, so the rollout moved on to that revision. Dependant: an ApplicationSet that depends on this one is waiting for a commit. Regrouped: Applications came from another lane.",
    RELEASE_CAUSES,
  ),
  startedAt: time('When the release started.'),
  askedAt: time('When the repositories were asked for its revisions, if that was before they answered.'),
  resolvedAt: time('When its revisions were the newest, if that was before it started.'),
  unproven: flag(
    "True if the release is complete, but Argo CD reported an Application as Synced only at a newer revision. That revision may be a revert, so the release's own revision may never have run there.",
  ),
  sources: list('The revision of each source. Every sync of the release uses these revisions.', SOURCE),
  steps: list('The steps that have started.', STEP_TIMES),
  tolerated: list(
    'The failed Applications that the release went on without, because maxFailures allowed it. At most 20 are listed.',
    text("An Application's name."),
  ),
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
    generatorsReadAt: time('When the git generators were first read at those commits.'),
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
      'With pinRevisions, and in a halted lane: newer revisions that change no manifest of the Applications that the release has reached, and so start no release. At most 5 are listed.',
      text('A commit, a chart version or a digest.'),
    ),
    continuesFrom: time(
      'Set if this release carries on the changes of earlier, unfinished releases: when the first of those started. A rollback undoes every change since this time.',
    ),
    outdatedAt: time(
      'In a pipeline: the earliest time at which the set can have had other specs than this release. It dates what a prerequisite on this release lacks.',
    ),
    approvalFrom: integer(
      'Set after a rollback whose change this release may still hold, or if the set was split into lanes while its release was held up. From this step on, the first step that the release changes needs an approval.',
    ),
    approvalCause: choice('Why approvalFrom is set, unless a rollback or an abort is the cause.', ['SplitIntoLanes']),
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
    untried: list(
      'Those of the passed steps in which it never ran, since their Applications were skipped, held or left behind. They cannot return to it.',
      integer("A step's number."),
    ),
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
