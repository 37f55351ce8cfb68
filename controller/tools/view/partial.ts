/** Views that are built without the list of Applications, which is too slow to wait for in a large set. */
import type { ApplicationSetRollout } from '../../api/rollout.ts';
import { isInPieces } from '../../api/stored/lists.ts';
import { LIST_SIZES } from '../../api/stored/split.ts';

const reason = 'ApplicationsNotListed';

export const PARTIAL = {
  listLater: {
    reason,
    message: "The Applications are still being read. Until then, each has only the controller's report.",
  },
  readByName: {
    reason,
    message:
      'The set is large, so only the Applications that are named here were read. --expand and --output read all of them.',
  },
};

/** Only the list tells which Applications a deletion is about. */
export function canBeShownAlone(rollouts: ApplicationSetRollout[]): boolean {
  const isDeleting = rollouts.some(({ status }) => status?.heldDeletion ?? status?.setDeleted);
  return !isDeleting && rollouts.some(isLarge);
}

/** The lanes of a large set may each be small. */
function isLarge({ status }: ApplicationSetRollout): boolean {
  const size = status?.steps.reduce((sum, { total }) => sum + total, 0) ?? 0;
  return isInPieces(status) || size > LIST_SIZES.inline.entries.ledger;
}
