/** Deleting many Applications at once waits for a person to confirm it. */
import { CONFIRM_DELETION_ANNOTATION, DELETION_ANNOTATION } from '../../api/rollout.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import { annotating, type Write } from '../../argocd/application/writes.ts';
import { digest } from '../../lib/digest.ts';
import { planDeletions, type DeletionInput, type Deletions, type Dropped } from './order.ts';

export interface Threshold {
  /** So many deletions need a confirmation. With 0, none does. */
  threshold: number;
  /** How many Applications the set owns, the dropped ones included. */
  owned: number;
  /** The tokens that people have confirmed. */
  confirmations: string[];
}

/** The value of the deletion annotation until a person confirms. */
export const HELD = 'held';

export function confirmationsIn({ set, spec }: Pick<DeletionInput, 'set' | 'spec'>): string[] {
  const approved = spec.requests?.flatMap(({ action, token }) => (action === 'ApproveDeletions' && token) || []);
  return [approved ?? [], set.metadata.annotations?.[CONFIRM_DELETION_ANNOTATION] ?? []].flat();
}

/**
 * That a deletion is held, or confirmed, is marked on the Applications themselves. Otherwise the creation of their replacements would
 * turn "all of the set" into "half of it", and each finished deletion would void the confirmation of the rest.
 */
export function planWithThreshold(
  dropped: Dropped[],
  limits: Threshold,
): Deletions & { held?: { token: string; names: string[] } } {
  const { confirmations } = limits;
  const counted = dropped
    .filter(({ live, clusterGone, preview }) => !live.deleting && !clusterGone && !preview)
    .map(({ live }) => live);
  const unconfirmed = counted.filter(
    (live) => live.deletionMark === HELD || !confirmations.includes(live.deletionMark ?? HELD),
  );
  // Applications that came back and are dropped again get another token, so an old confirmation does not fit.
  const token = digest(counted.map(({ uid, restored }) => (restored > 0 ? `${uid}/${restored}` : uid)).sort());
  const later = new Set(dropped.flatMap(({ live, isStillGenerated }) => (isStillGenerated ? live : [])));
  const due = unconfirmed.filter((live) => !later.has(live));
  if (due.length === 0) return planDeletions(dropped);
  const mark = (value: string): Write[] =>
    due
      .filter((live) => live.deletionMark !== value)
      .map((live) => ({ kind: 'mark', live, patch: annotating({ [DELETION_ANNOTATION]: value }) }));

  if (confirmations.includes(token)) return { writes: mark(token), awaited: [] };
  // Dropped Applications that need no confirmation, or have one, don't count as owned, or they would turn "all of the set" into "most of it".
  const owned = limits.owned - (dropped.length - unconfirmed.length);
  if (!isMassDeletion(unconfirmed, { ...limits, owned })) return planDeletions(dropped);
  return { writes: mark(HELD), held: { token, names: unconfirmed.map((live) => live.name).sort() }, awaited: [] };
}

function isMassDeletion(applications: Observed[], { threshold, owned }: Threshold): boolean {
  if (threshold === 0) return false;
  const count = applications.length;
  const marked = applications.filter((live) => live.deletionMark !== undefined).length;
  return count >= threshold || (count >= 2 && (count === owned || marked > 0));
}
