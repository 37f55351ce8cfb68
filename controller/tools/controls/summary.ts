/** What a request does in the state that it is made in, as a phrase: `step 2 of release 7 approved`. */
import type { Release, Request } from '../../api/rollout.ts';
import { formatList } from '../../lib/text.ts';
import { storedRelease } from '../../rollout/release/in-flight.ts';
import { returnOf, shortRevision, stopOf } from '../../rollout/release/release.ts';
import { releaseStateOf, type RequestContext } from '../../rollout/release/request-rules.ts';
import { approvalsInForce, hasSeveralReleases, stepsOn } from '../lookup/releases.ts';
import { standingsIn } from '../lookup/standings.ts';
import { returnsText, stepsText } from './step-words.ts';
import { revisionsOutside } from './release-choice.ts';
import { contextOf, redeployed, type RolloutSpecAndStatus } from './requests.ts';
import { approversFor, countForPromotion, describeProposal } from '../../rollout/release/approver-rules.ts';
import { countApprovers, describeMissing } from '../../rollout/release/approvers.ts';
import { recordedSignature } from '../../rollout/release/signature.ts';

const LATER = 'once the rollout is resumed';

export function summaryOf(request: Request, rollout: RolloutSpecAndStatus, release: Release): string {
  const { action, step, application, to } = request;
  if (to !== undefined) return returnSummary(to, step ?? 1, rollout, release);
  const context = contextOf(rollout, release);
  const state = releaseStateOf(context);
  const { paused } = rollout.spec;
  const done = (subject: string, verb: string): string =>
    paused ? `${subject} will be ${verb} ${LATER}` : `${subject} ${verb}`;
  const signature = recordedSignature(request, true);
  const named = `release ${release.id}`;
  const rollback = `rollback of ${named}`;
  switch (action) {
    case 'Approve': {
      const [approvers, before] = [
        approversFor(request, context),
        approvalsInForce(rollout.status, release, step ?? 0),
      ];
      const missing = describeMissing(countApprovers(approvers, [...before, signature]));
      const verb = before.some(({ by, verified }) => verified && by === signature.by)
        ? 'was already approved'
        : 'approved';
      if (missing) return `step ${step} of ${named} ${verb} by ${signature.by}. Approvals still needed: ${missing}`;
      return `step ${step} of ${named} approved${paused ? `; it can open ${LATER}` : ''}`;
    }
    case 'Promote': {
      const counts = countForPromotion(request, [signature], context);
      if (counts.some(({ missing }) => missing > 0)) return `recorded: ${describeProposal(request, counts)}`;
      const endsStop = release.heldBack && stopOf(release) && revisionsOutside(release, request.revisions).length > 0;
      const also = endsStop ? `. This ends the stop of ${named}, so its change returns in every step` : '';
      return done(application ?? `step ${step}`, 'promoted') + heldIn(step, rollout, context) + also;
    }
    case 'Skip':
      return `${application} skipped in ${state === 'rollingBack' ? `the ${rollback}` : named}`;
    case 'Abort':
      return `${state === 'rollingBack' ? rollback : named} aborted${newerReleases(rollout, release)}`;
    case 'Rollback': {
      const aborted = returnOf(release);
      if (aborted) return returnSummary(aborted.to, aborted.fromStep, rollout, release);
      const stays =
        release.takeovers > 0 && !release.continuesFrom
          ? `. What release ${release.id - 1} had passed before this one took over is not undone`
          : '';
      return (
        (paused ? done(named, 'rolled back') : `${rollback} begun`) +
        inSteps(rollout, release) +
        stays +
        newerReleases(rollout, release)
      );
    }
    case 'RetryRollback':
      return done(rollback, 'retried');
    default: {
      if (state !== 'aborted' && state !== 'rollingBack' && state !== 'rolledBack') return done(named, 'retried');
      const ended = `${state === 'aborted' ? 'abort' : 'rollback'} of ${named} ended`;
      return `${ended}, and ${redeployed(release)} rolls out${release.heldBack ? ' as a new release' : ' again'}${paused ? ` ${LATER}` : ''}`;
    }
  }
}

function returnSummary(to: number, from: number, { spec, status }: RolloutSpecAndStatus, { id }: Release): string {
  const revision = storedRelease(status, to)?.revision;
  const target = `release ${to}${revision ? ` (${shortRevision(revision)})` : ''}`;
  const begun = spec.paused ? `begins ${LATER}` : 'begun';
  return `rollback to ${target} ${begun}: ${returnsText(status.steps, from, to)}. Release ${id} is stopped, and the next needs an approval to enter step ${from}`;
}

function inSteps({ status }: RolloutSpecAndStatus, release: Release): string {
  const steps = stepsOn(status, release);
  if (!hasSeveralReleases(status)) return '';
  return steps.length > 0 ? `, in ${stepsText(steps)}` : '. No step is on it, so no Application returns';
}

function newerReleases({ status }: RolloutSpecAndStatus, release: Release): string {
  return release === status.release ? '' : '. Newer releases may have the same change, so the next needs an approval';
}

function heldIn(step: number | undefined, { status }: RolloutSpecAndStatus, { isHeld }: RequestContext): string {
  const held = [...standingsIn(status).values()].filter((one) => one.step === step && isHeld(one.name));
  return held.length > 0 ? `, except what is held: ${formatList(held.map(({ name }) => name))}` : '';
}
