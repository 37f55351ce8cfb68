/** The promotions that need more people than have asked for them: see `release/approver-rules.ts`. */
import type { Request, Warning } from '../../api/rollout.ts';
import { formatList } from '../../lib/text.ts';
import { countForPromotion, describeProposal, openProposals } from '../release/approver-rules.ts';
import { applyActions } from './actions.ts';
import { actionIn, contextOf, requestsOf, signatureOf } from './requests.ts';
import type { Round, Transition } from './round.ts';
import { areAmong } from '../release/requests.ts';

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

/** A proposal of the release itself is of no interest once the release is complete. */
export function proposalWarnings(round: Round): Warning[] {
  const messages = round.releases.flatMap((release) =>
    openProposals(release.stored).flatMap((proposal) => {
      if (release.complete && areAmong(proposal.revisions ?? [], release.stored.sources)) return [];
      const counts = countForPromotion(proposal, [], contextOf(release, round));
      const names = [...new Set(counts.flatMap(({ approvedBy }) => approvedBy))];
      const isOpen = names.length > 0 && counts.some(({ missing }) => missing > 0);
      return isOpen ? `Proposed by ${formatList(names, 10)}: ${describeProposal(proposal, counts)}.` : [];
    }),
  );
  return [...new Set(messages)].slice(-MOST_WARNINGS).map((message) => ({ reason: 'PromotionProposed', message }));
}
