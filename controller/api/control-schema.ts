/** The fields of an ApplicationSetRollout that say what people ask for, and what was done about it. */
import { ACTIONS, REQUEST_ACTIONS } from './rollout.ts';
import { choice, fields, flag, integer, list, rules, text, time } from './schema.ts';

const NAME = { minLength: 1, maxLength: 253 };
const REASON = text('Why this was asked for, as free text.', { maxLength: 500 });
const VIA = choice('ArgoCD if the name is that of an Argo CD user, who acted through "rollingsync server".', [
  'ArgoCD',
]);
/** As a person writes it. The admission policy checks `user` and `via`. */
const SIGNATURE = {
  by: text('Who asked for this, as free text. It is not verified. If user is set, the two must be the same.', {
    maxLength: 253,
  }),
  user: text(
    'Your user name, as "kubectl auth whoami" shows it. Where the admission policy is installed, it refuses any other name.',
    NAME,
  ),
  via: VIA,
  reason: REASON,
};
/** As the controller records it. */
const RECORDED_SIGNATURE = {
  by: text('Who asked for this.', { maxLength: 253 }),
  verified: flag('True if the admission policy had checked the name. Otherwise anyone may have written it.'),
  via: VIA,
  reason: REASON,
};
const GROUP = text("A group's name.", NAME);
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

export const HOLDS = list(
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
  ...RECORDED_SIGNATURE,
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
    groups: list(
      "Those of your groups that the step's approvers name. Where the admission policy is installed, it refuses a group that you are not in.",
      GROUP,
      { maxItems: 100 },
    ),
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
    action: choice(
      'What was done. ProposePromotion is a Promote request that had no effect yet, since more approvers had to ask for the same.',
      ACTIONS,
    ),
    at: time('When the controller carried out the action.'),
    ...SUBJECT,
    cluster: CLUSTER,
    ...RECORDED_SIGNATURE,
    groups: list('The verified groups of the person who asked.', GROUP),
    id: text('Identifies the entry of spec.requests that caused this action.'),
    members: text(
      "For an action on a step: a hash of the names of the step's Applications. The action stops applying if an Application joins or leaves the step.",
    ),
    withdrawn: flag(
      'For an approval or a promotion: it no longer counts, since an earlier release was rolled back or aborted after it, or since the step may now deploy something else.',
    ),
    givenFor: integer(
      "For an approval of an earlier release: that release's number. The approval counts for this release too, since the step's manifests are the same.",
    ),
  },
  ['action', 'at'],
);
