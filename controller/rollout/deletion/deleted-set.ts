/** What happens to the Applications of a set that has been deleted. */
import { DELETED_SET_ANNOTATION, isRolloutReference, type GuardedSet } from '../../api/deletion-guard.ts';
import type { RolloutSpec, RolloutStatus } from '../../api/rollout.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import type { Write } from '../../argocd/application/writes.ts';
import { digest } from '../../lib/digest.ts';
import { formatList } from '../../lib/text.ts';
import { withPauseAndHolds } from '../release/pause-and-holds.ts';
import { pendingRequests, withVoided } from '../release/requests.ts';
import type { RolloutState } from '../release/rollout-state.ts';
import type { Verdict } from '../status/verdict.ts';
import type { SetConfig } from '../topology/set-config.ts';
import { waitsForDependants, withDependants } from './dependants.ts';
import { planDeletions, putOff, ranked, waitsFor, type DeletionInput } from './order.ts';

export interface SetDeletion {
  writes: Write[];
  verdict: Verdict;
  heldDeletion?: RolloutStatus['heldDeletion'];
}

export function tokenOf({ uid }: GuardedSet): string {
  return digest(['set', uid]);
}

/**
 * Under a guard, each Application first trades its owners for an annotation. From then on another set can adopt it, and
 * neither the end of the set nor that of its ApplicationSetRollout deletes it.
 */
export function planSetDeletion(
  input: DeletionInput,
  children: Observed[],
  guard: GuardedSet | undefined,
): SetDeletion {
  const { name } = input.set.metadata;
  const names = (applications: Observed[]): string => formatList(applications.map((live) => live.name).sort());
  const detaching = guard ? children.flatMap((live) => disowning(live, input.config, name) ?? []) : [];
  const standing = children.filter(({ deleting }) => !deleting);
  if (guard?.protect && standing.length > 0) {
    const message = `The set has been deleted, and protectFromDeletion keeps its Applications: ${names(standing)}. A set that generates them adopts them. To delete them: rollingsync approve ${name} --deletions`;
    const heldDeletion = { token: tokenOf(guard), count: standing.length };
    return { writes: detaching, verdict: { phase: 'Waiting', reason: 'DeletionHeld', message }, heldDeletion };
  }
  const dropped = withDependants(
    children.map((live) => ranked(live, input)),
    input.neighbours,
  );
  const { writes: due, awaited } = planDeletions(dropped);
  const kept = new Set(putOff(due, input));
  const writes =
    detaching.length > 0 ? detaching : due.filter((write) => write.kind === 'create' || !kept.has(write.live));
  if (kept.size > 0) {
    const [reason, command] = input.spec.paused ? (['Paused', 'resume'] as const) : (['Held', 'unhold'] as const);
    const message = `The set has been deleted, but these Applications are not deleted before "rollingsync ${command}": ${names([...kept])}.`;
    return { writes, verdict: { phase: 'Waiting', reason, message } };
  }
  const required = waitsForDependants(dropped);
  if (required !== undefined) {
    const moves = due.length > 0 || children.some(({ deleting }) => deleting);
    const message = `The set has been deleted. ${required}`;
    return { writes, verdict: { phase: moves ? 'Progressing' : 'Waiting', reason: 'Deleting', message } };
  }
  const message = input.config.reverseDeletion
    ? waitsFor(awaited.length > 0 ? awaited : children.map((live) => live.name).sort())
    : `The set has been deleted, and waits for ${names(children)} to be gone. If that lasts, look at the finalizers there.`;
  return { writes, verdict: { phase: 'Progressing', reason: 'Deleting', message } };
}

/** A pause and holds still count, and every request about the release is void. */
export function stateOfDeletedSet(state: RolloutState, spec: RolloutSpec, now: number): RolloutState {
  const release = state.release && withVoided(state.release, pendingRequests(spec, state.release), spec);
  return withPauseAndHolds({ ...state, release }, spec, { now });
}

/** Takes the set and its ApplicationSetRollout off the Application's owners. `deletedSet` is the annotation to leave. */
export function disowning(live: Observed, { owner }: SetConfig, deletedSet: string | undefined): Write | undefined {
  const { ownerReferences: present } = live.metadata;
  const ownerReferences = present.filter(
    (one) => !isRolloutReference(one) && (one.kind !== owner.kind || one.name !== owner.name),
  );
  if (ownerReferences.length === present.length && live.deletedSet === deletedSet) return undefined;
  return {
    kind: 'mark',
    live,
    patch: { metadata: { ownerReferences, annotations: { [DELETED_SET_ANNOTATION]: deletedSet ?? null } } },
  };
}
