/**
 * What a step's `approvers` mean for a request. The commands refuse by these rules, and the controller voids by them.
 *
 * A promotion goes round the approval of its own step and of the steps before it, so it needs the approvers of them all. Until
 * enough of them have asked for the same, each request is only recorded, as a `ProposePromotion`.
 */
import type { Approvers } from '../../api/policy.ts';
import type { Action, ApproverCount, RecordedSignature, Release, Request } from '../../api/rollout.ts';
import { countApprovers, describeApprovers, describeMissing, isAmong } from './approvers.ts';
import { actionsOfAttempt, shortRevision, stopOf } from './release.ts';
import { namesRevision, stepReached, type RequestContext } from './request-rules.ts';
import { areAmong } from './requests.ts';

type Subject = Pick<Request, 'step' | 'application' | 'revisions'>;

/** The approvers that an approval or a promotion needs, each with its step. */
export function approversFor(
  request: Subject & Pick<Action, 'action'>,
  context: RequestContext,
): (Approvers & { step: number })[] {
  const { action, application, revisions = [] } = request;
  const { release, steps } = context;
  const own = application === undefined ? request.step : context.stepOf(application);
  if (own === undefined || !['Approve', 'Promote', 'ProposePromotion'].includes(action)) return [];
  const staysInRelease = revisions.length > 0 && areAmong(revisions, release.sources) && !stopOf(release);
  const firstAhead = !staysInRelease ? 1 : release.completedAt ? own : stepReached(context);
  return steps
    .filter(
      ({ step, total }) => step === own || (action !== 'Approve' && step < own && step >= firstAhead && total > 0),
    )
    .flatMap(({ step, approvers = [] }) => approvers.map((one) => ({ ...one, step })));
}

/** Why the approval or promotion can't count, coming from this person. */
export function approverRefusal(
  request: Request,
  signature: RecordedSignature,
  context: RequestContext,
): string | undefined {
  const needed = approversFor(request, context);
  const [first] = needed;
  if (!first) return undefined;
  const steps = [...new Set(needed.map(({ step }) => step))].join(' and ');
  const what = request.action === 'Approve' ? `step ${steps}` : `a promotion past step ${steps}`;
  const who = [...new Set(needed.map(describeApprovers))].join(', and ');
  if (!signature.verified) return `${what} needs the approval of ${who}, and this request has no verified user name`;
  if (!needed.some((approvers) => isAmong(signature, approvers)))
    return `${what} needs the approval of ${who}, and ${signature.by} is not among them`;
  if (request.action === 'Approve' || request.revisions?.length) return undefined;
  // "The newest" may be another commit for each of them.
  const alone = countApprovers(needed, [signature]).every(({ missing }) => missing === 0);
  return alone ? undefined : `${what} needs several people, who must promote the same. Name it with --revision`;
}

/** How far a promotion is from taking effect, counting those who have proposed the same, and `others`. */
export function countForPromotion(
  promotion: Subject,
  others: RecordedSignature[],
  context: RequestContext,
): ApproverCount[] {
  const proposals = openProposals(context.release).filter((one) => isSamePromotion(one, promotion));
  const current = proposals.filter(({ step, members }) => !members || members === context.membersOf(step));
  return countApprovers(approversFor({ ...promotion, action: 'Promote' }, context), [...current, ...others]);
}

/** Those of this attempt that no promotion has used yet. */
export function openProposals(release: Release): Action[] {
  const actions = actionsOfAttempt(release);
  return actions.filter(
    (proposal, index) =>
      proposal.action === 'ProposePromotion' &&
      !proposal.withdrawn &&
      !actions.slice(index).some((later) => later.action === 'Promote' && isSamePromotion(later, proposal)),
  );
}

export function isSamePromotion(a: Subject, b: Subject): boolean {
  const covers = ({ revisions: all = [] }: Subject, { revisions: some = [] }: Subject): boolean =>
    some.every((one) => all.some((other) => namesRevision(one, other) || namesRevision(other, one)));
  return a.step === b.step && a.application === b.application && covers(a, b) && covers(b, a);
}

/** As in `the promotion of step 3 to 4f2a9c1 takes effect once others ask for the same. Still needed: 1 more from bob`. */
export function describeProposal({ step, application, revisions = [] }: Subject, counts: ApproverCount[]): string {
  const subject = `${application ?? `step ${step}`} to ${revisions.map(shortRevision).join(', ')}`;
  return `the promotion of ${subject} takes effect once others ask for the same. Still needed: ${describeMissing(counts)}`;
}
