/** Which of the Applications that a set no longer generates are deleted now, and what holds up the rest. */
import { CONFIRM_DELETION_ANNOTATION, type Request, type RolloutStatus, type Warning } from '../../api/rollout.ts';
import type { Observed } from '../../argocd/application/observed.ts';
import { nameOf, type Write } from '../../argocd/application/writes.ts';
import { formatList } from '../../lib/text.ts';
import type { SetDiff } from '../topology/set-diff.ts';
import { waitsForDependants, withDependants } from './dependants.ts';
import { putOff, ranked, waitsFor, type DeletionInput, type Dropped } from './order.ts';
import { replacementsIn, type Remaining, type States } from './replacements.ts';
import { confirmationsIn, planWithThreshold } from './threshold.ts';

export interface DroppedPlan {
  writes: Write[];
  warnings: Warning[];
  heldDeletion?: RolloutStatus['heldDeletion'];
  /** A hold or its confirmation has yet to be marked on some Application of the set. */
  isMarking?: boolean;
}

type Input = DeletionInput & { deletionThreshold: number };
type Diff = Pick<SetDiff, 'dropped' | 'onlyPreviews' | 'destinationOf'> & {
  members: Remaining[];
  isStillGenerated?: (name: string) => boolean;
};

/** The threshold, the order and the replacements count for a whole set, also if it has lanes. */
export interface SetWideDeletion {
  diff: Diff;
  states: States;
  /** Those in the set's own ApplicationSetRollout. */
  requests?: Request[];
}

/** Each lane comes to the same plan, and carries out the part for the Applications in `own`. */
export function planDroppedInLane(input: Input, set: SetWideDeletion | undefined, own: Observed[]): DroppedPlan {
  if (!set) return { writes: [], warnings: [] };
  const spec = { ...input.spec, requests: set.requests };
  const names = new Set(own.map(({ name }) => name));
  const isOwn = (name: string): boolean => names.has(name);
  // The lanes' statuses say which are still generated. This plan knows better of its own, since it may have left the release's commits.
  const isStillGenerated = (name: string): boolean => !isOwn(name) && set.diff.isStillGenerated?.(name) === true;
  const plan = planDropped({ ...input, spec }, { ...set.diff, isStillGenerated }, set.states, isOwn);
  return own.length > 0 ? plan : { writes: [], warnings: [], isMarking: plan.isMarking };
}

export function planDropped(
  input: Input,
  diff: Diff,
  ledger: States,
  isOwn: (name: string) => boolean = () => true,
): DroppedPlan {
  const { set, config, argocd, deletionThreshold: threshold } = input;
  if (!config.mayDelete || diff.dropped.length === 0) return { writes: [], warnings: [] };
  const replacementOf =
    config.steps.length > 0 ? replacementsIn(diff, ledger, config.steps, argocd.clusters) : undefined;
  const unordered = diff.dropped.map((live): Dropped => {
    const application = { ...ranked(live, input), preview: diff.onlyPreviews || live.preview };
    const disposable = application.preview || application.clusterGone || live.deleting;
    const replacement = disposable ? undefined : replacementOf?.(live);
    return { ...application, replacement, isStillGenerated: diff.isStillGenerated?.(live.name) };
  });
  const dropped = withDependants(unordered, input.neighbours);
  const owned = dropped.length + diff.members.filter(({ live }) => live).length;
  const confirmations = confirmationsIn(input);
  const { writes: all, held, awaited } = planWithThreshold(dropped, { threshold, owned, confirmations });
  const writes = all.filter((write) => isOwn(nameOf(write)));
  const isMarking = all.some(({ kind }) => kind === 'mark');
  if (!held) {
    const message =
      keptBack(writes, input) ??
      waitsForReplacements(dropped) ??
      waitsForDependants(dropped) ??
      (awaited.length > 0 && waitsFor(awaited));
    return { writes, isMarking, warnings: message ? [{ reason: 'Deleting', message }] : [] };
  }
  const { namespace = '', name } = set.metadata;
  const message =
    `${held.names.length} Applications are no longer generated (${formatList(held.names)}), and none is deleted. If that is meant: ` +
    `kubectl annotate applicationset -n ${namespace} ${name} --overwrite ${CONFIRM_DELETION_ANNOTATION}=${held.token}`;
  return {
    writes,
    isMarking,
    warnings: [{ reason: 'DeletionHeld', message }],
    heldDeletion: { token: held.token, count: held.names.length },
  };
}

function keptBack(writes: Write[], input: DeletionInput): string | undefined {
  const kept = putOff(writes, input).map(({ name }) => name);
  if (kept.length === 0) return undefined;
  return `No longer generated, and not deleted before "rollingsync ${input.spec.paused ? 'resume' : 'unhold'}": ${formatList(kept.sort())}.`;
}

function waitsForReplacements(dropped: Dropped[]): string | undefined {
  const pairs = dropped.flatMap(({ live, replacement }) =>
    replacement === undefined ? [] : `${live.name} waits for ${replacement}`,
  );
  if (pairs.length === 0) return undefined;
  return `No longer generated, and not deleted before the new Application with the same destination has passed: ${formatList(pairs.sort())}.`;
}
