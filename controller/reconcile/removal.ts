/** Which of a set's Applications go, in what order, and what holds that up. */
import { RESOURCES_FINALIZER } from '../api/application.ts';
import type { ApplicationSet } from '../api/applicationset.ts';
import { CONFIRM_DELETION_ANNOTATION, type RolloutSpec, type RolloutStatus, type Warning } from '../api/rollout.ts';
import { planDeletions, planGuardedDeletions, type Deletions, type Dropped } from '../applications/deletion.ts';
import { some } from '../applications/messages.ts';
import type { Observed } from '../applications/observed.ts';
import type { Write } from '../applications/writes.ts';
import { stepOf, UNSELECTED } from '../rollout/steps.ts';
import { unheld } from './restraint.ts';
import type { Terms } from './terms.ts';
import type { Installation } from './world.ts';

export interface Removal {
  set: ApplicationSet;
  terms: Terms;
  installation: Installation;
}

export interface Dropping {
  dropped: Observed[];
  owned: number;
  threshold: number;
  isPreview: (name: string) => boolean;
  /** What people ask for in the ApplicationSetRollout. */
  orders?: RolloutSpec;
}

/** For the Applications that the generators have dropped. */
export function removeDropped(
  removal: Removal,
  { dropped, owned, threshold, isPreview, orders = {} }: Dropping,
): { writes: Write[]; warnings: Warning[]; held?: RolloutStatus['heldDeletion'] } {
  const { set, terms } = removal;
  if (!terms.mayDelete || dropped.length === 0) return { writes: [], warnings: [] };
  const { namespace = '', name, annotations } = set.metadata;
  const approved =
    orders.requests?.flatMap(({ action, token }) => (action === 'ApproveDeletions' && token) || []) ?? [];
  const { writes, held, awaited } = planGuardedDeletions(
    dropped.map((live) => ({ ...ranked(live, removal), preview: isPreview(live.name) })),
    { threshold, owned, confirmations: [...approved, annotations?.[CONFIRM_DELETION_ANNOTATION] ?? []].flat() },
  );
  if (!held) {
    const message = keptBack(writes, orders, removal.installation) ?? (awaited.length > 0 && waitsFor(awaited));
    return { writes, warnings: message ? [{ reason: 'Deleting', message }] : [] };
  }
  const message =
    `${held.names.length} Applications are no longer generated (${some(held.names)}), and none is deleted. If that is meant: ` +
    `kubectl annotate applicationset -n ${namespace} ${name} --overwrite ${CONFIRM_DELETION_ANNOTATION}=${held.token}`;
  return {
    writes,
    warnings: [{ reason: 'DeletionHeld', message }],
    held: { token: held.token, count: held.names.length },
  };
}

/** For a set that is being deleted. With no write and nothing awaited, the garbage collector can do the rest. */
export function removeAll(removal: Removal, children: Observed[]): Deletions {
  const { set, terms } = removal;
  const { finalizers = [] } = set.metadata;
  if (!terms.mayDelete) return { writes: children.map((live) => disowning(live, terms)), awaited: [] };
  const ordered = terms.reverseDeletion && finalizers.includes(RESOURCES_FINALIZER) && !finalizers.includes('orphan');
  if (!ordered) return { writes: [], awaited: [] };
  const { writes, awaited } = planDeletions(children.map((live) => ranked(live, removal)));
  return { writes, awaited: awaited.length > 0 ? awaited : children.map(({ name }) => name).sort() };
}

/** The words for the deletions that are due, and that a pause or a hold puts off. */
function keptBack(writes: Write[], orders: RolloutSpec, installation: Installation): string | undefined {
  const due = writes.flatMap((write) => (write.kind === 'delete' || write.kind === 'update' ? [write.live] : []));
  const free = new Set(orders.paused ? [] : unheld(due, orders, installation));
  const kept = due.filter((live) => !free.has(live)).map(({ name }) => name);
  if (kept.length === 0) return undefined;
  return `No longer generated, and not deleted before "rollingsync ${orders.paused ? 'resume' : 'unhold'}": ${some(kept.sort())}.`;
}

export function waitsFor(names: string[]): string {
  return `Deletion goes in reverse order, and waits for ${some(names)} to be gone. If that lasts, look at the finalizers there.`;
}

function ranked(live: Observed, { terms, installation }: Removal): Dropped {
  const step = terms.reverseDeletion ? stepOf(terms.steps, live.metadata.labels) : 0;
  const cluster = installation.clusters.resolve(live.spec.destination);
  const rank = step === UNSELECTED ? Infinity : step;
  return { live, rank, clusterGone: 'gone' in cluster && cluster.gone, preview: false };
}

function disowning(live: Observed, { owner }: Terms): Write {
  const ownerReferences = live.metadata.ownerReferences.filter(
    ({ kind, name }) => kind !== owner.kind || name !== owner.name,
  );
  return { kind: 'update', live, patch: { metadata: { ownerReferences } } };
}
