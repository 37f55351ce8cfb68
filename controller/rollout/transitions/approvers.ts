/** The requests that a step's `approvers` keep from taking effect: see `release/approver-rules.ts`. */
import { quoted } from '../../api/command.ts';
import type { Request, Warning } from '../../api/rollout.ts';
import { formatList } from '../../lib/text.ts';
import { approverRefusal, countForPromotion, describeProposal, openProposals } from '../release/approver-rules.ts';
import { concernedBy, isPromoted } from '../release/controls.ts';
import type { ActiveRelease } from '../release/release.ts';
import { areAmong, requestId } from '../release/requests.ts';
import { recordedSignature } from '../release/signature.ts';
import { applyActions } from './actions.ts';
import { actionIn, contextOf, requestsOf, signatureOf } from './requests.ts';
import type { Round, Transition } from './round.ts';

const MOST_WARNINGS = 3;

/** A promotion that lacks approvers is recorded, and counts when the next of them asks for the same. */
export function recordProposals(round: Round): Transition | undefined {
  for (const release of round.releases) {
    const lacksApprovers = (request: Request): boolean =>
      countForPromotion(request, [signatureOf(request, round)], contextOf(release, round)).some(
        ({ missing }) => missing > 0,
      );
    const request = requestsOf(release, round).find((one) => one.action === 'Promote' && lacksApprovers(one));
    if (request) return applyActions([{ ...actionIn(round, request), action: 'ProposePromotion' }], release, round);
  }
  return undefined;
}

export function approverWarnings(round: Round): Warning[] {
  const warnings = (reason: Warning['reason'], messages: string[]): Warning[] =>
    [...new Set(messages)].slice(-MOST_WARNINGS).map((message) => ({ reason, message }));
  return [
    ...warnings(
      'ApprovalNotCounted',
      round.releases.flatMap((release) => notCounted(release, round)),
    ),
    ...warnings(
      'PromotionProposed',
      round.releases.flatMap((release) => proposed(release, round)),
    ),
  ];
}

/** The commands refuse such a request, so it was written by other means, and nothing else tells its author. */
function notCounted(release: ActiveRelease, round: Round): string[] {
  const { voidRequests } = release.stored;
  if (!voidRequests || release.complete) return [];
  return (round.input.spec.requests ?? []).flatMap((request) => {
    const isVoid = request.release === release.stored.id && voidRequests.includes(requestId(request));
    if (!isVoid || round.lane.controls.approves(request.step ?? 0)) return [];
    const refusal = approverRefusal(request, recordedSignature(request, true), contextOf(release, round));
    const hint = 'A request needs your name in user, and in groups the group that you count for.';
    return refusal === undefined ? [] : `A request has not counted: ${refusal}. ${hint}`;
  });
}

function proposed(release: ActiveRelease, round: Round): string[] {
  return openProposals(release.stored).flatMap((proposal) => {
    const { step, application, revisions = [] } = proposal;
    const concerned = concernedBy(proposal, round.members);
    const hasComeTrue = release.complete || concerned.where(isPromoted, round.lane.controls).size === concerned.size;
    if (hasComeTrue && areAmong(revisions, release.stored.sources)) return [];
    const counts = countForPromotion(proposal, [], contextOf(release, round));
    const names = [...new Set(counts.flatMap(({ approvedBy }) => approvedBy))];
    if (names.length === 0 || counts.every(({ missing }) => missing === 0)) return [];
    const flags = [
      application === undefined ? `--step ${step}` : `--app ${quoted(application)}`,
      ...revisions.map((one) => `--revision ${quoted(one)}`),
    ];
    return `Proposed by ${formatList(names, 10)}: ${describeProposal(proposal, counts)}. To agree, promote with ${flags.join(' ')}.`;
  });
}
